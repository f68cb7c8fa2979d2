"""A locked file's password."""

import pytest

from awbflow.db import tables
from awbflow.infra.settings import Settings
from awbflow.submissions.derivatives import UNLOCKED
from awbflow.worker import publisher
from awbflow_match.decide import stage as decide
from awbflow_match.extract import stage as extract
from awbflow_render import stage as render
from devstack.samples import PASSWORD, awb, invoice, locked
from tests.support.basics import eventually, receive, result, rows, working
from tests.support.console import trail, visitor
from tests.support.review_screen import filed, post
from tests.support.stages import set_list

AWB = awb(1)


@pytest.fixture
def arrive(embedded):
    def arrive(content):
        case = receive(embedded, content)
        eventually(lambda: result(embedded, case).status != "pending")
        return case

    set_list(embedded, AWB)
    with working(embedded, publisher.stage(), render.stage(Settings()), extract.stage(), decide.stage(Settings())):
        yield arrive


def test_one_password_opens_every_copy_now_and_later_and_is_kept_nowhere(small_app, embedded, arrive, tmp_path, capfd):
    content, ana = locked(invoice(AWB, pages=2)), visitor(small_app, "reviewer")
    first, twin = arrive(content), arrive(content)
    assert post(ana, first, "unlock", password="pässword\0").json() == {"detail": "That password does not open it."}
    assert rows(embedded, tables.derivatives) == []
    assert post(ana, first, "unlock", password=PASSWORD).status_code == 200
    eventually(lambda: filed(embedded, first) == filed(embedded, twin) == [(AWB, [1, 2])])
    assert [one.subject for one in trail(embedded, "case.unlock")] == [first, first, twin]

    for one in rows(embedded, tables.derivatives):  # as for a newer render, which reuses nothing
        if not one.key.endswith(UNLOCKED):
            embedded.objects.delete(one.key)
    assert filed(embedded, arrive(content)) == [(AWB, [1, 2])]

    kept = b"".join(one.read_bytes() for one in tmp_path.rglob("*") if one.is_file())
    assert (first.encode() in kept, PASSWORD.encode() in kept) == (True, False)
    assert PASSWORD not in "".join(capfd.readouterr())


def test_unlocking_does_not_make_a_file_that_has_lost_a_page_look_whole(small_app, embedded, arrive):
    content, ana = locked(invoice(AWB, pages=2)), visitor(small_app, "reviewer")
    case, junk = arrive(content.replace(b"/Count 2", b"/Count 1")), arrive(b"\x00\x01 no document")
    assert "damaged" in post(ana, case, "unlock", password=PASSWORD).json()["detail"]
    assert (post(ana, junk, "unlock", password=PASSWORD).status_code, rows(embedded, tables.derivatives)) == (409, [])
