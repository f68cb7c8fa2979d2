import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import BytesIO

import pytest

from awbflow.domain.errors import Unavailable
from awbflow.infra.objects.folder import FolderObjects
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.objects.s3 import S3Objects
from tests.support.basics import down


@pytest.fixture(params=["folder", "s3"])
def side(request):
    return request.param


@pytest.fixture
def unmade(side, request, tmp_path):
    if side == "s3":
        return S3Objects(request.getfixturevalue("cluster_settings"))
    return FolderObjects(tmp_path / "objects")


@pytest.fixture
def objects(unmade):
    unmade.set_up()
    return unmade


@pytest.fixture
def outage(side, request, tmp_path):
    @contextmanager
    def unmounted():
        (tmp_path / "objects").rename(tmp_path / "away")
        yield
        (tmp_path / "away").rename(tmp_path / "objects")

    return down(request.getfixturevalue("servers").s3) if side == "s3" else unmounted()


@pytest.mark.parametrize("size", [0, 1, 20_000_000])
def test_an_object_comes_back_whole_wherever_its_file_stood(objects, size):
    content = BytesIO(os.urandom(size))
    content.seek(0, os.SEEK_END)
    objects.put("a/b/c", content)
    with objects.open("a/b/c") as stored:
        assert stored.read() == content.getvalue()
        assert stored.seek(0) == 0


def test_a_key_is_not_confused_with_its_neighbours(objects):
    objects.put("a/bc", BytesIO(b"x"))
    assert objects.exists("a/bc")
    for key in ("a", "a/b", "a/bcd"):
        assert not objects.exists(key)
        with pytest.raises(MissingObject):
            objects.read(key)


def test_deleting_and_setting_up_are_safe_to_repeat(objects):
    for key in ("kept", "gone"):
        objects.put(key, BytesIO(b"x"))
    objects.delete("gone")
    objects.delete("gone")
    objects.set_up()
    assert (objects.exists("kept"), objects.exists("gone")) == (True, False)


def test_readers_never_see_a_mixture_of_two_writers(objects):
    versions = [bytes([n]) * 500_000 for n in range(8)]

    def write_then_read(content):
        objects.put("key", BytesIO(content))
        return objects.read("key")

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(write_then_read, versions)) <= set(versions)


def every_use(objects):
    return (
        objects.check,
        lambda: objects.put("key", BytesIO(b"new")),
        lambda: objects.read("key"),
        lambda: objects.exists("key"),
        lambda: objects.delete("key"),
    )


def test_a_store_that_was_never_made_is_an_outage_and_not_empty(unmade):
    for use in every_use(unmade):
        with pytest.raises(Unavailable):
            use()


def test_an_outage_is_told_from_a_missing_object_and_loses_nothing(objects, outage):
    objects.put("key", BytesIO(b"kept"))
    with outage:
        for use in every_use(objects):
            with pytest.raises(Unavailable):
                use()
    assert objects.read("key") == b"kept"
