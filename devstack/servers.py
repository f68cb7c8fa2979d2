"""Kafka, S3 and PostgreSQL together."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from devstack.install import install
from devstack.kafka import Kafka
from devstack.minio import Minio
from devstack.postgres import Postgres
from devstack.server import Server


class Servers:
    def __init__(self, root: Path) -> None:
        """Install the three and choose their ports. Their data and logs go under `root`."""
        programs = install()
        self.kafka = Kafka(root, programs)
        self.s3 = Minio(root, programs)
        self.postgres = Postgres(root, programs)

    def __iter__(self) -> Iterator[Server]:
        return iter((self.kafka, self.s3, self.postgres))

    @classmethod
    @contextmanager
    def start(cls) -> Iterator[Self]:
        """Fresh servers that answer. They are stopped and their data is removed when the block ends."""
        with ExitStack() as cleanup:
            root = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="awbflow-servers-")))
            root.chmod(0o711)  # PostgreSQL may run as another user
            servers = cls(root)
            cleanup.callback(servers.postgres.remove_data)
            for server in servers:
                cleanup.callback(server.stop)
            start_together(servers)
            yield servers

    def environment(self, name: str) -> dict[str, str]:
        """The settings of one deployment, which shares no table, topic, group or object with any other."""
        return {
            "AWBFLOW_DATABASE_URL": self.postgres.create_database(name),
            "AWBFLOW_KAFKA_BOOTSTRAP": self.kafka.bootstrap,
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
