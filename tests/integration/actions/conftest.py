from contextlib import closing
from dataclasses import replace

import pytest

from awbflow.db.tables.columns import metadata
from awbflow.domain.limits import Limits
from awbflow.domain.sites import HttpChannel, Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.objects.keys import CHECKPOINTS, SITES
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.operations.setup import set_up
from awbflow.sites import store as sites
from awbflow_batch.assemble import Assembler
from tests.support.basics import RecordedEvents
from tests.support.deliveries import DEPLOYMENT
from tests.support.desk import Desk


@pytest.fixture(scope="session")
def _deployment(servers):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in servers.environment(DEPLOYMENT).items():
            patch.setenv(name, value)
        ports = Ports.cluster(ClusterSettings(kafka_partitions=1))
        set_up(ports)
    with closing(ports.database):
        yield ports


@pytest.fixture
def cluster(_deployment, tmp_path):
    """One deployment, emptied for each test: these publish nothing, and a new one costs a second."""
    RecordedEvents.by_database.pop(_deployment.database.engine.url, None)
    with _deployment.database.transaction() as db:
        for table in reversed(metadata.sorted_tables):
            if table.name != "audit":  # which is append-only
                db.execute(table.delete())
        for name in "yyz", "lej":
            (out := tmp_path / "out" / name).mkdir(parents=True)
            sites.create(db, Site(name, {"folder": FolderTarget(str(out))}, {"http": HttpChannel()}))
    for prefix in CHECKPOINTS, SITES:  # or the emptied database would be taken for a restored one
        _deployment.objects.purge(prefix)
    return replace(_deployment, home=tmp_path)


@pytest.fixture(autouse=True)
def _no_instance_metadata(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(scope="module")
def printer():
    with closing(Assembler(Limits())) as made:
        yield made


@pytest.fixture
def desk(station, printer, tmp_path):
    return Desk(station, printer, tmp_path / "out" / "yyz")


@pytest.fixture
def small_desk(small_station, printer, tmp_path):
    return Desk(small_station, printer, tmp_path / "out" / "yyz")
