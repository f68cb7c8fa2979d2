import pytest

from tests.support.station import Station


@pytest.fixture
def station(ports, tmp_path):
    return Station(ports, tmp_path / "out" / "yyz")


@pytest.fixture
def small_station(embedded, tmp_path):
    return Station(embedded, tmp_path / "out" / "yyz")
