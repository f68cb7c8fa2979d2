"""Messages that no stage can decode, put straight on every topic."""

import random
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition

from awbflow.domain.priorities import plain, with_priorities
from awbflow.domain.topology import STAGE_OF_TOPIC, Enrichment
from awbflow.infra.messages.codec import schema_of
from awbflow.infra.messages.events import TOPICS, DeadLetter
from devstack.errors import StackError
from ops.chaos.records import Junk

_AVRO = b"\xc3\x01"
_SECONDS = 60
_NOT_RUN = (Enrichment.TAG,)  # no site has a model


def draw(chance: random.Random) -> list[Junk]:
    made = []
    for topic in with_priorities(TOPICS):
        noise = chance.randbytes(16)
        not_avro = b'{"id": "%s"}' % noise.hex().encode()
        unknown_schema = _AVRO + noise
        cut_short = _AVRO + bytes.fromhex(schema_of(plain(topic)).fingerprint) + b"\x7e" + noise  # promises 63 bytes
        reader = None if (stage := STAGE_OF_TOPIC.get(topic)) in _NOT_RUN else stage
        made.append(Junk(topic, chance.choice((b"\0" + noise, not_avro, unknown_schema, cut_short)), reader))
    return made


class Topics:
    def __init__(self, variables: dict[str, str]) -> None:
        self._connection = {"bootstrap.servers": variables["AWBFLOW_KAFKA_BOOTSTRAP"], "log_level": "0"}
        self._prefix = variables["AWBFLOW_KAFKA_PREFIX"]

    def produce(self, junk: list[Junk]) -> None:
        producer = Producer({**self._connection, "enable.idempotence": True})
        reports: list[KafkaError | None] = []
        for one in junk:
            topic = f"{self._prefix}.{one.topic}"
            producer.produce(topic, one.payload, one.payload[-4:], on_delivery=lambda error, _: reports.append(error))
        if producer.flush(_SECONDS) or any(reports):
            raise StackError("Kafka did not take the undecodable messages.")

    def dead_letters(self) -> list[bytes]:
        topic, records = f"{self._prefix}.{DeadLetter.topic}", []
        options = {"group.id": f"{self._prefix}.ledger", "enable.auto.commit": False, "enable.partition.eof": True}
        with closing(Consumer({**self._connection, **options})) as consumer:
            unread = set(consumer.list_topics(topic, _SECONDS).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in unread])
            while unread:
                if (message := consumer.poll(_SECONDS)) is None:
                    raise StackError("Kafka did not give the dead letters.")
                if (error := message.error()) is None:
                    records.append(message.value() or b"")
                elif error.code() == KafkaError._PARTITION_EOF:
                    unread.discard(message.partition() or 0)
        return records
