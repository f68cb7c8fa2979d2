from contextlib import closing
from dataclasses import dataclass, replace
from io import BytesIO

import pytest

from awbflow.domain.containers import Contents, UnpackBudget
from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.infra.disk import scratch_file
from awbflow.infra.sandbox.job import Job
from awbflow_render.containers import jobs
from awbflow_render.containers.unpacker import Unpacker, members_of

LIMITS = Limits(file_bytes=2 * MEGABYTE, members=20, unpacked_bytes=5 * MEGABYTE)


@dataclass
class Unpacked:
    contents: Contents
    members: list
    """Each one's name, and its bytes or why it has none."""

    @property
    def skipped(self):
        return [(one.name, one.why) for one in self.contents.skipped]

    @property
    def left_out(self):
        """What is skipped, beside a covering note."""
        return [one for one in self.skipped if one != ("mail text", "routine_text")]

    @property
    def subjects(self):
        return [one.subject for one in self.contents.members]


@pytest.fixture(scope="package")
def unpack():
    def run(data, print_text="auto", **room):
        with scratch_file() as packed:
            budget = replace(UnpackBudget.within(LIMITS), **room)
            contents = unpacker.unpack(BytesIO(data), budget, packed, print_text)
            members = [(one.name, one.refusal or file.read()) for one, file in members_of(contents, packed)]
        return Unpacked(contents, members)

    with closing(Unpacker(LIMITS)) as unpacker:
        yield run


@pytest.fixture
def unconfined():
    """The sandbox is started afresh after each damaged file, which would take these tests minutes."""

    def run(data, **room):
        with scratch_file() as source:
            source.write(data)
            source.seek(0)
            budget = replace(UnpackBudget.within(LIMITS), **room)
            return jobs.unpack(Job(source, BytesIO(), LIMITS, lambda: None), budget)

    return run


@pytest.fixture
def refusal(unconfined):
    def run(data, **room):
        with pytest.raises(BadDocument) as raised:
            unconfined(data, **room)
        return raised.value.reason

    return run
