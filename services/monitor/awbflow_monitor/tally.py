"""A site's first decisions in one window, as counts that can be added to and taken from."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, TypeVar

from awbflow.domain.outcomes import HELD, Status

_LEAST_SECONDS = 0.001
_STEP = 1.04
"""From one bin of latency to the next, so a quantile is within 2%."""
K = TypeVar("K")


class Outcome(NamedTuple):
    site: str
    status: str
    reason: str | None
    documents: int
    touchless: int
    latency_bin: int


_shared = lru_cache(maxsize=2**17)(Outcome)  # millions of decisions have a few thousand forms


def outcome_of(
    site: str, status: str, reason: str | None, by_person: bool, seconds: float, documents: int = 0, filed: int = 0
) -> Outcome:
    """A decision as it is counted. `seconds` is below zero if two machines' clocks disagree."""
    if not documents:  # a file that was not cut is one
        documents, filed = 1, int(status == Status.MATCHED)
    latency_bin = round(math.log(max(seconds, _LEAST_SECONDS), _STEP))
    return _shared(site, status, reason if status in HELD else None, documents, 0 if by_person else filed, latency_bin)


@dataclass
class Tally:
    documents: int = 0
    touchless: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    latency_bins: Counter[int] = field(default_factory=Counter)

    @property
    def decisions(self) -> int:
        return self.statuses.total()

    def change(self, outcome: Outcome, by: int) -> None:
        self.documents += by * outcome.documents
        self.touchless += by * outcome.touchless
        _change(self.statuses, outcome.status, by)
        _change(self.latency_bins, outcome.latency_bin, by)
        if outcome.reason:
            _change(self.reasons, outcome.reason, by)

    def latency(self, quantile: float) -> float:
        """The least time that covers this share of its decisions, of which there must be some."""
        bins, wanted = sorted(self.latency_bins), quantile * self.decisions
        covered = accumulate(self.latency_bins[one] for one in bins)
        return next(_STEP**one for one, count in zip(bins, covered, strict=True) if count >= wanted)


def _change(counts: Counter[K], key: K, by: int) -> None:
    counts[key] += by
    if not counts[key]:
        del counts[key]
