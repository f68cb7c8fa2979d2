"""A worker's subscription to a stage's topics of every priority."""

import time
from collections.abc import Sequence

from awbflow.domain.priorities import Priority, Turns, priority_of
from awbflow.infra.bus.port import Bus, Record, Subscription

_WAIT_SECONDS = 0.02


class PrioritisedSubscription:
    """Several members of the stage's group, so that the worker can choose which topic it takes from."""

    def __init__(self, bus: Bus, lane: str, group: str, topics: Sequence[str]) -> None:
        own: dict[str, list[str]] = {}
        for topic in topics:  # Kafka evens out a member's partitions in all, and could give it all of one topic's
            own.setdefault(topic if bus.has_partitions else priority_of(topic), []).append(topic)
        self._members = {bus.subscribe(lane, group, some): priority_of(some[0]) for some in own.values()}
        """The one that was taken from last is at the end."""
        self._turns = Turns(self._members.values())
        self._latest = min(self._members, key=lambda one: self._members[one] is not Priority.NORMAL)

    def poll(self, seconds: float, most: int = 1) -> list[Record]:
        """Some records of one priority. It can wait on only one member, so it looks at the others in between."""
        ends_at, order = time.monotonic() + seconds, self._turns.order
        members = sorted(self._members, key=lambda one: order.index(self._members[one]))
        while True:
            for member in members:
                if records := member.poll(0, most):
                    return self._took(member, records)
            if (wait := ends_at - time.monotonic()) <= 0:
                return []
            if records := self._latest.poll(min(wait, _WAIT_SECONDS) if len(members) > 1 else wait, most):
                return self._took(self._latest, records)

    def keep_alive(self) -> None:
        for member in self._members:
            member.keep_alive()

    def acknowledge(self) -> None:
        self._latest.acknowledge()

    def close(self) -> None:
        for member in self._members:
            member.close()

    def _took(self, member: Subscription, records: list[Record]) -> list[Record]:
        self._latest = member
        self._members[member] = priority = self._members.pop(member)
        self._turns.take(priority)
        self.keep_alive()  # one that is passed over must still be heard from
        return records
