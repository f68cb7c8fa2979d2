"""A shipment's file: every document filed under one AWB, as a list and as one PDF."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

from sqlalchemy import Connection, select

from awbflow.batches import batch_progress
from awbflow.batches.batch_progress import Progress
from awbflow.db.tables import batch_parts, batches, filings, repeats, screenings, submissions
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import UNAIDED
from awbflow.domain.screening import RepeatStatus
from awbflow.domain.sites import Site
from awbflow.infra.disk import disk_outages, scratch_file
from awbflow.submissions import clean_copies
from awbflow_console.context import Context
from awbflow_console.dashboard.missing_paperwork import look_back_start

MOST_DOCUMENTS = 500


@dataclass(frozen=True)
class Document:
    submission_id: str
    name: str
    received_at: datetime
    clean: str
    pages: list[int]
    kept_pages: list[int] | None
    """None until it has been screened."""
    pdf_pages: list[int]
    """A page whose original is in the archive is among these, or the PDF would lack it."""
    revision: int | None
    batches: dict[str, Progress]
    withdrawn_at: datetime | None
    is_old: bool
    """It is from before the look-back window, when the number may have been another shipment's."""


def documents(db: Connection, site: Site, awb: str) -> list[Document]:
    """The latest documents filed under an AWB, in order of arrival."""
    query = select(filings, screenings.c.kept_pages, *submissions.c["name", "received_at", "reason"])
    query = query.select_from(filings.join(submissions).outerjoin(screenings))
    query = query.where(filings.c.site == site.name, filings.c.awb == awb)
    latest_first = query.order_by(submissions.c.arrival.desc(), filings.c.version.desc())
    rows = db.execute(latest_first.limit(MOST_DOCUMENTS)).all()
    ids, repeated = [row.id for row in rows], defaultdict(set)
    placed: dict[str, dict[str, Progress]] = defaultdict(dict)

    built = select(batch_parts.c.filing_id, batches.c.name, batch_progress.of_pages_in(batches.c.id)).join(batches)
    built = built.where(batches.c.built_at.is_not(None), batch_parts.c.filing_id.in_(ids))
    for filing_id, name, progress in db.execute(built.order_by(batches.c.closed_at)):
        placed[filing_id][name] = Progress(progress)
    held = select(repeats.c.filing_id, repeats.c.page, repeats.c.original_filing).where(repeats.c.filing_id.in_(ids))
    since = look_back_start(db, site)
    standing = {row.id for row in rows if not row.withdrawn_at and row.received_at >= since}
    for filing_id, page, original in db.execute(held.filter_by(standing=RepeatStatus.HELD, superseded_at=None)):
        if original in standing:
            repeated[filing_id].add(page)

    # Pages that joined the shipment later are filings of their own, but belong among their file's others.
    by_file = defaultdict(list)
    for row in (row for row in reversed(rows) if row.reason not in UNAIDED):
        by_file[row.submission_id, row.withdrawn_at].append(row)
    found, revisions = [], 0
    for parts in by_file.values():
        row, pages = parts[0], sorted(page for one in parts for page in one.pages)
        is_screened = all(one.kept_pages is not None for one in parts)
        kept = sorted(page for one in parts for page in one.kept_pages) if is_screened else None
        revisions += (is_revision := not row.withdrawn_at and any(one.kept_pages for one in parts))
        needless = {page for one in parts for page in repeated[one.id]}
        pdf_pages = [page for page in pages if page not in needless] if row.id in standing else []
        in_batches = {name: progress for one in parts for name, progress in placed[one.id].items()}
        file = row.submission_id, row.name, row.received_at, row.clean, pages, kept, pdf_pages
        fate = revisions if is_revision else None, in_batches, row.withdrawn_at
        found.append(Document(*file, *fate, is_old=row.received_at < since))
    return found


@contextmanager
def as_pdf(app: Context, wanted: Sequence[Document]) -> Iterator[BinaryIO]:
    """Merges the documents into one PDF, in a scratch file."""
    limits, parts = app.settings.limits, []
    too_much = Refused("This shipment's paperwork is too large for one PDF. Download its batches instead.")
    if sum(len(one.pdf_pages) for one in wanted) > limits.pages:
        raise too_much
    with scratch_file() as pdf:
        with scratch_file() as copies:
            for one in wanted:
                start = copies.tell()
                with clean_copies.opened(app.ports, one.clean) as clean, disk_outages("scratch space"):
                    shutil.copyfileobj(clean, copies)
                if copies.tell() > limits.unpacked_bytes:
                    raise too_much
                parts.append((copies.tell() - start, one.pdf_pages))
            with app.sandboxes.one() as sandbox:
                sandbox.run("merge", int, {"parts": parts}, source=copies, output=pdf, steps=len(parts))
        yield pdf
