"""Each stage's attempts at each event: the idempotency record that makes a redelivery harmless."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, select, update

from awbflow.db import statements
from awbflow.db.tables import handled, submissions
from awbflow.domain.ids import derived_id, now
from awbflow.domain.outcomes import Reason, Status
from awbflow.queue import outbox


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
    is_first: bool = True


_OPEN = (handled.c.state == State.RUNNING) | (handled.c.state == State.WAITING)
_CHANGE_OPEN = update(handled).where(_OPEN)
_IS_AMONG = handled.c.event_id.in_(bindparam("event_ids"))
_CHANGE_THESE = _CHANGE_OPEN.where(_IS_AMONG)
# FOR KEY SHARE holds up only an erasure, and waits for one that is committing.
_STATUSES = select(submissions.c.id, submissions.c.status).where(submissions.c.id.in_(bindparam("subjects")))
_STATUSES = _STATUSES.order_by(submissions.c.id).with_for_update(read=True, key_share=True)


def start(db: Connection, jobs: Sequence[Job]) -> dict[Job, History]:
    """Records that attempts begin, at distinct events of one stage. Those that are dealt with already are left out."""
    first = {"state": State.RUNNING, "failures": 0, "deaths": 0, "first_at": now()}
    new = statements.add_those_new(db, handled, [vars(job) | first for job in jobs], returning="event_id")
    histories = {job: History() for job in jobs if job.event_id in new}
    for job in (job for job in jobs if job not in histories):
        if row := db.execute(select(handled).filter_by(**vars(job)).where(_OPEN).with_for_update()).one_or_none():
            _change(db, job, state=State.RUNNING)
            histories[job] = History(row.failures, row.deaths, abandoned=row.state == State.RUNNING, is_first=False)
    return histories


def finish(db: Connection, jobs: Sequence[Job], state: State = State.DONE) -> bool:
    """Marks events of one stage handled, and takes them out of the outbox.

    False if another worker was first with any: the rows stay locked, so only one can commit.
    """
    values = {"state": state, "event_ids": (event_ids := [job.event_id for job in jobs])}
    if statements.where(db, _CHANGE_THESE, values, lane=jobs[0].lane, stage=jobs[0].stage).rowcount < len(jobs):
        return False
    outbox.forget(db, event_ids)
    return True


def erased_among(db: Connection, subjects: Collection[str]) -> set[str]:
    """The subjects that are erased submissions. An erasure of any other waits for this transaction."""
    return {row.id for row in db.execute(_STATUSES, {"subjects": list(subjects)}) if row.status == Status.ERASED}


def defer(db: Connection, job: Job, history: History) -> bool:
    return _change(db, job, state=State.WAITING, failures=history.failures, deaths=history.deaths)


def record_failure(db: Connection, job: Job, reason: Reason, document: str) -> None:
    """Records why it failed. Documents need only be told apart, so the row names none, and outlasts their erasure."""
    _change(db, job, reason=reason, document=derived_id(document))


def reopen(db: Connection, job: Job) -> None:
    fresh = {"state": State.WAITING, "failures": 0, "deaths": 0, "reason": None, "document": None, "first_at": now()}
    db.execute(update(handled).filter_by(**vars(job), state=State.GIVEN_UP).values(fresh))


def failing_among_latest(db: Connection, job: Job, latest: int) -> int:
    """Counts the different documents that are failing, among the latest events of all the stage's workers."""
    ours = select(handled.c.state, handled.c.document).filter_by(lane=job.lane, stage=job.stage)
    newest = db.execute(ours.order_by(handled.c.first_at.desc()).limit(latest))
    return len({row.document for row in newest if row.document and row.state != State.DONE})


def closed_among(db: Connection, stages: Collection[str], events: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """Of these lanes and ids, those that one of the stages has finished or given up."""
    lanes, ids = ({event[at] for event in events} for at in (0, 1))
    query = select(handled.c.lane, handled.c.event_id).where(handled.c.lane.in_(lanes), handled.c.stage.in_(stages))
    return {(lane, event_id) for lane, event_id in db.execute(query.where(handled.c.event_id.in_(ids), ~_OPEN))}


def any_before(db: Connection, lane: str, stage: str, time: datetime) -> bool:
    return db.scalar(_closed_before(lane, stage, time).limit(1)) is not None


def forget_before(db: Connection, lane: str, stage: str, time: datetime, most: int) -> int:
    old = handled.c.event_id.in_(_closed_before(lane, stage, time).limit(most))
    return db.execute(delete(handled).filter_by(lane=lane, stage=stage).where(old)).rowcount


def _closed_before(lane: str, stage: str, time: datetime) -> Select[str]:
    return select(handled.c.event_id).filter_by(lane=lane, stage=stage).where(handled.c.first_at < time, ~_OPEN)


def _change(db: Connection, job: Job, **values: Any) -> bool:
    return statements.where(db, _CHANGE_OPEN, values, **vars(job)).rowcount == 1
