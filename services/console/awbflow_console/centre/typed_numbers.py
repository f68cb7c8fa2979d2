"""The numbers in what someone types or pastes: a column, whole rows, or a line of them with any separator."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from awbflow.domain.formats import NumberFormat, is_valid
from awbflow.listfile.cells import Ruin, lengths, number_in, ruin_of, text_of

_CELL_ENDS = re.compile(r"[\t;|]")
_WORDS = re.compile(r"\d[.,]\d+E\+?\d+|[^\W_]+", re.IGNORECASE | re.ASCII)
_CAPTION = re.compile(r"^(?:[mh]?awb|trk)(?=\d)", re.IGNORECASE)
_MOST_GROUPS = 6
_LONGEST_QUOTED = 60


@dataclass(frozen=True)
class Typed:
    awbs: list[str]
    """Each once, in the order given."""
    left_out: list[tuple[str, str]]
    """Some text, and why."""


def numbers_in(text: str, formats: Sequence[NumberFormat]) -> Typed:
    awbs, left_out = [], []
    for line in filter(_WORDS.search, map(text_of, text.splitlines())):
        found = [one for cell in _CELL_ENDS.split(line) for one in _in_cell(cell.strip(), formats)]
        numbers = [one for one, trouble in found if not trouble]
        awbs += numbers
        left_out += [(one, trouble) for one, trouble in found if trouble]
        if not found:
            left_out.append((line, f"it holds no {lengths(formats)}-digit number"))
    return Typed(list(dict.fromkeys(awbs)), [(quoted[:_LONGEST_QUOTED], why) for quoted, why in left_out])


def _in_cell(cell: str, formats: Sequence[NumberFormat]) -> Iterator[tuple[str, str | None]]:
    """Numbers, and with their trouble whatever was meant as one."""
    if len(cell) <= _LONGEST_QUOTED and (whole := _number(cell, formats)):
        yield whole, None
        return
    words, at = [_CAPTION.sub("", word) for word in _WORDS.findall(cell)], 0
    while at < len(words):
        for size in range(1, _MOST_GROUPS + 1):
            groups = words[at : at + size]
            number = _number("".join(groups), formats)
            # A date and a time can add up to the length, so groups must be as printed or pass the check.
            if number and (size == 1 or is_valid(number, formats) or _is_grouped(groups, formats)):
                yield number, None
                break
        else:
            size = 1
            if trouble := _trouble(words[at], formats):
                yield words[at], trouble
        at += size


def _number(text: str, formats: Sequence[NumberFormat]) -> str | None:
    """Also after its carrier's prefix, as customs papers write it."""
    bare = re.sub(r"[\s-]", "", text)
    prefixed = (rest for one in formats if one.prefix and one.passes(rest := bare.removeprefix(one.prefix)))
    return number_in(text, formats) or next(prefixed, None)


def _is_grouped(groups: Sequence[str], formats: Sequence[NumberFormat]) -> bool:
    return any(tuple(map(len, groups)) in one.groupings for one in formats)


def _trouble(word: str, formats: Sequence[NumberFormat]) -> str | None:
    ruin = ruin_of(word, formats) if len(word) <= _LONGEST_QUOTED else None
    if ruin is Ruin.ROUNDED:
        return "a spreadsheet has rounded it: format the column as text"
    if ruin or (word.isdigit() and len(word) > min(one.length for one in formats)):
        return f"it has {len(word)} digits, not {lengths(formats)}"
    return None
