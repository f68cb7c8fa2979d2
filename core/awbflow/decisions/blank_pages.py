"""Releases blank pages and old covers to be printed, by filing each with the page that it lies beside."""

from bisect import bisect
from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.decisions import manual_review, store as decisions
from awbflow.domain.decisions import Disposition, Document, Filing, by_shipment
from awbflow.domain.dispositions import PROVED_NEEDLESS, fates, pages_of
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.submissions.store import Submission


def releasable(db: Connection, submission: Submission, *dispositions: Disposition) -> set[int]:
    """The pages that are left out so, or were and have been released since."""
    if (decision := decisions.current(db, submission)) is None:
        return set()
    made = db.scalars(select(tables.decisions.c.documents).filter_by(submission_id=submission.id))
    ever = pages_of((one for its in made for one in msgspec.convert(its or (), list[Document])), *dispositions)
    return set(ever).intersection(pages_of(decision.documents, Disposition.FILED, *dispositions))


def release(db: Connection, submission: Submission, pages: Collection[int], by: str) -> None:
    """Files those of the pages that are still left out. Call it under the submission's lock."""
    decision = decisions.current(db, submission)
    if decision and (filings := _beside_their_neighbours(decision.documents, pages)):
        if manual_review.approval_of(db, submission.site, submission.id):
            raise Conflict("A decision on it waits for a second person. Approve or decline that first.")
        manual_review.decide(db, submission.site, submission.id, ManualDecision(submission.version, filings), by)


def _beside_their_neighbours(documents: Sequence[Document], pages: Collection[int]) -> tuple[Filing, ...]:
    """A blank page goes with the page before it, as a sheet's back does, and a cover with the page behind it."""
    others = fates(one for one in documents if one.disposition not in PROVED_NEEDLESS)
    in_order, filings = sorted(others), []
    for one in (one for one in documents if one.disposition in PROVED_NEEDLESS):
        for page in (page for page in one.pages if page in pages):
            at = bisect(in_order, page) - (one.disposition is Disposition.BLANK)
            beside = others[in_order[min(max(at, 0), len(in_order) - 1)]] if in_order else set()
            if [disposition for disposition, _ in beside] != [Disposition.FILED]:
                raise Refused(f"Page {page} lies beside no page of one shipment. Decide under which AWB it goes.")
            filings += [Filing(awb, (page,)) for _, awb in beside if awb]
    return by_shipment(filings)
