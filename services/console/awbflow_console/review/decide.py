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
from awbflow.domain.dispositions import open_pages
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import ManualDecision, pages_in
from awbflow.domain.outcomes import Status
from awbflow.domain.wording import counted
from awbflow.operations import review
from awbflow.submissions.store import Submission
from awbflow_console.auth import Reviewer, SiteRequest
from awbflow_console.fields import FormText
from awbflow_console.pages import sentence
from awbflow_console.review import wording
from awbflow_console.review.case_lookup import CASE, Done, get_submission
from awbflow_console.review.leases import Version

router = APIRouter(prefix=CASE)
_MOST_SHIPMENTS = 2000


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
    filings: Annotated[str, Form()] = "",
    left_out: Annotated[str, Form()] = "",
    not_printed: Annotated[str, Form()] = "",
    claim: Version = 0,
    why: FormText = "",
    sure: Annotated[bool, Form()] = False,
) -> Done | Confirmation:
    """Settles the pages that it names.

    `filings` has a line for each shipment, such as 794627639561:1-3. One without pages takes the rest.
    """
    with req.database.transaction() as db:
        submission = get_submission(db, req, submission_id, lock=True)
        dropped, kept = (pages_in(ranges, submission.pages or 0) for ranges in (left_out, not_printed))
        ruling = ManualDecision(version, _filings(req, submission, filings), why, dropped, kept)
        if ruling.is_rejection:
            raise Refused("Give a number, or say which pages are not to be printed.")
        try:
            return _decide(db, req, submission, ruling, claim, sure=sure)
        except manual_review.NeedsReason as lack:
            return Confirmation([*review.doubts(db, req.site, submission, ruling), str(lack)], needs_why=True)
        except review.InDoubt as doubted:
            return Confirmation(doubted.doubts, needs_why=False)


@router.post("/reject")
def reject(
    req: Reviewer,
    submission_id: UUID,
    version: Version,
    claim: Version = 0,
    why: FormText = "",
    whole_file: Annotated[bool, Form()] = False,
) -> Done:
    """Rejects the file. Of a case with filed pages it leaves out only the open ones, unless `whole_file` is given."""
    with req.database.transaction() as db:
        submission = get_submission(db, req, submission_id, lock=True)
        try:
            return _decide(db, req, submission, ManualDecision(version, (), why, whole_file=whole_file), claim)
        except manual_review.PartlyFiled:
            waiting = review.parse_pages(db, submission, ["open"])
            return _decide(db, req, submission, ManualDecision(version, (), why, left_out=waiting), claim)


@router.post("/approve")
def approve(req: Reviewer, submission_id: UUID, asked_at: Annotated[AwareDatetime, Form()]) -> Done:
    with req.database.transaction() as db:
        submission = get_submission(db, req, submission_id, lock=True)
        was_filed = bool(decisions.filed(db, submission.id))
        decided = review.approve(db, submission.site, submission.id, req.actor, asked_at)
    return _done(f"Approved, and {_in_words(decided, was_filed=was_filed)}.", decided)


@router.post("/decline")
def decline(req: Reviewer, submission_id: UUID, why: FormText = "") -> Done:
    with req.database.transaction() as db:
        submission = get_submission(db, req, submission_id, lock=True)
        manual_review.decline(db, submission.site, submission.id, req.actor, why)
    return Done("The request is closed, and nothing has changed.", stays=True)


def _decide(
    db: Connection, req: SiteRequest, submission: Submission, ruling: ManualDecision, claim: int, *, sure: bool = True
) -> Done:
    ours = Claim(req.actor, claim) if claim else None
    was_filed = bool(decisions.filed(db, submission.id))
    decided = review.decide(db, req.site, submission.id, ruling, req.actor, ours, sure=sure)
    words = _in_words(decided, was_filed=was_filed)
    said = f"It will be {words} once a second person approves." if decided.awaits_approval else f"{sentence(words)}."
    return _done(said, decided)


def _done(said: str, decided: review.Decided) -> Done:
    """Adds the warnings about repeats. The doubts have been confirmed by now."""
    return Done(" ".join((said, *decided.repeats)), warns=bool(decided.repeats), is_decided=not decided.awaits_approval)


def _in_words(decided: review.Decided, *, was_filed: bool) -> str:
    is_rejected = decided.outcome.status is Status.REJECTED
    words = wording.outcome(ManualDecision(0) if is_rejected else decided.ruling, was_filed)
    waiting = len(open_pages(decided.outcome.documents))
    return f"{words}, leaving {counted(waiting, 'page')} open" if waiting else words


def _filings(req: SiteRequest, submission: Submission, text: str) -> tuple[Filing, ...]:
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > _MOST_SHIPMENTS:
        raise Refused(f"Give a number, or up to {_MOST_SHIPMENTS:,} with their pages.")
    return review.parse_filings(req.site, submission, lines)
