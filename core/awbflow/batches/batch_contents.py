"""What is in a batch, as the API and the webhooks give it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from awbflow.batches import processed_files, store as batches
from awbflow.batches.store import Batch, CoverEntry
from awbflow.db import tables
from awbflow.db.tables import batch_parts, filings
from awbflow.domain.printing import COVER_PAGES


@dataclass(frozen=True)
class Document:
    submission_id: str
    pages: list[int]
    files: list[str]
    """In PROCESSED."""
    first_page: int
    """Where it starts in the batch."""


@dataclass(frozen=True)
class Shipment(CoverEntry):
    documents: list[Document]
    """None are left if they were withdrawn, or could not be printed."""

    @property
    def pages(self) -> int:
        return sum(len(document.pages) for document in self.documents)


@dataclass(frozen=True)
class Contents:
    id: str
    name: str
    reprint_of: str | None
    closed_at: datetime
    built_at: datetime | None
    pages: int
    """With the covers."""
    shipments: list[Shipment]


def of(db: Connection, wanted: Sequence[Batch]) -> list[Contents]:
    first_ids = {batch.first_id for batch in wanted}
    query = select(batch_parts, filings.c.submission_id, filings.c.withdrawn_at).join(filings)
    query = query.where(batch_parts.c.batch_id.in_(first_ids))
    placed, files = defaultdict(list), defaultdict(list)
    for part in db.execute(query.order_by(batch_parts.c.position)):
        placed[part.batch_id, part.awb].append(part)
    theirs = tables.processed.c.filing_id.in_(query.with_only_columns(batch_parts.c.filing_id))
    for file in db.execute(select(tables.processed).where(theirs).order_by(tables.processed.c.number)):
        files[file.filing_id].append(file)

    found, covers = [], batches.covers_by_batch(db, first_ids)
    for batch in wanted:
        shipments, pages = [], 0
        for cover in covers[batch.first_id]:
            documents, pages = [], pages + COVER_PAGES
            for part in placed[batch.first_id, cover.awb]:
                if _is_in(batch, part):
                    names = _names(files[part.filing_id], part.pages, batch.closed_at)
                    documents.append(Document(part.submission_id, part.pages, names, pages + 1))
                    pages += part.page_count
            shipments.append(Shipment(**vars(cover), documents=documents))
        found.append(
            Contents(batch.id, batch.name, batch.reprint_of, batch.closed_at, batch.built_at, pages, shipments)
        )
    return found


def _is_in(batch: Batch, part: Row[Any]) -> bool:
    """Whether the batch has the part. Building a batch deletes parts left out, but building a reprint does not."""
    if part.withdrawn_at is None:
        return True
    return batch.built_at is not None and (batch.reprint_of is None or part.withdrawn_at > batch.built_at)


def _names(files: Sequence[Row[Any]], pages: Sequence[int], then: datetime) -> list[str]:
    theirs = (one for one in files if processed_files.held_any(one.pages, one.withdrawn_at, pages, then))
    return [processed_files.name_of(one.awb, one.number) for one in theirs]
