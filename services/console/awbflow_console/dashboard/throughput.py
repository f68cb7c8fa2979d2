"""Throughput, touchless rate and latency by half hour, from each file's first decision. A past period is final."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import ceil

from sqlalchemy import Connection, func, select

from awbflow.db.tables import decisions, submissions
from awbflow.decisions import document_counts
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status

PERIOD = timedelta(minutes=30)
PERIODS = 24
MOST_TIMED = 200
_COMMITTED_WITHIN = timedelta(minutes=2)
_RANDOM_PART = 29  # of an id


@dataclass(frozen=True)
class Period:
    start: datetime
    decided: int
    touchless: int
    """Both count documents."""
    seconds: tuple[float, ...]
    """From receipt to decision, in order: of all, or of a random sample."""
    is_final: bool

    @property
    def touchless_percent(self) -> float | None:
        return 100 * self.touchless / self.decided if self.decided else None

    def within(self, share: float) -> float | None:
        """The seconds that this share of the files took at most."""
        return self.seconds[ceil(share * len(self.seconds)) - 1] if self.seconds else None


def of(db: Connection, site: str, known: Sequence[Period] = ()) -> list[Period]:
    """The latest periods, oldest first. Those of `known` that are final are not counted again."""
    latest = datetime.fromtimestamp(now().timestamp() // PERIOD.total_seconds() * PERIOD.total_seconds(), UTC)
    final = {one.start: one for one in known if one.is_final}
    starts = (latest - back * PERIOD for back in reversed(range(PERIODS)))
    return [final.get(start) or _period(db, site, start) for start in starts]


def _period(db: Connection, site: str, start: datetime) -> Period:
    is_final, column = start + PERIOD + _COMMITTED_WITHIN < now(), decisions.c
    within = column.site == site, column.decided_at >= start, column.decided_at < start + PERIOD
    decided, touchless = document_counts.of_first_decisions(db, *within)
    first = select(column.submission_id, column.decided_at).filter_by(version=1)
    first = first.where(column.status != Status.EXPANDED, *within)
    drawn = first.order_by(func.substr(column.submission_id, _RANDOM_PART)).limit(MOST_TIMED).subquery().c
    received = select(submissions.c.received_at).filter_by(id=drawn.submission_id).scalar_subquery()
    timed = db.execute(select(received, drawn.decided_at)).all() if decided else []
    seconds = sorted(max(0, (end - begin).total_seconds()) for begin, end in timed)
    return Period(start, decided, touchless, tuple(seconds), is_final)
