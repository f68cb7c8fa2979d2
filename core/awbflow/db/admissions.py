"""Events that the outbox has let through to a stage. They show how long that stage's queue is."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, select, update

from awbflow.db.database import upsert
from awbflow.db.tables import admissions
from awbflow.domain.ids import now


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
    rows = [
        {"lane": queue.lane, "queue": queue.name, "event_id": event_id, "admitted_at": now()} for event_id in event_ids
    ]
    db.execute(upsert(db, admissions).on_conflict_do_nothing(), rows)


def mark_taken(db: Connection, lane: str, event_id: str) -> None:
    db.execute(update(admissions).filter_by(lane=lane, event_id=event_id, taken_at=None).values(taken_at=now()))


def of(db: Connection, queue: Queue) -> list[Admitted]:
    columns = admissions.c.event_id, admissions.c.admitted_at, admissions.c.taken_at
    return [Admitted(*row) for row in db.execute(select(*columns).filter_by(lane=queue.lane, queue=queue.name))]


def forget(db: Connection, queue: Queue, event_ids: Collection[str]) -> None:
    db.execute(delete(admissions).filter_by(lane=queue.lane).where(admissions.c.event_id.in_(event_ids)))
