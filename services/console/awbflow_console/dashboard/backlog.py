"""A site's backlog: how much waits at each stage, and since when."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Select, func, select

from awbflow.db.tables import actions, batch_parts, batches, cases, decisions, filings, outbox, screenings, submissions
from awbflow.domain.actions import Kind, State
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.infra.messages.envelope import LIVE

MOST_UNSCREENED = 1000
"""Screening keeps to the order of decisions, so only this many of the newest are looked at."""
_QUEUE_LABELS = {
    "submitted": "to open",
    "rendered": "for OCR",
    "ocr-deep": "for OCR",
    "rendered-text": "to match",
    "ocr-done": "to match",
    "candidates": "to match",
}
_AGES = {"< 15 min": 15, "< 1 h": 60, "< 4 h": 240, "< 1 d": 1440}


@dataclass(frozen=True)
class Waiting:
    count: int
    oldest: datetime | None


@dataclass(frozen=True)
class Backlog:
    reading: Waiting
    turns: dict[str, int]
    """Of those being read: how many wait in line, by what for."""
    review: Waiting
    review_ages: dict[str, int]
    urgent_cases: int
    screening: Waiting
    batching: Waiting
    building: Waiting
    delivering: Waiting
    unknown_deliveries: int
    failing_deliveries: int


def of(db: Connection, site: str) -> Backlog:
    def counted(time: Any, *also: Any) -> Select[*tuple[Any, ...]]:
        return select(func.count(), func.min(time), *(func.count().filter(one) for one in also))

    def waiting(query: Select[*tuple[Any, ...]]) -> Waiting:
        return Waiting(*db.execute(query).one())

    younger = (cases.c.opened_at > now() - timedelta(minutes=minutes) for minutes in _AGES.values())
    held, held_since, urgent, *within = db.execute(
        counted(cases.c.opened_at, ~cases.c.routine, *younger).filter_by(site=site)
    ).one()
    ages = [upto - before for before, upto in zip([0, *within], [*within, held], strict=True)]

    is_unknown = actions.c.state == State.UNKNOWN
    undone = counted(actions.c.created_at, is_unknown, ~is_unknown & actions.c.cause.is_not(None))
    undone = undone.filter_by(site=site, done_at=None).where(actions.c.kind != Kind.REFRESH)
    sending, sending_since, unknown, failing = db.execute(undone).one()

    newest = select(*decisions.c["submission_id", "version", "decided_at"]).filter_by(site=site, status=Status.MATCHED)
    latest = newest.order_by(decisions.c.decided_at.desc()).limit(MOST_UNSCREENED).subquery().c
    unscreened = select(filings.c.id).filter_by(submission_id=latest.submission_id, version=latest.version)
    unscreened = unscreened.filter_by(withdrawn_at=None).outerjoin(screenings).where(screenings.c.filing_id.is_(None))

    return Backlog(
        reading=waiting(counted(submissions.c.received_at).filter_by(site=site, status=Status.PENDING)),
        turns=_queued(db, site),
        review=Waiting(held, held_since),
        review_ages=dict(zip([*_AGES, "Older"], ages, strict=True)),
        urgent_cases=urgent,
        screening=waiting(counted(latest.decided_at).where(unscreened.limit(1).scalar_subquery().is_not(None))),
        batching=waiting(counted(batch_parts.c.queued_at).filter_by(site=site, batch_id=None)),
        building=waiting(counted(batches.c.closed_at).filter_by(site=site, finished_at=None)),
        delivering=Waiting(sending, sending_since),
        unknown_deliveries=unknown,
        failing_deliveries=failing,
    )


def _queued(db: Connection, site: str) -> dict[str, int]:
    held = select(outbox.c.queue, func.count()).filter_by(lane=LIVE, site=site, due_at=None)
    counts = dict(db.execute(held.where(outbox.c.queue.in_(_QUEUE_LABELS)).group_by(outbox.c.queue)).all())
    turns = Counter[str]()
    for queue, words in _QUEUE_LABELS.items():
        turns[words] += counts.get(queue, 0)
    return +turns
