"""The transactional outbox. An event commits here with its cause, and stays until its stage has handled it.

The process that commits it also publishes it. `due_at` is when any other may, in case that one has died.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Connection, Engine, bindparam, case, delete, func, select, update

from awbflow.db import statements
from awbflow.db.database import CommitStep, Database, commit_step
from awbflow.db.tables import outbox, submissions
from awbflow.domain.ids import now
from awbflow.domain.priorities import PRIORITISED, Priority, plain, topic_for
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import encode
from awbflow.infra.messages.envelope import LIVE, Envelope
from awbflow.infra.messages.events import Event
from awbflow.infra.telemetry import traces

LEASE = timedelta(seconds=10)
_MARKED_WITHIN = timedelta(seconds=2)
_EVER = datetime.fromtimestamp(0, UTC)

_ROW = outbox.c
_UNSENT = select(_ROW.id).where(_ROW.sent_at.is_(None), _ROW.lane == bindparam("in_lane"))
_DUE = _UNSENT.where(_ROW.due_at > bindparam("after"), _ROW.due_at <= bindparam("now")).order_by(_ROW.due_at)
_HELD = _UNSENT.where(_ROW.due_at.is_(None)).order_by(_ROW.due_at)  # as release 0.1.0 holds its backlog
_FIRST_OF_EACH = select(*(rows.limit(1).scalar_subquery() for rows in (_DUE, _HELD)))
_CLAIMS = [
    update(outbox)
    .where(_ROW.id.in_(rows.limit(bindparam("most")).with_for_update(skip_locked=True)))
    .returning(*_ROW["id", "lane", "topic", "key", "payload"])
    for rows in (_DUE, _HELD)
]
_LEASED = _UNSENT.where(_ROW.due_at.in_(bindparam("leases"))).with_for_update(skip_locked=True)
_MARK_SENT = update(outbox).where(_ROW.id.in_(_LEASED))
_FORGET = delete(outbox).where(_ROW.event_id.in_(bindparam("event_ids")))
_URGENT = select(submissions.c.id).where(submissions.c.id.in_(bindparam("subjects")), submissions.c.urgent)


@dataclass(frozen=True)
class LeasedRecords:
    """Records that one process is to publish. Their rows are known by the end of its lease."""

    records: list[Record]
    lease: datetime
    next_due: datetime | None = None
    """When the first of the delayed records that were committed with them falls due."""


_publishers = WeakKeyDictionary[Engine, dict[str, Callable[[LeasedRecords], None]]]()


def publishers(database: Database) -> dict[str, Callable[[LeasedRecords], None]]:
    """Who in this process is handed each lane's events once they commit. Without one, they are due at once."""
    return _publishers.setdefault(database.engine, {})


@dataclass
class _Queued:
    site: str
    event_id: str
    record: Record
    delay: timedelta = timedelta()
    urgent_with: str | None = None
    """The submission whose urgency would make it urgent."""


@dataclass
class NewEvents(CommitStep):
    """A transaction's events, which take one statement to write."""

    events: list[_Queued] = field(default_factory=list)
    _committed: list[tuple[Callable[[LeasedRecords], None], LeasedRecords]] = field(default_factory=list)

    def before_commit(self, db: Connection) -> None:
        self._mark_urgent(db)
        time, ours = now(), _publishers.get(db.engine, {})
        rows = []
        for one in self.events:
            wait = one.delay or (LEASE if one.record.lane in ours else timedelta())
            record = {name: getattr(one.record, name) for name in ("lane", "topic", "key", "payload")}
            times = {"queued_at": time + one.delay, "due_at": time + wait}
            rows.append({"site": one.site, "event_id": one.event_id, **record, **times})
        statements.add(db, outbox, rows)
        for lane, publish in list(ours.items()):
            if own := [one for one in self.events if one.record.lane == lane]:
                next_due = min((time + one.delay for one in own if one.delay), default=None)
                self._committed.append(
                    (publish, LeasedRecords([one.record for one in own if not one.delay], time + LEASE, next_due))
                )

    def after_commit(self) -> None:
        for publish, leased in self._committed:
            publish(leased)

    def _mark_urgent(self, db: Connection) -> None:
        if subjects := [one.urgent_with for one in self.events if one.urgent_with]:
            urgent = set(db.scalars(_URGENT, {"subjects": subjects}))
            for one in (one for one in self.events if one.urgent_with in urgent):
                one.record = replace(one.record, topic=topic_for(plain(one.record.topic), Priority.URGENT))


