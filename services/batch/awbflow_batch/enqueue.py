"""Adds a filing's kept pages to their site's print queue, and orders their copy in PROCESSED."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select

from awbflow.batches import print_queue, processed_files, store as batches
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

_SCREENED_FILING = (
    select(tables.screenings.c.kept_pages, tables.filings.c.clean, *tables.submissions.c["sha256", "pages"])
    .join_from(tables.filings, tables.screenings)
    .join(tables.submissions)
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

    db = work.db
    screenings.lock_shipment(db, work.site, event.awb)
    batches.lock_series(db, work.site)
    if decisions.lock_filing(db, event.filing_id) is None:
        return
    if _screened_filing(db, event.filing_id) != standing:
        raise RetryLater
    site, submission = sites.get(db, work.site), submissions.get(db, work.site, event.submission_id)
    if standing.stale_files:
        processed_files.withdraw(db, event.filing_id, standing.stale_files)
    if key:
        processed_files.add(db, site, event.awb, event.filing_id, pages, key)
    print_queue.queue(db, site, event.awb, event.filing_id, submission.arrival, standing.kept)
    if urgency.is_urgent_under(db, submission, [event.awb]):  # a repeat too: people hurry a file by sending it again
        print_queue.mark_urgent(db, work.site, event.awb)


def give_up(db: Connection, site: str, event: Deduped, _: Failed) -> None:
    if _screened_filing(db, event.filing_id):
        decisions.return_unprintable(db, site, event.submission_id, [event.awb], [event.filing_id])


def _screened_filing(db: Connection, filing_id: str) -> _ScreenedFiling | None:
    if (row := db.execute(_SCREENED_FILING, {"id": filing_id}).first()) is None:
        return None
    return _ScreenedFiling(row.kept_pages, row.clean, row.sha256, row.pages, processed_files.current(db, filing_id))


def _file_of(printer: Assembler, ports: Ports, site: str, standing: _ScreenedFiling, pages: Sequence[int]) -> str:
    """The key of a PDF of just these pages, which is made if it is not stored."""
    if len(pages) == standing.page_count:
        return standing.clean
    return stored_excerpt(printer, ports, site, standing.sha256, standing.clean, pages)
