"""Routes that act on a case without deciding it: note, assign, escalate, park, requeue and retry."""

from datetime import timedelta
from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form, HTTPException
from pydantic import NaiveDatetime
from sqlalchemy import Connection

from awbflow.decisions import cases
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.roles import Role
from awbflow.lists.parse.reader import in_zone
from awbflow.operations import review
from awbflow_console.access import accounts, grants
from awbflow_console.auth import Reviewer, SiteRequest
from awbflow_console.fields import FormText
from awbflow_console.review.case_lookup import CASE, Done, get_submission, open_case
from awbflow_console.review.wording import person

router = APIRouter(prefix=CASE)
_LONGEST_PARKING = timedelta(days=30)


@router.post("/note")
def note(req: Reviewer, submission_id: UUID, text: FormText = "") -> Done:
    with req.database.transaction() as db:
        submission = get_submission(db, req, submission_id, lock=True)
        if not text:
            raise Refused("Write the note first.")
        cases.add_note(db, submission.id, text, req.actor)
        req.record(db, "case.noted", submission.id, why=text)
    return Done("Noted.", stays=True)


@router.post("/assign")
def assign(req: Reviewer, submission_id: UUID, to: FormText = "") -> Done:
    """Assigns the case, or unassigns it if `to` is empty."""
    assignee = accounts.actor(to) if to else None
    with req.database.transaction() as db:
        case = open_case(db, req, submission_id, if_free=False)
        if not (req.may(Role.SUPERVISOR) or {case.assignee, assignee} <= {None, req.actor}):
            raise HTTPException(HTTPStatus.FORBIDDEN, "Only a supervisor changes what is assigned to others.")
        if to and to not in assignable(db, req):
            raise Refused(f"Nobody of that name reviews at {req.site.name}.")
        cases.assign(db, case.submission_id, assignee)
        req.record(db, "case.assigned", case.submission_id, to=assignee)
    return Done(f"Assigned to {to or 'nobody'}.", stays=assignee in (None, req.actor))


@router.post("/escalate")
def escalate(req: Reviewer, submission_id: UUID, why: FormText = "") -> Done:
    with req.database.transaction() as db:
        case = open_case(db, req, submission_id)
        if not why:
            raise Refused("Say what the supervisor should look at.")
        cases.escalate(db, case.submission_id, req.actor)
        cases.add_note(db, case.submission_id, f"Escalated: {why}", req.actor)
        if case.assignee == req.actor:
            cases.assign(db, case.submission_id, None)
        req.record(db, "case.escalated", case.submission_id, why=why)
    return Done("Escalated to the supervisors.")


@router.post("/park")
def park(
    req: Reviewer,
    submission_id: UUID,
    hours: Annotated[int, Form(ge=1, le=24 * _LONGEST_PARKING.days)] = 1,
    until: Annotated[NaiveDatetime | None, Form()] = None,
    why: FormText = "",
) -> Done:
    """Parks the case for `hours`, or if it is given, to `until` in the site's zone."""
    with req.database.transaction() as db:
        case, start = open_case(db, req, submission_id), now()
        is_near = until is None or abs(until.year - start.year) <= 1  # a far one may have no time in the zone
        end = in_zone(until, req.site.zone) if until and is_near else start + timedelta(hours=hours)
        if not (is_near and start < end <= start + _LONGEST_PARKING):
            raise Refused(f"Choose a time within the next {_LONGEST_PARKING.days} days.")
        cases.park(db, case.submission_id, end, req.actor)
        if why:
            cases.add_note(db, case.submission_id, f"Parked: {why}", req.actor)
        req.record(db, "case.parked", case.submission_id, until=end, why=why)
    return Done(f"Parked until {req.site.local(end):%d %b %H:%M}.")


@router.post("/requeue")
def requeue(req: Reviewer, submission_id: UUID) -> Done:
    """Ends the case's wait, or else its escalation."""
    with req.database.transaction() as db:
        case = open_case(db, req, submission_id)
        if case.waits:
            cases.park(db, case.submission_id, None, req.actor)
        elif case.escalated_by in (None, req.actor) or req.may(Role.SUPERVISOR):
            cases.escalate(db, case.submission_id, None)
        else:
            raise HTTPException(HTTPStatus.FORBIDDEN, f"Only {person(case.escalated_by)} or a supervisor can do that.")
        req.record(db, "case.requeued", case.submission_id)
    return Done("It is back in the queue.", stays=True)


@router.post("/retry")
def retry(req: Reviewer, submission_id: UUID) -> Done:
    with req.database.transaction() as db:
        review.retry(db, req.site.name, open_case(db, req, submission_id).submission_id, req.actor)
    return Done("It is being read again, and comes back only if it still needs a person.")


def assignable(db: Connection, req: SiteRequest) -> list[str]:
    """The accounts to which this user may assign a case."""
    if not req.may(Role.SUPERVISOR):
        return [req.name]
    reviewers = {one.account for one in grants.at(db, req.site.name) if one.role.rank >= Role.REVIEWER.rank}
    return [one.name for one in accounts.every(db) if one.name in reviewers and one.opens(req.site.name)]
