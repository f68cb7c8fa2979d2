from contextlib import closing

import pytest

from awbflow.domain.limits import Limits
from awbflow_batch.assemble import Assembler
from tests.support.print_room import Room


@pytest.fixture(scope="package")
def printer():
    with closing(Assembler(Limits(page_pixels=100_000))) as printer:  # small frames are quick
        yield printer


@pytest.fixture
def room(ports, printer):
    return Room(ports, printer)


@pytest.fixture
def small_room(embedded, printer):
    """For rules that do not depend on the database."""
    return Room(embedded, printer)
