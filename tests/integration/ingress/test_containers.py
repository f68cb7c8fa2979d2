"""Render's expanding of containers, against both databases and stores."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from threading import Barrier

import pytest

from awbflow.db import tables
from awbflow.domain.errors import BadDocument, Unavailable
from awbflow_render.containers.unpacker import Unpacker
from tests.support.basics import emitted, receive, result, rows
from tests.support.containers import eml, picture, zipped
from tests.support.unpacking import LIMITS, deliver, files


@pytest.fixture(scope="module")
def unpackers():
    with closing(Unpacker(LIMITS)) as one, closing(Unpacker(LIMITS)) as other:
        yield one, other


def members(ports, parent):
    return [row for row in rows(ports, tables.submissions) if row.parent_id == parent]


def test_members_are_linked_to_their_mail_and_redelivery_makes_no_more(ports, unpackers, monkeypatch):
    def put_until_full(key, content, put=ports.objects.put):
        put(key, content)
        raise Unavailable("objects: no space left")

    mail = receive(ports, eml(("a.pdf", b"a"), ("in.zip", zipped(("b.pdf", b"b"))), ("image001.png", picture(9, 9))))
    with monkeypatch.context() as broken:
        broken.setattr(ports.objects, "put", put_until_full)
        with pytest.raises(Unavailable):
            deliver(ports, unpackers[0], mail)
    assert (members(ports, mail), result(ports, mail).status) == ([], "pending")

    for _ in range(2):
        deliver(ports, unpackers[0], mail)
    first, archive = members(ports, mail)
    deliver(ports, unpackers[0], archive.id)
    (second,) = members(ports, archive.id)
    for member, name, content in ((first, "a.pdf", b"a"), (second, "b.pdf", b"b")):
        assert (member.name, member.root_id, member.subject) == (name, mail, "Documents")
        assert member.sender == "Ana <ana@shipper.example>"
        with ports.objects.open(member.original) as original:
            assert original.read() == content
    assert (result(ports, mail).status, [one.why for one in result(ports, mail).skipped]) == (
        "expanded",
        ["signature_logo", "routine_text"],
    )
    assert len(emitted(ports, "submitted")) == 4


def at_once(ports, unpackers, monkeypatch, *submission_ids):
    """Each has looked at the limits and unpacked before either commits. Gives their refusals."""
    together = Barrier(2)

    def unpack_and_wait(unpack, *arguments):
        contents = unpack(*arguments)
        together.wait(60)
        return contents

    for unpacker in unpackers:
        monkeypatch.setattr(unpacker, "unpack", partial(unpack_and_wait, unpacker.unpack))
    with ThreadPoolExecutor() as workers:
        runs = [workers.submit(deliver, ports, *one) for one in zip(unpackers, submission_ids, strict=True)]
    return [run.exception().reason for run in runs if run.exception()]


def test_two_workers_on_one_container_make_its_members_once(ports, unpackers, monkeypatch):
    archive = receive(ports, files(3))
    assert at_once(ports, unpackers, monkeypatch, archive, archive) == []
    assert (len(members(ports, archive)), len(emitted(ports, "submitted"))) == (3, 4)


@pytest.mark.parametrize(
    ("inner", "reason"), [(files(2), "too_many_members"), (files(1, 3000), "unpacks_too_large")], ids=["count", "size"]
)
def test_containers_inside_one_file_share_its_limits_even_in_a_race(ports, unpackers, monkeypatch, inner, reason):
    outer = receive(ports, zipped(("1.zip", inner), ("2.zip", inner)))
    deliver(ports, unpackers[0], outer)
    both = [member.id for member in members(ports, outer)]
    assert at_once(ports, unpackers, monkeypatch, *both) == [reason]
    assert sorted(bool(members(ports, one)) for one in both) == [False, True]


def test_nesting_ends_at_the_limit(embedded, unpackers):
    current = receive(embedded, zipped(("2.zip", zipped(("3.zip", files(1))))))
    for _ in range(2):
        deliver(embedded, unpackers[0], current)
        current = members(embedded, current)[0].id
    with pytest.raises(BadDocument, match="nested_too_deep"):
        deliver(embedded, unpackers[0], current)
