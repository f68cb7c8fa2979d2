"""Parses AWBs from what someone types or pastes: a column, whole rows, or a line with any separator."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from awbflow.domain.formats import IATA, SHORTEST, NumberFormat, is_valid
from awbflow.lists.parse.cells import Damage, damage_of, described, lengths, number_in, text_of

_CELL_ENDS = re.compile(r"[\t;|]")
_WORDS = re.compile(r"\d[.,]\d+E\+?\d+|[^\W_]+", re.IGNORECASE | re.ASCII)
_CAPTION = re.compile(r"\b(?:[mh]?awb|trk)(?=\d)", re.IGNORECASE)
_MOST_GROUPS = 6
_LONGEST_QUOTED = 60


@dataclass(frozen=True)
class ParsedNumbers:
    awbs: list[str]
    """Each once, in the order given."""
    left_out: list[tuple[str, str]]
    """Some text, and why."""


def numbers_in(text: str, formats: Sequence[NumberFormat]) -> ParsedNumbers:
    awbs, left_out = [], []
    for line in filter(_WORDS.search, map(text_of, text.splitlines())):
        found = [one for cell in _CELL_ENDS.split(line) for one in _in_cell(cell.strip(), formats)]
        awbs += [one for one, trouble in found if not trouble]
        left_out += [(one, trouble) for one, trouble in found if trouble]
        if not found:
            left_out.append((line, f"it holds no {described(formats)}"))
    return ParsedNumbers(list(dict.fromkeys(awbs)), [(quoted[:_LONGEST_QUOTED], why) for quoted, why in left_out])


def _in_cell(cell: str, formats: Sequence[NumberFormat]) -> Iterator[tuple[str, str | None]]:
    """Each number in a cell, and whatever else was meant as one, with why it is left out."""
    if whole := _number(cell, formats):
        yield whole, None
        return
    words, at = list(_WORDS.finditer(cell := _CAPTION.sub("", cell))), 0
    while at < len(words):
        for size in range(1, min(_MOST_GROUPS, len(words) - at) + 1):
            groups = words[at : at + size]
            number = _number(cell[groups[0].start() : groups[-1].end()], formats)
            if number and _belong_together(tuple(len(one[0]) for one in groups), number, formats):
                yield number, None
                break
        else:
            size = 1
            if trouble := _rejection(words[at][0], formats):
                yield words[at][0], trouble
        at += size


def _number(text: str, formats: Sequence[NumberFormat]) -> str | None:
    """The number that the text is, if any. It may follow its carrier's prefix, as customs papers write it."""
    if not SHORTEST <= len(text) <= _LONGEST_QUOTED:
        return None
    bare = re.sub(r"[\s-]", "", text)
    prefixed = (rest for one in formats if one.prefix and one.passes(rest := bare.removeprefix(one.prefix)))
    return number_in(text, formats) or next(prefixed, None)


def _belong_together(sizes: tuple[int, ...], number: str, formats: Sequence[NumberFormat]) -> bool:
    """Whether groups of digits are one number. A weight and a date can add up to the length and pass the check."""
    is_house = not number.isdigit() and any(one.fits(number) for one in formats if one.is_pattern)
    has_airport = sizes in ((3, 3, 8), (3, 3, 4, 4)) and IATA.fits(number)
    is_in_thousands = set(sizes[1:]) == {3} and is_valid(number, formats)
    return (
        len(sizes) == 1 or is_in_thousands or is_house or has_airport or any(sizes in one.groupings for one in formats)
    )


def _rejection(word: str, formats: Sequence[NumberFormat]) -> str | None:
    ruin = damage_of(word, formats) if len(word) <= _LONGEST_QUOTED else None
    if ruin is Damage.ROUNDED:
        return "a spreadsheet has rounded it: format the column as text"
    if ruin or (word.isdigit() and len(word) > min(one.length for one in formats)):
        return f"it has {len(word)} digits, not {lengths(formats)}"
    return None
