"""The print queue. A part is some pages of one filing: waiting, or placed in a batch.

Whoever changes waiting parts takes `lock_series` first, and any filing's lock after it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, case, delete, func, insert, select, update

from awbflow.audit import store as audit
from awbflow.batches.store import lock_series
from awbflow.db import statements
from awbflow.db.tables import batch_parts as parts, batches, filings, screenings
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import new_id, now
from awbflow.domain.printing import COVER_PAGES, Tier
from awbflow.domain.sites import Site

_WAITING = parts.c.batch_id.is_(None)
_PARTS = select(parts)
_TIER = select(filings.c.tier)
_SAME_SHIPMENT = select(parts.c.series, parts.c.continues, filings.c.tier).join(filings).filter_by(withdrawn_at=None)
_SAME_SHIPMENT = _SAME_SHIPMENT.where(_WAITING, parts.c.site == bindparam("site"), parts.c.awb == bindparam("awb"))
_QUEUES = (
    select(
        parts.c.site,
        parts.c.series,
        func.sum(parts.c.page_count) + COVER_PAGES * func.count(parts.c.awb.distinct()),
        func.min(parts.c.queued_at),
        func.min(case((parts.c.urgent, parts.c.queued_at))),
        func.count(case((parts.c.flushed, 1))) > 0,
    )
    .where(_WAITING)
    .group_by(parts.c.site, parts.c.series)
    .order_by(func.min(parts.c.arrival))
)


@dataclass(frozen=True)
class PlacedPart:
    id: str
    submission_id: str
    awb: str
    clean: str
    pages: list[int]
    """A long page is listed once for each sheet that it gets."""
    filing_id: str


@dataclass(frozen=True)
class Queue:
    """What waits in one series of a site."""

    site: str
    series: str
    pages: int
    """With their covers."""
    oldest: datetime
    oldest_urgent: datetime | None
    is_flushed: bool


def queue(db: Connection, site: Site, awb: str, filing_id: str, arrival: int, kept: Sequence[int]) -> None:
    """Queues those of a filing's kept pages that are in no batch yet. Call it under the filing's lock."""
    own = statements.where(db, _PARTS, filing_id=filing_id).all()
    batched = {page for part in own if part.batch_id for page in part.pages}
    pages = [page for page in kept if page not in batched]
    if waiting := next((part for part in own if not part.batch_id), None):
        set_pages(db, waiting.id, pages)
    elif pages:
        identity = {"id": new_id(), "site": site.name, "awb": awb, "filing_id": filing_id, "arrival": arrival}
        waits = {
            "series": _shared_series(db, site, awb, filing_id),
            "queued_at": now(),
            "urgent": False,
            "flushed": False,
        }
        statements.add(db, parts, identity | waits | _pages(pages))


def mark_urgent(db: Connection, site: str, awb: str) -> None:
    db.execute(update(parts).where(_WAITING).filter_by(site=site, awb=awb).values(urgent=True))


def flush(db: Connection, site: str | None = None) -> int:
    """Ask for everything that now waits to be batched at once. Returns how many documents that is."""
    documents = 0
    for name in [site] if site else sorted({one.site for one in queues(db)}):
        lock_series(db, name)
        drop_withdrawn(db, name)
        documents += db.execute(update(parts).where(_WAITING).filter_by(site=name).values(flushed=True)).rowcount
    return documents


def drop_withdrawn(db: Connection, site: str) -> None:
    withdrawn = select(filings.c.id).where(filings.c.id == parts.c.filing_id, filings.c.withdrawn_at.is_not(None))
    db.execute(delete(parts).where(_WAITING, parts.c.site == site, withdrawn.exists()))


def any_flushed(db: Connection) -> bool:
    return db.scalar(select(parts.c.id).where(_WAITING, parts.c.flushed).limit(1)) is not None


def queues(db: Connection, site: str | None = None) -> list[Queue]:
    return [Queue(*row) for row in (statements.where(db, _QUEUES, site=site) if site else db.execute(_QUEUES))]


def oldest_waiting(db: Connection, site: str, series: str, most: int) -> Sequence[Row[Any]]:
    """All waiting parts of the shipments that the `most` oldest belong to. Pages no longer wanted leave it here.

    A shipment that an earlier batch has begun comes first. While any is urgent, the others are passed over: a thin
    batch is sooner built, printed and carried.
    """
    ours = _WAITING & (parts.c.site == site) & (parts.c.series == series)
    in_order = select(parts.c.awb).where(ours).order_by(parts.c.continues.is_(None), parts.c.arrival).limit(most)
    oldest = db.scalars(in_order.where(parts.c.urgent)).all() or db.scalars(in_order).all()
    theirs = filings.c.id.in_(select(parts.c.filing_id).where(ours, parts.c.awb.in_(set(oldest))))
    locked = db.scalars(select(filings.c.id).where(theirs).with_for_update(read=True)).all()
    # Read after the lock is had, since screening may have changed its mind meanwhile.
    waiting = select(parts, filings.c.tier, filings.c.submission_id).join_from(parts, filings)
    waiting = waiting.where(ours, parts.c.filing_id.in_(locked)).order_by(parts.c.arrival, parts.c.id)
    standing = waiting.add_columns(filings.c.withdrawn_at, screenings.c.kept_pages).join(screenings)
    for row in db.execute(standing).all():
        kept = set() if row.withdrawn_at else set(row.kept_pages)
        if not kept.issuperset(row.pages):
            set_pages(db, row.id, [page for page in row.pages if page in kept])
    found = db.execute(waiting).all()
    begun = {row.awb for row in found if row.continues}
    return sorted(found, key=lambda row: (row.awb not in begun, row.arrival, row.pages[0]))


def place(db: Connection, whole: Row[Any], pages: Sequence[int], batch_id: str, position: int) -> None:
    """Put a part's first pages in a batch. Any others go on waiting, as a new part."""
    statements.change(db, parts, {"batch_id": batch_id, "position": position, **_pages(pages)}, id=whole.id)
    facts = {"awb": whole.awb, "batch_id": batch_id, "pages": pages}
    audit.record(db, whole.site, SYSTEM, "filing.batched", whole.submission_id, **facts)
    if rest := whole.pages[len(pages) :]:
        kept = "site", "series", "awb", "filing_id", "arrival", "queued_at", "urgent", "flushed"
        same = {name: getattr(whole, name) for name in kept}
        db.execute(insert(parts).values(id=new_id(), **same, **_pages(rest)))


