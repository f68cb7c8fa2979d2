"""Printed pages that are much like an earlier one, and were proved to differ from it. No decision rests on these."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, insert, select

from awbflow.db.tables import amendments
from awbflow.domain.screening import Likeness, Original
from awbflow.duplicates import similar_pages


def record(db: Connection, site: str, filing_id: str, judged: Collection[int], found: Mapping[int, Original]) -> None:
    """Replaces the amendments of the `judged` pages. Call it under the shipment's lock."""
    db.execute(delete(amendments).filter_by(filing_id=filing_id).where(amendments.c.page.in_(judged)))
    rows = [
        {"page": page, "original_page": one.page, "original_filing": one.filing_id, "original_document": one.document}
        for page, one in found.items()
    ]
    if rows:
        db.execute(insert(amendments).values(filing_id=filing_id), rows)
    similar_pages.record(db, site, filing_id, Likeness.AMENDED, list(of(db, filing_id)))


def of(db: Connection, filing_id: str) -> dict[int, Original]:
    rows = db.execute(select(amendments).filter_by(filing_id=filing_id).order_by(amendments.c.page))
    return {row.page: Original(row.original_page, row.original_filing, row.original_document) for row in rows}
