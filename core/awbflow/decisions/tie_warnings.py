"""Warns whoever refiles a page of the documents that were filed for their tie to it, and would stay behind."""

from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy import Connection

from awbflow.decisions import companions, store as decisions
from awbflow.domain.decisions import Disposition, Document, by_shipment
from awbflow.domain.dispositions import fates, without
from awbflow.domain.formats import grouped
from awbflow.domain.manual_decisions import ManualDecision, outcome_of
from awbflow.domain.wording import numbered
from awbflow.submissions import family_progress, store as submissions
from awbflow.submissions.store import Submission


def of(db: Connection, submission: Submission, standing: Sequence[Document], ruling: ManualDecision) -> Iterator[str]:
    """A sentence for each shipment of this file or a relative that has such. The ruling is spelled out."""
    wanted = ruling.fates
    filed = fates(one for one in standing if one.disposition is Disposition.FILED)
    refiled = (page for page in filed.keys() & wanted if any(awb for _, awb in wanted[page]))
    if not (leaving := {(page, awb) for page in refiled for _, awb in filed[page] - wanted[page]}):
        return
    moving = companions.if_decided(db, submission, outcome_of(ruling, standing).documents)
    for other, documents in ((None, without(standing, wanted)), *_relatives(db, submission, moving)):
        behind = (
            one
            for one in documents
            if one.disposition is Disposition.FILED and one.tie and (one.tie.page, one.awb) in leaving
            if one.tie.submission == (submission.id if other else None)
        )
        for filing in by_shipment(behind):
            which = numbered("page", filing.pages) + (f" of submission {other}" if other else "")
            yield f"What was filed for its tie to a page that you move stays under {grouped(filing.awb)}: {which}."


def _relatives(
    db: Connection, submission: Submission, moving: Mapping[str, Sequence[Document]]
) -> Iterator[tuple[str, Sequence[Document]]]:
    own = family_progress.of(db, submission.id)
    for one in (own and family_progress.relatives_of(db, own)) or ():
        if decision := decisions.current(db, submissions.get(db, submission.site, one.submission_id)):
            yield one.submission_id, moving.get(one.submission_id, decision.documents)
