"""How often a number that has passed the hard rules is still wrong, by slice.

A slice is reader/quality/channel. Its parent leaves off the last part, and the parent of all is ALL.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import msgspec

from awbflow.domain.channels import Channel
from awbflow.domain.decisions import Source
from awbflow.domain.errors import Refused

SHIPPED = "shipped"
ALL = "all"
MIN_OUTCOMES = 300
"""With fewer outcomes, even a clean record cannot show that under 1% are wrong."""
_CONFIDENCE = 0.95
_MOST = 10**10


class Quality(StrEnum):
    DIGITAL = "digital"
    """The number is on no scanned page."""
    CLEAR = "clear"
    POOR = "poor"
    """No reader was sure of every character, or the fast read was not enough."""


@dataclass(frozen=True, slots=True)
class Tally:
    total: int = 0
    wrong: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.wrong <= self.total <= _MOST:
            raise ValueError(f"{self.wrong} wrong of {self.total} cannot be")

    @property
    def q(self) -> float:
        """The estimated share that is wrong: the mean under Jeffreys' prior, which is never 0."""
        return (self.wrong + 0.5) / (self.total + 1)

    @property
    def at_most(self) -> float:
        """The exact (Clopper-Pearson) upper bound on the share that is wrong, one-sided at 95%."""
        return _upper_bound(self.total, self.wrong)

    @property
    def at_least(self) -> float:
        return 1 - _upper_bound(self.total, self.total - self.wrong)

    def is_over(self, gate: float) -> bool:
        return self.wrong > 0 and self.wrong / self.total > gate

    def is_conclusive(self, gate: float) -> bool:
        """Whether it has outcomes enough to pass had none been wrong, or its few are bad, which no parent excuses."""
        return self.is_over(gate) or (self.total >= MIN_OUTCOMES and Tally(self.total).at_most <= gate)


@dataclass(frozen=True, slots=True)
class Estimate:
    q: float
    basis: str
    """The slice whose record gave it."""
    passes_gate: bool


@dataclass(frozen=True)
class Calibrator:
    fitted_on: str
    slices: dict[str, Tally]

    @classmethod
    def fit(cls, outcomes: Iterable[tuple[str, bool]], fitted_on: str) -> "Calibrator":
        """Counts the outcomes. Each is a slice, and whether the system's number was wrong."""
        counts = Counter((name, is_wrong) for own, is_wrong in outcomes for name in with_parents(own))
        names = sorted({name for name, _ in counts})
        return cls(fitted_on, {one: Tally(counts[one, False] + counts[one, True], counts[one, True]) for one in names})

    @property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()[:12]

    def estimate(self, slice_: str, gate: float) -> Estimate:
        """The chance that a slice's number is wrong. A sparse slice takes its parent's figure."""
        for name in with_parents(slice_):
            tally = self.slices.get(name, Tally())
            if tally.is_conclusive(gate):
                break
        return Estimate(tally.q, name, tally.at_most <= gate)


def with_parents(slice_: str) -> Iterator[str]:
    parts = slice_.split("/")
    yield from ("/".join(parts[:length]) for length in range(len(parts), 0, -1))
    yield ALL


def is_within(slice_: str, pattern: str) -> bool:
    """Whether a slice fits a pattern, which is a slice or a parent, with * for any part."""
    return all(wanted in ("*", part) for wanted, part in zip(pattern.split("/"), slice_.split("/"), strict=False))


def check_pattern(pattern: str) -> None:
    parts = pattern.split("/")
    possible: list[set[str]] = [{one for one in Source if one is not Source.PERSON}, {*Quality}, {*Channel}]
    if len(parts) > len(possible) or any(
        part not in {"*", *known} for part, known in zip(parts, possible, strict=False)
    ):
        choices = " / ".join("|".join(sorted(known)) for known in possible)
        raise Refused(f"{pattern!r} is no slice. Write up to three parts, with * for any: {choices}.")


@lru_cache(maxsize=4096)
def _upper_bound(total: int, wrong: int) -> float:
    if wrong >= total:
        return 1
    low, high = wrong / total, 1.0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _chance_of_at_most(wrong, total, middle) > 1 - _CONFIDENCE else (low, middle)
    return high


def _chance_of_at_most(wrong: int, total: int, share: float) -> float:
    """The binomial CDF, summed from the largest term down while that matters. `share` is over wrong / total."""
    ways = math.lgamma(total + 1) - math.lgamma(wrong + 1) - math.lgamma(total - wrong + 1)
    chance = term = math.exp(ways + wrong * math.log(share) + (total - wrong) * math.log(max(1 - share, 1e-300)))
    for count in range(wrong, 0, -1):
        term *= count * (1 - share) / ((total - count + 1) * share)
        if term <= chance * 1e-12:
            break
        chance += term
    return chance
