"""What is attached inside a PDF is filed and printed with it, and never stops it."""

from contextlib import closing
from io import BytesIO

import pymupdf
import pytest

from awbflow.db import tables
from awbflow.decisions import manual_review
from awbflow.domain import families
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.policy import Policy
from awbflow.infra.settings import Settings
from awbflow.submissions import store as submissions
from awbflow_admin.identify import Identifier, terms_of
from awbflow_admin.recovery.verify import Verifier
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.replay.rebuild import rebuild_all
from devstack.samples import invoice, scanned
from tests.support.attachments import CERTIFICATE, STACK, STRANGERS, carrying, noted
from tests.support.basics import eventually, result, rows
from tests.support.containers import eml, zipped
from tests.support.erasure import MARKER, erase, in_the_clear, preview, showing, text_of, with_the_key
from tests.support.families import A, B
from tests.support.invoice_stacks import invoices
from tests.support.pdf_drawing import document
from tests.support.stages import latest
from tests.support.station import Station

LOCKED = "locked.pdf", document("Secret").tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="x")


@pytest.fixture
def station(ports, tmp_path):
    return Station(ports, tmp_path)


@pytest.fixture
def small_station(embedded, tmp_path):
    return Station(embedded, tmp_path)


def test_an_attachment_is_tied_to_its_carrier_which_keeps_its_own_result(post):
    carrier = post.take(carrying(invoice(A), CERTIFICATE, LOCKED), "invoice.pdf")
    assert post.said("invoice.pdf", "certificate.pdf", "locked.pdf") == [A, A, "password_protected"]
    own, attached = result(post.ports, carrier), result(post.ports, post.id_of("certificate.pdf"))
    assert (own.status, own.pages, attached.parent) == ("matched", 1, carrier)
    with post.ports.database.reading() as db:
        submission = submissions.get(db, "yyz", attached.id)
    (replayed,) = rebuild_all(post.ports, submission)
    tie = replayed.before.documents[0].tie
    assert (replayed.result, tie.kind, tie.submission, tie.page) == ("same", "attached", carrier, 1)

    post.handle("again", "submitted", latest(post.ports, "submitted", carrier))
    assert len(post.names()) == 3


ARRIVALS = {
    "on a page of a stack": ("a.pdf", carrying(STACK, CERTIFICATE, page=2), {"certificate.pdf": B}),
    "on a whole stack": ("a.pdf", carrying(STACK, CERTIFICATE), {"a.pdf": A, "certificate.pdf": "no_tie"}),
    "another shipment's": ("a.pdf", carrying(invoice(A), ("b.pdf", invoice(B, seed=2))), {"a.pdf": A, "b.pdf": B}),
    "other parties' invoice": ("a.pdf", carrying(invoice(A), ("b.pdf", STRANGERS)), {"b.pdf": "no_tie"}),
    "named for another": ("a.pdf", carrying(invoice(A), (f"{B}.pdf", CERTIFICATE[1])), {f"{B}.pdf": B}),
    "a misnamed carrier": (f"{B}.pdf", carrying(invoice(A), CERTIFICATE), {"certificate.pdf": "name_contradicted"}),
    "nested": (
        "a.pdf",
        carrying(invoice(A), ("m.eml", eml(("z.zip", zipped(("b.pdf", carrying(CERTIFICATE[1], CERTIFICATE))))))),
        {"b.pdf": A, "certificate.pdf": A},
    ),
    "zipped with another shipment": (
        "a.pdf",
        carrying(invoice(A), ("z.zip", zipped(CERTIFICATE, ("b.pdf", invoice(B, seed=2))))),
        {"certificate.pdf": "no_tie"},
    ),
    "in a mail of two shipments": (
        "m.eml",
        eml(("a.pdf", carrying(invoice(A), CERTIFICATE)), ("b.pdf", invoice(B, seed=2))),
        {"certificate.pdf": A},
    ),
    "locked, in a mail that gives the number": (
        "m.eml",
        eml(("a.pdf", carrying(invoice(None), LOCKED)), subject=f"AWB {A}"),
        {"a.pdf": A},
    ),
    "with the carrier's number": ("a.pdf", carrying(invoice(None), ("b.pdf", invoice(A, pages=2))), {"a.pdf": A}),
    "long notes": ("a.pdf", noted(STACK, "Keep cool. " * 900, page=2), {"notes on page 2.pdf": B}),
    "endless notes": ("a.pdf", noted(STACK, "Cool " * 21_000), {"a.pdf": A, "notes on page 1.pdf": "file_too_large"}),
}


@pytest.fixture(scope="module")
def identifier():
    with closing(Identifier(Settings(), terms_of(Policy()), ListSnapshot({A, B}))) as made:
        yield made


def identified(identifier, name, content):
    found = identifier.identify(name, BytesIO(content))
    return {one.file: one.outcome.reason or next((f.awb for f in one.outcome.filings), None) for one in found}


@pytest.mark.parametrize("arrival", ARRIVALS)
def test_identify_and_the_stages_place_attachments_alike(small_post, identifier, arrival):
    name, content, wanted = ARRIVALS[arrival]
    small_post.take(content, name)
    assert small_post.said(*wanted) == list(wanted.values())
    assert wanted.items() <= identified(identifier, name, content).items()


