"""Routes for a case's lease, which the case screen claims, renews while it is open, and frees as it closes."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form
from sqlalchemy import Connection

from awbflow.decisions import cases
from awbflow.decisions.cases import Claim
from awbflow.domain.outcomes import Status
from awbflow.submissions.store import Submission
from awbflow.web.erased import ERASED
from awbflow_console.auth import Reviewer, SiteRequest
from awbflow_console.review.case_lookup import CASE, get_even_if_erased
from awbflow_console.review.wording import person

router = APIRouter(prefix=CASE)
Version = Annotated[int, Form(ge=0, lt=2**31)]


@dataclass(frozen=True)
class Lease:
    claim: int | None
    """Its version, if the asker has it."""
    version: int
    """Of the decision that stands."""
    obstacle: str | None = None


@router.post("/claim")
def take(req: Reviewer, submission_id: UUID, if_free: Annotated[bool, Form()] = False) -> Lease:
    """Claims the case. With `if_free`, it is not taken from the same person's other tab."""
    with req.database.transaction() as db:
        submission = get_even_if_erased(db, req, submission_id)
        if taken := cases.claim(db, submission.id, req.actor, over_own=not if_free):
            req.record(db, "case.opened", submission.id)
            return Lease(taken.version, submission.version)
        return _denied(db, req, submission)


@router.post("/renew")
def renew(req: Reviewer, submission_id: UUID, claim: Version) -> Lease:
    with req.database.transaction() as db:
        submission = get_even_if_erased(db, req, submission_id)
        is_held = cases.renew(db, submission.id, Claim(req.actor, claim))
        return Lease(claim, submission.version) if is_held else _denied(db, req, submission)


@router.post("/free")
def free(req: Reviewer, submission_id: UUID, claim: Version) -> Lease:
    with req.database.transaction() as db:
        submission = get_even_if_erased(db, req, submission_id)
        cases.free(db, submission.id, Claim(req.actor, claim))
    return Lease(None, submission.version)


def _denied(db: Connection, req: SiteRequest, submission: Submission) -> Lease:
    case = cases.find(db, submission.id)
    if submission.status == Status.ERASED:
        obstacle = ERASED
    elif case is None or case.holder is None:
        obstacle = "This case has been opened elsewhere."
    elif case.holder == req.actor:
        obstacle = "You have this case open in another tab."
    else:
        obstacle = f"{person(case.holder)} has this case open. It is yours once they leave."
    return Lease(None, submission.version, obstacle)
