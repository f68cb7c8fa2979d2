"""Measures consumer groups' lag and resets their offsets, without joining them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from confluent_kafka import Consumer, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from awbflow.infra.bus import kafka_rewind
from awbflow.infra.bus.port import Span

_SECONDS = 4
Unread = dict[str, list[Span]]
"""By topic."""


def unread(admin: AdminClient, groups: Mapping[Consumer, Sequence[str]]) -> Iterator[Unread]:
    """Yields each group's unread spans, asked for by a consumer of its name that never subscribes.

    The admin client could ask, but librdkafka crashes the process if the coordinator has just moved.
    """
    known = admin.list_topics(timeout=_SECONDS).topics
    topics = {topic for own in groups.values() for topic in own if topic in known}
    places = [TopicPartition(topic, partition) for topic in topics for partition in known[topic].partitions]
    commits = [_committed(one, [place for place in places if place.topic in own]) for one, own in groups.items()]
    starts, ends = (_offsets(admin, places, end) for end in (OffsetSpec.earliest(), OffsetSpec.latest()))  # type: ignore[no-untyped-call]
    for committed in commits:
        spans: Unread = {}
        for place, offset in committed.items():
            if (start := max(offset, starts[place])) < ends[place]:
                spans.setdefault(place[0], []).append(Span(place[1], start, ends[place]))
        yield spans


def reset_offsets(admin: AdminClient, consumer: Consumer, topics: Sequence[str], *, at_the_end: bool) -> None:
    """Moves offsets to the end, or else to 0 where one has outlived its topic and would skip the new one's records."""
    known = admin.list_topics(timeout=_SECONDS).topics
    places = [TopicPartition(name, at) for name in topics if name in known for at in known[name].partitions]
    committed = _committed(consumer, places)
    moving = [one for one in places if at_the_end or committed[one.topic, one.partition] > 0]
    ends = _offsets(admin, moving, OffsetSpec.latest())  # type: ignore[no-untyped-call]
    wanted = {at: end if at_the_end else 0 for at, end in ends.items() if at_the_end or committed[at] > end}
    if wanted:
        done = consumer.commit(offsets=[TopicPartition(*at, to) for at, to in wanted.items()], asynchronous=False)
        if failed := next((one.error for one in done if one.error), None):
            raise KafkaException(failed)


def oldest(consumer: Consumer, topic: str, spans: Sequence[Span]) -> datetime | None:
    heads = [Span(span.partition, span.start, span.start + 1) for span in spans]
    times = [message.timestamp()[1] for message in kafka_rewind.read(consumer, topic, heads, len(heads))[0]]
    return datetime.fromtimestamp(min(times) / 1000, UTC) if times else None


def _committed(consumer: Consumer, places: list[TopicPartition]) -> dict[tuple[str, int], int]:
    consumer.poll(0)  # its log lines wait for a poll
    found = consumer.committed(places, _SECONDS) if places else []
    if failed := next((one.error for one in found if one.error), None):
        raise KafkaException(failed)
    return {(one.topic, one.partition): one.offset for one in found}


def _offsets(admin: AdminClient, places: list[TopicPartition], end: OffsetSpec) -> dict[tuple[str, int], int]:
    asked = admin.list_offsets(dict.fromkeys(places, end), request_timeout=_SECONDS) if places else {}
    return {(place.topic, place.partition): answer.result().offset for place, answer in asked.items()}
