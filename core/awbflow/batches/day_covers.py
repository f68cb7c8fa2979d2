"""The covers of a site's day, for its workbook: those of built batches, in order, without reprints."""

from collections import defaultdict
from datetime import date, datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, tuple_

from awbflow.batches import processed_files
from awbflow.db.tables import batch_covers as covers, batch_parts as parts, batches, processed
from awbflow.db.tables.columns import Instant
from awbflow.domain.sites import Site

_ORDER = batches.c.closed_at, batches.c.name
_BATCHES = (
    select(batches.c.id, *_ORDER)
    .filter_by(site=bindparam("site"), reprint_of=None)
    .where(batches.c.built_at.is_not(None), batches.c.closed_at >= bindparam("start"))
    .where(tuple_(*_ORDER) > tuple_(bindparam("start", type_=Instant), bindparam("after")))
    .where(batches.c.closed_at < bindparam("end"))
    .order_by(*_ORDER)
    .limit(bindparam("most"))
)
_COUNT = select(func.count()).select_from(_BATCHES.subquery())
_COVERS = select(*covers.c["batch_id", "seq", "awb", "tier"]).where(covers.c.batch_id.in_(bindparam("ids")))
_COVERS = _COVERS.order_by(covers.c.position)
_PARTS = (
    select(*parts.c["batch_id", "awb", "id", "pages"], *processed.c["number", "pages", "withdrawn_at"])
    .outerjoin_from(parts, processed, processed.c.filing_id == parts.c.filing_id)
    .where(parts.c.batch_id.in_(bindparam("ids")))
    .order_by(parts.c.position, processed.c.number)
)


class DayCover(NamedTuple):
    batch: str
    closed_at: datetime
    seq: int
    awb: str
    tier: str
    documents: int
    pages: int
    files: list[str]
    """In PROCESSED."""


def count_batches(db: Connection, site: Site, day: date, most: int) -> int:
    return db.scalar(_COUNT, _span(site, day, most)) or 0


def next_batches(db: Connection, site: Site, day: date, after: DayCover | None, most: int) -> list[DayCover]:
    """The covers of up to `most` batches: the day's first, or those that follow a cover's."""
    place = {"start": after.closed_at, "after": after.batch} if after else {}
    found = db.execute(_BATCHES, _span(site, day, most) | place).all()
    if not found:
        return []
    ids, closed = {"ids": [one.id for one in found]}, {one.id: one.closed_at for one in found}
    counts: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    files = defaultdict(list)
    for batch_id, awb, part_id, pages, number, filed, withdrawn_at in db.execute(_PARTS, ids).all():
        counts[batch_id, awb][part_id] = len(pages)
        if number and processed_files.held_any(filed, withdrawn_at, pages, closed[batch_id]):
            files[batch_id, awb].append(processed_files.name_of(awb, number))
    by_batch = defaultdict(list)
    for batch_id, *cover in db.execute(_COVERS, ids).all():
        by_batch[batch_id].append(cover)
    return [
        DayCover(name, closed_at, seq, awb, tier, len(own := counts[key, awb]), sum(own.values()), files[key, awb])
        for key, closed_at, name in found
        for seq, awb, tier in by_batch[key]
    ]


def _span(site: Site, day: date, most: int) -> dict[str, object]:
    start, end = site.span_of(day)
    return {"site": site.name, "start": start, "after": "", "end": end, "most": most}
