"""The print queue. A part is some pages of one filing: waiting, or placed in a batch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, case, delete, func, insert, or_, select, update

from awbflow.db.tables import batch_parts as parts
from awbflow.db.tables import filings, screenings
from awbflow.domain.ids import new_id, now
from awbflow_batch.packing import COVER_PAGES, Waiting

_WAITING = parts.c.batch_id.is_(None)


@dataclass(frozen=True)
class Placed:
    submission_id: str
    awb: str
    seq: int
    continues: str | None
    clean: str
    pages: list[int]
    urgent: bool


def queue(db: Connection, site: str, awb: str, filing_id: str, arrival: int) -> None:
    """Under the filing's lock, let those of its kept pages wait that are in no batch yet."""
    own = db.execute(select(parts).filter_by(filing_id=filing_id)).all()
    batched = {page for part in own if part.batch_id for page in part.pages}
    kept = db.scalar(select(screenings.c.kept_pages).filter_by(filing_id=filing_id)) or []
    pages = [page for page in kept if page not in batched]
    if waiting := next((part for part in own if not part.batch_id), None):
        _set_pages(db, waiting.id, pages)
    elif pages:
        identity = {"id": new_id(), "site": site, "awb": awb, "filing_id": filing_id, "arrival": arrival}
        db.execute(insert(parts).values(**identity, **_pages(pages), queued_at=now(), urgent=False, flushed=False))


def mark_urgent(db: Connection, site: str, awb: str) -> None:
    db.execute(update(parts).where(_WAITING).filter_by(site=site, awb=awb).values(urgent=True))


def hurry(db: Connection, site: str | None = None) -> int:
    """Ask for everything that now waits to be batched at once. Returns how many documents that is."""
    waiting = update(parts).where(_WAITING).values(flushed=True)
    return db.execute(waiting.filter_by(site=site) if site else waiting).rowcount


def any_hurried(db: Connection) -> bool:
    return db.scalar(select(parts.c.id).where(_WAITING, parts.c.flushed).limit(1)) is not None


def sites_due(db: Connection, pages: int, queued_before: datetime, urgent_before: datetime) -> list[str]:
    """Sites with that many pages waiting, or a part that is flushed or has waited long enough."""
    is_due = or_(
        func.sum(parts.c.page_count) + COVER_PAGES * func.count(parts.c.awb.distinct()) >= pages,
        func.min(parts.c.queued_at) <= queued_before,
        func.max(case((parts.c.flushed | (parts.c.urgent & (parts.c.queued_at <= urgent_before)), 1), else_=0)) == 1,
    )
    return list(db.scalars(select(parts.c.site).where(_WAITING).group_by(parts.c.site).having(is_due)))


def oldest_waiting(db: Connection, site: str, most: int) -> Sequence[Row[Any]]:
    """All waiting parts of the shipments that the `most` oldest belong to. Pages no longer wanted leave it here.

    While any is urgent, the others are passed over: a thin batch is sooner built, printed and carried.
    """
    ours = _WAITING & (parts.c.site == site)
    in_order = select(parts.c.awb).where(ours).order_by(parts.c.arrival).limit(most)
    oldest = db.scalars(in_order.where(parts.c.urgent)).all() or db.scalars(in_order).all()
    theirs = filings.c.id.in_(select(parts.c.filing_id).where(ours, parts.c.awb.in_(set(oldest))))
    locked = db.scalars(select(filings.c.id).where(theirs).with_for_update(read=True)).all()
    # Read after the lock is had, since screening may have changed its mind meanwhile.
    waiting = select(parts).where(_WAITING, parts.c.filing_id.in_(locked)).order_by(parts.c.arrival, parts.c.id)
    standing = waiting.add_columns(filings.c.withdrawn_at, screenings.c.kept_pages)
    for row in db.execute(standing.join_from(parts, filings).join(screenings)).all():
        kept = set() if row.withdrawn_at else set(row.kept_pages)
        if not kept.issuperset(row.pages):
            _set_pages(db, row.id, [page for page in row.pages if page in kept])
    return db.execute(waiting).all()


def place(db: Connection, whole: Row[Any], taken: Waiting, batch_id: str, position: int, seq: int) -> None:
    """Put a part in a batch. Any pages of it that were not taken go on waiting, as a new part."""
    placing = {"batch_id": batch_id, "position": position, "seq": seq}
    db.execute(update(parts).filter_by(id=taken.id).values(**placing, **_pages(taken.pages)))
    if rest := whole.pages[len(taken.pages) :]:
        kept = "site", "awb", "filing_id", "arrival", "queued_at", "urgent", "flushed"
        same = {name: getattr(whole, name) for name in kept}
        db.execute(insert(parts).values(id=new_id(), **same, **_pages(rest)))


def mark_continued(db: Connection, site: str, awb: str, filing_ids: Collection[str], batch: str, seq: int) -> None:
    rest = update(parts).where(_WAITING, parts.c.filing_id.in_(filing_ids)).filter_by(site=site, awb=awb)
    db.execute(rest.values(continues=batch, seq=seq))


def take_out(db: Connection, batch_id: str, submission_ids: Collection[str]) -> None:
    theirs = select(filings.c.id).where(filings.c.submission_id.in_(submission_ids))
    db.execute(delete(parts).where(parts.c.batch_id == batch_id, parts.c.filing_id.in_(theirs)))


def placed_in(db: Connection, batch_id: str) -> list[Placed]:
    columns = filings.c.submission_id, parts.c.awb, parts.c.seq, parts.c.continues, filings.c.clean, parts.c.pages
    query = select(*columns, parts.c.urgent).join_from(parts, filings).where(parts.c.batch_id == batch_id)
    return [Placed(*row) for row in db.execute(query.order_by(parts.c.position))]


def _set_pages(db: Connection, part_id: str, pages: Sequence[int]) -> None:
    db.execute((update(parts).values(_pages(pages)) if pages else delete(parts)).filter_by(id=part_id))


def _pages(pages: Sequence[int]) -> dict[str, Any]:
    return {"pages": pages, "page_count": len(pages)}
