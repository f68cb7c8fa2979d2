"""An Apache Kafka node in KRaft mode, alone or one of a cluster, with a plaintext listener and a SASL_SSL one."""

import base64
import secrets
import uuid
from pathlib import Path
from signal import Signals
from typing import Self

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from devstack.install import Programs
from devstack.ports import HERE, Host, free_port
from devstack.server import Command, Server

# For a quick start on two cores: one cheap compiler, one collector thread.
JVM_FLAGS = (
    "-Xms256m",
    "-Xmx768m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
)

PROPERTIES = """\
process.roles=broker,controller
node.id={node}
log.dirs=data
controller.quorum.voters={voters}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listeners=PLAINTEXT://{plain},SASL_SSL://{secure},CONTROLLER://{controller}
advertised.listeners=PLAINTEXT://{plain},SASL_SSL://{secure}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT

ssl.keystore.type=PEM
ssl.keystore.location=keystore.pem
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_{username}="{password}";

auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.num.partitions=2
offsets.topic.replication.factor={replication}
min.insync.replicas={majority}
transaction.state.log.num.partitions=2
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
log.cleaner.dedupe.buffer.size=8388608
num.network.threads=2
num.io.threads=4

# A killed broker cannot come back until its old session has run out.
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=500
"""


class Kafka(Server):
    stop_signal = Signals.SIGKILL  # it loses nothing by that, and an orderly shutdown takes seconds
    sasl_mechanism = "PLAIN"

    def __init__(self, root: Path, programs: Programs, host: Host = HERE, first: Self | None = None) -> None:
        """With `first`, it joins the cluster of that node, which has yet to start."""
        self.cluster: list[Kafka] = first.cluster if first else []
        self.cluster.append(self)
        self._node = len(self.cluster)
        self._cluster_id: str = first._cluster_id if first else _new_cluster_id()
        super().__init__(f"kafka-{self._node}" if first else "kafka", root, host)
        self.bootstrap = f"{host.address}:{free_port()}"
        self.secure_bootstrap = f"{host.address}:{free_port()}"
        self.ca_file = self.folder / "certificate.pem"
        self.username = "awbflow"
        self.password = secrets.token_hex(16)
        self.variables["LC_ALL"] = "C.UTF-8"  # or Java cannot open a path that is not ASCII
        self._controller = f"{host.address}:{free_port()}"
        self._programs = programs

    def prepare(self) -> Command:
        properties = self.folder / "server.properties"
        properties.write_text(
            PROPERTIES.format(
                node=self._node,
                voters=",".join(f"{one._node}@{one._controller}" for one in self.cluster),
                replication=len(self.cluster),
                majority=len(self.cluster) // 2 + 1,
                plain=self.bootstrap,
                secure=self.secure_bootstrap,
                controller=self._controller,
                username=self.username,
                password=self.password,
            ),
            encoding="ascii",
        )
        java = self._java
        if not (self.folder / "keystore.pem").exists():
            self._make_certificate()
        if not (self.folder / "data" / "meta.properties").exists():
            self.run([*java, "kafka.tools.StorageTool", "format", f"--cluster-id={self._cluster_id}", "-c", properties])
        return [*java, "kafka.Kafka", properties]

    def consumer_groups(self, *options: str) -> None:
        """Runs what Kafka ships as kafka-consumer-groups.sh."""
        tool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
        self.run([*self._java, tool, "--bootstrap-server", self.bootstrap, *options])

    @property
    def _java(self) -> Command:
        return [self._programs.java, *JVM_FLAGS, "-cp", self._programs.kafka_jars / "*"]

    def _make_certificate(self) -> None:
        """Self-signed, so it is its own authority."""
        key = self.folder / "key.pem"
        request = ["req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "3650"]
        subject = ["-subj", f"/CN={self.host.address}", "-addext", f"subjectAltName=IP:{self.host.address}"]
        self.run([self._programs.bin / "openssl", *request, *subject, "-keyout", key, "-out", self.ca_file])
        (self.folder / "keystore.pem").write_bytes(key.read_bytes() + self.ca_file.read_bytes())

    def answers(self) -> bool:
        """Only once every replica is in step, so that another node can be spared."""
        try:
            cluster = AdminClient({"bootstrap.servers": self.bootstrap, "log_level": 0}).list_topics(timeout=0.5)
        except KafkaException:
            return False
        partitions = [partition for topic in cluster.topics.values() for partition in topic.partitions.values()]
        is_in_step = all(one.leader >= 0 and len(one.isrs) == len(one.replicas) for one in partitions)
        return len(cluster.brokers) == len(self.cluster) and is_in_step


def _new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
