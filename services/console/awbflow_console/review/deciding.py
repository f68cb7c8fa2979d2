"""Routes that decide a case: file, reject, and a second person's approve or decline."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form
from pydantic import AwareDatetime
from sqlalchemy import Connection

from awbflow.db import decisions, reviewing
from awbflow.db.cases import Claim
from awbflow.db.submissions import Submission
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.formats import is_valid, named
from awbflow.domain.outcomes import Status
from awbflow.domain.rulings import Ruling, covering, pages_in
from awbflow.listfile import typed
from awbflow_console.fields import Words
from awbflow_console.pages import grouped, sentence
from awbflow_console.review import candidates, wording
from awbflow_console.review.leases import Version
from awbflow_console.review.subjects import CASE, Done, submission_at
from awbflow_console.visits import Desk, Reviewer

router = APIRouter(prefix=CASE)
_MOST_SHIPMENTS, _MOST_DOUBTS = 2000, 4


@dataclass(frozen=True)
class Question:
    """Warnings that the person must confirm before anything is decided."""

    doubts: list[str]
    needs_why: bool


@router.post("/file", response_model=None)
def file(
    desk: Reviewer,
    submission_id: UUID,
    version: Version,
    filings: Annotated[str, Form()],
    claim: Version = 0,
    why: Words = "",
    sure: Annotated[bool, Form()] = False,
) -> Done | Question:
    """Files it. `filings` has a line for each shipment, such as 794627639561:1-3. One without pages takes the rest."""
    with desk.database.transaction() as db:
        submission = submission_at(db, desk, submission_id, lock=True)
        ruling = Ruling(version, _filings(desk, submission, filings), why)
        try:
            ruling, _ = reviewing.vet(db, submission, ruling, desk.actor, _held(desk, claim))
        except reviewing.NeedsReason as lack:
            return Question([*_doubts(db, desk, submission, ruling), str(lack)], needs_why=True)
        if not sure and (doubts := _doubts(db, desk, submission, ruling)):
            return Question(doubts, needs_why=False)
        return _decide(db, desk, submission, ruling, claim)


@router.post("/reject")
def reject(desk: Reviewer, submission_id: UUID, version: Version, claim: Version = 0, why: Words = "") -> Done:
    with desk.database.transaction() as db:
        return _decide(db, desk, submission_at(db, desk, submission_id, lock=True), Ruling(version, (), why), claim)


@router.post("/approve")
def approve(desk: Reviewer, submission_id: UUID, asked_at: Annotated[AwareDatetime, Form()]) -> Done:
    with desk.database.transaction() as db:
        submission = submission_at(db, desk, submission_id, lock=True)
        decision = reviewing.approve(db, submission.site, submission.id, desk.actor, asked_at)
    return Done(f"Approved, and {_in_words(submission, decision.outcome.filings)}.")


@router.post("/decline")
def decline(desk: Reviewer, submission_id: UUID, why: Words = "") -> Done:
    with desk.database.transaction() as db:
        submission = submission_at(db, desk, submission_id, lock=True)
        reviewing.decline(db, submission.site, submission.id, desk.actor, why)
    return Done("The request is closed, and nothing has changed.", stays=True)


def _decide(db: Connection, desk: Desk, submission: Submission, ruling: Ruling, claim: int) -> Done:
    outcome = reviewing.decide(db, submission.site, submission.id, ruling, desk.actor, _held(desk, claim))
    if isinstance(outcome, reviewing.Approval):
        return Done(f"It will be {_in_words(submission, outcome.ruling.filings)} once a second person approves.")
    return Done(f"{sentence(_in_words(submission, outcome.outcome.filings))}.")


def _in_words(before: Submission, filings: tuple[Filing, ...]) -> str:
    return wording.outcome(filings, before.status == Status.MATCHED)


def _held(desk: Desk, claim: int) -> Claim | None:
    return Claim(desk.actor, claim) if claim else None


def _filings(desk: Desk, submission: Submission, text: str) -> tuple[Filing, ...]:
    lines = [line.partition(":") for line in text.splitlines() if line.strip()]
    if not 0 < len(lines) <= _MOST_SHIPMENTS:
        raise Refused(f"Give a number, or up to {_MOST_SHIPMENTS:,} with their pages.")
    last = submission.pages or 0
    return tuple(Filing(typed.number(awb, desk.site), pages_in(pages, last)) for awb, _, pages in lines)


def _doubts(db: Connection, desk: Desk, submission: Submission, ruling: Ruling) -> list[str]:
    """Warnings before filing: a failed check digit, a master number, or a page that shows another AWB."""
    formats = named(desk.site.list_formats)
    doubts = [f"{grouped(one.awb)} fails its check digit." for one in ruling.filings if not is_valid(one.awb, formats)]
    decision = decisions.current(db, submission)
    if seen := candidates.sightings(db, decision):
        if len(seen) == candidates.MOST_SIGHTINGS:
            doubts.append("It has too many numbers for each page to be checked against them.")
        filings = covering(ruling.filings, submission.pages or 0)
        found, awbs = candidates.among(db, desk.site, decision, seen), {one.awb for one in filings}
        masters = (one.value for one in found if one.value in awbs and one.is_master)
        doubts += (f"{grouped(awb)} is given only as the master number of several pieces." for awb in masters)
        for page, awb in candidates.left_out(filings, found):
            doubts.append(f"Page {page} shows {grouped(awb)}, but would not be filed under it.")
    more = len(doubts) - _MOST_DOUBTS
    return doubts if more <= 1 else [*doubts[:_MOST_DOUBTS], f"There are {more:,} more such doubts."]
