"""The transactional outbox: events commit here with their cause, and the relay puts them on the bus.

One that may meet a backlog is held, with no time due, until its turn: a table can be reordered, and a partition cannot.
"""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, false, func, insert, select, tuple_, update

from awbflow.db import statements
from awbflow.db.tables import outbox, submissions
from awbflow.domain.ids import now
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import encode
from awbflow.infra.messages.envelope import LIVE, Envelope
from awbflow.infra.messages.events import Event
from awbflow.infra.telemetry import traces
from awbflow.queue.admissions import Queue

_UNSENT = outbox.c.sent_at.is_(None)
_HELD = outbox.c.due_at.is_(None)
_ADMITTED = _UNSENT & outbox.c.due_at.is_not(None)
_IN_LANE = select(outbox.c.id).where(outbox.c.lane == bindparam("lane"))
_ANY_UNSENT = select(_IN_LANE.where(_HELD).exists() | _IN_LANE.where(_ADMITTED).exists())
_PEEK = select(
    _IN_LANE.where(_ADMITTED, outbox.c.due_at <= bindparam("now")).exists(),
    _IN_LANE.where(_HELD).exists(),
    select(func.max(outbox.c.id)).scalar_subquery(),
)
_ITS_URGENCY = select(submissions.c.urgent).where(submissions.c.id == bindparam("subject")).scalar_subquery()
_HOLD = insert(outbox).values(routine=~func.coalesce(_ITS_URGENCY, false())).inline()
_DUE = select(*outbox.c["id", "lane", "topic", "key", "payload"]).where(_ADMITTED, outbox.c.due_at <= bindparam("now"))
_DUE = _DUE.order_by(outbox.c.id).limit(bindparam("most"))
_CHANGE_THESE = update(outbox).where(outbox.c.id.in_(bindparam("ids")))
_ADMIT = _CHANGE_THESE.returning(outbox.c.event_id)
_BEYOND = _IN_LANE.where(_HELD).offset(bindparam("events")).limit(1)
_NEXT_HELD = select(outbox.c.id).where(_HELD).order_by(outbox.c.routine, outbox.c.id).limit(bindparam("most"))
# These hop along the index, since DISTINCT would read the whole backlog.
_QUEUE = outbox.c.lane, outbox.c.queue
_NEXT_QUEUE = select(*_QUEUE).where(_HELD, tuple_(*_QUEUE) > tuple_(bindparam("lane"), bindparam("queue")))
_NEXT_QUEUE = _NEXT_QUEUE.order_by(*_QUEUE).limit(1)
_NEXT_SITE = select(outbox.c.site).where(_HELD, outbox.c.site > bindparam("after")).order_by(outbox.c.site).limit(1)


@dataclass(frozen=True)
class Peek:
    is_any_due: bool
    is_any_held: bool
    newest: int | None


def add(db: Connection, envelope: Envelope, event: Event, *, urgent: bool = False) -> None:
    """Queues an event, as urgent if its submission is. A replay's are never held, since its feeder keeps them few."""
    envelope = replace(envelope, traceparent=traces.current() or traces.root_of(event.subject))
    record = Record(envelope.bus_lane, event.topic, event.key(envelope.site), encode(envelope, event))
    if event.queue is None or record.lane != LIVE:
        add_record(db, envelope.site, record)
        return
    held = {"site": envelope.site, "queue": event.queue, "event_id": envelope.event_id, **asdict(record)}
    if urgent:
        statements.add(db, outbox, held | {"routine": False})
    else:
        db.execute(_HOLD, held | {"subject": event.subject})


def add_record(db: Connection, site: str, record: Record, delay: timedelta = timedelta()) -> None:
    statements.add(db, outbox, {"site": site, "due_at": now() + delay, **asdict(record)})


def due(db: Connection, most: int, lane: str = LIVE) -> dict[int, Record]:
    return {row[0]: Record(*row[1:]) for row in statements.where(db, _DUE, {"now": now(), "most": most}, lane=lane)}


def mark_sent(db: Connection, ids: Collection[int]) -> None:
    db.execute(_CHANGE_THESE, {"ids": list(ids), "sent_at": now()})


def sent(db: Connection, before: datetime, after: int, most: int) -> dict[int, Record]:
    """The records sent before that time, by id, going on after the id `after`."""
    query = select(outbox).where(outbox.c.sent_at < before, outbox.c.id > after).order_by(outbox.c.id).limit(most)
    return {row.id: Record(row.lane, row.topic, row.key, row.payload) for row in db.execute(query)}


def oldest_sent(db: Connection) -> datetime | None:
    oldest: datetime | None = db.scalar(select(func.min(outbox.c.sent_at)))
    return oldest


def mark_unsent(db: Connection, ids: Collection[int]) -> None:
    db.execute(_CHANGE_THESE, {"ids": list(ids), "sent_at": None, "due_at": now()})


def forget(db: Connection, ids: Collection[int]) -> None:
    db.execute(delete(outbox).where(outbox.c.id.in_(ids)))


def peek(db: Connection, lane: str) -> Peek:
    return Peek(*db.execute(_PEEK, {"lane": lane, "now": now()}).one())


def is_empty(db: Connection, lane: str = LIVE) -> bool:
    return not db.scalar(_ANY_UNSENT, {"lane": lane})


def holds_more_than(db: Connection, events: int) -> bool:
    return db.scalar(_BEYOND, {"lane": LIVE, "events": events}) is not None


def held_queues(db: Connection) -> Iterator[Queue]:
    queue = Queue("", "")
    while row := db.execute(_NEXT_QUEUE, {"lane": queue.lane, "queue": queue.name}).first():
        yield (queue := Queue(*row))


def held_sites(db: Connection, queue: Queue, after: str = "") -> Iterator[str]:
    while site := statements.where(db, _NEXT_SITE, {"after": after}, lane=queue.lane, queue=queue.name).scalar():
        yield (after := site)


def next_held(db: Connection, queue: Queue, site: str, most: int) -> list[int]:
    """The ids of a site's next held events: the urgent first, and then the oldest."""
    return list(
        statements.where(db, _NEXT_HELD, {"most": most}, lane=queue.lane, queue=queue.name, site=site).scalars()
    )


def admit(db: Connection, ids: Collection[int]) -> list[str]:
    """Makes held rows due. Returns their events' ids."""
    return list(db.scalars(_ADMIT, {"ids": list(ids), "due_at": now()}))


def held(db: Connection) -> dict[tuple[str, str], tuple[int, Record]]:
    """How many are held and the oldest of them, by queue and site."""
    columns = outbox.c.queue, outbox.c.site
    counts = select(func.count().label("events"), func.min(outbox.c.id).label("oldest")).where(_HELD)
    groups = counts.group_by(*columns).subquery()
    found = db.execute(select(outbox, groups.c.events).join(groups, groups.c.oldest == outbox.c.id))
    return {(row.queue, row.site): (row.events, Record(row.lane, row.topic, row.key, row.payload)) for row in found}


def overdue(db: Connection) -> tuple[int, datetime | None]:
    """How many live rows are due and not yet on the bus, and since when."""
    query = select(func.count(), func.min(outbox.c.due_at)).filter_by(lane=LIVE)
    events, since = db.execute(query.where(_ADMITTED, outbox.c.due_at <= now())).one()
    return events, since
