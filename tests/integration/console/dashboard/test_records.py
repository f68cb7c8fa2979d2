"""The pages of one shipment, submission or batch, and their downloads."""

import pymupdf
import pytest

from awbflow.domain.outcomes import UNAIDED, Reason
from awbflow_console.dashboard import batch_pages
from tests.support.basics import receive
from tests.support.console import YYZ, trail, visitor, words
from tests.support.dashboard import held, link, linked, listing, repeating
from tests.support.print_room import ONE, THREE, TWO


def texts(response):
    return [page.get_text().strip() for page in pymupdf.open(stream=response.content)]


def test_a_shipments_pdf_has_each_page_once_in_order_and_none_that_was_refiled(app, room):
    first = room.add(ONE, "a", 2)
    room.file(room.add(ONE, "b"), {TWO: [1]})
    room.file(room.receive("c", 3), {TWO: [1], ONE: [2, 3]})
    repeating(room, ONE, "d", 2, [1], first)
    repeating(room, ONE, "e", 1, [1], first)
    repeating(room, ONE, "f", 1, [1], None)
    client = visitor(app, "viewer")

    pdf = client.get(f"{YYZ}/shipments/{ONE}/pdf")
    assert texts(pdf) == ["a1", "a2", "c2", "c3", "d2", "f1"]
    assert pdf.headers["content-disposition"] == f'attachment; filename="{ONE}.pdf"'
    said = words(client.get(f"{YYZ}/shipments/{ONE}"))
    assert [part.split()[-1] for part in said.split(" a.pdf ")[:-1]] == ["1", "Withdrawn", "2", "3", "Repeat", "Repeat"]
    assert "6 pages" in said
    assert client.get(f"{YYZ}/shipments/{THREE}/pdf").status_code == 404
    assert visitor(app, "viewer", site="lej").get(f"/console/sites/lej/shipments/{ONE}/pdf").status_code == 404


def test_a_timeline_leads_to_the_very_page_of_its_batch_and_tells_of_a_refiling(app, room):
    room.add(ONE, "a", 2)
    path, client = f"{YYZ}/submissions/{(moved := room.add(TWO, 'b', 2))}", visitor(app, "viewer")
    assert "To come A print batch" in words(client.get(path))
    room.print_all()
    assert "Batch 001 , pages 5\u20136" in words(page := client.get(path))
    assert (room.paper()[4:6], link(page, "pages 5\u20136")[-7:]) == (["b1", "b2"], "#page-5")
    assert "Being delivered PENDING_PRINT/PRINT_STACK_BATCH_001.pdf" in words(page)

    room.file(moved, {THREE: [1, 2]})
    room.print_all()
    said = words(client.get(path))
    places = [said.index(step) for step in ("Received", "Filed Pages", "Batch 001", "Refiled", "Batch 002")]
    assert places == sorted(places)
    old, new = (words(client.get(f"{YYZ}/batches/{one.id}")) for one in room.batches())
    assert [page.count("Refiled or withdrawn since") for page in (old, new)] == [1, 0]
    assert f"CorrectsBatch001,under{TWO}" in new.replace(" ", "")


@pytest.mark.parametrize("reason", [*UNAIDED, Reason.TOO_UNCERTAIN])
def test_no_page_ties_an_unaided_case_to_the_systems_answer(small_app, embedded, reason):
    listing(embedded, {ONE: 1})
    case, client = held(embedded, reason, ONE), visitor(small_app, "administrator")
    by_number = [client.get(f"{YYZ}/{path}") for path in (f"search?q={ONE}", f"shipments/{ONE}", "shipments")]
    by_number.append(client.post(f"{YYZ}/shipments", data={"numbers": ONE}))
    told = [case in page.text for page in by_number]
    told.append(ONE in words(client.get(f"{YYZ}/submissions/{case}")).replace(" ", ""))
    assert told == [reason not in UNAIDED] * 5


@pytest.mark.parametrize(
    ("name", "saved_as"),
    [
        ('=x";\r\n<svg>.html', "_x_____svg_.html.bin"),
        ("发票.pdf", "%E5%8F%91%E7%A5%A8.pdf"),
        ("a\u202efdp.exe", "a_fdp.exe.bin"),
    ],
)
def test_a_senders_file_is_downloaded_under_a_safe_name_and_type(small_app, embedded, name, saved_as):
    path = f"submissions/{receive(embedded, b'<script>', name)}/original"
    file = visitor(small_app, "viewer").get(f"{YYZ}/{path}")
    assert (file.content, file.headers["content-type"]) == (b"<script>", "application/octet-stream")
    assert file.headers["content-disposition"] == f"attachment; filename*=UTF-8''{saved_as}"
    assert visitor(small_app, "viewer", site="lej").get(f"/console/sites/lej/{path}").status_code == 404


def test_batches_are_listed_downloaded_and_reprinted_by_a_supervisor(app, ports, room, monkeypatch):
    monkeypatch.setattr(batch_pages, "MOST_SHOWN", 1)
    for number in ONE, TWO:
        room.add(number)
        room.print_all()
    (first, second), viewer, supervisor = room.batches(), visitor(app, "reviewer"), visitor(app, "supervisor")
    newest = viewer.get(f"{YYZ}/batches")
    older = viewer.get(link(newest, "Older"))
    assert (linked(newest, "batches"), linked(older, "batches"), link(older, "Older")) == (
        [second.id],
        [first.id],
        None,
    )

    path = f"{YYZ}/batches/{first.id}"
    assert texts(viewer.get(f"{path}/pdf")) == room.paper(0)
    assert viewer.get(f"{path}/tiff").content[:2] == b"II"
    assert ["Reprint" in words(one.get(path)) for one in (viewer, supervisor)] == [False, True]
    assert viewer.post(f"{path}/reprint").status_code == 403
    again = supervisor.post(f"{path}/reprint").headers["location"]
    assert "It is being built" in words(supervisor.get(again))
    assert "not built yet" in words(supervisor.get(f"{again}/pdf"))
    assert [one.actor for one in trail(ports, "batch.reprint")] == ["user supervisor-of-yyz"]
    assert visitor(app, "viewer", site="lej").get(f"/console/sites/lej/batches/{first.id}").status_code == 404
