"""How long a site's work has waited, by its own records. It shows work whose event has been lost too."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.db.tables import batches, decisions, filings, screenings, submissions
from awbflow.domain.ids import now, seconds_since
from awbflow.domain.outcomes import Status
from awbflow.domain.screening import Screened
from awbflow.infra.settings import Settings

LATE_SECONDS = 900
_MOST_DECISIONS = 1000
"""Only so many of the newest that are old enough are followed."""


@dataclass(frozen=True)
class Waits:
    """The seconds for which the oldest has waited, or None if nothing waits."""

    decision: float | None
    screening: float | None
    """From a decision to the queue for a batch. Only counted once it is late."""
    batch: float | None
    build: float | None
    """From a batch's closing to the ordering of its deliveries."""
    batch_overdue: bool


def of(db: Connection, site: str, settings: Settings) -> Waits:
    pending = select(func.min(submissions.c.received_at)).filter_by(site=site, status=Status.PENDING)
    unfinished = select(func.min(batches.c.closed_at)).filter_by(site=site, finished_at=None)
    queued = min((queue.oldest for queue in print_queue.queues(db, site)), default=None)
    times = db.scalar(pending), _oldest_unqueued(db, site), queued, db.scalar(unfinished)
    decision, screening, batch, build = (round(seconds_since(time), 1) if time else None for time in times)
    return Waits(decision, screening, batch, build, (batch or 0) > settings.batch_wait_seconds + LATE_SECONDS)


def _oldest_unqueued(db: Connection, site: str) -> datetime | None:
    late = now() - timedelta(seconds=LATE_SECONDS)
    newest = select(*decisions.c["submission_id", "decided_at"]).filter_by(site=site, status=Status.MATCHED)
    some = newest.where(decisions.c.decided_at < late).order_by(decisions.c.decided_at.desc()).limit(_MOST_DECISIONS)
    decided = some.subquery().c
    is_unqueued = (screenings.c.outcome != Screened.REJECTED) & (screenings.c.screened_at < late)
    stalled = select(filings.c.id).filter_by(submission_id=decided.submission_id, withdrawn_at=None)
    stalled = stalled.outerjoin(screenings).outerjoin(tables.batch_parts).where(tables.batch_parts.c.id.is_(None))
    stalled = stalled.where(screenings.c.filing_id.is_(None) | is_unqueued)
    is_decided_since = select(decisions.c.version).filter_by(submission_id=decided.submission_id)
    is_decided_since = is_decided_since.where(decisions.c.decided_at >= late)
    query = select(func.min(decided.decided_at)).where(stalled.limit(1).scalar_subquery().is_not(None))
    oldest: datetime | None = db.scalar(query.where(~is_decided_since.exists()))
    return oldest
