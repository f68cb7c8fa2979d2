"""A worker's membership of a Kafka consumer group: polling, keeping alive and acknowledging."""

import time
from contextlib import suppress

import structlog
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Message, TopicPartition

from awbflow.infra.bus.port import Record
from awbflow.infra.threads import in_background

log = structlog.get_logger()
_SECONDS_TO_LEAVE = 5
_ASKING_SECONDS = 2


def record_of(lane: str, topic: str, message: Message) -> Record:
    return Record(lane, topic, (message.key() or b"").decode(errors="replace"), message.value() or b"")


def _store_first_offsets(consumer: Consumer, assigned: list[TopicPartition]) -> None:
    """Gives the group an offset at the start of each new partition where it has none, or one that retention has passed.

    Autoscalers take lag from committed offsets alone, and would count deleted records until another came.
    """
    consumer.incremental_assign(assigned)
    if places := [TopicPartition(one.topic, one.partition, OFFSET_BEGINNING) for one in assigned]:
        with suppress(KafkaException):  # the first record that is acknowledged does the same
            found = consumer.committed(places, _ASKING_SECONDS)
            done_to = {(one.topic, one.partition): one.offset for one in found if not one.error}
            starts = (one for one in consumer.offsets_for_times(places, _ASKING_SECONDS) if not one.error)
            if behind := [one for one in starts if one.offset > done_to.get((one.topic, one.partition), one.offset)]:
                consumer.store_offsets(offsets=behind)


class KafkaSubscription:
    def __init__(self, consumer: Consumer, lane: str, topics: dict[str, str], grace_seconds: float) -> None:
        self._consumer = consumer
        self._grace_seconds = grace_seconds
        self._polled_at = 0.0
        self._lane = lane
        self._topics = topics
        self._held: list[Message] = []
        self._ahead: list[Message] = []
        """What came while it was only kept alive. It is paused while it has any."""
        self._is_closing = False
        """Closing serves a rebalance that is under way, and the client refuses calls by then."""
        consumer.subscribe(list(topics), on_assign=self._on_assign, on_revoke=self._on_revoke)

    def poll(self, seconds: float, most: int = 1) -> list[Record]:
        if self._ahead:
            self._held, self._ahead = self._ahead[:most], self._ahead[most:]
            if not self._ahead:
                self._consumer.resume(self._consumer.assignment())
        while len(self._held) < most and (message := self._next(0 if self._held else seconds)) is not None:
            self._held.append(message)
        self._polled_at = time.monotonic()
        return [record_of(self._lane, self._topics[message.topic() or ""], message) for message in self._held]

    def keep_alive(self) -> None:
        if time.monotonic() < self._polled_at + self._grace_seconds:
            return  # a pause drops what was fetched ahead
        # The record is kept, not put back, so that the next poll finds at once whether any waits at this priority.
        if (message := self._next(0)) is not None:
            self._ahead.append(message)
            self._consumer.pause(self._consumer.assignment())

    def acknowledge(self) -> None:
        for message in self._held:
            # The partition may have moved meanwhile. Its new owner sees the record again, and finds it done.
            with suppress(KafkaException):
                self._consumer.store_offsets(message)
        self._held = []

    def close(self) -> None:
        """Leaves the group. It would wait for a frozen broker without limit, and then the session ends by itself."""
        self._is_closing = True
        with suppress(TimeoutError):
            in_background(self._consumer.close).result(_SECONDS_TO_LEAVE)

    def _on_assign(self, consumer: Consumer, assigned: list[TopicPartition]) -> None:
        if not self._is_closing:
            _store_first_offsets(consumer, assigned)

    def _on_revoke(self, consumer: Consumer, revoked: list[TopicPartition]) -> None:
        if self._is_closing:
            return
        gone = {(one.topic, one.partition) for one in revoked}
        self._ahead = [one for one in self._ahead if (one.topic(), one.partition()) not in gone]
        # A pause outlives the assignment, so a partition that came back would never be fetched.
        consumer.resume(revoked if self._ahead else consumer.assignment())

    def _next(self, seconds: float) -> Message | None:
        message = self._consumer.poll(seconds)
        if message is None or (error := message.error()) is None:
            return message
        if error.fatal():
            raise KafkaException(error)
        log.warning("kafka_error", cause=error.str())  # the client recovers from these by itself
        return None
