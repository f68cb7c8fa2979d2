from contextlib import closing

import pytest

from awbflow.domain.limits import Limits
from awbflow_render.renderer import Renderer


@pytest.fixture(scope="package")
def renderer():
    with closing(Renderer(Limits())) as renderer:
        yield renderer
