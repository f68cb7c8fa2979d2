"""The bus on Kafka: publishing, consumer groups, lag, topic setup and rereading."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient

from awbflow.domain.errors import Unavailable
from awbflow.infra.bus import kafka_lag, kafka_rewind, kafka_topics
from awbflow.infra.bus.kafka_subscription import KafkaSubscription, record_of
from awbflow.infra.bus.kafka_topics import Difference
from awbflow.infra.bus.port import Browser, Lag, Record, Span
from awbflow.infra.messages.envelope import LIVE, REPLAY
from awbflow.infra.settings import ClusterSettings, TopicSettings, reveal

_CLIENT = "awbflow"
_DELIVERY_SECONDS = 15
_UNPOLLED_SECONDS = 5  # a rebalance waits this long for a busy worker


class KafkaBus:
    has_partitions = True

    def __init__(self, settings: ClusterSettings) -> None:
        self._settings = settings
        given = {
            "bootstrap.servers": settings.kafka_bootstrap,
            "client.id": _CLIENT,
            "enable.metrics.push": False,
            "security.protocol": settings.kafka_security_protocol,
            "ssl.ca.location": settings.kafka_ca_file and str(settings.kafka_ca_file),
            "ssl.certificate.location": settings.kafka_cert_file and str(settings.kafka_cert_file),
            "ssl.key.location": settings.kafka_key_file and str(settings.kafka_key_file),
            "sasl.mechanism": settings.kafka_sasl_username and settings.kafka_sasl_mechanism,
            "sasl.username": settings.kafka_sasl_username,
            "sasl.password": reveal(settings.kafka_sasl_password),
            "reconnect.backoff.max.ms": 2000,
            "topic.metadata.refresh.interval.ms": round(settings.kafka_metadata_seconds * 1000),  # for added partitions
            "metadata.max.age.ms": 900_000,  # or it would follow that down, and lapse in a short outage
            "logger": logging.getLogger("kafka"),
        }
        self._connection: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        self._onlookers: dict[str, Consumer] = {}

    def set_up(self, lane: str, topics: Sequence[str]) -> None:
        missing = self.missing(lane, topics)
        if asked := {name: one for name, one in self._asked(lane, topics).items() if name in missing}:
            with _outages():
                kafka_topics.create(self._admin, asked, self._settings.kafka_partitions)

    def missing(self, lane: str, topics: Sequence[str]) -> list[str]:
        try:
            with _outages():
                present = self._admin.list_topics(timeout=4).topics
        finally:
            self._admin.poll(0)  # its log lines wait for a poll
        return [name for topic in topics if (name := self._topic(lane, topic)) not in present]

    def differences(self, lane: str, topics: Sequence[str]) -> list[Difference]:
        """How the topics that exist differ from their settings."""
        with _outages():
            return kafka_topics.find_differences(self._admin, self._asked(lane, topics))

    def reconcile(self, difference: Difference) -> str | None:
        """Changes a topic to fit its setting. Returns what stood in the way."""
        with _outages():
            return kafka_topics.reconcile(self._admin, difference)

    def check(self, lane: str, topics: Sequence[str]) -> None:
        if missing := self.missing(lane, topics):
            raise Unavailable(f"Kafka: there is no topic {missing[0]}; run awbflow setup")

    def publish(self, records: Sequence[Record]) -> None:
        reports: list[KafkaError | None] = []
        producer = self._producer
        try:
            for record in records:
                topic = self._topic(record.lane, record.topic)
                producer.produce(topic, record.payload, record.key, on_delivery=lambda error, _: reports.append(error))
            producer.flush(_DELIVERY_SECONDS + 5)
        except KafkaException as error:
            reports.append(error.args[0])
        errors = [report.str() for report in reports if report is not None]
        if errors or len(reports) < len(records):
            del self._producer  # some errors leave an idempotent producer unusable
            raise Unavailable(f"Kafka: {errors[0] if errors else 'no answer'}")

    def subscribe(self, lane: str, group: str, topics: Sequence[str]) -> KafkaSubscription:
        session_ms = round(self._settings.kafka_session_seconds * 1000)
        own = {
            "group.id": self._group(lane, group),
            "client.id": f"{_CLIENT}-{topics[0]}",
            "auto.offset.reset": "earliest",
            "enable.auto.offset.store": False,  # only acknowledged offsets are committed
            "auto.commit.interval.ms": 1000,
            "partition.assignment.strategy": "cooperative-sticky",
            "session.timeout.ms": session_ms,
            "heartbeat.interval.ms": min(1000, session_ms // 4),
            "max.poll.interval.ms": round(self._settings.kafka_max_poll_interval_seconds * 1000),
            "queued.max.messages.kbytes": 4096,
        }
        consumer = Consumer(self._connection | own)
        grace = min(_UNPOLLED_SECONDS, self._settings.kafka_max_poll_interval_seconds / 4)
        return KafkaSubscription(consumer, lane, {self._topic(lane, topic): topic for topic in topics}, grace)

    def lags(self, lane: str, groups: Mapping[str, Sequence[str]]) -> dict[str, Lag]:
        named = {
            self._offset_reader(lane, name): [self._topic(lane, one) for one in own] for name, own in groups.items()
        }
        with _outages():
            unread = {name: spans for own in kafka_lag.unread(self._admin, named) for name, spans in own.items()}
        lags = {topic: Lag(0, None) for own in groups.values() for topic in own}
        if behind := {topic: name for topic in lags if (name := self._topic(lane, topic)) in unread}:
            with self._rewinder() as consumer:
                for topic, name in behind.items():
                    events = sum(span.end - span.start for span in unread[name])
                    lags[topic] = Lag(events, kafka_lag.oldest(consumer, name, unread[name]))
        return lags

    def place(self, lane: str, group: str, topics: Sequence[str], *, at_the_end: bool) -> None:
        """Moves an empty group's offsets to the end if `at_the_end`, or else resets those past a new topic's end."""
        names = [self._topic(lane, topic) for topic in topics]
        with _outages():
            kafka_lag.reset_offsets(self._admin, self._offset_reader(lane, group), names, at_the_end=at_the_end)

    def members(self, lane: str, groups: Sequence[str]) -> dict[str, int]:
        with _outages():
            asked = self._admin.describe_consumer_groups([self._group(lane, one) for one in groups], request_timeout=4)
            members = {group: asked[self._group(lane, group)].result().members for group in groups}
        return {group: _workers_among(Counter(one.client_id for one in own)) for group, own in members.items()}

    @contextmanager
    def browse(self, lane: str, topic: str) -> Iterator[Browser]:
        self.check(lane, [topic])
        with self._rewinder() as consumer:
            yield kafka_rewind.KafkaBrowser(consumer, self._topic(lane, topic))

    def spans(self, topic: str, since: datetime, until: datetime) -> tuple[Span, ...]:
        with self._rewinder() as consumer:
            return kafka_rewind.spans(consumer, self._topic(LIVE, topic), since, until)

    def reread(self, topic: str, spans: Sequence[Span], most: int) -> tuple[list[Record], tuple[Span, ...]]:
        with self._rewinder() as consumer:
            messages, left = kafka_rewind.read(consumer, self._topic(LIVE, topic), spans, most)
        return [record_of(LIVE, topic, message) for message in messages], left

    @contextmanager
    def _rewinder(self) -> Iterator[Consumer]:
        own = {"group.id": self._group(REPLAY, "feed"), "queued.max.messages.kbytes": 1024}
        with _outages(), closing(Consumer(self._connection | own | kafka_rewind.SETTINGS)) as consumer:
            yield consumer

    def _offset_reader(self, lane: str, group: str) -> Consumer:
        if (name := self._group(lane, group)) not in self._onlookers:
            self._onlookers[name] = Consumer(self._connection | {"group.id": name, "enable.auto.commit": False})
        return self._onlookers[name]

    def _group(self, lane: str, group: str) -> str:
        return f"{self._settings.kafka_prefix}.{lane}.{group}"

    def _topic(self, lane: str, topic: str) -> str:
        return f"{self._settings.kafka_prefix}.{short_name(lane, topic)}"

    def _asked(self, lane: str, topics: Sequence[str]) -> dict[str, TopicSettings]:
        return {self._topic(lane, topic): self._settings.topic(short_name(lane, topic)) for topic in topics}

    @cached_property
    def _admin(self) -> AdminClient:
        return AdminClient(dict(self._connection))

    @cached_property
    def _producer(self) -> Producer:
        own = {
            "enable.idempotence": True,  # implies acks=all, and keeps order through retries
            "partitioner": "murmur2_random",  # as Java's and Faust's
            "message.timeout.ms": _DELIVERY_SECONDS * 1000,
            "message.max.bytes": 2_000_000,  # whatever the broker once took can be sent again as a retry
        }
        return Producer(self._connection | own)


def _workers_among(clients: Counter[str]) -> int:
    """A worker has a member for each topic, which is named after it. One of release 0.1.0 has one for all."""
    return clients.pop(_CLIENT, 0) + max(clients.values(), default=0)


def short_name(lane: str, topic: str) -> str:
    """A topic's name without the prefix, as settings give it."""
    return topic if lane == LIVE else f"{lane}.{topic}"


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise Unavailable(f"Kafka: {error.args[0].str()}") from error
