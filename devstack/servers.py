"""Kafka, S3 and PostgreSQL together."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from devstack.install import install
from devstack.kafka import Kafka
from devstack.minio import Minio
from devstack.ports import HERE, Host
from devstack.postgres import Postgres
from devstack.server import Server

BROKERS = ("kafka", "kafka-2", "kafka-3")


class Servers:
    def __init__(self, root: Path, hosts: Mapping[str, Host] | None = None) -> None:
        """Install the three and choose their ports. Their data and logs go under `root`.

        `hosts` places servers by their names, and Kafka gets each further broker that it names.
        """
        programs, hosts = install(), hosts or {}
        self.kafka = Kafka(root, programs, hosts.get("kafka", HERE))
        further = (Kafka(root, programs, hosts[name], self.kafka) for name in BROKERS[1:] if name in hosts)
        self.brokers = [self.kafka, *further]
        self.s3 = Minio(root, programs, hosts.get("minio", HERE))
        self.postgres = Postgres(root, programs, hosts.get("postgres", HERE))

    def __iter__(self) -> Iterator[Server]:
        return iter((*self.brokers, self.s3, self.postgres))

    @classmethod
    @contextmanager
    def start(cls, hosts: Mapping[str, Host] | None = None) -> Iterator[Self]:
        """Fresh servers that answer. They are stopped and their data is removed when the block ends."""
        with ExitStack() as cleanup:
            root = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="awbflow-servers-")))
            root.chmod(0o711)  # PostgreSQL may run as another user
            servers = cls(root, hosts)
            cleanup.callback(servers.postgres.remove_data)
            for server in servers:
                cleanup.callback(server.stop)
            start_together(servers)
            yield servers

    def environment(self, name: str) -> dict[str, str]:
        """The settings of one deployment, which shares no table, topic, group or object with any other."""
        return {
            "AWBFLOW_DATABASE_URL": self.postgres.create_database(name),
            "AWBFLOW_KAFKA_BOOTSTRAP": ",".join(broker.bootstrap for broker in self.brokers),
            "AWBFLOW_KAFKA_PREFIX": name,
            "AWBFLOW_S3_ENDPOINT": self.s3.endpoint,
            "AWBFLOW_S3_BUCKET": re.sub(r"[^a-z0-9]+", "-", name.lower())[:63].strip("-").ljust(3, "0"),
            "AWBFLOW_S3_ACCESS_KEY": self.s3.access_key,
            "AWBFLOW_S3_SECRET_KEY": self.s3.secret_key,
            "AWS_EC2_METADATA_DISABLED": "true",
        }


def start_together(servers: Iterable[Server]) -> None:
    """Return once all answer. If one fails, raise only when the rest have settled, so that they can be stopped."""
    with ThreadPoolExecutor() as pool:
        starts = [pool.submit(server.start) for server in servers]
    for start in starts:
        start.result()
