"""Routes that decide a case: file, reject, and a second person's approve or decline."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form
from pydantic import AwareDatetime
from sqlalchemy import Connection

from awbflow.decisions import manual_review, store as decisions
from awbflow.decisions.cases import Claim
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.formats import is_valid, named
from awbflow.domain.manual_decisions import ManualDecision, cover_all_pages, pages_in
from awbflow.domain.outcomes import Status
from awbflow.lists.parse import manual_entry
from awbflow.submissions.store import Submission
from awbflow_console.auth import Reviewer, SiteRequest
from awbflow_console.fields import FormText
from awbflow_console.pages import grouped, sentence
from awbflow_console.review import candidates, wording
from awbflow_console.review.case_lookup import CASE, Done, get_submission
from awbflow_console.review.leases import Version

router = APIRouter(prefix=CASE)
_MOST_SHIPMENTS, _MOST_DOUBTS = 2000, 4


@dataclass(frozen=True)
class Confirmation:
    """Warnings that the person must confirm before anything is decided."""

    doubts: list[str]
    needs_why: bool


@router.post("/file", response_model=None)
def file(
    req: Reviewer,
    submission_id: UUID,
    version: Version,
    filings: Annotated[str, Form()],
    claim: Version = 0,
    why: FormText = "",
    sure: Annotated[bool, Form()] = False,
) -> Done | Confirmation:
    """Files it. `filings` has a line for each shipment, such as 794627639561:1-3. One without pages takes the rest."""
    with req.database.transaction() as db:
        submission = get_submission(db, req, submission_id, lock=True)
        ruling = ManualDecision(version, _filings(req, submission, filings), why)
        try:
            ruling, _ = manual_review.validate(db, submission, ruling, req.actor, _claim(req, claim))
        except manual_review.NeedsReason as lack:
            return Confirmation([*_doubts(db, req, submission, ruling), str(lack)], needs_why=True)
        if not sure and (doubts := _doubts(db, req, submission, ruling)):
            return Confirmation(doubts, needs_why=False)
        return _decide(db, req, submission, ruling, claim)


@router.post("/reject")
def reject(req: Reviewer, submission_id: UUID, version: Version, claim: Version = 0, why: FormText = "") -> Done:
    with req.database.transaction() as db:
        return _decide(
            db, req, get_submission(db, req, submission_id, lock=True), ManualDecision(version, (), why), claim
        )


@router.post("/approve")
def approve(req: Reviewer, submission_id: UUID, asked_at: Annotated[AwareDatetime, Form()]) -> Done:
    with req.database.transaction() as db:
        submission = get_submission(db, req, submission_id, lock=True)
        decision = manual_review.approve(db, submission.site, submission.id, req.actor, asked_at)
    return Done(f"Approved, and {_in_words(submission, decision.outcome.filings)}.")


@router.post("/decline")
def decline(req: Reviewer, submission_id: UUID, why: FormText = "") -> Done:
    with req.database.transaction() as db:
        submission = get_submission(db, req, submission_id, lock=True)
        manual_review.decline(db, submission.site, submission.id, req.actor, why)
    return Done("The request is closed, and nothing has changed.", stays=True)


def _decide(db: Connection, req: SiteRequest, submission: Submission, ruling: ManualDecision, claim: int) -> Done:
    outcome = manual_review.decide(db, submission.site, submission.id, ruling, req.actor, _claim(req, claim))
    if isinstance(outcome, manual_review.Approval):
        return Done(f"It will be {_in_words(submission, outcome.ruling.filings)} once a second person approves.")
    return Done(f"{sentence(_in_words(submission, outcome.outcome.filings))}.")


def _in_words(before: Submission, filings: tuple[Filing, ...]) -> str:
    return wording.outcome(filings, before.status == Status.MATCHED)


def _claim(req: SiteRequest, claim: int) -> Claim | None:
    return Claim(req.actor, claim) if claim else None


def _filings(req: SiteRequest, submission: Submission, text: str) -> tuple[Filing, ...]:
    lines = [line.partition(":") for line in text.splitlines() if line.strip()]
    if not 0 < len(lines) <= _MOST_SHIPMENTS:
        raise Refused(f"Give a number, or up to {_MOST_SHIPMENTS:,} with their pages.")
    last = submission.pages or 0
    return tuple(Filing(manual_entry.number(awb, req.site), pages_in(pages, last)) for awb, _, pages in lines)


def _doubts(db: Connection, req: SiteRequest, submission: Submission, ruling: ManualDecision) -> list[str]:
    """Warnings before filing: a failed check digit, a master number, or a page that shows another AWB."""
    formats = named(req.site.list_formats)
    doubts = [f"{grouped(one.awb)} fails its check digit." for one in ruling.filings if not is_valid(one.awb, formats)]
    decision = decisions.current(db, submission)
    if seen := candidates.sightings(db, decision):
        if len(seen) == candidates.MOST_SIGHTINGS:
            doubts.append("It has too many numbers for each page to be checked against them.")
        filings = cover_all_pages(ruling.filings, submission.pages or 0)
        found, awbs = candidates.ranked(db, req.site, decision, seen), {one.awb for one in filings}
        masters = (one.value for one in found if one.value in awbs and one.is_master)
        doubts += (f"{grouped(awb)} is given only as the master number of several pieces." for awb in masters)
        for page, awb in candidates.left_out(filings, found):
            doubts.append(f"Page {page} shows {grouped(awb)}, but would not be filed under it.")
    more = len(doubts) - _MOST_DOUBTS
    return doubts if more <= 1 else [*doubts[:_MOST_DOUBTS], f"There are {more:,} more such doubts."]
