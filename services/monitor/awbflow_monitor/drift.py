"""Whether a reason for review has become more common than it was."""

import math
from dataclasses import dataclass

from awbflow_monitor.tally import Tally

_DEVIATIONS = 4
"""High, since every reason of every site is tested all day long."""
_LEAST_CASES = 10
"""With fewer, the normal approximation cries wolf."""


@dataclass(frozen=True)
class DriftThreshold:
    floor: int
    """Decisions that each period needs."""
    rise: float
    """In the share of all decisions."""


@dataclass(frozen=True)
class Drift:
    reason: str
    recent: float
    baseline: float
    is_drifting: bool


def drifts(recent: Tally, whole: Tally, bar: DriftThreshold) -> list[Drift]:
    """Tests each reason for a rise. The baseline leaves out the recent part, so that a rise does not hide itself."""
    lately, earlier = recent.decisions, whole.decisions - recent.decisions
    if min(lately, earlier) < bar.floor:
        return []
    found = []
    for reason, cases in sorted(whole.reasons.items()):
        own = recent.reasons[reason]
        share, baseline, pooled = own / lately, (cases - own) / earlier, cases / (lately + earlier)
        chance = _DEVIATIONS * math.sqrt(pooled * (1 - pooled) * (1 / lately + 1 / earlier))
        found.append(Drift(reason, share, baseline, own >= _LEAST_CASES and share - baseline >= max(bar.rise, chance)))
    return found
