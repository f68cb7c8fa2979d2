"""Finds numbers that are abbreviated, wrapped, spread out or embedded. They can hold a file back, but never file it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from operator import itemgetter

from awbflow.domain.formats import NumberFormat, valid_ends
from awbflow.domain.layout import frame
from awbflow.domain.long_forms import numbers_alone
from awbflow.domain.reading import TEXT, Line
from awbflow_match.extract import layout, words
from awbflow_match.extract.digit_runs import Run, is_grouped_as
from awbflow_match.thresholds import SPREAD_GAP, WRAPPED_PITCH

_ABBREVIATED = re.compile(
    r"""((?:[0-9][ -]?){9,16}[0-9]) [ ]? (?:[-/,&+~]|and|to|thru|through|und|bis|et|y) [ ]?
        ([0-9]{2,8}) (?! [0-9] | [-.,:][0-9] | /[0-9]{2}/      # not the start of an amount or a date
            | [ -]? (?: %|kg|lb|pcs|pieces | jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec ) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_STRETCH = re.compile(r"[0-9]+(?:[\W_]{1,5}[0-9]+)*")
_LAST_GROUPS = re.compile(r"(?<![0-9])(?<![0-9][.,])[0-9]{3,11}(?:[ -][0-9]{3,8}){0,2}(?:[ -][0-9]{1,2})?(?= ?-?$)")
_FIRST_GROUPS = re.compile(r"-? ?([0-9]+(?:[ -][0-9]{3,8}){0,2})(?![0-9]|[.,][0-9])")
_PIECES = r"(?:[0-9]{2,4}(?: [0-9]{4})?|[0-9](?: [0-9]){0,5})"
_FIRST_PIECES, _LAST_PIECES = re.compile(rf"{_PIECES}(?![0-9]|[.,][0-9])"), re.compile(rf"(?<![0-9.,]){_PIECES}$")
_COMB = re.compile(r"(?<![0-9])[0-9](?:[\W_]{1,3}[0-9](?![0-9])){9,}")
_DIGIT = re.compile("[0-9]")
_DIGITS = re.compile("[0-9]+")
_GROUP = re.compile("[0-9]{3,}")
_MOST_GROUPS = 3
_NARROW = (4, 5)
"""Digits on a line, in a cell so narrow that a number takes three."""


def pieced_together(lines: Sequence[Line], formats: Sequence[NumberFormat], runs: Sequence[Run]) -> Iterator[Run]:
    """Each valid number that is abbreviated, wrapped, spread out or run into other writing, if `runs` lack it."""
    known = defaultdict(list)
    for run in runs:
        known[id(run.line)].append(run)
    texts = [(line, numbers_alone(words.plain(line.text)).rstrip()) for line in lines]
    for line, text in texts:
        yield from _abbreviated(line, text, formats)
        yield from _embedded(line, text, formats, known[id(line)])
    for turn in sorted({line.turn for line in lines}):
        alike = [(line, text) for line, text in texts if line.turn == turn]
        yield from _wrapped(alike, formats)
        yield from _spread(alike, formats)
        yield from _downwards(alike, formats)


def _abbreviated(line: Line, text: str, formats: Sequence[NumberFormat]) -> Iterator[Run]:
    """Numbers given by their last digits, as in 7712 3456 0120 / 0131."""
    for found in _ABBREVIATED.finditer(text):
        digits, ending = "".join(_DIGITS.findall(found[1])), found[2]
        for one in formats:
            first = digits[-one.length :]
            if one.passes(first) and one.passes(second := first[: -len(ending)] + ending):
                yield Run(line, *found.span(2), second, ())


def _embedded(line: Line, text: str, formats: Sequence[NumberFormat], runs: Sequence[Run]) -> Iterator[Run]:
    """Numbers among other digits, as in 2/7712 3456 0120/03.01.26, whatever marks lie between and around the groups."""
    seen = {end for run in runs if not (run.lead and run.trail) for end in valid_ends(run.value, formats)}
    # An optical reader's stray digit beside a number would make a second of it.
    taken = {at for run in runs if line.reader != TEXT and run.value in seen for at in range(run.start, run.end)}
    for start, end, value in _in_groups(text, formats):
        is_in_code = text[start - 1 : start].isalpha() and text[end : end + 1].isalpha()
        if not (value in seen or is_in_code or start in taken or end - 1 in taken):
            yield Run(line, start, end, value, ())


def _in_groups(text: str, formats: Sequence[NumberFormat]) -> Iterator[tuple[int, int, str]]:
    shortest = min(one.length for one in formats)
    for stretch in _STRETCH.finditer(text):
        groups = list(_DIGITS.finditer(text, *stretch.span())) if len(stretch[0]) >= shortest else []
        for first, group in enumerate(groups):
            some = groups[first : first + _MOST_GROUPS]
            cuts = list(accumulate(len(one[0]) for one in some))
            for count, digits in enumerate(accumulate(one[0] for one in some)):
                for one in formats:
                    value = _unprefixed(digits, one)
                    skipped = len(digits) - len(value)
                    if one.passes(value) and is_grouped_as(one, {cut - skipped for cut in cuts[:count]}):
                        yield group.start(), some[count].end(), value
    for comb in _COMB.finditer(text):
        digits = "".join(_DIGITS.findall(comb[0]))
        yield from ((*comb.span(), value) for one in formats if one.passes(value := _unprefixed(digits, one)))


def _spread(texts: Sequence[tuple[Line, str]], formats: Sequence[NumberFormat]) -> Iterator[Run]:
    """Numbers set along a row, a digit or a group to a box, too far apart to have been read as one line."""
    starts = layout.Rows(
        (frame(line.box, line.turn), (line, found)) for line, text in texts if (found := _FIRST_PIECES.match(text))
    )
    following: dict[int, tuple[Line, re.Match[str]]] = {}
    ends = [(line, found) for line, text in texts if (found := _LAST_PIECES.search(text, max(len(text) - 12, 0)))]
    for line, _ in ends:
        here, em = frame(line.box, line.turn), layout.em(line)
        ahead = [
            (there.left, start)
            for there, start in starts.between(here.top, here.bottom)
            if there.left > here.left and -em < there.left - here.right < SPREAD_GAP * em
        ]
        if ahead:
            following[id(line)] = min(ahead, key=itemgetter(0))[1]

    longest = max(one.length for one in formats)
    for line, found in ends:
        groups, last = found[0].split(), line
        own = len(groups)
        while id(last) in following and sum(map(len, groups[own:])) < longest:
            last, more = following[id(last)]
            groups += more[0].split()
            if more.end() < len(more.string):
                break
        for first, end, one in product(range(own), range(own + 1, len(groups) + 1), formats):
            some = groups[first:end]
            if one.passes(value := "".join(some)) and (
                len(some) == one.length or is_grouped_as(one, set(accumulate(map(len, some[:-1]))))
            ):
                yield Run(line, *found.span(), value, ())


def _downwards(texts: Sequence[tuple[Line, str]], formats: Sequence[NumberFormat]) -> Iterator[Run]:
    """Numbers written down a margin in upright digits."""
    digits = [(frame(line.box, line.turn), (line, text)) for line, text in texts if _DIGIT.fullmatch(text)]
    if len(digits) < min(one.length for one in formats):
        return
    rows, taken = layout.Rows(digits), set[int]()
    for here, top in sorted(digits, key=lambda one: one[0].top):
        column = [] if id(top) in taken else [top]
        while column:
            near = rows.between(here.bottom, here.middle + WRAPPED_PITCH * here.height)
            if not (below := next((one for one in near if here.along(one[0]) > 0), None)):
                break
            here = below[0]
            column.append(below[1])
            taken.add(id(below[1]))
        written = "".join(text for _, text in column)
        for one in formats:
            if one.passes(value := _unprefixed(written, one)):
                yield Run(top[0], 0, 1, value, ())


def _wrapped(texts: Sequence[tuple[Line, str]], formats: Sequence[NumberFormat]) -> Iterator[Run]:
    """Numbers that run from the end of one line to the start of the one under it."""
    starts = layout.Rows(
        (frame(line.box, line.turn), (line, found[1])) for line, text in texts if (found := _FIRST_GROUPS.match(text))
    )

    def under(line: Line) -> list[tuple[Line, str]]:
        here = frame(line.box, line.turn)
        near = starts.between(here.bottom, here.middle + WRAPPED_PITCH * layout.em(line))
        return [start for there, start in near if here.along(there) > 0]

    for line, text in texts:
        if not (found := _LAST_GROUPS.search(text)):
            continue
        below = under(line)
        rests = [rest for _, rest in below]
        if len(text) in _NARROW:
            middles = [(one, rest) for one, rest in below[:1] if len(one.text) == len(text)]
            rests += [rest + last for one, rest in middles for _, last in under(one)]
        for group in _GROUP.finditer(text, *found.span()):  # what comes before the number may be digits too
            start = "".join(_DIGITS.findall(text, group.start()))
            values = (
                value
                for rest in rests
                for more in accumulate(_DIGITS.findall(rest))
                for one in formats
                if one.passes(value := _unprefixed(start + more, one))
            )
            yield from (Run(line, group.start(), found.end(), value, ()) for value in dict.fromkeys(values))


def _unprefixed(digits: str, one: NumberFormat) -> str:
    return digits.removeprefix(one.prefix) if digits[one.length :] else digits
