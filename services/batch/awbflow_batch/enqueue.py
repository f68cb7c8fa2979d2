"""Adds a filing's kept pages to their site's print queue, and orders their copy in PROCESSED."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, select

from awbflow.batches import print_queue, processed_files
from awbflow.db import tables
from awbflow.decisions import store as decisions, urgency
from awbflow.domain.errors import Failed
from awbflow.duplicates import screenings
from awbflow.infra.messages.events import Deduped
from awbflow.infra.ports import Ports
from awbflow.sites import store as sites
from awbflow.submissions import clean_copies, store as submissions
from awbflow.worker.stage import RetryLater
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_batch.assemble import Assembler
from awbflow_batch.excerpts import stored_excerpt

_FILE = tables.processed.c
_SCREENED_FILING = (
    select(
        *(tables.screenings.c.kept_pages, tables.filings.c.clean, *tables.submissions.c["sha256", "pages", "arrival"]),
        *(tables.submissions.c.urgent, _FILE.id.label("file_id"), _FILE.pages.label("file_pages")),
    )
    .join_from(tables.filings, tables.screenings)
    .join(tables.submissions)
    .outerjoin(tables.processed, (_FILE.filing_id == tables.filings.c.id) & _FILE.withdrawn_at.is_(None))
    .where(tables.filings.c.id == bindparam("id"), tables.filings.c.withdrawn_at.is_(None))
)


@dataclass(frozen=True)
class _ScreenedFiling:
    kept: list[int]
    clean: str
    sha256: str
    page_count: int
    files: dict[str, list[int]]
    """The pages of each file that it has in PROCESSED."""
    arrival: int
    is_urgent: bool = field(compare=False)

    @property
    def stale_files(self) -> list[str]:
        """The files with a page that screening again has found to be a repeat."""
        return [file_id for file_id, pages in self.files.items() if not set(pages) <= set(self.kept)]

    @property
    def new_pages(self) -> list[int]:
        stale = self.stale_files
        filed = {page for file_id, pages in self.files.items() if file_id not in stale for page in pages}
        return [page for page in self.kept if page not in filed]


def add_filing(printer: Assembler, event: Deduped, work: UnitOfWork) -> None:
    with work.ports.database.reading() as db:
        if (standing := _screened_filing(db, event.filing_id)) is None:
            return
    for filed in standing.files.values():  # a sender that finds its file gone sends this event again
        with clean_copies.opened(work.ports, _file_of(printer, work.ports, work.site, standing, filed)):
            pass
    pages = standing.new_pages
    key = _file_of(printer, work.ports, work.site, standing, pages) if pages else None
    work.write(lambda db: _queue(db, work.site, event, standing, key))


def _queue(db: Connection, name: str, event: Deduped, seen: _ScreenedFiling, key: str | None) -> None:
    """Queues it unless it has changed since it was `seen`. `key` is of the PDF of its new pages."""
    screenings.lock_shipment(db, name, event.awb)
    if decisions.lock_filing(db, event.filing_id) is None:
        return
    if (standing := _screened_filing(db, event.filing_id)) is None or standing != seen:
        raise RetryLater
    site = sites.get(db, name)
    if standing.stale_files:
        processed_files.withdraw(db, event.filing_id, standing.stale_files)
    if key:
        processed_files.add(db, site, event.awb, event.filing_id, standing.new_pages, key)
    print_queue.queue(db, site, event.awb, event.filing_id, standing.arrival, standing.kept)
    file = submissions.get(db, name, event.submission_id) if standing.is_urgent else None
    if file and urgency.is_urgent_under(db, file, [event.awb]):  # a repeat too: people resend to hurry a file
        print_queue.mark_urgent(db, name, event.awb)


def give_up(db: Connection, site: str, event: Deduped, _: Failed) -> None:
    if _screened_filing(db, event.filing_id):
        decisions.return_unprintable(db, site, event.submission_id, [event.awb], [event.filing_id])


def _screened_filing(db: Connection, filing_id: str) -> _ScreenedFiling | None:
    if not (rows := db.execute(_SCREENED_FILING, {"id": filing_id}).all()):
        return None
    row, files = rows[0], {one.file_id: one.file_pages for one in rows if one.file_id}
    return _ScreenedFiling(row.kept_pages, row.clean, row.sha256, row.pages, files, row.arrival, row.urgent)


def _file_of(printer: Assembler, ports: Ports, site: str, standing: _ScreenedFiling, pages: Sequence[int]) -> str:
    """The key of a PDF of just these pages, which is made if it is not stored."""
    if len(pages) == standing.page_count:
        return standing.clean
    return stored_excerpt(printer, ports, site, standing.sha256, standing.clean, pages)
