"""The embedded form's bus: a durable log in its SQLite database.

One process works each lane, so who holds which record is kept in memory, and a crash frees every claim at once.
Only each group's position is stored.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from functools import partial
from threading import Condition

from sqlalchemy import Connection, delete, exists, func, insert, select

from awbflow.db.database import Database, upsert
from awbflow.db.tables import bus_positions, bus_records
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.priorities import plain
from awbflow.infra.bus.port import Browser, Entry, Lag, Record, Span
from awbflow.infra.messages.envelope import LIVE

_READ_AHEAD = 256


class SqliteBus:
    has_partitions = False

    def __init__(self, database: Database) -> None:
        self._database = database
        self._groups: dict[tuple[str, str], _Group] = {}

    def set_up(self, lane: str, topics: Sequence[str]) -> None:
        """Does nothing: a topic is only a column's value here."""

    def check(self, lane: str, topics: Sequence[str]) -> None:
        self._database.check()

    def publish(self, records: Sequence[Record]) -> None:
        rows = [{"lane": r.lane, "topic": r.topic, "key": r.key, "payload": r.payload, "at": now()} for r in records]
        with self._database.transaction() as db:
            db.execute(insert(bus_records), rows)
        published = {record.topic for record in records}
        for group in list(self._groups.values()):
            if not published.isdisjoint(group.topics):
                group.wake()

    def subscribe(self, lane: str, group: str, topics: Sequence[str]) -> "SqliteSubscription":
        name = _position_name(group, topics[0])
        return SqliteSubscription(self._groups.setdefault((lane, name), _Group(self._database, lane, name, topics)))

    def lags(self, lane: str, groups: Mapping[str, Sequence[str]]) -> dict[str, Lag]:
        lags, waiting = {}, select(func.count(), func.min(bus_records.c.at)).filter_by(lane=lane)
        with self._database.reading() as db:
            for group, topic in _pairs(groups):
                is_unread = bus_records.c.offset > _done_to(db, lane, _position_name(group, topic))
                lags[topic] = Lag(*db.execute(waiting.where(bus_records.c.topic == topic, is_unread)).one())
        return lags

    def members(self, lane: str, groups: Sequence[str]) -> dict[str, int]:
        return {}  # they are threads of another process

    def browse(self, lane: str, topic: str) -> AbstractContextManager[Browser]:
        return nullcontext(_Browser(self._database, lane, topic))

    def spans(self, topic: str, since: datetime, until: datetime) -> tuple[Span, ...]:
        ends = select(func.min(bus_records.c.offset), func.max(bus_records.c.offset)).filter_by(lane=LIVE, topic=topic)
        with self._database.reading() as db:
            first, last = db.execute(ends.where(bus_records.c.at >= since, bus_records.c.at < until)).one()
        return (Span(0, first, last + 1),) if first else ()

    def reread(self, topic: str, spans: Sequence[Span], most: int) -> tuple[list[Record], tuple[Span, ...]]:
        (span,) = spans
        rows = _Browser(self._database, LIVE, topic).read(span, most)
        left = (Span(0, rows[-1].offset + 1, span.end),) if len(rows) == most else ()
        return [Record(LIVE, topic, row.key, row.payload) for row in rows], left

    def prune(self, before: datetime, groups: Mapping[str, Sequence[str]], most: int) -> int:
        """Deletes old records, but never a live one that one of these groups has yet to acknowledge."""
        offset, old = bus_records.c.offset, select(bus_records.c.offset).where(bus_records.c.at < before)
        with self._database.transaction() as db:
            for group, topic in _pairs(groups):
                done_to = _done_to(db, LIVE, _position_name(group, topic))
                old = old.where((bus_records.c.lane != LIVE) | (bus_records.c.topic != topic) | (offset <= done_to))
            return db.execute(delete(bus_records).where(offset.in_(old.order_by(offset).limit(most)))).rowcount

    def is_drained(self, db: Connection) -> bool:
        """Whether every group that has subscribed has acknowledged all of its records."""
        return not any(group.has_backlog(db) for group in list(self._groups.values()))


