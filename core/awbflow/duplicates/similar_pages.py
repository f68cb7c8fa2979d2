"""The index of a site's filings that have pages like earlier ones, by kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, select, tuple_

from awbflow.db.database import upsert
from awbflow.db.tables import filings, likenesses, submissions
from awbflow.domain.ids import now
from awbflow.domain.screening import Likeness

_PLACE = likenesses.c.found_at, likenesses.c.filing_id


@dataclass(frozen=True)
class SimilarFiling:
    found_at: datetime
    filing_id: str
    pages: list[int]
    awb: str
    submission_id: str
    file: str
    page_count: int | None


def record(db: Connection, site: str, filing_id: str, kind: Likeness, pages: Sequence[int]) -> None:
    if pages:
        row = upsert(db, likenesses).values(filing_id=filing_id, kind=kind, site=site, pages=pages, found_at=now())
        db.execute(row.on_conflict_do_update(index_elements=["filing_id", "kind"], set_={"pages": pages}))
    else:
        db.execute(delete(likenesses).filter_by(filing_id=filing_id, kind=kind))


def newest(
    db: Connection, site: str, kind: Likeness, most: int, before: tuple[datetime, str] | None
) -> list[SimilarFiling]:
    query = select(*_PLACE, likenesses.c.pages, filings.c.awb, *submissions.c["id", "name", "pages"])
    query = query.join_from(likenesses, filings).join(submissions).where(filings.c.withdrawn_at.is_(None))
    query = query.where(likenesses.c.site == site, likenesses.c.kind == kind)
    query = query.where(tuple_(*_PLACE) < before) if before else query
    return [SimilarFiling(*row) for row in db.execute(query.order_by(*(one.desc() for one in _PLACE)).limit(most))]
