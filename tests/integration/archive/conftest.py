from contextlib import ExitStack, closing

import pytest

from awbflow.archive.pool import ArchivePool
from awbflow.infra.settings import Settings
from devstack.archive import FakeArchive
from tests.support.archive import site_at


@pytest.fixture
def stand_in():
    with FakeArchive().serving() as server:
        yield server


@pytest.fixture
def token_file(tmp_path, stand_in):
    (path := tmp_path / "token").write_text(stand_in.token + "\n")
    return path


@pytest.fixture
def site(stand_in, token_file):
    return site_at(stand_in.url, token_file)


@pytest.fixture
def opened():
    """Makes an Archives or a Shelf. Unless told otherwise, it meets no deadline and never ends its rest."""
    with ExitStack() as stack:

        def make(kind=ArchivePool, **settings):
            patient = {
                "archive_timeout_seconds": 60,
                "archive_download_timeout_seconds": 60,
                "archive_rest_seconds": 3600,
            }
            return stack.enter_context(closing(kind(Settings(**patient | settings))))

        yield make
