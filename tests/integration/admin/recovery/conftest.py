import pytest

from tests.integration.retention.conftest import master_key, small_station  # noqa: F401
from tests.support.station import Station


@pytest.fixture
def big_station(cluster, tmp_path):
    return Station(cluster, tmp_path / "out" / "yyz")


@pytest.fixture
def vault(tmp_path_factory):
    """For backups, outside the embedded folder."""
    return tmp_path_factory.mktemp("vault")