def mark_continued(db: Connection, filing_ids: Collection[str], batch: str, seq: int) -> None:
    db.execute(update(parts).where(_WAITING, parts.c.filing_id.in_(filing_ids)).values(continues=batch, seq=seq))


def placed_in(db: Connection, batch_id: str, *, lock: bool = False) -> list[PlacedPart]:
    """A batch's parts, less those withdrawn since. With `lock`, no more are withdrawn until this transaction ends."""
    query = select(parts.c.id, filings.c.submission_id, parts.c.awb, filings.c.clean, *parts.c["pages", "filing_id"])
    query = query.join_from(parts, filings).where(parts.c.batch_id == batch_id, filings.c.withdrawn_at.is_(None))
    query = query.with_for_update(read=True, of=filings) if lock else query
    return [PlacedPart(*row) for row in db.execute(query.order_by(parts.c.position))]


def keep_only(db: Connection, batch_id: str, part_ids: Collection[str]) -> None:
    db.execute(delete(parts).where(parts.c.batch_id == batch_id, parts.c.id.not_in(part_ids)))


def batches_of(db: Connection, filing_id: str) -> list[str]:
    """The names of a filing's batches. A withdrawn filing is left out of any that is not built yet."""
    names = select(batches.c.name).join_from(parts, batches).join(filings).where(parts.c.filing_id == filing_id)
    names = names.where(filings.c.withdrawn_at.is_(None) | batches.c.built_at.is_not(None))
    return list(dict.fromkeys(db.scalars(names.order_by(batches.c.closed_at))))


def _shared_series(db: Connection, site: Site, awb: str, filing_id: str) -> str:
    """Gives a shipment's waiting documents one series, that of the least sure, since they share a cover."""
    others = db.execute(_SAME_SHIPMENT, {"site": site.name, "awb": awb}).all()
    if begun := next((one for one in others if one.continues), None):
        return str(begun.series)
    own = statements.where(db, _TIER, id=filing_id).scalar_one()
    series = site.printing.series_of(Tier.lowest(own, *(one.tier for one in others)))
    if any(one.series != series for one in others):
        theirs = update(parts).where(_WAITING).filter_by(site=site.name, awb=awb, continues=None)
        db.execute(theirs.values(series=series))
    return series


def set_pages(db: Connection, part_id: str, pages: Sequence[int]) -> None:
    db.execute((update(parts).values(_pages(pages)) if pages else delete(parts)).filter_by(id=part_id))


def _pages(pages: Sequence[int]) -> dict[str, Any]:
    return {"pages": pages, "page_count": len(pages)}
