import os
import secrets
import shutil
from contextlib import closing
from dataclasses import replace
from threading import Lock

import hypothesis
import pytest

from awbflow.db import migrations
from awbflow.db.database import Database
from awbflow.domain.sites import HttpChannel, Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.ports import STATE_FOLDER, Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.operations.setup import set_up
from awbflow.queue import outbox
from awbflow.sites import store as sites
from tests.support.basics import RecordedEvents

_PLUGINS = "needs", "reuse", "shared_servers", "browser", "console_routes", "fixtures", "stepwise", "families"
pytest_plugins = [f"tests.support.{name}" for name in _PLUGINS]

outbox.NewEvents = RecordedEvents

hypothesis.settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("AWBFLOW_")]:
    del os.environ[name]  # they may point at a real deployment


@pytest.fixture(scope="session")
def migrated_postgresql(servers):
    """This and the next are copied, which is much quicker than migrating for each test."""
    name = f"migrated_{os.getpid()}"  # each worker's own, since one that is in use cannot be copied
    with closing(Database.postgresql(servers.postgres.create_database(name), 2)) as database:
        migrations.migrate(database)
    return name


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    with closing(Database.sqlite(path := tmp_path_factory.mktemp("migrated") / "awbflow.sqlite")) as database:
        migrations.migrate(database)
    return path


@pytest.fixture
def cluster_environment(servers, request):
    """The variables of a deployment of its own on the real servers."""
    quick = {"AWBFLOW_KAFKA_PARTITIONS": "2", "AWBFLOW_KAFKA_SESSION_SECONDS": "3"}
    quick["AWBFLOW_DATABASE_TIMEOUT_SECONDS"] = "300"  # tests of races hold locks, for long on a busy machine
    name = f"t{secrets.token_hex(4)}"
    if {"cluster", "ports"} & set(request.fixturenames):
        servers.postgres.create_database(name, like=request.getfixturevalue("migrated_postgresql"))
    yield servers.environment(name) | quick | {"AWBFLOW_KAFKA_MAX_POLL_INTERVAL_SECONDS": "4"}
    servers.postgres.drop_database(name)


@pytest.fixture
def cluster_settings(cluster_environment, monkeypatch):
    for name, value in cluster_environment.items():
        monkeypatch.setenv(name, value)
    return ClusterSettings()


def _ready(ports, out):
    RecordedEvents.by_database.pop(ports.database.engine.url, None)  # a folder's name may be used again
    set_up(ports)
    out.mkdir()
    with ports.database.transaction() as db:
        for name in ("yyz", "lej"):
            (out / name).mkdir()
            sites.create(db, Site(name, {"folder": FolderTarget(str(out / name))}, {"http": HttpChannel()}))
    return closing(ports.database)


@pytest.fixture
def embedded(tmp_path, migrated_sqlite):
    """Ports that are set up, with sites yyz and lej, which deliver to tmp_path/out/NAME."""
    (tmp_path / STATE_FOLDER).mkdir(exist_ok=True)
    shutil.copy(migrated_sqlite, tmp_path / STATE_FOLDER)
    ports = Ports.embedded(tmp_path)
    with _ready(ports, tmp_path / "out"):
        yield ports


class _TopicsWhenUsed:
    """Kafka's bus. Most tests never touch it, and the thousands of topics that they would leave slow the broker."""

    def __init__(self, bus):
        self._bus, self._lanes, self._lock = bus, {}, Lock()

    def set_up(self, lane, topics):
        self._lanes[lane] = [*self._lanes.get(lane, ()), *topics]

    def __getattr__(self, name):
        with self._lock:
            for lane, topics in self._lanes.items():
                self._bus.set_up(lane, list(dict.fromkeys(topics)))
            self._lanes = {}
        return getattr(self._bus, name)


@pytest.fixture
def cluster(cluster_settings, tmp_path):
    ports = Ports.cluster(cluster_settings)
    ports = replace(ports, bus=_TopicsWhenUsed(ports.bus), home=tmp_path)
    with _ready(ports, tmp_path / "out"):
        yield ports


@pytest.fixture(params=["embedded", "cluster"])
def ports(request):
    return request.getfixturevalue(request.param)
