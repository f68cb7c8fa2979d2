"""Whatever goes wrong between storing and committing, the store ends up holding only submissions' originals."""

from contextlib import closing
from datetime import timedelta

import pytest

from awbflow.db import tables
from awbflow.domain.errors import Unavailable
from awbflow.submissions import pending_objects, store as submissions
from awbflow_ingress.sweep import sweep
from awbflow_render.containers.unpacker import Unpacker
from tests.support.basics import receive, rows
from tests.support.unpacking import LIMITS, deliver, files


@pytest.fixture
def stored(ports, monkeypatch):
    """Gives the keys of the originals that are in the store."""
    keys, put = [], ports.objects.put
    monkeypatch.setattr(ports.objects, "put", lambda key, content: (keys.append(key), put(key, content)))
    return lambda: {key for key in keys if "/originals/" in key and ports.objects.exists(key)}


def sweep_an_hour_later(ports):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pending_objects, "LONGEST_WRITE", timedelta(seconds=-1))
        sweep(ports)


def test_what_was_stored_and_never_committed_is_swept_and_nothing_else(ports, stored, monkeypatch):
    def crash(*_):
        raise Unavailable

    archive = receive(ports, files(2))
    with closing(Unpacker(LIMITS)) as unpacker:
        with monkeypatch.context() as patch:
            patch.setattr(submissions, "add", crash)
            for attempt in (lambda: receive(ports), lambda: deliver(ports, unpacker, archive)):
                with pytest.raises(Unavailable):
                    attempt()
        deliver(ports, unpacker, archive)
    sweep(ports)
    assert len(stored()) == 6  # their writers may still be at work
    sweep_an_hour_later(ports)
    assert stored() == {row.original for row in rows(ports, tables.submissions)}
    assert (len(stored()), rows(ports, tables.strays)) == (3, [])


def test_a_file_that_is_swept_before_its_commit_is_not_received(ports, monkeypatch):
    put = ports.objects.put
    monkeypatch.setattr(ports.objects, "put", lambda *given: (put(*given), sweep_an_hour_later(ports)))
    with pytest.raises(Unavailable):
        receive(ports)
    assert rows(ports, tables.submissions) == []


def test_the_beginning_that_a_crash_left_in_a_folder_is_swept(embedded, monkeypatch):
    def crash(*_, **__):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.replace", crash)
        patch.setattr("pathlib.Path.unlink", crash)
        with pytest.raises(SystemExit):
            receive(embedded)
    (part,) = embedded.home.rglob(".*.part")
    sweep_an_hour_later(embedded)
    assert not part.exists()
