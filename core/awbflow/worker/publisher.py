"""The relay stage, which every process has. It publishes what the process commits, and what others have left unsent.

A crash may send an event twice, which every stage expects.
"""

from contextlib import suppress
from datetime import datetime, timedelta
from queue import Empty, SimpleQueue

from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.priorities import Priority, priority_of
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import Ports
from awbflow.infra.telemetry import metrics
from awbflow.queue import outbox
from awbflow.queue.outbox import LeasedRecords
from awbflow.worker.stage import Stage

NAME = "relay"
_ROWS_A_LOOK, _LONGEST_WAIT = 500, 0.2
_BETWEEN_LOOKS, _BETWEEN_FULL_LOOKS = timedelta(seconds=0.5), timedelta(seconds=60)
_OVERLAP = timedelta(seconds=5)  # for commits that were under way, and others' clocks
_MARK_AFTER, _MARK_WHEN_IDLE_FOR = timedelta(seconds=1), 0.1


def stage(lane: str = LIVE) -> Stage:
    publisher = Publisher(lane)
    return Stage(NAME, tick=publisher.tick, tick_seconds=0, close=publisher.close)


class Publisher:
    def __init__(self, lane: str) -> None:
        self._lane = lane
        self._ports: Ports | None = None
        self._committed = SimpleQueue[LeasedRecords]()
        self._held = SimpleQueue[LeasedRecords]()
        """Bulk events, which go out with the next look. Their stage then gets several at once, at far less cost."""
        self._sent: list[datetime] = []
        """The leases of rows to mark as sent. That can wait, and by then a stage has often deleted them."""
        self._mark_at = self._look_at = self._full_look_at = now()
        self._looked_to: datetime | None = None

    def tick(self, ports: Ports) -> None:
        self._ports = ports
        seconds = min((self._look_at - now()).total_seconds(), _LONGEST_WAIT)
        commits = _take(self._committed, min(seconds, _MARK_WHEN_IDLE_FOR) if self._sent else seconds)
        try:
            self._publish(ports, commits)
            if not commits or now() >= min(self._mark_at, self._look_at):
                self._mark_sent(ports)
            if now() >= self._look_at or now() < self._look_at - _BETWEEN_LOOKS:  # or the clock was set back
                self._publish(ports, _take(self._held))
                self._look(ports)
        except Unavailable:
            outbox.publishers(ports.database).pop(self._lane, None)  # so that nothing piles up in memory
            raise
        outbox.publishers(ports.database)[self._lane] = self._committed.put if ports.database.is_sqlite else self._sort

    def close(self) -> None:
        if ports := self._ports:
            outbox.publishers(ports.database).pop(self._lane, None)
            with suppress(Unavailable):
                self._publish(ports, _take(self._committed) + _take(self._held))
                self._mark_sent(ports)

    def _sort(self, leased: LeasedRecords) -> None:
        priorities = {priority_of(record.topic) for record in leased.records}
        can_wait = Priority.BULK in priorities and Priority.URGENT not in priorities
        (self._held if can_wait else self._committed).put(leased)

    def _publish(self, ports: Ports, commits: list[LeasedRecords]) -> None:
        self._look_at = min([self._look_at, *(one.next_due for one in commits if one.next_due)])
        if records := [record for one in commits for record in one.records]:
            ports.bus.publish(records)
            metrics.RELAYED.inc(len(records))
            if not self._sent:
                self._mark_at = now() + _MARK_AFTER
            self._sent += (one.lease for one in commits if one.records)

    def _mark_sent(self, ports: Ports) -> None:
        if self._sent:
            with ports.database.autocommit() as db:
                outbox.mark_sent(db, self._lane, self._sent)
            self._sent = []

    def _look(self, ports: Ports) -> None:
        began = now()
        after = self._looked_to if began < self._full_look_at else None
        leased = outbox.claim_due(ports.database, self._lane, _ROWS_A_LOOK, after)
        self._publish(ports, [leased])
        if len(leased.records) < _ROWS_A_LOOK:
            self._looked_to, self._look_at = began - _OVERLAP, began + _BETWEEN_LOOKS
            self._full_look_at = self._full_look_at if after else began + _BETWEEN_FULL_LOOKS


def _take(queue: SimpleQueue[LeasedRecords], seconds: float = 0) -> list[LeasedRecords]:
    commits: list[LeasedRecords] = []
    with suppress(Empty):
        while True:
            commits.append(queue.get(timeout=0 if commits else max(seconds, 0)))
    return commits
