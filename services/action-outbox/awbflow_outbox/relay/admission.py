"""Admission control: keeps the stages' queues short, and fills them from each site in turn, urgent events first."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import chain, islice, zip_longest
from math import ceil

from sqlalchemy import Connection

from awbflow.db.database import Database
from awbflow.domain.ids import now
from awbflow.queue import admissions, outbox
from awbflow.queue.admissions import Admitted, Queue

_PACE = timedelta(seconds=1)
_FULL_FOR = timedelta(seconds=0.25)
_OVERTAKEN_FOR = timedelta(seconds=15)
_LOST_AFTER = timedelta(minutes=5)


def room(depth: int, admitted: Sequence[Admitted], time: datetime) -> tuple[int, list[str]]:
    """How many more events may join a queue, and which of the admitted no longer bear on that.

    A queue may hold `depth` and what its stage took in the last second, so that many quick workers never run dry.
    An event that later ones have passed is behind one long job. It stops counting, or all workers would wait for that.
    """
    taken = [one for one in admitted if one.taken_at]
    latest = max(taken, key=lambda one: one.admitted_at, default=None)
    recent = [one for one in taken if one.taken_at and one.taken_at > time - _PACE]

    def is_queued(one: Admitted) -> bool:
        is_overtaken = latest is not None and one.admitted_at < latest.admitted_at
        return not one.taken_at and one.admitted_at > time - (_OVERTAKEN_FOR if is_overtaken else _LOST_AFTER)

    queued = list(filter(is_queued, admitted))
    bearing = {*recent, *queued, latest}
    return depth + len(recent) - len(queued), [one.event_id for one in admitted if one not in bearing]


class Admission:
    def __init__(self, depth: int) -> None:
        self._depth = depth
        self._served_last: dict[Queue, str] = {}
        self._full: tuple[int | None, datetime] | None = None

    def has_work(self, db: Connection, newest: int | None) -> bool:
        """Whether an event could be admitted. Full queues are recounted only after a moment, or for a new row."""
        if self._full and self._full[0] == newest and timedelta() <= now() - self._full[1] < _FULL_FOR:
            return False
        has_room = any(room(self._depth, admissions.of(db, queue), now())[0] > 0 for queue in outbox.held_queues(db))
        self._full = None if has_room else (newest, now())
        return has_room

    def admit(self, database: Database) -> None:
        with database.reading() as db:
            rooms = {queue: room(self._depth, admissions.of(db, queue), now()) for queue in outbox.held_queues(db)}
            chosen = {queue: self._choose(db, queue, places) for queue, (places, _) in rooms.items() if places > 0}
        if chosen:
            with database.transaction() as db:
                for queue, ids in chosen.items():
                    admissions.forget(db, queue, rooms[queue][1])
                    admissions.add(db, queue, outbox.admit(db, ids))

    def _choose(self, db: Connection, queue: Queue, places: int) -> list[int]:
        # Only the database compares names, since its collation may not be Python's.
        onwards = chain(outbox.held_sites(db, queue, self._served_last.get(queue, "")), outbox.held_sites(db, queue))
        sites = list(dict.fromkeys(islice(onwards, places)))
        rounds = zip_longest(*(outbox.next_held(db, queue, site, ceil(places / len(sites))) for site in sites))
        turns = [(site, row) for rows in rounds for site, row in zip(sites, rows, strict=True) if row][:places]
        self._served_last[queue] = turns[-1][0]
        return [row for _, row in turns]
