"""Events wait here, committed with the state that caused them, until the relay has put them on the bus.

One that may meet a backlog is held, with no time due, until its turn: a table can be reordered, and a partition cannot.
"""

from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, func, insert, select, tuple_, update

from awbflow.bus.port import Record
from awbflow.db.admissions import Queue
from awbflow.db.tables import outbox, submissions
from awbflow.domain.ids import now
from awbflow.messages.codec import encode
from awbflow.messages.envelope import LIVE, Envelope
from awbflow.messages.events import Event
from awbflow.telemetry import traces

_UNSENT = outbox.c.sent_at.is_(None)
_HELD = outbox.c.due_at.is_(None)
_ADMITTED = _UNSENT & outbox.c.due_at.is_not(None)
_IN_LANE = select(outbox.c.id).where(outbox.c.lane == bindparam("lane"))
_ANY_UNSENT = select(_IN_LANE.where(_HELD).exists() | _IN_LANE.where(_ADMITTED).exists())


def add(db: Connection, envelope: Envelope, event: Event, *, urgent: bool = False) -> None:
    """An urgent submission's events are urgent too. A replay's are never held, since its feeder keeps them few."""
    envelope = replace(envelope, traceparent=traces.current() or traces.root_of(event.subject))
    record = Record(envelope.bus_lane, event.topic, event.key(envelope.site), encode(envelope, event))
    if event.queue is None or record.lane != LIVE:
        add_record(db, envelope.site, record)
        return
    urgent = urgent or bool(db.scalar(select(submissions.c.urgent).filter_by(id=event.subject)))
    held = {"queue": event.queue, "event_id": envelope.event_id, "routine": not urgent}
    db.execute(insert(outbox), {"site": envelope.site, **held, **asdict(record)})


def add_record(db: Connection, site: str, record: Record, delay: timedelta = timedelta()) -> None:
    db.execute(insert(outbox), {"site": site, "due_at": now() + delay, **asdict(record)})


def due(db: Connection, most: int, lane: str = LIVE) -> dict[int, Record]:
    query = select(outbox).filter_by(lane=lane).where(_ADMITTED, outbox.c.due_at <= now())
    rows = db.execute(query.order_by(outbox.c.id).limit(most))
    return {row.id: Record(row.lane, row.topic, row.key, row.payload) for row in rows}


def mark_sent(db: Connection, ids: Collection[int]) -> None:
    db.execute(update(outbox).where(outbox.c.id.in_(ids)).values(sent_at=now()))


def is_empty(db: Connection, lane: str = LIVE) -> bool:
    return not db.scalar(_ANY_UNSENT, {"lane": lane})


def holds_more_than(db: Connection, events: int) -> bool:
    return db.scalar(_IN_LANE.where(_HELD).offset(events).limit(1), {"lane": LIVE}) is not None


def held_queues(db: Connection) -> Iterator[Queue]:
    """This and `held_sites` hop along the index, since DISTINCT would read the whole backlog."""
    columns = outbox.c.lane, outbox.c.queue
    first, after = select(*columns).where(_HELD).order_by(*columns).limit(1), ("", "")
    while row := db.execute(first.where(tuple_(*columns) > after)).first():
        yield Queue(*(after := (row.lane, row.queue)))


def held_sites(db: Connection, queue: Queue, after: str = "") -> Iterator[str]:
    first = (
        select(outbox.c.site).where(_HELD).filter_by(lane=queue.lane, queue=queue.name).order_by(outbox.c.site).limit(1)
    )
    while site := db.scalar(first.where(outbox.c.site > after)):
        yield (after := site)


def next_held(db: Connection, queue: Queue, site: str, most: int) -> list[int]:
    """The urgent first, and then the oldest."""
    held = select(outbox.c.id).where(_HELD).filter_by(lane=queue.lane, queue=queue.name, site=site)
    return list(db.scalars(held.order_by(outbox.c.routine, outbox.c.id).limit(most)))


def admit(db: Connection, ids: Collection[int]) -> list[str]:
    """Returns their events' ids."""
    return list(
        db.scalars(update(outbox).where(outbox.c.id.in_(ids)).values(due_at=now()).returning(outbox.c.event_id))
    )


def held(db: Connection) -> dict[tuple[str, str], tuple[int, Record]]:
    """How many are held and the oldest of them, by queue and site."""
    columns = outbox.c.queue, outbox.c.site
    counts = select(func.count().label("events"), func.min(outbox.c.id).label("oldest")).where(_HELD)
    groups = counts.group_by(*columns).subquery()
    rows = db.execute(select(outbox, groups.c.events).join(groups, groups.c.oldest == outbox.c.id))
    return {(row.queue, row.site): (row.events, Record(row.lane, row.topic, row.key, row.payload)) for row in rows}


def overdue(db: Connection) -> tuple[int, datetime | None]:
    """How many live rows are due and not yet on the bus, and since when."""
    query = select(func.count(), func.min(outbox.c.due_at)).filter_by(lane=LIVE)
    events, since = db.execute(query.where(_ADMITTED, outbox.c.due_at <= now())).one()
    return events, since
