"""Finds the print queues that are due, and the parts for a queue's next batch, whatever number is waiting.

Each query reads only the first rows of an index. Locks are not waited for: one that is held raises Locked.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import sub
from typing import Any

from sqlalchemy import (
    Connection,
    Integer,
    Row,
    bindparam,
    case,
    delete,
    false,
    func,
    literal,
    literal_column,
    or_,
    select,
    true,
    union_all,
)

from awbflow.batches import print_queue
from awbflow.batches.print_queue import IS_FLUSHED, IS_URGENT, NO_POSITION, OF_ITS_FILING_WAITING
from awbflow.db.tables import batch_parts as parts, batch_series, filings, screenings, shipments, sites
from awbflow.domain.errors import Locked
from awbflow.domain.ids import now
from awbflow.domain.printing import COVER_PAGES, SERIES, Printing, Tier

_NAMES = SERIES, *map(Printing(series_by_tier=True).series_of, Tier)
_SERIES = union_all(*(select(literal(name).label("name")) for name in _NAMES)).subquery()
# A planner that cannot see the limit reads in the index's order, however few rows it expects.
_MOST = select(bindparam("most", type_=Integer)).scalar_subquery()
_EACH = select(parts).where(NO_POSITION, parts.c.site == sites.c.name, parts.c.series == _SERIES.c.name)
_EACH = _EACH.correlate(sites, _SERIES).order_by(parts.c.arrival)
_ANY = _EACH.with_only_columns(literal_column("1", Integer)).limit(1)
# A queue with more parts than the pages that make it ripe is so anyway, since each has a page.
_FIRST = _EACH.with_only_columns(*parts.c["awb", "page_count", "queued_at", "urgent"]).limit(_MOST).subquery().c
_IS_RIPE = or_(
    func.sum(_FIRST.page_count) + COVER_PAGES * func.count(_FIRST.awb.distinct()) >= bindparam("most"),
    func.min(_FIRST.queued_at) <= bindparam("old"),
    func.min(case((_FIRST.urgent, _FIRST.queued_at))) <= bindparam("urgent_old"),
)
_IS_DUE = case(
    (_ANY.where(IS_FLUSHED).scalar_subquery().is_not(None), true()),
    (sites.c.config["printing"]["is_paused"].as_boolean(), false()),
    else_=select(_IS_RIPE).scalar_subquery(),
)
_HEADS = (
    select(sites.c.name, _SERIES.c.name, select(func.min(_FIRST.queued_at)).scalar_subquery(), _IS_DUE)
    .join_from(sites, _SERIES, true())
    .where(_ANY.scalar_subquery() == 1)  # EXISTS may read them all
)
_HEAD = _HEADS.where(sites.c.name == bindparam("site"), _SERIES.c.name == bindparam("series"))

_IN_ORDER = select(parts.c.id).where(NO_POSITION).filter_by(site=bindparam("site"), series=bindparam("series"))
_IN_ORDER = _IN_ORDER.order_by(parts.c.arrival).limit(_MOST)
_WITHDRAWN_AT = select(filings.c.withdrawn_at).where(filings.c.id == parts.c.filing_id).scalar_subquery()
_DROP_WITHDRAWN = delete(parts).where(parts.c.id.in_(_IN_ORDER.correlate(None)), _WITHDRAWN_AT.is_not(None))
_CANDIDATES = union_all(
    *(
        _IN_ORDER.add_columns(*parts.c["awb", "arrival", "urgent", "continues"]).where(which).subquery().select()
        for which in (parts.c.continues.is_not(None), IS_URGENT, true())
    )
)
_MAIN_SERIES = select(batch_series.c.site).filter_by(site=bindparam("site"), series=SERIES)
_SHIPMENTS = select(shipments.c.awb).filter_by(site=bindparam("site")).where(shipments.c.awb.in_(bindparam("awbs")))
_THEIRS = select(filings.c.id).filter_by(site=bindparam("site")).where(filings.c.awb.in_(bindparam("awbs")))
_THEIRS = _THEIRS.join(parts, OF_ITS_FILING_WAITING)
# Each gives how many of its rows could not be locked. NOWAIT would fill the server's log with errors.
_LOCK_SITE, _LOCK_SHIPMENTS, _LOCK_FILINGS = (
    select(sub(*(select(func.count()).select_from(one.subquery()).scalar_subquery() for one in (rows, locked))))
    for rows, locked in (
        (_MAIN_SERIES, _MAIN_SERIES.with_for_update(skip_locked=True)),
        (_SHIPMENTS, _SHIPMENTS.with_for_update(skip_locked=True)),
        (_THEIRS, _THEIRS.with_for_update(read=True, of=filings, skip_locked=True)),
    )
)
_PARTS = _THEIRS.with_only_columns(parts, *filings.c["tier", "submission_id", "withdrawn_at"], screenings.c.kept_pages)
_PARTS = _PARTS.join_from(filings, screenings).order_by(parts.c.id)


@dataclass(frozen=True)
class Thresholds:
    """Any of them makes a queue due, unless its site is paused."""

    pages: int
    wait: timedelta
    urgent_wait: timedelta

    def as_values(self) -> dict[str, object]:
        return {"most": self.pages, "old": now() - self.wait, "urgent_old": now() - self.urgent_wait}


@dataclass(frozen=True)
class Head:
    """The head of a queue that is not empty."""

    site: str
    series: str
    oldest: datetime
    """When the earliest of its first parts was queued."""
    is_due: bool


def heads(db: Connection, thresholds: Thresholds) -> list[Head]:
    """Every site's, oldest first."""
    return sorted((Head(*row) for row in db.execute(_HEADS, thresholds.as_values())), key=lambda head: head.oldest)


