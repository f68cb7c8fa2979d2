"""Load shedding: what gives way when work falls behind. Nothing is dropped, and no check is skipped."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

from awbflow.domain.topology import DEEP, Enrichment, StageLag

_EASED = 0.5  # a step is undone at this share of the wait that set it off, so that it does not flap


class Shedding(IntEnum):
    """The levels of shedding. Each includes those before it."""

    NOTHING = 0
    TAGGING = 1
    """With transcripts, and backfills from paperless."""
    REPLAY = 2
    DEEP_READS = 3
    INTAKE = 4


@dataclass(frozen=True)
class SheddingPolicy:
    seconds: tuple[float, float, float, float]
    """The wait at which each step is taken."""
    least_events: int
    """Fewer than this are no overload, however long they have waited."""

    def verdicts(
        self, sites: Iterable[str], waits: Iterable[StageLag], paused: Collection[str], before: Mapping[str, Shedding]
    ) -> dict[str, Shedding]:
        """The level of each site that must shed. One's flood is in bulk, and so is no reason to refuse another."""
        counted = [wait for wait in waits if self._counts(wait) and wait.stage not in paused]
        verdicts = {}
        for site in sites:
            so_far = before.get(site, Shedding.NOTHING)
            steps = [self._step(wait, so_far) for wait in counted if wait.site == site]
            if any(steps):
                verdicts[site] = max(steps)
        return verdicts

    def _counts(self, wait: StageLag) -> bool:
        return wait.stage not in tuple(Enrichment) and wait.events >= self.least_events

    def _step(self, wait: StageLag, so_far: Shedding) -> Shedding:
        limits = (seconds * (_EASED if step <= so_far else 1) for step, seconds in enumerate(self.seconds, 1))
        reached = Shedding(sum(wait.seconds >= limit for limit in limits))
        return min(reached, Shedding.DEEP_READS) if wait.stage == DEEP else reached  # putting them off mends that
