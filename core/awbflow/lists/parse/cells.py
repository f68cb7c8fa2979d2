"""Parses an AWB from a cell of a list, and recognises one that a spreadsheet has damaged."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache

from awbflow.domain.formats import FEDEX_GROUND, IATA, NumberFormat, canonical, is_valid
from awbflow.domain.long_forms import ground_numbers

_WHOLE = re.compile(
    r"""
    [='"]*                                             # '0123 and ="0123" make Excel keep text
    ( [0-9]+ (?: [\s\-\u2010-\u2015]+ [0-9]+ )*        # plain, spaced or hyphenated
    | [0-9]{1,3} (?: [,.'\u2019] [0-9]{3} ){3} )       # in thousands
    (?: [.,] 0+ )? "?                                  # as a float
    """,
    re.VERBOSE,
)
_SCIENTIFIC = re.compile(r"([0-9])(?:[.,]([0-9]+))?E\+?0?(9|1[01])", re.IGNORECASE)
_NOT_DIGIT = re.compile(r"[^0-9]")
_INVISIBLE = re.compile(r"[\u200b-\u200f\u202a-\u202e\u2060\ufeff]")  # pasted along from mail and web pages
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # as East Asian keyboards type
_SEPARATORS = re.compile(r"[\s\-\u2010-\u2015='\"]")
_NOT_WORD = re.compile(r"[\W_]+")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_WITH_AIRPORT = re.compile(r"([0-9]{3})[\s\-/|]*[A-Z]{3}[\s\-/|]*([0-9]{4})[\s-]*([0-9]{4})", re.IGNORECASE)
_IN_THOUSANDS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+")
_ANY_SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]+|[0-9]{6,}0{6}", re.IGNORECASE)
_PROSE = re.compile(r"(?:^|\s)[^\W\d]{5,}\s|\s[^\W\d]{5,}$")
_LARGEST_EXACT = 10**15  # a spreadsheet keeps 15 digits
_MOST_LOST_ZEROS = 3

BLANKS = frozenset({"", "na", "nan", "nat", "none", "null", "tba", "tbc", "tbd"})
"""Folded ways to say nothing."""


class Damage(Enum):
    """What a spreadsheet does to a long number. The lost digits are never guessed."""

    ROUNDED = "rounded by a spreadsheet"
    SHORT = "fewer than {length} digits, as when a leading zero is lost"


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        plain = cell if cell.isascii() else _INVISIBLE.sub("", cell).translate(_FULL_WIDTH)
        return plain.rstrip("\0").strip()  # fixed-width exports pad with NULs
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def folded(text: str) -> str:
    """Only its letters and digits, without case or accents."""
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _NOT_WORD.sub("", unicodedata.normalize("NFC", bare))


def parse_cell(text: str, formats: Sequence[NumberFormat]) -> tuple[str | None, str | None, str]:
    """The number to keep, if any, the trouble to report, if any, and what of the text may be quoted."""
    number = number_in(text, formats)
    if number is None:
        if ruin := damage_of(text, formats):
            return None, _damage_warning(ruin, formats), text
        return None, f"left out, not a {described(formats)}", ""
    if is_valid(number, formats):
        return number, None, text
    if looks_rounded(number):
        return None, _damage_warning(Damage.ROUNDED, formats), text
    if text == number and lost_zeros(number, formats):
        return None, _damage_warning(Damage.SHORT, [one for one in formats if one.length > len(number)]), text
    return number, "kept, but the check digit is wrong", text


def number_in(text: str, formats: Sequence[NumberFormat]) -> str | None:
    """The AWB that a cell's text spells out in full. Its check digit is not judged here."""
    if (
        len(text) > FEDEX_GROUND.length
        and FEDEX_GROUND in formats
        and (long := next(ground_numbers(_digits(text)), None))
    ):
        return long[0]
    for one in formats:
        if one.is_pattern:
            value = house_in(text) or ""
        else:
            value = _digits(text) if one.is_numeric else _SEPARATORS.sub("", text).upper()
        if one.fits(value):
            return value
    parts = _WITH_AIRPORT.fullmatch(text) if IATA in formats else None
    return "".join(parts.groups()) if parts else None


@lru_cache(maxsize=16)  # each of a site's patterns asks in turn
def house_in(text: str) -> str | None:
    """The house number that a cell's text could be, whatever its pattern."""
    bare = text.replace(",", "") if _IN_THOUSANDS.fullmatch(text) else text.strip("='\"")
    number = None if _PROSE.search(bare) else canonical(_digits(bare) or bare)
    return number if number and number.strip("0") else None


def lost_zeros(text: str, formats: Sequence[NumberFormat]) -> bool:
    """Whether it would be a carrier's valid number with a few zeros before it."""
    longer = (one for one in formats if 0 < one.length - len(text) <= _MOST_LOST_ZEROS and not one.is_pattern)
    return any(one.passes(text.zfill(one.length)) for one in longer)


def is_rounded_number(cell: object) -> bool:
    """Whether a spreadsheet has dropped the last digits of a number, of whatever length."""
    if isinstance(cell, int | float) and cell >= _LARGEST_EXACT:
        return True
    return bool(_ANY_SCIENTIFIC.fullmatch(text := text_of(cell))) and (text.isdigit() or not _digits(text))


def damage_of(text: str, formats: Sequence[NumberFormat]) -> Damage | None:
    """For a cell with no number in it: whether it may once have had one."""
    if _SCIENTIFIC.fullmatch(text):
        return Damage.ROUNDED
    digits = _digits(text)
    is_short = digits and any(0 < one.length - len(digits) <= _MOST_LOST_ZEROS and one.is_numeric for one in formats)
    return Damage.SHORT if is_short else None


def lengths(formats: Sequence[NumberFormat]) -> str:
    """The carriers' lengths for a message, as in "10 or 12"."""
    carriers = [one for one in formats if not one.is_pattern]
    return " or ".join(map(str, sorted({one.length for one in carriers or formats})))


def described(formats: Sequence[NumberFormat]) -> str:
    """The formats for a message, as in "11-digit number or house number like SZX#######"."""
    patterns = [one.name for one in formats if one.is_pattern]
    carriers = [f"{lengths(formats)}-digit number"] * (len(patterns) < len(formats))
    return " or ".join(carriers + [f"house number like {name}" for name in patterns[:1]])


def looks_rounded(number: str) -> bool:
    """Whether it ends in six zeros: 7.94628E+11, opened and saved once more, comes back as 794628000000."""
    return number.endswith("000000")


def _damage_warning(ruin: Damage, formats: Sequence[NumberFormat]) -> str:
    return f"left out, {ruin.value.format(length=lengths(formats))} (format the column as text and enter it again)"


def _digits(text: str) -> str:
    if text.isascii() and text.isdigit():
        return text
    if whole := _WHOLE.fullmatch(text):
        return _NOT_DIGIT.sub("", whole[1])
    if scientific := _SCIENTIFIC.fullmatch(text):
        digits = scientific[1] + (scientific[2] or "")
        length = int(scientific[3]) + 1
        if len(digits) >= length and not digits[length:].strip("0"):  # every digit is there
            return digits[:length]
    return ""
