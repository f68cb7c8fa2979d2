import pytest

from tests.support.station import Station


@pytest.fixture(autouse=True)
def master_key(new_master_key):
    """Encryption is on in all these tests."""
    return new_master_key


@pytest.fixture
def station(ports, tmp_path):
    return Station(ports, tmp_path / "out" / "yyz")


@pytest.fixture
def small_station(embedded, tmp_path):
    return Station(embedded, tmp_path / "out" / "yyz")
