"""Cases: the submissions that wait for a person. A claim is a lease, so a closed tab frees its case."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from awbflow.db import records
from awbflow.db.database import upsert
from awbflow.db.tables import case_notes, cases, further_reasons
from awbflow.decisions import urgency
from awbflow.domain.decisions import Decision, Disposition, Document
from awbflow.domain.errors import Conflict
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import now
from awbflow.domain.outcomes import HELD, Reason
from awbflow.sites import store as sites
from awbflow.submissions.store import Submission

LEASE = timedelta(seconds=45)
_REREADING = timedelta(minutes=5)


@dataclass(frozen=True)
class Case:
    submission_id: str
    site: str
    reason: Reason
    routine: bool
    opened_at: datetime
    waits_until: datetime | None
    parked_by: str | None
    assignee: str | None
    escalated_by: str | None
    claimed_by: str | None
    claimed_until: datetime | None

    @property
    def waits(self) -> bool:
        return self.waits_until is not None and self.waits_until > now()

    @property
    def holder(self) -> str | None:
        return self.claimed_by if self.claimed_until and self.claimed_until >= now() else None


@dataclass(frozen=True)
class Note:
    text: str
    by: str
    at: datetime


@dataclass(frozen=True)
class Claim:
    by: str
    version: int


def sync(db: Connection, submission: Submission, decision: Decision, documents: Sequence[Document]) -> None:
    """Opens, changes or closes the submission's case for its new decision."""
    outcome = decision.outcome
    if outcome.status not in HELD:
        if submission.status in HELD:
            db.execute(delete(cases).filter_by(submission_id=submission.id))
        return
    waits_until, is_urgent = None, urgency.is_case_urgent(db, submission, decision.pins.observations, documents)
    reasons = {outcome.reason, *(one.reason for one in documents if one.disposition is Disposition.OPEN)}
    if reasons == {Reason.NOT_LISTED} and not is_urgent:
        waits_until = submission.received_at + timedelta(minutes=sites.get(db, submission.site).list_wait_minutes)
    state = {"reason": outcome.reason, "routine": not is_urgent, "waits_until": waits_until, "parked_by": None}
    state |= {"recheck_at": None}
    row = upsert(db, cases).values(
        submission_id=submission.id, site=submission.site, opened_at=now(), claims=0, **state
    )
    db.execute(row.on_conflict_do_update(index_elements=["submission_id"], set_=state))
    if submission.status in HELD:
        db.execute(delete(further_reasons).filter_by(submission_id=submission.id))
    for reason in reasons - {outcome.reason, None}:
        db.execute(insert(further_reasons), {"submission_id": submission.id, "site": submission.site, "reason": reason})


def find(db: Connection, submission_id: str) -> Case | None:
    return records.first(db, Case, select(cases).filter_by(submission_id=submission_id))


def has_reason(site_names: Sequence[str], *reasons: Reason) -> ColumnElement[bool]:
    """Whether any open document of a case at these sites has one of the reasons."""
    other = further_reasons.c
    further = select(other.submission_id).where(other.reason.in_(reasons), other.site.in_(site_names))
    return cases.c.reason.in_(reasons) | cases.c.submission_id.in_(further)


def is_unclaimed() -> ColumnElement[bool]:
    return cases.c.claimed_by.is_(None) | (cases.c.claimed_until < now())


def claim(db: Connection, submission_id: str, by: str, *, over_own: bool = True) -> Claim | None:
    """Leases a case, or gives None if it is taken. With `over_own`, it ends the same person's claim in another tab."""
    is_free = is_unclaimed() | (cases.c.claimed_by == by) if over_own else is_unclaimed()
    taken = update(cases).filter_by(submission_id=submission_id).where(is_free).returning(cases.c.claims)
    version = db.scalar(taken.values(claimed_by=by, claimed_until=now() + LEASE, claims=cases.c.claims + 1))
    return Claim(by, version) if version else None


def renew(db: Connection, submission_id: str, held: Claim) -> bool:
    """Extends a claim. False if the case has been claimed since, or closed."""
    return _change(db, submission_id, {"claimed_until": now() + LEASE}, claimed_by=held.by, claims=held.version)


def free(db: Connection, submission_id: str, held: Claim) -> None:
    _change(db, submission_id, {"claimed_by": None, "claimed_until": None}, claimed_by=held.by, claims=held.version)


def check_free_for(db: Connection, submission_id: str, by: str, held: Claim | None) -> None:
    """Raises Conflict if it is claimed elsewhere. The row stays locked, so nobody claims it in this transaction."""
    case = db.execute(select(cases).filter_by(submission_id=submission_id).with_for_update()).first()
    is_anothers = case and case.claimed_by not in (None, by) and case.claimed_until >= now()
    if case and (is_anothers or (held and case.claims != held.version)):
        raise Conflict(
            f"{case.claimed_by} has this case open." if is_anothers else "This case has been opened elsewhere."
        )


def park(db: Connection, submission_id: str, until: datetime | None, by: str) -> bool:
    """Parks a case, or with None unparks it. False if there is no such case."""
    return _change(db, submission_id, {"waits_until": until, "parked_by": by if until else None})


def assign(db: Connection, submission_id: str, to: str | None) -> bool:
    """Assigns a case, or with None unassigns it. False if there is no such case."""
    return _change(db, submission_id, {"assignee": to})


def escalate(db: Connection, submission_id: str, by: str | None) -> bool:
    """Escalates a case, or with None undoes that. False if there is no such case."""
    return _change(db, submission_id, {"escalated_by": by} | ({"notified_at": None} if by else {}))


def mark_notified(db: Connection, submission_ids: Sequence[str]) -> None:
    which = update(cases).where(cases.c.submission_id == bindparam("which")).values(notified_at=now())
    db.execute(which, [{"which": one} for one in submission_ids])


def hide_while_rereading(db: Connection, submission_id: str) -> None:
    """Takes a case off the queue until its next decision, or for a while, since the same reading makes none."""
    _change(db, submission_id, {"waits_until": now() + _REREADING, "parked_by": None})


def mark_urgent(db: Connection, submission_id: str) -> None:
    _change(db, submission_id, {"routine": False, "waits_until": None}, routine=True, parked_by=None)


def add_note(db: Connection, submission_id: str, text: str, by: str) -> None:
    db.execute(insert(case_notes), {"submission_id": submission_id, "text": as_text(text), "by": by, "at": now()})


def notes(db: Connection, submission_id: str, most: int) -> list[Note]:
    """A case's notes, newest first."""
    query = select(case_notes).filter_by(submission_id=submission_id).order_by(case_notes.c.number.desc())
    return records.every(db, Note, query.limit(most))


def _change(db: Connection, submission_id: str, values: dict[str, Any], **only_if: object) -> bool:
    return db.execute(update(cases).filter_by(submission_id=submission_id, **only_if).values(values)).rowcount == 1
