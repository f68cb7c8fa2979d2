"""A worker's subscription to a stage's topics of every priority."""

import time
from collections.abc import Sequence

from awbflow.domain.priorities import Priority, Turns, priority_of
from awbflow.infra.bus.port import Bus, Record

_WAIT_SECONDS = 0.02


class PrioritisedSubscription:
    """One member of the stage's group for each priority, so that each topic is shared out evenly among the workers."""

    def __init__(self, bus: Bus, lane: str, group: str, topics: Sequence[str]) -> None:
        by_priority: dict[Priority, list[str]] = {}
        for topic in topics:
            by_priority.setdefault(priority_of(topic), []).append(topic)
        self._members = {priority: bus.subscribe(lane, group, own) for priority, own in by_priority.items()}
        self._turns = Turns(self._members)
        self._latest = Priority.NORMAL

    def poll(self, seconds: float, most: int = 1) -> list[Record]:
        """Some records of one priority. It can wait on only one topic, so it looks at the others in between."""
        ends_at, wait = time.monotonic() + seconds, 0.0
        while True:
            for priority in self._turns.order:
                if records := self._members[priority].poll(0, most):
                    return self._took(priority, records)
            if (wait := ends_at - time.monotonic()) <= 0:
                return []
            wait = min(wait, _WAIT_SECONDS) if len(self._members) > 1 else wait
            if records := self._members[self._latest].poll(wait, most):
                return self._took(self._latest, records)

    def keep_alive(self) -> None:
        for member in self._members.values():
            member.keep_alive()

    def acknowledge(self) -> None:
        self._members[self._latest].acknowledge()

    def close(self) -> None:
        for member in self._members.values():
            member.close()

    def _took(self, priority: Priority, records: list[Record]) -> list[Record]:
        self._turns.take(priority)
        self._latest = priority
        for member in self._members.values():  # one that is passed over must still be heard from
            member.keep_alive()
        return records
