import pytest

from awbflow.infra.encryption import master_keys
from tests.support.station import Station


@pytest.fixture(autouse=True)
def master_key(monkeypatch, tmp_path):
    """Encryption is on in all these tests."""
    (path := tmp_path / "master.key").write_text(master_keys.new_key() + "\n")
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", f"file:{path}")
    return path


@pytest.fixture
def station(ports, tmp_path):
    return Station(ports, tmp_path / "out" / "yyz")


@pytest.fixture
def small_station(embedded, tmp_path):
    return Station(embedded, tmp_path / "out" / "yyz")
