"""Sends events again that the bus has lost, as when a backlog outlives its retention. So Kafka needs no backup."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from awbflow.domain.ids import now
from awbflow.domain.topology import CONSUMERS
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.ports import GROUPS, Ports
from awbflow.queue import attempts, outbox

_AT_A_TIME = 1000
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
_CLOCKS_DIFFER_BY = timedelta(seconds=30)


def resend(ports: Ports, margin: timedelta = _CLOCKS_DIFFER_BY) -> int:
    """Resends the unhandled events that are older than all that their stage has yet to read. Returns how many."""
    resent = 0
    for lane, groups in GROUPS.items():
        asked_at, lags = now(), ports.bus.lags(lane, groups)
        # A backlog whose age is not known may be of any age.
        times = {topic: min(lag.since or _LONG_AGO, asked_at) - margin for topic, lag in lags.items() if lag.events}
        resent += _settle(ports, lane, times, asked_at - margin)
    return resent


def resend_all(ports: Ports) -> int:
    """Resends every unhandled event, whatever the bus may still have. Returns how many."""
    return sum(_settle(ports, lane, {}, now()) for lane in GROUPS)


def _settle(ports: Ports, lane: str, times: dict[str, datetime], others: datetime) -> int:
    """Resends the rows that were sent before their topic's time, but deletes those that no stage still wants."""
    decoder, after, resent = Decoder(ports.objects), 0, 0
    taken = {topic for topics in GROUPS[lane].values() for topic in topics}
    while True:
        with ports.database.reading() as db:
            if not (old := outbox.sent_before(db, lane, times, others, after, _AT_A_TIME)):
                return resent
        events = {_identity(decoder, record): row for row, record in old.items() if record.topic in taken}
        with ports.database.autocommit() as db:
            closed = attempts.closed_among(db, CONSUMERS, [event for event in events if event])
            lost = {row for event, row in events.items() if event and event not in closed}
            outbox.settle_sent(db, old.keys() - lost, lost)
        after, resent = max(old), resent + len(lost)


def _identity(decoder: Decoder, record: Record) -> tuple[str, str] | None:
    """A record's lane and event id, or None if it cannot be decoded."""
    with suppress(Undecodable):
        return record.lane, decoder.decode(record.topic, record.payload)[0].event_id
    return None
