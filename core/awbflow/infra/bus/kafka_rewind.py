"""Reads a topic by offset or time, for a replay or a person. It joins no group and commits nothing."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer, KafkaError, KafkaException, Message, TopicPartition

from awbflow.domain.errors import Unavailable
from awbflow.infra.bus.port import Entry, Span

SETTINGS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",  # retention may overtake a slow replay
    "fetch.wait.max.ms": 20,
}
_SECONDS = 10


def offsets(consumer: Consumer, topic: str, *times: int) -> list[dict[int, int]]:
    """The offsets by partition, for each time in milliseconds or logical offset. One with none so late is left out."""
    partitions = consumer.list_topics(topic, _SECONDS).topics[topic].partitions

    def at(time: int) -> dict[int, int]:
        asked = [TopicPartition(topic, partition, time) for partition in partitions]
        found = consumer.offsets_for_times(asked, _SECONDS) if asked else []
        return {one.partition: one.offset for one in found if not one.error and one.offset >= 0}

    return [at(time) for time in times]


def spans(consumer: Consumer, topic: str, since: datetime, until: datetime) -> tuple[Span, ...]:
    first, last = (max(0, round(time.timestamp() * 1000)) for time in (since, until))
    starts, stops, ends = offsets(consumer, topic, first, last, OFFSET_END)
    ends |= stops
    return tuple(Span(at, start, ends[at]) for at, start in starts.items() if start < ends.get(at, 0))


def read(consumer: Consumer, topic: str, spans: Sequence[Span], most: int) -> tuple[list[Message], tuple[Span, ...]]:
    left, messages = {span.partition: span for span in spans}, list[Message]()
    consumer.assign(places := [TopicPartition(topic, span.partition, span.start) for span in spans])
    consumer.resume(places)  # an earlier read's pause outlives its assignment
    while left and len(messages) < most:
        if (message := consumer.poll(_SECONDS)) is None:
            raise Unavailable("Kafka: no answer")
        if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
            raise KafkaException(error)
        if (span := left.pop(message.partition() or 0, None)) is None:
            continue
        offset = message.offset() or 0
        if not error and offset < span.end:
            messages.append(message)
        if not error and offset + 1 < span.end:
            left[span.partition] = replace(span, start=offset + 1)
        else:
            consumer.pause([TopicPartition(topic, span.partition)])
    return messages, tuple(left.values())


class KafkaBrowser:
    def __init__(self, consumer: Consumer, topic: str) -> None:
        self._consumer = consumer
        self._topic = topic

    def extent(self, since: datetime | None = None) -> list[Span]:
        first = max(0, int(since.timestamp() * 1000)) if since else OFFSET_BEGINNING
        ends, starts = offsets(self._consumer, self._topic, OFFSET_END, first)
        return [Span(at, min(starts.get(at, end), end), end) for at, end in sorted(ends.items())]

    def read(self, span: Span) -> list[Entry]:
        if span.start >= span.end:
            return []
        messages, _ = read(self._consumer, self._topic, [span], span.end - span.start)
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