def add(db: Connection, envelope: Envelope, event: Event, priority: Priority = Priority.NORMAL) -> None:
    """Queues an event. A live one is urgent if its submission is, whatever priority is given."""
    envelope = replace(envelope, traceparent=traces.current() or traces.root_of(event.subject))
    has_priority = envelope.lane == LIVE and event.topic in PRIORITISED
    topic = topic_for(event.topic, priority) if has_priority else event.topic
    record = Record(envelope.bus_lane, topic, event.key(envelope.site), encode(envelope, event))
    subject = event.subject if has_priority and priority is not Priority.URGENT else None
    commit_step(db, NewEvents).events.append(_Queued(envelope.site, envelope.event_id, record, urgent_with=subject))


def add_again(db: Connection, site: str, event_id: str, record: Record, delay: timedelta = timedelta()) -> None:
    """Queues a record that has been on the bus before."""
    forget(db, [event_id])
    commit_step(db, NewEvents).events.append(_Queued(site, event_id, record, delay))


def forget(db: Connection, event_ids: Collection[str]) -> None:
    db.execute(_FORGET, {"event_ids": list(event_ids)})


def claim_due(database: Database, lane: str, most: int, after: datetime | None) -> LeasedRecords:
    """Leases rows that are due: all, or those that fell due after a time, which spares a look at deleted rows."""
    time, rows = now(), list[Any]()
    values = {"in_lane": lane, "after": after or _EVER, "now": time, "most": most, "due_at": time + LEASE}
    with database.reading() as db:
        firsts = db.execute(_FIRST_OF_EACH, values).one()
    for first, claim in zip(firsts, _CLAIMS, strict=True):
        if first is not None:
            with database.autocommit() as db:
                rows += db.execute(claim, values).all()
    return LeasedRecords([Record(*row[1:]) for row in sorted(rows)], time + LEASE)


def mark_sent(db: Connection, lane: str, leases: Collection[datetime]) -> None:
    """Marks the rows with these leases as sent, but for any that a stage is deleting."""
    db.execute(_MARK_SENT, {"in_lane": lane, "leases": list(leases), "sent_at": now()})


def end_leases(db: Connection) -> None:
    """Makes all that is unsent due now, for a process that knows that no other is at work."""
    db.execute(update(outbox).where(_ROW.sent_at.is_(None), _ROW.due_at > now()).values(due_at=now()))


def sent_before(
    db: Connection, lane: str, times: Mapping[str, datetime], others: datetime, after: int, most: int
) -> dict[int, Record]:
    """The records that were sent before their topic's time, by id, going on after the id `after`."""
    timed = ((_ROW.topic == topic, _ROW.sent_at < time) for topic, time in times.items())
    is_old = case(*timed, else_=_ROW.sent_at < others) if times else _ROW.sent_at < others
    query = select(*_ROW["id", "lane", "topic", "key", "payload"]).where(is_old, _ROW.lane == lane, _ROW.id > after)
    return {row[0]: Record(*row[1:]) for row in db.execute(query.order_by(_ROW.id).limit(most))}


def settle_sent(db: Connection, done: Collection[int], lost: Collection[int]) -> None:
    """Deletes the rows of events that are done, and makes those of lost ones due again."""
    sent = select(_ROW.id).where(_ROW.sent_at.is_not(None)).with_for_update(skip_locked=True)
    db.execute(delete(outbox).where(_ROW.id.in_(sent.where(_ROW.id.in_(done)))))
    db.execute(update(outbox).where(_ROW.id.in_(sent.where(_ROW.id.in_(lost)))).values(sent_at=None, due_at=now()))


def oldest_sent(db: Connection) -> datetime | None:
    oldest: datetime | None = db.scalar(select(func.min(_ROW.sent_at)))
    return oldest


def is_all_sent(db: Connection, lane: str = LIVE) -> bool:
    return db.scalar(_UNSENT.limit(1), {"in_lane": lane}) is None


def waiting(db: Connection, site: str | None = None) -> dict[tuple[str, str], tuple[int, datetime]]:
    """How many live events their stages have yet to handle, and since when, by topic and site."""
    query = select(_ROW.topic, _ROW.site, func.count(), func.min(_ROW.queued_at)).filter_by(lane=LIVE)
    query = query.where(_ROW.queued_at <= now()).group_by(_ROW.topic, _ROW.site)
    found = db.execute(query.filter_by(site=site) if site else query)
    return {(topic, owner): (events, since) for topic, owner, events, since in found}


def overdue(db: Connection) -> tuple[int, datetime | None]:
    """How many live events should be on the bus and are not, and since when."""
    query = select(func.count(), func.min(_ROW.queued_at)).filter_by(lane=LIVE, sent_at=None)
    events, since = db.execute(query.where(_ROW.queued_at <= now() - _MARKED_WITHIN)).one()
    return events, since
