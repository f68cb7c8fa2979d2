"""Creates Kafka topics, and changes them to fit their settings. Whatever no setting names is left as it is."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewPartitions, NewTopic

from awbflow.domain.errors import Unavailable
from awbflow.domain.priorities import plain
from awbflow.infra.settings import TopicSettings

_MIN_ISR, _RETENTION = "min.insync.replicas", "retention.ms"
_PARTITIONS = "partitions"
_SECONDS = 30
_BROKERS_DEFAULT = -1
_REFUSALS = (
    KafkaError.INVALID_PARTITIONS,
    KafkaError.INVALID_CONFIG,
    KafkaError.INVALID_REPLICATION_FACTOR,
    KafkaError.POLICY_VIOLATION,
    KafkaError.REASSIGNMENT_IN_PROGRESS,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
)


@dataclass(frozen=True)
class Shape:
    partitions: int
    replication: int
    config: Mapping[str, int]


@dataclass(frozen=True)
class Difference:
    topic: str
    what: str
    found: int
    asked: int
    obstacle: str | None = None
    """Why it stays, and what a person can do."""

    def __str__(self) -> str:
        return f"{self.topic} has {self.what} {self.found}, and its setting is {self.asked}"


def differences(topic: str, shape: Shape, asked: TopicSettings) -> Iterator[Difference]:
    if asked.partitions not in (None, shape.partitions):
        fewer = f"Kafka cannot remove partitions. Spare ones do no harm: set {shape.partitions} to agree with it."
        obstacle = fewer if asked.partitions < shape.partitions else None
        yield Difference(topic, _PARTITIONS, shape.partitions, asked.partitions, obstacle)
    if asked.replication not in (None, shape.replication):
        moving = "That copies data between brokers: do it with kafka-reassign-partitions.sh."
        yield Difference(topic, "replication", shape.replication, asked.replication, moving)
    for name, value in _config(asked).items():
        if shape.config[name] != value:
            is_unmeetable = name == _MIN_ISR and value > shape.replication
            too_few = f"Its replication is only {shape.replication}: raise that first."
            yield Difference(topic, name, shape.config[name], value, too_few if is_unmeetable else None)


def find_differences(admin: AdminClient, asked: Mapping[str, TopicSettings]) -> list[Difference]:
    """How those of the topics that exist differ from their settings."""
    known = admin.list_topics(timeout=_SECONDS).topics
    present = {name: known[name].partitions.values() for name in asked if name in known}
    # Only where needed, since reading a topic's configuration is a right of its own.
    resources = [ConfigResource(ResourceType.TOPIC, name) for name in present if _config(asked[name])]
    answers = admin.describe_configs(resources, request_timeout=_SECONDS) if resources else {}
    configs = {resource.name: answer.result() for resource, answer in answers.items()}
    found: list[Difference] = []
    for name, partitions in present.items():
        config = {key: int(configs[name][key].value) for key in _config(asked[name])}
        shape = Shape(len(partitions), min(len(one.replicas) for one in partitions), config)
        found += differences(name, shape, asked[name])
    return found


def create(admin: AdminClient, asked: Mapping[str, TopicSettings], partitions: int) -> None:
    """Creates topics. Where no setting says, an urgent or bulk one gets as many partitions as its normal one has."""
    present = {name: len(one.partitions) for name, one in admin.list_topics(timeout=_SECONDS).topics.items()}
    wanted = [
        NewTopic(
            name,
            one.partitions or present.get(plain(name), partitions),
            one.replication or _BROKERS_DEFAULT,
            config={key: str(value) for key, value in _config(one).items()},
        )
        for name, one in asked.items()
    ]
    for name, created in admin.create_topics(wanted, request_timeout=_SECONDS).items():
        try:
            created.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise Unavailable(f"Kafka: cannot create {name}: {error.args[0].str()}") from error


def reconcile(admin: AdminClient, difference: Difference) -> str | None:
    """Changes a topic. Returns what stood in the way: the topic still works then, so that need not stop an upgrade."""
    if difference.obstacle:
        return difference.obstacle
    try:
        _change(admin, difference).result()
    except KafkaException as error:
        if error.args[0].code() not in _REFUSALS:
            raise
        return f"Kafka refused the change: {error.args[0].str()}"
    return None


def _change(admin: AdminClient, one: Difference) -> Future[Any]:
    if one.what == _PARTITIONS:
        return admin.create_partitions([NewPartitions(one.topic, one.asked)], request_timeout=_SECONDS)[one.topic]
    entry = ConfigEntry(one.what, str(one.asked), incremental_operation=AlterConfigOpType.SET)
    topic = ConfigResource(ResourceType.TOPIC, one.topic, incremental_configs=[entry])
    return admin.incremental_alter_configs([topic], request_timeout=_SECONDS)[topic]  # the other kind resets the rest


def _config(asked: TopicSettings) -> dict[str, int]:
    given = {_MIN_ISR: asked.min_isr, _RETENTION: asked.retention_hours and round(asked.retention_hours * 3_600_000)}
    return {name: int(value) for name, value in given.items() if value}
