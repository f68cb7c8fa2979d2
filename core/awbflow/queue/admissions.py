"""Events that the outbox has let through to a stage. They show how long that stage's queue is."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, select, update

from awbflow.db import statements
from awbflow.db.tables import admissions
from awbflow.domain.ids import now

_ADMITTED = select(*admissions.c["event_id", "admitted_at", "taken_at"])
_CHANGE_UNTAKEN = update(admissions).filter_by(taken_at=None)
_FORGET = delete(admissions).where(admissions.c.event_id.in_(bindparam("event_ids")))


@dataclass(frozen=True)
class Queue:
    lane: str
    name: str


@dataclass(frozen=True)
class Admitted:
    event_id: str
    admitted_at: datetime
    taken_at: datetime | None


def add(db: Connection, queue: Queue, event_ids: Collection[str]) -> None:
    same = {"lane": queue.lane, "queue": queue.name, "admitted_at": now()}
    statements.add_those_new(db, admissions, [same | {"event_id": event_id} for event_id in event_ids])


def mark_taken(db: Connection, lane: str, event_id: str) -> None:
    statements.where(db, _CHANGE_UNTAKEN, {"taken_at": now()}, lane=lane, event_id=event_id)


def of(db: Connection, queue: Queue) -> list[Admitted]:
    return [Admitted(*row) for row in statements.where(db, _ADMITTED, lane=queue.lane, queue=queue.name)]


def forget(db: Connection, queue: Queue, event_ids: Collection[str]) -> None:
    if event_ids:
        statements.where(db, _FORGET, {"event_ids": list(event_ids)}, lane=queue.lane)
