"""What each stage has done with each event. This is what makes a redelivery harmless."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, select, update

from awbflow.db import rows
from awbflow.db.tables import handled
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason


class State(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    GIVEN_UP = "given_up"


@dataclass(frozen=True)
class Job:
    lane: str
    stage: str
    event_id: str


@dataclass(frozen=True)
class History:
    failures: int = 0
    deaths: int = 0
    abandoned: bool = False
    """The last attempt never said how it ended, so its worker died."""


_OPEN = (handled.c.state == State.RUNNING) | (handled.c.state == State.WAITING)
_CHANGE_OPEN = update(handled).where(_OPEN)


def start(db: Connection, job: Job) -> History | None:
    """Record that an attempt begins. None if the event is already dealt with."""
    first = {**vars(job), "state": State.RUNNING, "failures": 0, "deaths": 0, "first_at": now()}
    if rows.add_if_new(db, handled, first) is not None:
        return History()
    row = db.execute(select(handled).filter_by(**vars(job)).where(_OPEN).with_for_update()).one_or_none()
    if row is None:
        return None
    _change(db, job, state=State.RUNNING)
    return History(row.failures, row.deaths, abandoned=row.state == State.RUNNING)


def finish(db: Connection, job: Job) -> bool:
    """False if another worker finished first. The row stays locked, so only one of two can commit."""
    return _change(db, job, state=State.DONE)


def put_off(db: Connection, job: Job, history: History) -> bool:
    return _change(db, job, state=State.WAITING, failures=history.failures, deaths=history.deaths)


def blame(db: Connection, job: Job, reason: Reason, document: str) -> None:
    _change(db, job, reason=reason, document=document)


def give_up(db: Connection, job: Job) -> bool:
    return _change(db, job, state=State.GIVEN_UP)


def reopen(db: Connection, job: Job) -> None:
    fresh = {"state": State.WAITING, "failures": 0, "deaths": 0, "reason": None, "document": None}
    db.execute(update(handled).filter_by(**vars(job), state=State.GIVEN_UP).values(fresh))


def failing_among_latest(db: Connection, job: Job, latest: int) -> int:
    """Different documents that are failing, among the latest events of all the stage's workers."""
    ours = select(handled.c.state, handled.c.document).filter_by(lane=job.lane, stage=job.stage)
    newest = db.execute(ours.order_by(handled.c.first_at.desc()).limit(latest))
    return len({row.document for row in newest if row.document and row.state != State.DONE})


def _change(db: Connection, job: Job, **values: Any) -> bool:
    return rows.where(db, _CHANGE_OPEN, values, **vars(job)).rowcount == 1
