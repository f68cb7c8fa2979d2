"""Adds filings' kept pages to their site's print queue, and orders their copies in PROCESSED."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from awbflow.batches import print_queue, processed_files
from awbflow.batches.print_queue import Kept
from awbflow.batches.processed_files import NewFile
from awbflow.db import tables
from awbflow.db.database import CommitStep, commit_step
from awbflow.decisions import store as decisions, urgency
from awbflow.domain.errors import Failed
from awbflow.domain.sites import Site
from awbflow.duplicates import screenings
from awbflow.infra.messages.events import Deduped
from awbflow.infra.ports import Ports
from awbflow.sites import store as sites
from awbflow.submissions import clean_copies, store as submissions
from awbflow.worker.stage import RetryLater
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_batch.assemble import Assembler
from awbflow_batch.excerpts import stored_excerpt

_FILE, _FILING = tables.processed.c, tables.filings.c
_STANDING = select(_FILING.id).where(_FILING.id.in_(bindparam("ids")), _FILING.withdrawn_at.is_(None))
_LOCK = _STANDING.order_by(_FILING.id).with_for_update(key_share=True)
_SCREENED = (
    _STANDING.add_columns(tables.screenings.c.kept_pages, _FILING.clean)
    .add_columns(*tables.submissions.c["sha256", "pages", "arrival", "urgent"])
    .add_columns(_FILE.id.label("file_id"), _FILE.pages.label("file_pages"))
    .join_from(tables.filings, tables.screenings)
    .join(tables.submissions)
    .outerjoin(tables.processed, (_FILE.filing_id == _FILING.id) & _FILE.withdrawn_at.is_(None))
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


class _Prepared(NamedTuple):
    event: Deduped
    seen: _ScreenedFiling
    key: str | None
    """Of the PDF of its new pages."""


class _Queueing(CommitStep):
    """A transaction's filings, by site, so that they share their statements. No two are of one shipment."""

    def __init__(self) -> None:
        self.prepared: dict[str, list[_Prepared]] = defaultdict(list)

    def before_commit(self, db: Connection) -> None:
        for site, prepared in sorted(self.prepared.items()):
            _queue(db, sites.get(db, site), prepared)


def add_filing(printer: Assembler, event: Deduped, work: UnitOfWork) -> None:
    with work.ports.database.reading() as db:
        if (standing := _screened(db, [event.filing_id]).get(event.filing_id)) is None:
            return
    for filed in standing.files.values():  # a sender that finds its file gone sends this event again
        with clean_copies.opened(work.ports, _file_of(printer, work.ports, work.site, standing, filed)):
            pass
    pages = standing.new_pages
    key = _file_of(printer, work.ports, work.site, standing, pages) if pages else None
    prepared = _Prepared(event, standing, key)
    work.write(lambda db: commit_step(db, _Queueing).prepared[work.site].append(prepared))


def _queue(db: Connection, site: Site, prepared: Sequence[_Prepared]) -> None:
    """Queues those that still stand. Raises RetryLater if one has changed since it was seen."""
    screenings.lock_shipment(db, site.name, *(one.event.awb for one in prepared))
    standing = _screened(db, db.scalars(_LOCK, {"ids": [one.event.filing_id for one in prepared]}).all())
    files, kept, hurried = [], [], []
    for event, seen, key in (one for one in prepared if one.event.filing_id in standing):
        if standing[event.filing_id] != seen:
            raise RetryLater
        if seen.stale_files:
            processed_files.withdraw(db, event.filing_id, seen.stale_files)
        if key:
            files.append(NewFile(event.awb, event.filing_id, seen.new_pages, key))
        kept.append(Kept(event.awb, event.filing_id, seen.arrival, seen.kept))
        if standing[event.filing_id].is_urgent:  # a repeat too: people hurry a file by sending it again
            hurried.append(event)
    if files:
        processed_files.add(db, site, files)
    print_queue.queue(db, site, kept)
    for event in hurried:
        if urgency.is_urgent_under(db, submissions.get(db, site.name, event.submission_id), [event.awb]):
            print_queue.mark_urgent(db, site.name, event.awb)


def give_up(db: Connection, site: str, event: Deduped, _: Failed) -> None:
    if _screened(db, [event.filing_id]):
        decisions.return_unprintable(db, site, event.submission_id, [event.awb], [event.filing_id])


def _screened(db: Connection, filing_ids: Sequence[str]) -> dict[str, _ScreenedFiling]:
    found: dict[str, _ScreenedFiling] = {}
    for row in db.execute(_SCREENED, {"ids": filing_ids}):
        filing = _ScreenedFiling(row.kept_pages, row.clean, row.sha256, row.pages, {}, row.arrival, row.urgent)
        found.setdefault(row.id, filing).files.update({row.file_id: row.file_pages} if row.file_id else {})
    return found


def _file_of(printer: Assembler, ports: Ports, site: str, standing: _ScreenedFiling, pages: Sequence[int]) -> str:
    """The key of a PDF of just these pages, which is made if it is not stored."""
    if len(pages) == standing.page_count:
        return standing.clean
    return stored_excerpt(printer, ports, site, standing.sha256, standing.clean, pages)
