"""The print queue. A part is some pages of one filing: waiting, or placed in a batch.

Whoever adds or splits a shipment's parts takes its lock, and any filing's after it. Only closing a batch and flushing
need `lock_series`, which comes before both.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, literal_column, select, update

from awbflow.audit import store as audit
from awbflow.batches.store import lock_series
from awbflow.db import statements
from awbflow.db.tables import batch_parts as parts, batches, filings
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import new_id, now
from awbflow.domain.printing import COVER_PAGES, Tier
from awbflow.domain.sites import Site

WAITING = parts.c.batch_id.is_(None)
NO_POSITION = parts.c.position.is_(None)
"""The same, for reading a queue's first parts in order of arrival."""
# These two are spelled as their indexes spell them, or SQLite would not use those.
IS_FLUSHED: ColumnElement[bool] = literal_column("flushed")
IS_URGENT: ColumnElement[bool] = literal_column("urgent")
# Statistics that are older than a backlog say that nothing waits, and a planner then searches the whole queue for one
# shipment. No index serves this spelling, so it starts from the filings.
_UNPLACED = func.coalesce(parts.c.batch_id, "") == ""
OF_ITS_FILING_WAITING = (parts.c.filing_id == filings.c.id) & _UNPLACED
_FILINGS = select(filings.c.id).filter_by(site=bindparam("of_site"), awb=bindparam("of_awb"))
_CHANGE_SHIPMENT = update(parts).where(_UNPLACED, parts.c.filing_id.in_(_FILINGS))
_IS_OWN = filings.c.id.in_(bindparam("own"))
_OF_SHIPMENTS = (
    select(filings.c.tier, filings.c.awb.label("shipment"), _IS_OWN.label("is_own"), parts)
    .outerjoin_from(filings, parts)
    .where(filings.c.site == bindparam("site"), filings.c.awb.in_(bindparam("awbs")))
    .where(_IS_OWN | (parts.c.id.is_not(None) & _UNPLACED & filings.c.withdrawn_at.is_(None)))
)
_PLACE = update(parts).filter_by(id=bindparam("part"))
_A_WAITING = select(parts.c.id).where(NO_POSITION).order_by(parts.c.series, parts.c.arrival).limit(1)
_ANOTHER_UNFINISHED = select(batches.c.id).filter_by(finished_at=None).where(batches.c.id != bindparam("but")).limit(1)
_QUEUES = (
    select(
        parts.c.site,
        parts.c.series,
        func.sum(parts.c.page_count) + COVER_PAGES * func.count(parts.c.awb.distinct()),
        func.min(parts.c.queued_at),
    )
    .where(WAITING)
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


class Kept(NamedTuple):
    """The pages of a filing that screening has kept."""

    awb: str
    filing_id: str
    arrival: int
    pages: Sequence[int]


def queue(db: Connection, site: Site, kept: Sequence[Kept]) -> None:
    """Queues the pages that are in no batch yet, of one filing for each shipment. Call it under the locks of both."""
    asked = {"site": site.name, "awbs": [one.awb for one in kept], "own": [one.filing_id for one in kept]}
    shipments, new = defaultdict(list), []
    for row in db.execute(_OF_SHIPMENTS, asked):
        shipments[row.shipment].append(row)
    for awb, filing_id, arrival, wanted in kept:
        batched = {page for row in shipments[awb] if row.batch_id for page in row.pages}
        pages = [page for page in wanted if page not in batched]
        if own := next((row for row in shipments[awb] if row.is_own and row.id and not row.batch_id), None):
            set_pages(db, own.id, pages)
        elif pages:
            identity = {"id": new_id(), "site": site.name, "awb": awb, "filing_id": filing_id, "arrival": arrival}
            waits = {"series": _shared_series(db, site, awb, shipments[awb]), "queued_at": now()}
            new.append(identity | waits | {"urgent": False, "flushed": False} | _pages(pages))
    if new:
        statements.add(db, parts, new)


def mark_urgent(db: Connection, site: str, awb: str) -> None:
    """Call it under the shipment's lock."""
    db.execute(_CHANGE_SHIPMENT, {"of_site": site, "of_awb": awb, "urgent": True})


def flush(db: Connection, site: str | None = None) -> int:
    """Ask for everything that now waits to be batched at once. Returns how many documents that is."""
    documents = 0
    for name in [site] if site else sorted({one.site for one in queues(db)}):
        lock_series(db, name)
        withdrawn = select(filings.c.id).where(filings.c.id == parts.c.filing_id, filings.c.withdrawn_at.is_not(None))
        db.execute(delete(parts).where(WAITING, parts.c.site == name, withdrawn.exists()))
        documents += db.execute(update(parts).where(WAITING).filter_by(site=name).values(flushed=True)).rowcount
    return documents


def any_flushed(db: Connection) -> bool:
    return db.scalar(select(parts.c.id).where(NO_POSITION, IS_FLUSHED).limit(1)) is not None


def is_more_to_come(db: Connection, site: str, batch_id: str) -> bool:
    """Whether a site has pages that wait, or another batch whose deliveries are not ordered yet."""
    unfinished = statements.where(db, _ANOTHER_UNFINISHED, {"but": batch_id}, site=site).first()
    return bool(unfinished or statements.where(db, _A_WAITING, site=site).first())


def queues(db: Connection, site: str | None = None) -> list[Queue]:
    return [Queue(*row) for row in (statements.where(db, _QUEUES, site=site) if site else db.execute(_QUEUES))]


def place(db: Connection, batch_id: str, taken: Sequence[tuple[Row[Any], Sequence[int]]]) -> None:
    """Puts parts' first pages in a batch, in this order. Any other pages go on waiting, as a new part."""
    places = (
        {"part": whole.id, "batch_id": batch_id, "position": position, **_pages(pages)}
        for position, (whole, pages) in enumerate(taken)
    )
    db.execute(_PLACE, list(places))
    for whole, pages in taken:
        facts = {"awb": whole.awb, "batch_id": batch_id, "pages": pages}
        audit.record(db, whole.site, SYSTEM, "filing.batched", whole.submission_id, **facts)
        if rest := whole.pages[len(pages) :]:
            kept = "site", "series", "awb", "filing_id", "arrival", "queued_at", "urgent", "flushed"
            statements.add(db, parts, {name: getattr(whole, name) for name in kept} | {"id": new_id(), **_pages(rest)})


def mark_continued(db: Connection, site: str, awb: str, batch: str, seq: int) -> None:
    db.execute(_CHANGE_SHIPMENT, {"of_site": site, "of_awb": awb, "continues": batch, "seq": seq})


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


def _shared_series(db: Connection, site: Site, awb: str, rows: Sequence[Row[Any]]) -> str:
    """Gives a shipment's waiting documents one series, that of the least sure, since they share a cover."""
    waiting = [row for row in rows if row.id and not row.batch_id]
    if begun := next((row for row in waiting if row.continues), None):
        return str(begun.series)
    series = site.printing.series_of(Tier.lowest(*(row.tier for row in rows)))
    if any(row.series != series for row in waiting):
        db.execute(_CHANGE_SHIPMENT, {"of_site": site.name, "of_awb": awb, "series": series})
    return series


def set_pages(db: Connection, part_id: str, pages: Sequence[int]) -> None:
    db.execute((update(parts).values(_pages(pages)) if pages else delete(parts)).filter_by(id=part_id))


def _pages(pages: Sequence[int]) -> dict[str, Any]:
    return {"pages": pages, "page_count": len(pages)}
