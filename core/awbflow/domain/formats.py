"""Number formats: the carriers', which have a check digit, and house patterns, which have none."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from awbflow.domain.check_digits import check_digit, gs1_digit, mod_seven_digit, ups_digit
from awbflow.domain.errors import Refused

SHORTEST, LONGEST = 4, 24
"""Characters in a number of any format."""
DIGIT, LETTER, EITHER = "#", "@", "?"
"""What stands for a character in a pattern."""
MOST_FORMATS = 100

_DIGITS = re.compile("[0-9]+")
_WILDCARDS = {DIGIT: "[0-9]", LETTER: "[A-Z]", EITHER: "[0-9A-Z]"}
_PATTERN = re.compile(rf"(?=.*[#@?])(?=.*[#?0-9])[0-9A-Z#@?]{{{SHORTEST},{LONGEST}}}")
_SEPARATORS = re.compile(r"[\s\-\u2010-\u2015\u2212_./]+")
_CANONICAL = re.compile(rf"(?!(?:COM|LPT).$)(?=[A-Z]*[0-9])[0-9A-Z]{{{SHORTEST},{LONGEST}}}")  # Windows reserves COM1


@dataclass(frozen=True, slots=True)
class NumberFormat:
    name: str
    """A carrier's, or the pattern itself, such as SZX#######."""
    length: int
    """Characters of the canonical value: capitals and digits alone, ending in any check digit."""
    shape: re.Pattern[str]
    check: Callable[[str], str] | None = None
    """The digit that follows the rest of a value. A pattern has none."""
    groupings: tuple[tuple[int, ...], ...] = ()
    """How it is printed, besides in one piece."""
    carriers: tuple[str, ...] = ()
    """Names that announce such a number."""
    prefix: str = ""
    """The carrier's code, which customs papers put before the number."""

    @property
    def is_numeric(self) -> bool:
        return self.shape is _DIGITS or (self.is_pattern and self.name.replace(DIGIT, "0").isdigit())

    @property
    def is_pattern(self) -> bool:
        return self.check is None

    def fits(self, value: str) -> bool:
        return len(value) == self.length and self.shape.fullmatch(value) is not None

    def passes(self, value: str) -> bool:
        """Whether it fits and has the right check digit. Whatever fits a pattern passes it, misread or not."""
        return self.fits(value) and (self.check is None or self.check(value[:-1]) == value[-1])


FEDEX = NumberFormat("fedex", 12, _DIGITS, check_digit, ((4, 4, 4),), ("FedEx", "Federal Express"), prefix="400")
FEDEX_GROUND = NumberFormat("fedex-ground", 15, _DIGITS, gs1_digit, ((7, 8), (7, 7, 1), (4, 4, 4, 3)), FEDEX.carriers)
IATA = NumberFormat("iata", 11, _DIGITS, lambda rest: mod_seven_digit(rest[3:]), ((3, 8), (3, 4, 4)))
DHL = NumberFormat("dhl", 10, _DIGITS, mod_seven_digit, ((2, 4, 4),), ("DHL",))
UPS = NumberFormat(
    "ups", 18, re.compile("1Z[0-9A-Z]{15}[0-9]"), ups_digit, ((2, 3, 3, 2, 4, 4), (2, 6, 2, 8)), ("UPS",)
)

FORMATS: dict[str, NumberFormat] = {one.name: one for one in (FEDEX, FEDEX_GROUND, IATA, DHL, UPS)}
DEFAULT_FORMATS = (FEDEX.name,)


def named(names: Iterable[str]) -> tuple[NumberFormat, ...]:
    """The formats with these names, or the default if there is no name."""
    return tuple(FORMATS.get(name) or _pattern(name) for name in tuple(names) or DEFAULT_FORMATS)


def as_name(typed: str) -> str:
    """A format's name as it is stored: a carrier's in small letters, a pattern in capitals and without separators."""
    return _SEPARATORS.sub("", typed).upper() if _WILDCARDS.keys() & set(typed) else typed.strip().lower()


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Each name once: the carriers', and then the patterns."""
    given = set(names)
    return *(name for name in FORMATS if name in given), *sorted(given - FORMATS.keys())


def canonical(text: str) -> str | None:
    """The text in capitals and without separators, if it could be a number of some format."""
    bare = _SEPARATORS.sub("", text)
    return bare.upper() if bare.isascii() and _CANONICAL.fullmatch(bare.upper()) else None


def format_of(value: str, formats: Iterable[NumberFormat]) -> NumberFormat | None:
    """The format that a value fits. Of several: one whose check digit it passes, or else a pattern."""
    fitting = [one for one in formats if one.fits(value)]
    if len(fitting) > 1:
        fitting.sort(key=lambda one: (not one.passes(value), one.is_pattern))
    return fitting[0] if fitting else None


def is_valid(value: str, formats: Iterable[NumberFormat]) -> bool:
    return any(one.passes(value) for one in formats)


def passes_check_digit(value: str, formats: Iterable[NumberFormat]) -> bool:
    """Whether it is valid in a carrier's format, which says more than fitting a pattern does."""
    return any(one.passes(value) for one in formats if not one.is_pattern)


def grouped(awb: str) -> str:
    """An AWB in groups of four, as labels print it."""
    return f"{awb[:4]} {awb[4:8]} {awb[8:]}" if len(awb) == 12 and awb.isdigit() else awb


def flaw_in(awb: str, formats: Iterable[NumberFormat]) -> str:
    """Says why a number is not valid."""
    return f"{grouped(awb)} " + (
        "fails its check digit" if format_of(awb, formats) else "has none of this site's formats"
    )


def valid_ends(value: str, formats: Iterable[NumberFormat]) -> Iterator[str]:
    """The valid numbers with which a longer run starts or ends."""
    return (end for one in formats for end in (value[: one.length], value[-one.length :]) if one.passes(end))


def valid_but_for_a_digit(value: str, formats: Iterable[NumberFormat]) -> set[str]:
    """The valid numbers that differ from it in one digit. They may cast doubt on a file, and never file it."""
    checks = [one.check for one in formats if one.check and one.fits(value)]
    return {other for check in checks for other in _with_a_digit_changed(value, check)} - {value}


@lru_cache(maxsize=1024)
def _pattern(name: str) -> NumberFormat:
    if not _PATTERN.fullmatch(name):
        raise Refused(
            f"{name[:40]!r} is not a number format: choose from {', '.join(FORMATS)}, or give a pattern of {SHORTEST}"
            f" to {LONGEST} characters such as SZX#######, with # for a digit, @ for a letter and ? for either."
        )
    return NumberFormat(name, len(name), re.compile("".join(_WILDCARDS.get(one, one) for one in name)))


@lru_cache(maxsize=1024)  # each decision on a file asks twice for each of its numbers
def _with_a_digit_changed(value: str, check: Callable[[str], str]) -> tuple[str, ...]:
    rest, last = value[:-1], value[-1]
    cuts = ((rest[:at], rest[at + 1 :]) for at in range(len(rest)))
    others = (f"{head}{digit}{tail}" for head, tail in cuts for digit in "0123456789")
    return tuple(other + last for other in others if check(other) == last)