def lock_site(db: Connection, site: str) -> None:
    """Takes the lock that `lock_series` would wait for."""
    if db.scalar(_LOCK_SITE, {"site": site}):
        raise Locked(f"the batches of site {site} are being numbered")


def is_due(db: Connection, site: str, series: str, thresholds: Thresholds) -> bool:
    row = db.execute(_HEAD, {"site": site, "series": series, **thresholds.as_values()}).first()
    return row is not None and bool(Head(*row).is_due)


def drop_withdrawn(db: Connection, site: str, series: str, thresholds: Thresholds) -> bool:
    """Deletes the withdrawn parts among those that say whether the queue is due. Returns whether there were any."""
    return db.execute(_DROP_WITHDRAWN, {"site": site, "series": series, "most": thresholds.pages}).rowcount > 0


def oldest_waiting(db: Connection, site: str, series: str, most: int) -> Sequence[Row[Any]]:
    """Locks the shipments of the `most` oldest parts, and returns all that waits of them, less unwanted pages.

    A shipment that an earlier batch has begun comes first. While any is urgent, the others are passed over: a thin
    batch is sooner built, printed and carried.
    """
    found = set(db.execute(_CANDIDATES, {"site": site, "series": series, "most": most}))
    oldest = sorted([row for row in found if row.urgent] or found, key=lambda row: (not row.continues, row.arrival))
    theirs = {"site": site, "awbs": list({row.awb for row in oldest[:most]})}
    if db.scalar(_LOCK_SHIPMENTS, theirs) or db.scalar(_LOCK_FILINGS, theirs):
        raise Locked(f"a shipment of site {site} is being changed")
    waiting = db.execute(_PARTS, theirs).all()  # only now, since screening may have changed its mind meanwhile
    if _drop_unwanted_pages(db, waiting):
        waiting = db.execute(_PARTS, theirs).all()
    begun = {row.awb for row in waiting if row.continues}
    ours = (row for row in waiting if row.series == series)
    return sorted(ours, key=lambda row: (row.awb not in begun, row.arrival, row.pages[0]))


def _drop_unwanted_pages(db: Connection, waiting: Collection[Row[Any]]) -> bool:
    is_any = False
    for row in waiting:
        kept = set() if row.withdrawn_at else set(row.kept_pages)
        if not kept.issuperset(row.pages):
            print_queue.set_pages(db, row.id, [page for page in row.pages if page in kept])
            is_any = True
    return is_any
