"""Exponential backoff, and the circuit breaker's rule: fail, rest longer each time, probe, recover."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from awbflow.domain.ids import now


@dataclass(frozen=True)
class Outage:
    """An open circuit breaker, in memory or in a table. One probe follows its rest, and a success discards it."""

    failures: int
    rests_until: datetime


def doubled(attempt: int, first: float, most: float) -> float:
    return min(most, first * 2.0 ** min(attempt - 1, 30))


def backoff(attempt: int, first: float, most: float) -> timedelta:
    """The delay before a retry, which doubles each time. Jitter keeps workers from returning together."""
    return timedelta(seconds=doubled(attempt, first, most) * random.uniform(0.5, 1))


def after_failure(outage: Outage | None, first: float, most: float, asked_for: timedelta | None = None) -> Outage:
    """Begins an outage or lengthens it. It rests for at least as long as the other side has asked."""
    failures = 1 + (outage.failures if outage else 0)
    return Outage(failures, now() + max(backoff(failures, first, most), asked_for or timedelta()))


def is_resting(outage: Outage | None) -> bool:
    return outage is not None and outage.rests_until > now()
