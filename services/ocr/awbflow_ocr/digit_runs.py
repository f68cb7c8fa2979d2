"""Picks the runs of digits that deserve the strong reader. It knows check digits, but never the list."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Region
from awbflow.domain.formats import IATA, NumberFormat
from awbflow.domain.house_numbers import carriers_among, houses_in, patterns_among
from awbflow.domain.long_forms import FILLER, numbers_alone
from awbflow.domain.reading import Doubt

# Digits, with the separators of their groups and a letter or two that may be slips. Or a UPS number.
_RUN = re.compile(
    r"[1I]Z(?: ?[0-9A-Z]){15,17}|"
    rf"[0-9](?:(?:[ .,:/-]{{1,3}}|{FILLER}+|[A-Z*#+]{{1,2}} ?| [A-Z*])?[0-9])+"
)
_DIGIT_LIKE = re.compile(r"(?<![A-Z])[0-9OIL]{3,}(?![A-Z])(?:[ -][0-9OIL]{3,}(?![A-Z]))*")
_CODE = re.compile(r"(?:\b[A-Z]{2,3} (?=[0-9]))?[0-9A-Z*]{2,}(?:[-/][0-9A-Z*]+)*")
_AS_DIGITS = str.maketrans("OIL", "011")
_GROUP = re.compile(rf"[^{FILLER} .,:/-]+")
_GLUED_BEFORE, _GLUED_AFTER = re.compile(r"[A-Z+*]{0,3}$"), re.compile(r"[A-Z*]{0,3}")
_LONGEST = 34
_MOST_GROUPS = 18
_MOST_DOUBTS_TRIED = 3
_SHORTEST_NUMBER = 9
_FEWEST_GARBLED_DIGITS, _GROUPED_LENGTH = 7, 14


@dataclass(frozen=True, slots=True)
class Run:
    region: Region
    line: Region
    """All the writing that it is a part of."""
    characters: int
    value: str | None
    """The valid number that the spotter read without doubt, if it did."""


def promising_runs(seen: Recognition, formats: Sequence[NumberFormat], *, all_of_them: bool = False) -> Iterator[Run]:
    """Runs that hold a valid number, or might but for the spotter's doubts. Or `all_of_them` that are about as long."""
    houses = []
    if patterns := patterns_among(formats):
        houses = [_around(seen, *span, None) for span in _houses(seen.text, patterns, all_of_them=all_of_them)]
        formats = tuple(dict.fromkeys((*carriers_among(formats), IATA)))  # the masters' too
    runs = []
    if len(seen.text) >= _SHORTEST_NUMBER:
        seen = _with_digits(replace(seen, text=numbers_alone(seen.text)))
        if not (runs := list(_in_line(seen, formats, all_of_them=all_of_them))) and not houses and _is_garbled(seen):
            runs = [Run(seen.region, seen.region, max(len(seen.text), _GROUPED_LENGTH), None)]
    # A lettered house's digits may pass for a carrier's number, and a master's serial for a house of digits alone.
    yield from (house for house in houses if not any(_is_within(house, run) for run in runs))
    yield from (run for run in runs if not any(_is_within(run, one) and not _is_within(one, run) for one in houses))


def _houses(text: str, patterns: Sequence[NumberFormat], *, all_of_them: bool) -> list[tuple[int, int]]:
    """Where a line has a house number. With `all_of_them`, also any code of about that length."""
    spans = [one.span for one in houses_in(text, patterns, is_optical=True)]
    for code in _CODE.finditer(text) if all_of_them else ():
        length = sum(character not in " -/" for character in code[0])
        is_new = not any(start < code.end() and code.start() < end for start, end in spans)
        is_near = any(abs(length - one.length) <= 2 for one in patterns)
        if is_new and is_near and 3 * sum(map(str.isdigit, code[0])) > length:
            spans.append(code.span())
    return spans


def _is_within(run: Run, other: Run) -> bool:
    """Whether, of two runs of one line, the other takes in all of it."""
    apart = math.dist((run.region.x, run.region.y), (other.region.x, other.region.y))
    return apart + run.region.length / 2 <= other.region.length / 2 + run.region.height / 4


def _is_garbled(seen: Recognition) -> bool:
    """A line that may be just a number, read too poorly for its length or check digit to say anything."""
    digits = sum(map(str.isdigit, seen.text))
    is_of_digits = digits >= _FEWEST_GARBLED_DIGITS and 3 * digits >= 2 * len(seen.text.replace(" ", ""))
    return is_of_digits and len(seen.text) <= _GROUPED_LENGTH + 2 and len(seen.doubts) > _MOST_DOUBTS_TRIED


