from contextlib import closing

import pytest

from awbflow.domain.limits import Limits
from awbflow_batch.assemble import Assembler


@pytest.fixture(scope="package")
def printer():
    with closing(Assembler(Limits())) as printer:
        yield printer
