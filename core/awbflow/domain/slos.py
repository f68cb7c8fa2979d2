"""The service level objectives, and what counts for and against each. docs/metrics.md explains them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from awbflow.domain.outcomes import Reason

GOOD, BAD = "good", "bad"
_OUR_FAULT = (Reason.PROCESSING_FAILED, Reason.WORKER_DIED)


@dataclass(frozen=True)
class Objective:
    name: str
    target: float
    """The share of events that must be good."""


@dataclass(frozen=True)
class Deadline(Objective):
    """An objective with a time limit. Each event is judged when its time is up, whether or not it has ended."""

    within: timedelta

    def is_met(self, began: datetime, ended: datetime | None) -> bool:
        return ended is not None and ended - began <= self.within


DECISION = Deadline("decision", 0.99, timedelta(minutes=5))
INTAKE = Objective("intake", 0.999)
REVIEW = Deadline("review", 0.95, timedelta(hours=8))
DELIVERY = Deadline("delivery", 0.99, timedelta(minutes=5))
DEADLINES = (DECISION, REVIEW, DELIVERY)


def is_decided_well(received_at: datetime, decided_at: datetime | None, reason: str | None) -> bool:
    """Whether a decision came in time and is no failure of ours. Giving up on a file quickly is no success."""
    return DECISION.is_met(received_at, decided_at) and reason not in _OUR_FAULT