class _Browser:
    def __init__(self, database: Database, lane: str, topic: str) -> None:
        self._database = database
        self._ours = (bus_records.c.lane == lane) & (bus_records.c.topic == topic)

    def extent(self, since: datetime | None = None) -> list[Span]:
        first = select(func.min(bus_records.c.offset)).where(self._ours)
        with self._database.reading() as db:
            end = (db.scalar(select(func.max(bus_records.c.offset)).where(self._ours)) or 0) + 1
            start = db.scalar(first.where(bus_records.c.at >= since) if since else first)
        return [Span(0, min(start or end, end), end)]

    def read(self, span: Span, most: int | None = None) -> list[Entry]:
        offset = bus_records.c.offset
        query = select(bus_records).where(self._ours, offset >= span.start, offset < span.end).order_by(offset)
        with self._database.reading() as db:
            return [Entry(0, row.offset, row.at, row.key, row.payload) for row in db.execute(query.limit(most))]


class _Group:
    def __init__(self, database: Database, lane: str, name: str, topics: Sequence[str]) -> None:
        self.topics = topics
        self._database = database
        self._identity = {"lane": lane, "group": name}
        self._ours = (bus_records.c.lane == lane) & bus_records.c.topic.in_(topics)
        self._changed = Condition()
        self._open: dict[int, Record] = {}  # read and not yet acknowledged, by offset, in order
        self._held: set[int] = set()
        self._read_to: int | None = None
        self._has_unread = True

    def wake(self) -> None:
        with self._changed:
            self._has_unread = True
            self._changed.notify_all()

    def take(self, seconds: float, most: int) -> dict[int, Record]:
        with self._changed:
            return self._changed.wait_for(partial(self._claim, most), seconds)

    def give_back(self, offsets: Collection[int]) -> None:
        with self._changed:
            self._held.difference_update(offsets)
            self._changed.notify_all()

    def acknowledge(self, offsets: Collection[int]) -> None:
        with self._changed:
            for offset in offsets:
                del self._open[offset]
            self.give_back(offsets)
            done_to = next(iter(self._open)) - 1 if self._open else self._read_to
        # If this fails, the next acknowledgement stores the position, or a restart delivers the record again.
        with suppress(Unavailable), self._database.transaction() as db:
            row = upsert(db, bus_positions).values(**self._identity, done_to=done_to)
            forwards = bus_positions.c.done_to < done_to  # members may commit out of turn
            db.execute(
                row.on_conflict_do_update(index_elements=self._identity, set_={"done_to": done_to}, where=forwards)
            )

    def has_backlog(self, db: Connection) -> bool:
        # Without the lock, which a member may hold while it reads. A record is open before it counts as read.
        read_to = _done_to(db, **self._identity) if self._read_to is None else self._read_to
        return bool(self._open or db.scalar(select(exists().where(self._ours, bus_records.c.offset > read_to))))

    def _claim(self, most: int) -> dict[int, Record]:
        if self._has_unread and len(self._open) < _READ_AHEAD // 2:
            self._read()
        busy_keys, claimed = {self._open[offset].key for offset in self._held}, dict[int, Record]()
        for offset, record in self._open.items():
            if len(claimed) == most:
                break
            if record.key not in busy_keys:
                busy_keys.add(record.key)
                claimed[offset] = record
        self._held.update(claimed)
        return claimed

    def _read(self) -> None:
        with self._database.reading() as db:
            if self._read_to is None:
                self._read_to = _done_to(db, **self._identity)
            unread = select(bus_records).where(self._ours, bus_records.c.offset > self._read_to)
            rows = db.execute(unread.order_by(bus_records.c.offset).limit(_READ_AHEAD)).all()
        for row in rows:
            self._open[row.offset] = Record(row.lane, row.topic, row.key, row.payload)
            self._read_to = row.offset
        self._has_unread = len(rows) == _READ_AHEAD


class SqliteSubscription:
    def __init__(self, group: _Group) -> None:
        self._group = group
        self._held: dict[int, Record] = {}

    def poll(self, seconds: float, most: int = 1) -> list[Record]:
        self._held = self._group.take(seconds, most)
        return list(self._held.values())

    def keep_alive(self) -> None:
        """Does nothing: a claim lasts as long as the process."""

    def acknowledge(self) -> None:
        offsets, self._held = self._held, {}
        self._group.acknowledge(offsets)

    def close(self) -> None:
        self._group.give_back(self._held)


def _pairs(groups: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    return [(group, topic) for group, topics in groups.items() for topic in topics]


def _position_name(group: str, topic: str) -> str:
    """A group has a position for each priority, since it reads them at different paces."""
    return group + topic.removeprefix(plain(topic))


def _done_to(db: Connection, lane: str, group: str) -> int:
    return db.scalar(select(bus_positions.c.done_to).filter_by(lane=lane, group=group)) or 0
