"""How far consumer groups are behind, without joining them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from awbflow.bus import kafka_rewind
from awbflow.bus.port import Span

_SECONDS = 4
Unread = dict[str, list[Span]]
"""By topic."""


def unread(admin: AdminClient, groups: Mapping[str, Sequence[str]]) -> Iterator[Unread]:
    """Group by group."""
    known = admin.list_topics(timeout=_SECONDS).topics
    topics = {topic for own in groups.values() for topic in own if topic in known}
    places = [TopicPartition(topic, partition) for topic in topics for partition in known[topic].partitions]
    asked = [  # one group a call is all that the client allows
        admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)], request_timeout=_SECONDS)[group]
        for group in groups
    ]
    commits = [{(one.topic, one.partition): one.offset for one in each.result().topic_partitions} for each in asked]
    starts, ends = (_offsets(admin, places, end) for end in (OffsetSpec.earliest(), OffsetSpec.latest()))  # type: ignore[no-untyped-call]
    for own, committed in zip(groups.values(), commits, strict=True):
        spans: Unread = {}
        for place, end in ends.items():
            if place[0] in own and (start := max(committed.get(place, 0), starts[place])) < end:
                spans.setdefault(place[0], []).append(Span(place[1], start, end))
        yield spans


def oldest(consumer: Consumer, spans: Unread) -> datetime | None:
    times = []
    for topic, own in spans.items():
        heads = [Span(span.partition, span.start, span.start + 1) for span in own]
        times += [message.timestamp()[1] for message in kafka_rewind.read(consumer, topic, heads, len(heads))[0]]
    return datetime.fromtimestamp(min(times) / 1000, UTC) if times else None


def _offsets(admin: AdminClient, places: list[TopicPartition], end: OffsetSpec) -> dict[tuple[str, int], int]:
    asked = admin.list_offsets(dict.fromkeys(places, end), request_timeout=_SECONDS) if places else {}
    return {(place.topic, place.partition): answer.result().offset for place, answer in asked.items()}
