"""Numbers that are not written out in one piece. They can hold a file back, but never file it."""

import re
from collections.abc import Iterator, Sequence

from awbflow.domain.formats import NumberFormat
from awbflow.domain.reading import Line
from awbflow_match import layout, words
from awbflow_match.runs import Run
from awbflow_match.thresholds import ROW_PITCH

_ABBREVIATED = re.compile(
    r"""((?:[0-9][ -]?){9,16}[0-9]) [ ]? (?:[-/,&+]|and|to) [ ]?
        ([0-9]{2,8}) (?! [0-9] | [-.,:][0-9] | /[0-9]{2}/ )     # not the start of an amount or a date
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LAST_GROUPS = re.compile(r"(?<![0-9.,])[0-9]{3,11}(?:[ -][0-9]{3,8}){0,2}(?=-?$)")
_FIRST_GROUPS = re.compile(r"[0-9]+(?:[ -][0-9]{3,8}){0,2}(?![0-9]|[.,][0-9])")
_DIGITS = re.compile("[0-9]+")


def pieced_together(lines: Sequence[Line], formats: Sequence[NumberFormat]) -> Iterator[Run]:
    """Each valid number that is abbreviated or wrapped, at the place where it starts."""
    texts = [(line, words.plain(line.text).rstrip()) for line in lines]
    for line, text in texts:
        yield from _abbreviated(line, text, formats)
    for turn in sorted({line.turn for line in lines}):
        yield from _wrapped([(line, text) for line, text in texts if line.turn == turn], formats)


def _abbreviated(line: Line, text: str, formats: Sequence[NumberFormat]) -> Iterator[Run]:
    """As in 7712 3456 0120 / 0131."""
    for found in _ABBREVIATED.finditer(text):
        digits, ending = "".join(_DIGITS.findall(found[1])), found[2]
        for one in formats:
            first = digits[-one.length :]
            if one.passes(first) and one.passes(second := first[: -len(ending)] + ending):
                yield Run(line, *found.span(2), second, ())


def _wrapped(texts: Sequence[tuple[Line, str]], formats: Sequence[NumberFormat]) -> Iterator[Run]:
    """From the end of one line to the start of the one under it."""
    starts = layout.Rows(
        (layout.frame(line.box, line.turn), found[0]) for line, text in texts if (found := _FIRST_GROUPS.match(text))
    )
    for line, text in texts:
        if not (found := _LAST_GROUPS.search(text)):
            continue
        here, start = layout.frame(line.box, line.turn), "".join(_DIGITS.findall(found[0]))
        for there, rest in starts.between(here.bottom, here.middle + ROW_PITCH * layout.em(line)):
            if here.along(there) > 0:
                digits = start
                for group in _DIGITS.findall(rest):
                    digits += group
                    for one in formats:
                        if one.passes(value := digits.removeprefix(one.prefix) if digits[one.length :] else digits):
                            yield Run(line, *found.span(), value, ())
