"""Finds numbers of a site's house patterns in a line of writing, however they are spaced or punctuated."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from awbflow.domain.formats import DIGIT, EITHER, IATA, LETTER, NumberFormat, named

_AS_DIGIT = dict(zip("OQDILSBZG", "000115826", strict=True))
_AS_LETTER = dict(zip("015826", "OISBZG", strict=True))
_MOST_SLIPS = 2
"""Among a number's digits, and again among its letters."""
_SEPARATOR = "(?: ?[-/._] ?| {1,2})?"
_SPECKLED_SEPARATOR = "[-/._:, ]{0,3}"
_CAPTION_BEFORE = re.compile(r"(?:AWB|HWB|HBL|HB/L|NO|NR)[-./ ]?$")
_STUCK_BEFORE = re.compile(r"[0-9A-Z]$")
_CODE_BEFORE = re.compile(r"(?:\+|[A-Z][-/_]|(?<![0-9]{4})[0-9][-/.,_]|[0-9][-.,_]|[:#] ?[A-Z]{2,4} )$")
"""Before digits alone: what makes them the end of a phone number, an amount or another forwarder's number."""
_STUCK_AFTER = re.compile(r"[0-9A-Z]|(?:[-/._,]| / )[0-9]{1,4}(?![-0-9])|[-/][A-Z](?![0-9A-Z])")
"""A suffix makes another house of it, or abbreviates a second one."""
_CODE_AFTER, _GROUP_AFTER = re.compile(r"[-._][0-9]"), re.compile(" [0-9]{3}")
_SPACED_DIGITS, _STRAY_DIGITS = re.compile("[0-9] +[0-9]"), re.compile(r"^[0-9] |[0-9][ ,]+[0-9]{1,2}$")
_DATE = re.compile(r"(?:[0-9]{4}|[0-9]{2})([-./])[0-9]{1,2}\1(?:[0-9]{4}|[0-9]{2})")
_CONTEXT = 8


class HouseNumber(NamedTuple):
    value: str
    positions: tuple[int, ...]
    """Of each of its characters, in the line."""
    pattern: str
    slips: int
    """Characters that were read as their look-alikes."""

    @property
    def span(self) -> tuple[int, int]:
        return self.positions[0], self.positions[-1] + 1


def formats_to_read(names: Iterable[str]) -> tuple[NumberFormat, ...]:
    """The named formats. With a pattern comes IATA's, since a house's papers show their master, listed or not."""
    formats = named(names)
    return (*formats, IATA) if patterns_among(formats) and IATA not in formats else formats


def patterns_among(formats: Iterable[NumberFormat]) -> tuple[NumberFormat, ...]:
    return tuple(one for one in formats if one.is_pattern)


def carriers_among(formats: Iterable[NumberFormat]) -> tuple[NumberFormat, ...]:
    return tuple(one for one in formats if not one.is_pattern)


def houses_in(text: str, patterns: Sequence[NumberFormat], *, is_optical: bool) -> list[HouseNumber]:
    """The whole numbers in a line. In an optical reading, O is 0 and 5 is S where the pattern allows only that."""
    if not (patterns and any(map(str.isdigit, text))):
        return []
    text = text.encode("ascii", "replace").decode().upper()  # which keeps each character's place
    found = [number for one in patterns for number in _of_pattern(text, one.name, is_optical)]
    kept: list[HouseNumber] = []
    taken: set[int] = set()
    for number in sorted(found, key=lambda one: (-len(one.value), one.slips)):
        if taken.isdisjoint(number.positions):
            taken.update(number.positions)
            kept.append(number)
    return sorted(kept, key=lambda one: one.positions)


def could_be_another(wanted: str, character: str, guesses: str) -> bool:
    """Whether a doubt matters where a pattern has `wanted`. One between O and 0, or in a prefix, does not."""
    if wanted not in (DIGIT, LETTER, EITHER):
        return False
    return not guesses or _as_dictated(guesses[0].upper(), wanted) != character


def _of_pattern(text: str, pattern: str, is_optical: bool) -> Iterator[HouseNumber]:
    search, at = _regex(pattern, is_optical).search, 0
    while found := search(text, at):
        at = found.start() + 1
        written = found.groups()
        value = "".join(map(_as_dictated, written, pattern))
        slips = [right for right, read in zip(value, written, strict=True) if right != read]
        digits = sum(map(str.isdigit, slips))
        is_other_series = value[0].isdigit() and value[0] != written[0]  # S1234567 is not 51234567
        is_word = not any(map(str.isdigit, written))
        is_near = max(digits, len(slips) - digits) <= _MOST_SLIPS
        if is_near and not (is_other_series or is_word) and _is_whole(found, value):
            yield HouseNumber(value, tuple(found.start(index + 1) for index in range(len(value))), pattern, len(slips))


def _is_whole(found: re.Match[str], value: str) -> bool:
    text, (start, end) = found.string, found.span()
    before = text[max(0, start - _CONTEXT) : start]
    is_continued = _STUCK_BEFORE.search(before) or (value[0].isdigit() and _CODE_BEFORE.search(before))
    if (is_continued and not _CAPTION_BEFORE.search(before)) or _STUCK_AFTER.match(text, end):
        return False
    if _STRAY_DIGITS.search(found[0]) or (_SPACED_DIGITS.search(found[0]) and _GROUP_AFTER.match(text, end)):
        return False  # a shorter number beside a count, or a part of a longer one in groups
    return not (value.isdigit() and (_CODE_AFTER.match(text, end) or _DATE.fullmatch(found[0])))


def _as_dictated(read: str, wanted: str) -> str:
    if wanted == EITHER:
        return read
    if wanted == DIGIT:
        return _AS_DIGIT.get(read, read)
    return _AS_LETTER.get(read, read) if wanted == LETTER else wanted


@lru_cache(maxsize=1024)
def _regex(pattern: str, is_optical: bool) -> re.Pattern[str]:
    def allowed(wanted: str) -> str:
        plain = {DIGIT: "0-9", LETTER: "A-Z", EITHER: "0-9A-Z"}.get(wanted, wanted)
        alike = (
            read
            for read, meant in (_AS_DIGIT | _AS_LETTER).items()
            if wanted in (meant, DIGIT if meant.isdigit() else LETTER)
        )
        return f"([{plain}{''.join(alike) if is_optical else ''}])"

    # Where any character will do, spaces would join the words of a line.
    separator = _SPECKLED_SEPARATOR if is_optical else _SEPARATOR
    gaps = ("", *("[-/]?" if wanted == EITHER else separator for wanted in pattern[1:]))
    return re.compile("".join(gap + allowed(wanted) for gap, wanted in zip(gaps, pattern, strict=True)))
