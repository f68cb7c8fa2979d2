"""What the split screen's script is told of a file: its documents in words, and what is filed and printed so far."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from awbflow.decisions import filings, results
from awbflow.decisions.store import CurrentDecision
from awbflow.domain.decisions import Disposition, Document, PageKind
from awbflow.domain.dispositions import only, pages_of
from awbflow.domain.manual_decisions import pages_to_decide
from awbflow.domain.outcomes import UNAIDED, Status
from awbflow.domain.wording import ranges_of
from awbflow.submissions import unaided
from awbflow.submissions.store import Submission
from awbflow_console.review import wording


@dataclass(frozen=True)
class DocumentView:
    pages: str
    disposition: Disposition
    awb: str | None
    kind: str
    why: str
    """Its tie, or why it is not filed."""
    proposed_because: str
    advice: str


@dataclass(frozen=True)
class FilingView:
    awb: str
    pages: str
    kept_pages: str
    """Those that are no repeats. If one of them leaves, the filing is made anew."""
    is_batched: bool


@dataclass(frozen=True)
class Plan:
    documents: list[DocumentView]
    filings: list[FilingView]
    is_decided_whole: bool
    """Its pages cannot be settled a few at a time."""


def of(db: Connection, submission: Submission, decision: CurrentDecision) -> Plan:
    result = results.one(db, submission.site, submission.id)
    batched = {one.awb for one in result.filings if one.batches} if result else set()
    filed = [
        FilingView(
            one.awb,
            ranges_of(one.pages),
            ranges_of(one.screening.kept_pages if one.screening else one.pages),
            one.awb in batched,
        )
        for one in filings.in_force(db, submission.id)
    ]
    (documents,) = unaided.with_ties_masked(db, [decision.documents])
    is_whole = decision.reason in UNAIDED or submission.status in (Status.QUARANTINED, Status.REJECTED)
    return Plan(list(map(_view, documents)), filed, is_whole)


def first_selection(documents: Sequence[Document], page: int | None) -> tuple[int, ...]:
    """The pages that the screen opens on: this page's, or the first open document and those that go with it."""
    if page and (its := next((one for one in documents if page in one.pages), None)):
        return its.pages if its.disposition in (Disposition.FILED, Disposition.OPEN) else (page,)
    waiting = [one for one in documents if one.disposition is Disposition.OPEN]
    filed = [one for one in documents if one.disposition is Disposition.FILED]
    wanted = waiting or filed or only(documents, pages_to_decide(documents)) or documents
    if not wanted:
        return ()
    alike = [one for one in wanted if one.awb == wanted[0].awb]
    # With no number to go by, two invoices are more likely two shipments' than one's.
    kinds = [one.kind for one in alike if one.kind is not PageKind.OTHER]
    is_stack = bool(waiting) and (bool(filed) or len(alike) < len(wanted) or len(set(kinds)) < len(kinds))
    return wanted[0].pages if is_stack and not wanted[0].awb else pages_of(alike)


def _view(one: Document) -> DocumentView:
    is_open = one.disposition is Disposition.OPEN
    return DocumentView(
        ranges_of(one.pages),
        one.disposition,
        one.awb,
        wording.kind(one.kind),
        wording.why(one),
        one.tie.in_words if is_open and one.tie else "",
        wording.advice(one.reason) if one.reason else "",
    )
