"""Reads a Kafka topic for a person to look at. It joins no group and commits nothing."""

from datetime import UTC, datetime

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer

from awbflow.infra.bus import kafka_rewind
from awbflow.infra.bus.port import Entry, Span


class KafkaBrowser:
    def __init__(self, consumer: Consumer, topic: str) -> None:
        self._consumer = consumer
        self._topic = topic

    def extent(self, since: datetime | None = None) -> list[Span]:
        first = max(0, int(since.timestamp() * 1000)) if since else OFFSET_BEGINNING
        ends, starts = kafka_rewind.offsets(self._consumer, self._topic, OFFSET_END, first)
        return [Span(at, min(starts.get(at, end), end), end) for at, end in sorted(ends.items())]

    def read(self, span: Span) -> list[Entry]:
        if span.start >= span.end:
            return []
        messages, _ = kafka_rewind.read(self._consumer, self._topic, [span], span.end - span.start)
        return [
            Entry(
                span.partition,
                message.offset() or 0,
                datetime.fromtimestamp(message.timestamp()[1] / 1000, UTC),
                (message.key() or b"").decode(errors="replace"),
                message.value() or b"",
            )
            for message in messages
        ]
