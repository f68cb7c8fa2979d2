"""Events wait here, committed with the state that caused them, until the relay has put them on the bus."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, insert, select, update

from awbflow.bus.port import Record
from awbflow.db.tables import outbox
from awbflow.domain.ids import now
from awbflow.messages.codec import encode
from awbflow.messages.envelope import Envelope
from awbflow.messages.events import Event

_UNSENT = outbox.c.sent_at.is_(None)


def add(db: Connection, envelope: Envelope, event: Event) -> None:
    add_record(db, envelope.site, Record(envelope.lane, event.topic, event.key(envelope.site), encode(envelope, event)))


def add_record(db: Connection, site: str, record: Record, delay: timedelta = timedelta()) -> None:
    values = {"lane": record.lane, "topic": record.topic, "key": record.key, "payload": record.payload}
    db.execute(insert(outbox), {"site": site, "due_at": now() + delay, **values})


def due(db: Connection, most: int) -> dict[int, Record]:
    rows = db.execute(select(outbox).where(_UNSENT, outbox.c.due_at <= now()).order_by(outbox.c.id).limit(most))
    return {row.id: Record(row.lane, row.topic, row.key, row.payload) for row in rows}


def mark_sent(db: Connection, ids: Collection[int]) -> None:
    db.execute(update(outbox).where(outbox.c.id.in_(ids)).values(sent_at=now()))


def is_empty(db: Connection) -> bool:
    return db.scalar(select(outbox.c.id).where(_UNSENT).limit(1)) is None
