"""What carriers print with a number: Ground's service code, an IATA waybill's airport, and DHL's piece ids."""

import re
from collections.abc import Iterator

from awbflow.domain.formats import FEDEX_GROUND, IATA

FILLER = "\x1f"
"""Stands for a character that is printed with a number, and is no part of it."""

_GROUND = re.compile(r"(?<![0-9])(?<![0-9] )([(*]?96(?: ?[0-9]){5}[)*]? {0,2})([0-9](?: ?[0-9]){14})(?! ?[0-9])")
# A box's edge is typed as a bar, and a scanned one is read as almost any thin character.
_EDGE = r"(?:[ /|*:\u2502-]{1,4}|[ ]?[I1l][ ]|[ ][I1l])?"
_NO_AIRPORT = "PCS|KGS|LBS|CTN|BOX|USD|EUR|GBP|CAD|CNY|TEL|FAX|REF|INV"
_IATA = re.compile(
    rf"(?<![0-9A-Za-z])([0-9]{{3}})({_EDGE}(?!{_NO_AIRPORT})[A-Z]{{3}}{_EDGE})([0-9]{{4}}[ -]?[0-9]{{4}})(?! ?[0-9])"
)
_PIECE = re.compile(
    r"""(?<![0-9A-Z]) (?: (?:[(*]J[)*][ ]?|J)? (JD [ ]? [0O][0-9O] (?:[ ]?[0-9]{4}){4})   # Express, as it is printed
        | (?:[(*]J[)*][ ]?|J) (JD[0-9]{9,22} | JD[0-9]{2} (?:[ ][0-9]{3,4}){3,5})
        | (JVGL[0-9]{8,20}) ) (?![0-9])
    """,
    re.VERBOSE,
)
_AS_WRITTEN = str.maketrans("O", "0", " -")


def ground_numbers(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """The valid numbers of 15 digits that are written in 22, after 96 and a service code."""
    found = ((one[2].replace(" ", ""), one) for one in _GROUND.finditer(text))
    return ((number, one) for number, one in found if FEDEX_GROUND.passes(number))


def iata_numbers(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """The numbers, valid or not, that have an airport between their prefix and their serial."""
    return ((one[1] + one[3].translate(_AS_WRITTEN), one) for one in _IATA.finditer(text))


def is_iata_number(text: str) -> bool:
    return any(one[0] == text and IATA.passes(number) for number, one in iata_numbers(text))


def piece_ids(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """DHL's ids of single parcels (ISO 15459), without the J that says so in a barcode. They have no check digit."""
    return (("".join(one.groups("")).translate(_AS_WRITTEN), one) for one in _PIECE.finditer(text))


def is_piece_id(text: str) -> bool:
    return _PIECE.fullmatch(text) is not None


def numbers_alone(text: str) -> str:
    """The text with FILLER for all of these, so that a number is whole and no piece id's digits are taken for one."""
    spans = [
        *(found.span(1) for _, found in ground_numbers(text)),
        *(found.span(2) for _, found in iata_numbers(text)),
        *(found.span() for _, found in piece_ids(text)),
    ]
    characters = list(text) if spans else []
    for start, end in spans:
        characters[start:end] = FILLER * (end - start)
    return "".join(characters) or text
