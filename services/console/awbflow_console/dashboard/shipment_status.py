"""Shipments' status, many at a time: listed, in review, filed, and how far towards print."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, or_, select

from awbflow.batches import batch_progress
from awbflow.batches.batch_progress import Progress
from awbflow.db.tables import batch_parts, batches, cases, filings, list_entries, screenings, submissions
from awbflow.decisions import case_documents
from awbflow.decisions.cases import has_reason
from awbflow.domain.decisions import Disposition
from awbflow.domain.formats import format_of, is_valid
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason
from awbflow.domain.screening import Screened
from awbflow.domain.sites import Site
from awbflow.lists import houses
from awbflow.lists.houses import Consolidation
from awbflow.submissions import shipment_search
from awbflow_console.dashboard.missing_paperwork import look_back_start

_AT_A_TIME = 50  # asked about more, PostgreSQL reads every observation set


@dataclass
class ShipmentStatus:
    awb: str
    passes_check: bool
    """It fails no check digit. A house's number has none."""
    cases: list[str]
    """Those whose open pages may be its paperwork."""
    links: Consolidation
    is_listed: bool = False
    is_priority: bool = False
    cut_off: datetime | None = None
    documents: int = 0
    progress: Progress | None = None
    """Of the pages that have come least far. Those in no batch yet count as being built. Repeats do not count."""
    batch: str | None = None
    """The latest that holds any of its pages."""

    @property
    def is_past(self) -> bool:
        return self.cut_off is not None and self.cut_off < now()


def of(db: Connection, site: Site, awbs: Sequence[str]) -> list[ShipmentStatus]:
    held, formats = _in_review(db, site, awbs), site.formats
    links = houses.consolidations(db, site.name, awbs)
    wrong = {awb for awb in awbs if format_of(awb, formats) and not (is_valid(awb, formats) or links[awb].masters)}
    states = {awb: ShipmentStatus(awb, awb not in wrong, held[awb], links[awb]) for awb in awbs}

    listed = select(list_entries).filter_by(site=site.name, removed_in=None).where(list_entries.c.awb.in_(awbs))
    for entry in db.execute(listed):
        state = states[entry.awb]
        state.is_listed, state.is_priority = True, entry.is_priority
        state.cut_off = None if entry.cut_off is None else datetime.fromtimestamp(entry.cut_off, UTC)

    filed = select(filings.c.submission_id, filings.c.awb, screenings.c.outcome, batches.c.name, batches.c.built_at)
    filed = filed.add_columns(batch_progress.of_pages_in(batch_parts.c.batch_id).label("progress"))
    filed = filed.select_from(filings.join(submissions).outerjoin(screenings).outerjoin(batch_parts).outerjoin(batches))
    filed = filed.where(filings.c.site == site.name, filings.c.awb.in_(awbs), filings.c.withdrawn_at.is_(None))
    filed = filed.where(submissions.c.received_at >= look_back_start(db, site))
    counted = set[tuple[str, str]]()
    for row in db.execute(filed.order_by(batches.c.closed_at)):
        state = states[row.awb]
        state.documents += (row.submission_id, row.awb) not in counted
        counted.add((row.submission_id, row.awb))
        if row.built_at or row.outcome != Screened.REJECTED:
            progress = Progress(row.progress) if row.built_at else Progress.BEING_BUILT
            state.progress = min(progress, state.progress or progress)
        state.batch = row.name if row.built_at else state.batch
    return list(states.values())


def _in_review(db: Connection, site: Site, awbs: Sequence[str]) -> dict[str, list[str]]:
    """For each number, the cases that show or propose it, but not those that have filed it and propose no more."""
    found: dict[str, set[str]] = {awb: set() for awb in awbs}
    for start in range(0, len(awbs), _AT_A_TIME):
        seen = db.execute(shipment_search.in_review(site.name, awbs[start : start + _AT_A_TIME])).all()
        cut = case_documents.of(db, cases.c.submission_id.in_({case for _, case in seen})) if seen else {}
        for awb, case in seen:
            if {one.disposition for one in cut.get(case, ()) if one.awb == awb} != {Disposition.FILED}:
                found[awb].add(case)
    # The list, or a repeated page's original, gave these cases' numbers.
    unseen = or_(*(has_reason([site.name], one) for one in (Reason.UNCONFIRMED_REFERENCE, Reason.ORIGINAL_REFILED)))
    for case, documents in case_documents.of(db, cases.c.site == site.name, unseen).items():
        for one in documents:
            if one.disposition is Disposition.OPEN and one.awb in found:
                found[one.awb].add(case)
    return {awb: sorted(its) for awb, its in found.items()}
