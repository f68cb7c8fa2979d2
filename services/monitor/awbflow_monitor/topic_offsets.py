"""Asks Kafka where the partitions start and end. It asks afresh, so it sees one that Faust has yet to notice."""

from datetime import UTC, datetime, timedelta

from awbflow.domain.ids import now
from awbflow.infra.bus.kafka import KafkaBus
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.messages.events import Decided, Submitted
from awbflow_monitor.progress import Offsets
from awbflow_monitor.tracker import MEMORY

TOPICS = (Decided.topic, Submitted.topic)
_EVER = datetime(1970, 1, 1, tzinfo=UTC)
_NEVER = datetime(3000, 1, 1, tzinfo=UTC)


def starts(bus: KafkaBus) -> Offsets:
    """The offsets past what is too old. No event is sent before its own time, so none that matters is skipped."""
    return _offsets_at(bus, now() - timedelta(seconds=MEMORY))


def ends(bus: KafkaBus) -> Offsets:
    return _offsets_at(bus, _NEVER)


def _offsets_at(bus: KafkaBus, time: datetime) -> Offsets:
    """Each partition's offset at a time. One that holds nothing earlier is left out."""
    bus.check(LIVE, TOPICS)
    return {(topic, span.partition): span.end for topic in TOPICS for span in bus.spans(topic, _EVER, time)}
