"""Finds sent outbox events that no stage has handled, and resends them. So the bus can lose nothing."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from awbflow.domain.topology import CONSUMERS, LIVE_GROUPS
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.ports import Ports
from awbflow.queue import attempts, outbox

_TAKEN = {topic for topics in LIVE_GROUPS.values() for topic in topics}
_AT_A_TIME = 1000


@dataclass(frozen=True)
class SentPage:
    """The ids of some sent outbox rows, by whether their events were handled."""

    done: list[int]
    unhandled: list[int]
    """One for each event, however often it was retried."""


def before(ports: Ports, time: datetime) -> Iterator[SentPage]:
    """Pages through the rows that were sent before this time."""
    decoder, after = Decoder(ports.objects), 0
    while True:
        with ports.database.reading() as db:
            if not (old := outbox.sent(db, time, after, _AT_A_TIME)):
                return
        events = {event: number for number, record in old.items() if (event := _identity(decoder, record))}
        with ports.database.reading() as db:
            closed = attempts.closed_among(db, CONSUMERS, events)
        unhandled = {number for event, number in events.items() if event not in closed}
        yield SentPage(sorted(old.keys() - unhandled), sorted(unhandled))
        after = max(old)


def send_again(ports: Ports, numbers: list[int]) -> int:
    if numbers:
        with ports.database.transaction() as db:
            outbox.mark_unsent(db, numbers)
    return len(numbers)


def _identity(decoder: Decoder, record: Record) -> tuple[str, str] | None:
    """A record's lane and event id. None if no stage will handle it."""
    with suppress(Undecodable):
        if record.topic in _TAKEN:
            return record.lane, decoder.decode(record.topic, record.payload)[0].event_id
    return None
