import pytest

from awbflow_console.dashboard import overview
from tests.integration.batches.conftest import printer, room, small_room

__all__ = ["printer", "room", "small_room"]


@pytest.fixture(autouse=True)
def figures_are_counted_each_time(monkeypatch):
    monkeypatch.setattr(overview.FIGURES, "seconds", 0)