def _in_line(seen: Recognition, formats: Sequence[NumberFormat], *, all_of_them: bool) -> Iterator[Run]:
    for run in _RUN.finditer(seen.text):
        groups = [group.span() for group in _GROUP.finditer(seen.text, *run.span())]
        for places, number_format in product(_stretches(groups), formats):
            if all_of_them and abs(len(places) - number_format.length) <= 2:
                is_promising, value = True, None
            else:
                is_promising, value = _check_run(seen, places, number_format)
            if is_promising:
                # With its neighbours where they fit, or part of a longer number would look whole.
                start, end = run.span() if len(run[0]) <= _LONGEST else (places[0], places[-1] + 1)
                yield _around(seen, start, end, value)
                if len(run[0]) <= _LONGEST:
                    break


def _with_digits(seen: Recognition) -> Recognition:
    """Takes O, I and L among digits for 0 and 1, with a doubt. Many typefaces draw them alike."""

    def mend(found: re.Match[str]) -> str:
        return found[0].translate(_AS_DIGITS) if 2 * sum(map(str.isdigit, found[0])) > len(found[0]) else found[0]

    if (text := _DIGIT_LIKE.sub(mend, seen.text)) == seen.text:
        return seen
    doubts = {doubt.index: doubt for doubt in seen.doubts}
    changed = {at: Doubt(at, 0.5) for at, pair in enumerate(zip(text, seen.text, strict=True)) if len(set(pair)) > 1}
    return replace(seen, text=text, doubts=tuple((changed | doubts).values()))


def _stretches(groups: list[tuple[int, int]]) -> Iterator[list[int]]:
    """The places of the characters that could be one number: all the groups, one alone, or three in a row."""
    spans = [groups] if len(groups) <= _MOST_GROUPS else []
    if len(groups) > 1:
        spans += [[group] for group in groups]
    if 3 < len(groups) <= 6:
        threes = (groups[first : first + 3] for first in range(len(groups) - 2))
        spans += [three for three in threes if all(3 <= end - start <= 4 for start, end in three)]
    for span in spans:
        if len(places := [place for group in span for place in range(*group)]) >= _SHORTEST_NUMBER:
            yield places


def _check_run(seen: Recognition, places: list[int], number_format: NumberFormat) -> tuple[bool, str | None]:
    """Whether these characters may be a number of this format, and the number if it was read without doubt."""
    prefix = number_format.prefix
    if prefix and len(places) >= number_format.length + len(prefix) - 1:
        if sum(seen.text[place] != digit for place, digit in zip(places, prefix, strict=False)) > 1:
            return False, None
        places = places[len(prefix) :]
    if abs(len(places) - number_format.length) > 1:
        return False, None

    value = "".join(seen.text[place] for place in places)
    doubts = {doubt.index: doubt.others for doubt in seen.doubts if places[0] <= doubt.index <= places[-1]}
    if seen.text[: places[0]].endswith("+"):  # a telephone number
        return False, None
    if number_format.passes(value):
        return True, None if doubts else value
    if len(places) != number_format.length:
        return bool(doubts), None
    if len(doubts) > _MOST_DOUBTS_TRIED or not number_format.fits(value):
        return bool(doubts) or sum(not character.isdigit() for character in value) <= 1, None
    guesses = product(*(seen.text[place] + doubts.get(place, "") for place in places))
    return any(number_format.passes("".join(guess)) for guess in guesses), None


def _around(seen: Recognition, start: int, end: int, value: str | None) -> Run:
    """Takes in letters that touch the run, and stops short of the words beside it."""
    start = len(seen.text[:start].rstrip(FILLER))  # or the crop would end within a digit
    start -= len(_GLUED_BEFORE.findall(seen.text[max(0, start - 3) : start])[0])
    end += len(_GLUED_AFTER.findall(seen.text[end : end + 3])[0])
    region, offsets = seen.region, seen.offsets
    pitch = (offsets[end - 1] - offsets[start]) / (end - start - 1)
    left = offsets[start] - 0.6 * pitch if start else min(-region.length / 2, offsets[0] - pitch / 2)
    right = offsets[end - 1] + 0.6 * pitch if end < len(offsets) else max(region.length / 2, offsets[-1] + pitch / 2)
    return Run(region.part(left, right), region, end - start, value)
