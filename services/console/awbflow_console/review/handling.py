"""Routes that act on a case without deciding it: note, assign, escalate, park, requeue and retry."""

from datetime import timedelta
from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form, HTTPException
from pydantic import NaiveDatetime
from sqlalchemy import Connection

from awbflow.db import cases, reviewing
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.roles import Role
from awbflow.listfile.reader import in_zone
from awbflow_console.access import accounts, grants
from awbflow_console.fields import Words
from awbflow_console.review.subjects import CASE, Done, open_case, submission_at
from awbflow_console.review.wording import person
from awbflow_console.visits import Desk, Reviewer

router = APIRouter(prefix=CASE)
_LONGEST_PARKING = timedelta(days=30)


@router.post("/note")
def note(desk: Reviewer, submission_id: UUID, text: Words = "") -> Done:
    with desk.database.transaction() as db:
        submission = submission_at(db, desk, submission_id, lock=True)
        if not text:
            raise Refused("Write the note first.")
        cases.add_note(db, submission.id, text, desk.actor)
        desk.record(db, "case.noted", submission.id, why=text)
    return Done("Noted.", stays=True)


@router.post("/assign")
def assign(desk: Reviewer, submission_id: UUID, to: Words = "") -> Done:
    """Assigns the case, or unassigns it if `to` is empty."""
    assignee = accounts.actor(to) if to else None
    with desk.database.transaction() as db:
        case = open_case(db, desk, submission_id, if_free=False)
        if not (desk.may(Role.SUPERVISOR) or {case.assignee, assignee} <= {None, desk.actor}):
            raise HTTPException(HTTPStatus.FORBIDDEN, "Only a supervisor changes what is assigned to others.")
        if to and to not in assignable(db, desk):
            raise Refused(f"Nobody of that name reviews at {desk.site.name}.")
        cases.assign(db, case.submission_id, assignee)
        desk.record(db, "case.assigned", case.submission_id, to=assignee)
    return Done(f"Assigned to {to or 'nobody'}.", stays=assignee in (None, desk.actor))


@router.post("/escalate")
def escalate(desk: Reviewer, submission_id: UUID, why: Words = "") -> Done:
    with desk.database.transaction() as db:
        case = open_case(db, desk, submission_id)
        if not why:
            raise Refused("Say what the supervisor should look at.")
        cases.escalate(db, case.submission_id, desk.actor)
        cases.add_note(db, case.submission_id, f"Escalated: {why}", desk.actor)
        if case.assignee == desk.actor:
            cases.assign(db, case.submission_id, None)
        desk.record(db, "case.escalated", case.submission_id, why=why)
    return Done("Escalated to the supervisors.")


@router.post("/park")
def park(
    desk: Reviewer,
    submission_id: UUID,
    hours: Annotated[int, Form(ge=1, le=24 * _LONGEST_PARKING.days)] = 1,
    until: Annotated[NaiveDatetime | None, Form()] = None,
    why: Words = "",
) -> Done:
    """Parks the case for `hours`, or if it is given, to `until` in the site's zone."""
    with desk.database.transaction() as db:
        case, start = open_case(db, desk, submission_id), now()
        is_near = until is None or abs(until.year - start.year) <= 1  # a far one may have no time in the zone
        end = in_zone(until, desk.site.zone) if until and is_near else start + timedelta(hours=hours)
        if not (is_near and start < end <= start + _LONGEST_PARKING):
            raise Refused(f"Choose a time within the next {_LONGEST_PARKING.days} days.")
        cases.park(db, case.submission_id, end, desk.actor)
        if why:
            cases.add_note(db, case.submission_id, f"Parked: {why}", desk.actor)
        desk.record(db, "case.parked", case.submission_id, until=end, why=why)
    return Done(f"Parked until {desk.site.local(end):%d %b %H:%M}.")


@router.post("/requeue")
def requeue(desk: Reviewer, submission_id: UUID) -> Done:
    """Ends the case's wait, or else its escalation."""
    with desk.database.transaction() as db:
        case = open_case(db, desk, submission_id)
        if case.waits:
            cases.park(db, case.submission_id, None, desk.actor)
        elif case.escalated_by in (None, desk.actor) or desk.may(Role.SUPERVISOR):
            cases.escalate(db, case.submission_id, None)
        else:
            raise HTTPException(HTTPStatus.FORBIDDEN, f"Only {person(case.escalated_by)} or a supervisor can do that.")
        desk.record(db, "case.requeued", case.submission_id)
    return Done("It is back in the queue.", stays=True)


@router.post("/retry")
def retry(desk: Reviewer, submission_id: UUID) -> Done:
    with desk.database.transaction() as db:
        case = open_case(db, desk, submission_id)
        reviewing.retry(db, case.site, case.submission_id)
        cases.set_aside_to_reread(db, case.submission_id)
        desk.record(db, "case.retried", case.submission_id)
    return Done("It is being read again, and comes back only if it still needs a person.")


def assignable(db: Connection, desk: Desk) -> list[str]:
    """The accounts to which this user may assign a case."""
    if not desk.may(Role.SUPERVISOR):
        return [desk.name]
    reviewers = {one.account for one in grants.at(db, desk.site.name) if one.role.rank >= Role.REVIEWER.rank}
    return [one.name for one in accounts.every(db) if one.name in reviewers and one.opens(desk.site.name)]