def test_an_attachment_finds_its_carrier_among_too_many_files(small_post, monkeypatch):
    monkeypatch.setattr(families, "MOST_IN_A_FAMILY", 1)
    small_post.take(carrying(invoice(A), CERTIFICATE, ("copy.pdf", CERTIFICATE[1])), "a.pdf")
    assert small_post.said("a.pdf", "certificate.pdf", "copy.pdf") == [A, A, A]


def test_attachments_past_a_limit_are_one_case_and_the_carrier_goes_on(small_post):
    pdf = invoice(A)
    for level in range(6):
        pdf = carrying(invoice(A), (f"{level}.pdf", pdf))
    small_post.take(pdf, "a.pdf")
    assert small_post.said("a.pdf", "1.pdf", "attachments") == [A, A, "nested_too_deep"]


def test_a_note_on_a_scan_holds_the_page_and_files_nothing(identifier):
    assert identified(identifier, "a.pdf", noted(scanned(invoice(None)), f"Air Waybill No: {A}")) == {
        "a.pdf": "only_mentioned"
    }


@pytest.mark.parametrize("is_scan", [False, True])
def test_a_resend_prints_only_what_has_been_added(small_station, is_scan):
    station, pdf = small_station, scanned(invoice(A)) if is_scan else invoice(A)
    resends = {
        "first.pdf": pdf,
        "noted.pdf": noted(pdf, "Declare USD 30,230.00"),
        "changed.pdf": noted(pdf, "Declare USD 30,280.00"),
        "saved again.pdf": noted(pdf, "Declare USD 30,280.00") + b"\n",
        "carrying.pdf": carrying(pdf, CERTIFICATE),
    }
    with station.live(delivering=True):
        for count, (name, content) in enumerate(resends.items(), 1):
            station.take(name, content)
            eventually(lambda count=count: len(rows(station.ports, tables.screenings)) >= count)
        eventually(lambda: len(rows(station.ports, tables.batch_parts)) == 4)
    held = [result(station.ports, one.id).duplicate_pages for one in rows(station.ports, tables.submissions)]
    assert sorted(held) == [[], [], [], [], [1], [1]]
    assert [result(station.ports, station.ids[name]).duplicate_pages for name in resends] == [[], [], [], [1], [1]]
    assert len(rows(station.ports, tables.amendments)) == 2


def test_erasing_an_attachments_shipment_leaves_the_carrier_its_pages(station):
    ports = station.ports
    with station.live(delivering=True):
        station.take("a.pdf", carrying(invoices((A, "OTTER")), ("b.pdf", invoices((B, MARKER)))))
        eventually(lambda: len(rows(ports, tables.batch_parts)) == 2)
    attached = next(one.id for one in rows(ports, tables.submissions) if one.parent_id)
    with pytest.raises(Refused, match="attached inside"):
        preview(ports, attached)
    (share,) = preview(ports, B, "shipment").descent.shares
    assert share.goes_in_words == "what is attached inside it"

    with station.live(delivering=True):
        erase(ports, B, "shipment")
    carrier = station.do(submissions.get, "yyz", station.ids["a.pdf"])
    with pymupdf.open(stream=ports.objects.read(carrier.original)) as left:
        assert (left.embfile_count(), "OTTER" in left[0].get_text()) == (0, True)
    assert [(one.awb, one.pages) for one in result(ports, carrier.id).filings] == [(A, [1])]
    assert showing(MARKER, with_the_key(ports) | in_the_clear(ports)) == set()
    assert list(Verifier(ports, quick=False).findings(None)) == []


def test_erasing_from_a_stack_takes_only_that_shipments_notes_and_attachments(small_station):
    station, ports = small_station, small_station.ports
    stack = noted(noted(STACK, MARKER), "MARTEN", page=2)
    stack = carrying(carrying(stack, CERTIFICATE, page=1), ("kept.pdf", CERTIFICATE[1]), page=2)
    with station.live(delivering=True):
        station.take("a.pdf", stack)
        eventually(lambda: len(rows(ports, tables.batch_parts)) == 4)
        erase(ports, A, "shipment")
    assert {one.name for one in rows(ports, tables.submissions)} == {"a.pdf", "", "kept.pdf"}
    assert showing(MARKER, with_the_key(ports) | in_the_clear(ports)) == set()
    assert "MARTEN" in text_of(ports.objects.read(station.do(submissions.get, "yyz", station.ids["a.pdf"]).original))


def test_erasing_a_shipment_takes_its_rejected_attachments_and_lists_those_that_wait(post):
    stack = carrying(STACK, LOCKED, ("film.bin", b"\0\1" * 99), page=1)
    post.take(carrying(stack, ("other.bin", b"\0\2" * 99), page=2), "a.pdf")
    with post.ports.database.transaction() as db:
        for name in "film.bin", "other.bin":
            manual_review.decide(db, "yyz", post.id_of(name), ManualDecision(1, why="no paperwork"), "ann")
    seen = preview(post.ports, A, "shipment")
    assert seen.descent.ids == [post.id_of("film.bin")]
    assert [seen.remaining[post.id_of(one)] for one in ("locked.pdf", "other.bin")] == [
        "attached_to_it",
        "same_container",
    ]
