"""Gives the system another go at every open case."""

from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, Response
from sqlalchemy import Connection, func, select

from awbflow.db import decisions, reviewing
from awbflow.db.tables import approvals, cases
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.outcomes import ONLY_A_PERSON_RELEASES, Reason
from awbflow_console import paths
from awbflow_console.pages import counted
from awbflow_console.visits import Supervisor

router = APIRouter(prefix=f"{paths.SITE}/controls")

_CASES_A_TRANSACTION = 200  # in SQLite the other writers wait meanwhile
_CUT_SHORT = (
    Reason.PROCESSING_INCOMPLETE,
    Reason.PROCESSING_FAILED,
    Reason.WORKER_DIED,
    Reason.TIME_LIMIT,
    Reason.MEMORY_LIMIT,
)


@dataclass(frozen=True)
class Counts:
    open: int
    for_a_person: int


def counts(db: Connection, site: str) -> Counts:
    query = select(func.count(), func.count().filter(cases.c.reason.in_(ONLY_A_PERSON_RELEASES)))
    return Counts(*db.execute(query.where(cases.c.site == site)).one())


@router.post("/retry-reviews")
def retry_reviews(desk: Supervisor) -> Response:
    """No case is taken from someone who has it open, or has asked a second person about it."""
    site, decided, read = desk.site.name, 0, 0
    is_free = cases.c.claimed_until.is_(None) | (cases.c.claimed_until < now())
    is_asked_about = select(approvals).filter_by(submission_id=cases.c.submission_id).exists()
    query = select(cases.c.submission_id, cases.c.reason).filter_by(site=site).where(is_free, ~is_asked_about)
    query = query.where(cases.c.reason.not_in(ONLY_A_PERSON_RELEASES))
    with desk.database.reading() as db:
        every = db.execute(query.order_by(cases.c.routine, cases.c.opened_at)).all()
    for start in range(0, len(every), _CASES_A_TRANSACTION):
        some = every[start : start + _CASES_A_TRANSACTION]
        with desk.database.transaction() as db:
            reading = sum(_read_again(db, site, one) for one, reason in some if reason in _CUT_SHORT)
            deciding = decisions.decide_again(db, [one for one, reason in some if reason not in _CUT_SHORT])
            desk.record(db, "cases.retried", decided_again=deciding, read_again=reading)
        decided, read = decided + deciding, read + reading
    said = [f"Deciding {counted(decided, 'case')} again."] * bool(decided)
    said += [f"Reading {counted(read, 'file')} again."] * bool(read)
    return desk.done(desk.at("/controls"), " ".join(said) or "No case could be retried just now.")


def _read_again(db: Connection, site: str, submission_id: str) -> bool:
    with suppress(Refused):  # it has been decided meanwhile, or has no bytes
        reviewing.retry(db, site, submission_id)
        return True
    return False
