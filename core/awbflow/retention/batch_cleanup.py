"""Deletes our own PDF and TIFF of delivered batches. A reprint makes them again, from the clean copies.

Nothing else is touched: no original, clean copy or reading, and nothing at a target.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from awbflow.audit import store as audit
from awbflow.batches import store as batches
from awbflow.batches.store import Batch
from awbflow.db import tables
from awbflow.db.database import Database
from awbflow.domain.actions import State
from awbflow.domain.ids import now
from awbflow.infra.ports import Ports
from awbflow.retention import hold_store

AT_A_TIME = 500
_BATCH, _ACTION = tables.batches.c, tables.actions.c


class KeepReason(StrEnum):
    UNDELIVERED = "not yet delivered to every target"
    DROPPED = "a delivery was dropped"
    UNCOLLECTED = "not yet taken from PENDING_PRINT"
    ONLY_COPY = "no folder or bucket has had a copy"
    RECENT = "delivered too recently"
    HELD = "under a legal hold"


@dataclass(frozen=True)
class CleanupPlan:
    going: list[Batch]
    kept: Counter[KeepReason]
    goes_on_after: datetime | None
    """None if no later batch is old enough."""


def plan(db: Connection, site: str, days: int, after: datetime | None = None) -> CleanupPlan:
    """Which may be deleted, of the oldest uncleared batches that were closed after that time."""
    judged = _with_keep_reasons(db, site, days, *([_BATCH.closed_at > after] if after else []))
    last = judged[-1][0].closed_at if len(judged) == AT_A_TIME else None
    return CleanupPlan([batch for batch, why in judged if not why], Counter(why for _, why in judged if why), last)


def plans(database: Database, site: str, days: int) -> Iterator[CleanupPlan]:
    after = None
    while True:
        with database.reading() as db:
            found = plan(db, site, days, after)
        yield found
        if not (after := found.goes_on_after):
            return


def clear(ports: Ports, site: str, days: int, batch_ids: Collection[str], by: str) -> list[Batch]:
    """Clears those of these batches that may still go. Each is marked last, so one half cleared is offered again."""
    with ports.database.reading() as db:
        going = [batch for batch, why in _with_keep_reasons(db, site, days, _BATCH.id.in_(batch_ids)) if not why]
    for batch in going:
        for key in filter(None, (batch.tiff, batch.pdf)):
            ports.objects.delete(key)
        with ports.database.transaction() as db:
            if batches.mark_cleared(db, batch):
                audit.record(db, site, by, "batch.cleared", batch.id, name=batch.name)
    return going


def _with_keep_reasons(
    db: Connection, site: str, days: int, *which: ColumnElement[bool]
) -> list[tuple[Batch, KeepReason | None]]:
    """Old finished batches, and why each stays. Each has all its actions, and none that is done is opened again."""
    since = now() - timedelta(days=days)
    old = select(_BATCH.id).where(_BATCH.site == site, _BATCH.pdf.is_not(None), _BATCH.closed_at < since, *which)
    old = old.where(_BATCH.finished_at.is_not(None))
    ids = db.scalars(old.order_by(_BATCH.closed_at).limit(AT_A_TIME)).all()
    theirs = defaultdict(list)
    deliveries = select(*_ACTION["subject_id", "object", "state", "done_at", "uncollected_since", "missing_at"])
    for row in db.execute(deliveries.where(_ACTION.subject_id.in_(ids))):
        theirs[row.subject_id].append(row)
    cover, parts = hold_store.coverage(db, site), tables.batch_parts
    of_held = select(parts.c.batch_id).join(tables.filings)
    held = set(db.scalars(of_held.where(tables.filings.c.submission_id.in_(hold_store.held_ids(db, cover)))))
    return [
        (one, KeepReason.HELD if cover.whole_site or one.first_id in held else _why_kept(one, theirs[one.id], since))
        for one in batches.newest(db, None, _BATCH.id.in_(ids))[::-1]
    ]


def _why_kept(batch: Batch, deliveries: Sequence[Any], since: datetime) -> KeepReason | None:
    """Why the files stay. One target's collecting the batch is enough: another may be a vault that keeps it."""
    copies = [one for one in deliveries if one.object == batch.pdf]
    if any(one.done_at is None for one in deliveries):
        return KeepReason.UNDELIVERED
    if any(one.state == State.DROPPED for one in deliveries):
        return KeepReason.DROPPED
    if all(one.uncollected_since or one.missing_at for one in copies):
        return KeepReason.UNCOLLECTED if copies else KeepReason.ONLY_COPY
    return KeepReason.RECENT if any(one.done_at >= since for one in deliveries) else None
