"""A worker's membership of a Kafka consumer group: polling, keeping alive and acknowledging."""

import time
from contextlib import suppress

import structlog
from confluent_kafka import Consumer, KafkaException, Message, TopicPartition

from awbflow.infra.bus.port import Record

log = structlog.get_logger()


def record_of(lane: str, topic: str, message: Message) -> Record:
    return Record(lane, topic, (message.key() or b"").decode(errors="replace"), message.value() or b"")


class KafkaSubscription:
    def __init__(self, consumer: Consumer, lane: str, topics: dict[str, str], grace_seconds: float) -> None:
        self._consumer = consumer
        self._grace_seconds = grace_seconds
        self._polled_at = 0.0
        self._lane = lane
        self._topics = topics
        self._held: Message | None = None
        self._paused = False
        # A pause outlives the assignment, so a partition that came back would never be fetched.
        consumer.subscribe(list(topics), on_revoke=lambda _, revoked: consumer.resume(revoked))

    def poll(self, seconds: float) -> Record | None:
        if self._paused:
            self._consumer.resume(self._consumer.assignment())
            self._paused = False
        message = self._next(seconds)
        self._polled_at = time.monotonic()
        if message is None:
            return None
        self._held = message
        return record_of(self._lane, self._topics[message.topic() or ""], message)

    def keep_alive(self) -> None:
        if time.monotonic() < self._polled_at + self._grace_seconds:
            return  # a pause drops what was fetched ahead, and the next fetch may be half a second away
        self._paused = True
        self._consumer.pause(self._consumer.assignment())
        if (message := self._next(0)) is not None:
            # A rebalance within that poll brought a partition that was not yet paused. Put its record back.
            place = TopicPartition(message.topic() or "", message.partition() or 0, message.offset() or 0)
            self._consumer.pause([place])
            self._consumer.seek(place)

    def acknowledge(self) -> None:
        assert self._held is not None
        # The partition may have moved meanwhile. Its new owner sees the record again, and finds it done.
        with suppress(KafkaException):
            self._consumer.store_offsets(self._held)
        self._held = None

    def close(self) -> None:
        self._consumer.close()

    def _next(self, seconds: float) -> Message | None:
        message = self._consumer.poll(seconds)
        if message is None or (error := message.error()) is None:
            return message
        if error.fatal():
            raise KafkaException(error)
        log.warning("kafka_error", cause=error.str())  # the client recovers from these by itself
        return None
