"""The queue of documents that are yet to be fetched from paperless."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, case, delete, select, update

from awbflow.db import records
from awbflow.db.database import upsert
from awbflow.db.tables import paperless_notices as notices
from awbflow.domain.ids import now
from awbflow.queue.scheduling import ScheduledRow

_COLUMN = notices.c
_FAILING = _COLUMN.failing_since.is_not(None)


@dataclass(frozen=True)
class Notice:
    site: str
    document_id: int
    is_backfill: bool
    noticed_at: datetime
    failures: int
    failing_since: datetime | None
    cause: str | None


def add(db: Connection, site: str, document_ids: Collection[int], *, is_backfill: bool) -> None:
    """Queues documents. One that is there already keeps its place, and is fetched again if an attempt is under way."""
    same = {"site": site, "is_backfill": is_backfill, "noticed_at": now(), "due_at": now(), "failures": 0}
    again = {"noticed_at": now()} | ({} if is_backfill else {"is_backfill": False})
    statement = upsert(db, notices).on_conflict_do_update(index_elements=notices.primary_key.columns, set_=again)
    if document_ids:
        db.execute(statement, [same | {"document_id": one} for one in sorted(set(document_ids))])


def sites_due(db: Connection) -> list[str]:
    return list(db.scalars(select(_COLUMN.site).where(_COLUMN.due_at <= now()).distinct()))


def next_due(db: Connection, site: str, *, with_backfill: bool, lock: bool = False) -> Notice | None:
    """The next document to fetch: a webhook's before any of a backfill."""
    for is_backfill in (False, True) if with_backfill else (False,):
        query = select(notices).filter_by(site=site, is_backfill=is_backfill).where(_COLUMN.due_at <= now())
        query = query.order_by(_COLUMN.due_at, _COLUMN.document_id).limit(1)
        if notice := records.first(db, Notice, query.with_for_update(skip_locked=True) if lock else query):
            return notice
    return None


def defer(db: Connection, notice: Notice, wait: timedelta, cause: str | None = None) -> None:
    failure = {"cause": cause, "failures": notice.failures + 1, "failing_since": notice.failing_since or now()}
    ScheduledRow(notices, site=notice.site, document_id=notice.document_id).defer(db, wait, **failure if cause else {})


def finish(db: Connection, notice: Notice) -> None:
    which = {"site": notice.site, "document_id": notice.document_id}
    if not db.execute(delete(notices).filter_by(**which, noticed_at=notice.noticed_at)).rowcount:
        ScheduledRow(notices, **which).defer(db, failures=0, failing_since=None, cause=None)


def retry_all(db: Connection, **which: str) -> int:
    return db.execute(update(notices).filter_by(**which).where(_COLUMN.due_at > now()).values(due_at=now())).rowcount


def drop(db: Connection, site: str, document_ids: Collection[int] | None) -> list[int]:
    """Removes those documents from the queue, or all. Returns their ids."""
    own = delete(notices).filter_by(site=site)
    chosen = own if document_ids is None else own.where(_COLUMN.document_id.in_(document_ids))
    return list(db.scalars(chosen.returning(_COLUMN.document_id)))


def waiting(db: Connection, site: str, most: int) -> list[Notice]:
    """The queued documents, failing ones first."""
    order = case((_FAILING, 0), else_=1), _COLUMN.is_backfill, _COLUMN.document_id
    return records.every(db, Notice, select(notices).filter_by(site=site).order_by(*order).limit(most))
