"""The carriers' number formats. A site says which it handles."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from awbflow.domain.check_digits import check_digit, mod_seven_digit, ups_digit
from awbflow.domain.errors import Refused

_DIGITS = re.compile("[0-9]+")


@dataclass(frozen=True, slots=True)
class NumberFormat:
    name: str
    length: int
    """Characters of the canonical value: upper case, with no separators, ending in the check digit."""
    shape: re.Pattern[str]
    check: Callable[[str], str]
    """The digit that follows the rest of a value."""
    groupings: tuple[tuple[int, ...], ...]
    """How it is printed, besides in one piece."""
    carriers: tuple[str, ...] = ()
    """Names that announce such a number."""
    prefix: str = ""
    """The carrier's code, which customs papers put before the number."""

    @property
    def is_numeric(self) -> bool:
        return self.shape is _DIGITS

    def fits(self, value: str) -> bool:
        return len(value) == self.length and self.shape.fullmatch(value) is not None

    def passes(self, value: str) -> bool:
        return self.fits(value) and self.check(value[:-1]) == value[-1]


FEDEX = NumberFormat("fedex", 12, _DIGITS, check_digit, ((4, 4, 4),), ("FedEx", "Federal Express"), prefix="400")
IATA = NumberFormat("iata", 11, _DIGITS, lambda rest: mod_seven_digit(rest[3:]), ((3, 8), (3, 4, 4)))
DHL = NumberFormat("dhl", 10, _DIGITS, mod_seven_digit, ((2, 4, 4),), ("DHL",))
UPS = NumberFormat(
    "ups", 18, re.compile("1Z[0-9A-Z]{15}[0-9]"), ups_digit, ((2, 3, 3, 2, 4, 4), (2, 6, 2, 8)), ("UPS",)
)

FORMATS: dict[str, NumberFormat] = {one.name: one for one in (FEDEX, IATA, DHL, UPS)}
DEFAULT_FORMATS = (FEDEX.name,)


def named(names: Iterable[str]) -> tuple[NumberFormat, ...]:
    try:
        return tuple(FORMATS[name] for name in names)
    except KeyError as unknown:
        raise Refused(f"{unknown} is not a number format: choose from {', '.join(FORMATS)}.") from None


def format_of(value: str, formats: Iterable[NumberFormat]) -> NumberFormat | None:
    """The format that a value fits, by shape alone: no two formats have one length."""
    return next((one for one in formats if one.fits(value)), None)


def is_valid(value: str, formats: Iterable[NumberFormat]) -> bool:
    return any(one.passes(value) for one in formats)


def grouped(awb: str) -> str:
    """An AWB in groups of four, as labels print it."""
    return f"{awb[:4]} {awb[4:8]} {awb[8:]}" if len(awb) == 12 else awb


def valid_ends(value: str, formats: Iterable[NumberFormat]) -> Iterator[str]:
    """The valid numbers with which a longer run starts or ends."""
    return (end for one in formats for end in (value[: one.length], value[-one.length :]) if one.passes(end))


def valid_but_for_a_digit(value: str, formats: Iterable[NumberFormat]) -> set[str]:
    """The valid numbers that differ from it in one digit. They may cast doubt on a file, and never file it."""
    shape = format_of(value, formats)
    return set(_with_a_digit_changed(value, shape.check)) - {value} if shape else set()


@lru_cache(maxsize=1024)  # each decision on a file asks twice for each of its numbers
def _with_a_digit_changed(value: str, check: Callable[[str], str]) -> tuple[str, ...]:
    rest, last = value[:-1], value[-1]
    cuts = ((rest[:at], rest[at + 1 :]) for at in range(len(rest)))
    others = (f"{head}{digit}{tail}" for head, tail in cuts for digit in "0123456789")
    return tuple(other + last for other in others if check(other) == last)
