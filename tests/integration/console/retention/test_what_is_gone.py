"""Pages and routes about what has been erased, has expired, or is missing from the store."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pymupdf
import pytest
from sqlalchemy import text, update

from awbflow.db import tables
from awbflow.decisions import cases, store as decisions
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.infra.settings import Settings
from awbflow.retention import holds
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker import publisher
from awbflow_admin.wiring import Service, stages
from awbflow_console.app import create_app
from awbflow_console.pictures import Picture
from awbflow_console.retention import lineage_summary
from awbflow_match.metrics import deadlines
from awbflow_match.metrics.deadlines import Span
from awbflow_outbox.retention import expiry
from devstack.samples import invoice
from tests.support.api import URL, assert_problem, client
from tests.support.basics import AWAITED_LOCKS, emitted, eventually, receive, result, rows, working
from tests.support.console import YYZ, address, trail, visitor, words
from tests.support.console_routes import SITE, ask, routes
from tests.support.dashboard import decide, held
from tests.support.erasure import age, erase, order, spoil, stored
from tests.support.review_screen import post


def walk(boss, things, *submission_ids):
    """A fault in a route is raised here."""
    every = [path for method, path in routes(boss.app) if method == "GET" and path.startswith(SITE)]
    asked = [(path, one) for one in submission_ids for path in every if "{submission_id}" in path or "/data/" in path]
    for path, one in [*asked, *((path, things["submission_id"]) for path in every)]:
        answer = ask(boss, "GET", path, things | {"submission_id": one, "repeat": one})
        assert answer.status_code in (200, 404, 409, 410, 422), path


def first_of(ports):
    return min(rows(ports, tables.submissions), key=lambda row: row.arrival).id


def test_every_page_copes_with_loss_expiry_and_erasure(small_app, embedded, things):
    boss, api, first = visitor(small_app, "administrator"), client(embedded), first_of(embedded)
    case, repeat = things["submission_id"], things["repeat"]
    holds.lift(embedded, "yyz", things["hold_id"], "test", "test")

    for key in stored(embedded):
        spoil(embedded, key)
    walk(boss, things, first, repeat)
    damaged = boss.get(f"{YYZ}/submissions/{first}/original")
    assert (damaged.status_code, "damaged" in words(damaged)) == (410, True)
    assert boss.get(f"{YYZ}/shipments/{things['awb']}/pdf").status_code == 410

    age(embedded, tables.submissions, "received_at", 3000, tables.submissions.c.id == first)
    age(embedded, tables.decisions, "decided_at", 3000, tables.decisions.c.submission_id == first)
    with embedded.database.transaction() as db:  # retention waits for deliveries, and no courier runs now
        db.execute(update(tables.actions).values(state="done", done_at=now()))
    list(expiry._originals(embedded, "yyz", now() - timedelta(days=2900)))
    walk(boss, things, first, repeat)
    assert boss.get(f"{YYZ}/submissions/{first}/original").status_code == 410
    for path in f"/submissions/{first}", f"/cases/{first}", f"/repeats/{repeat}":
        said = words(boss.get(YYZ + path))
        assert ("end of its retention" in said, "Download the original" in said) == (True, False), path

    erase(embedded, first), erase(embedded, case)
    walk(boss, things, first, repeat)
    assert "It has been erased" in words(boss.get(f"{YYZ}/repeats/{repeat}"))
    assert "An erased file" in words(boss.get(f"{YYZ}/submissions/{case}"))
    report = words(boss.get(f"{YYZ}/report"))
    assert ("The totals reconcile" in report, "+ 2 erased" in report) == (True, True)
    for method, path in routes(small_app):
        if method == "POST" and "{submission_id}" in path and not path.endswith(("/claim", "/renew", "/free")):
            assert ask(boss, method, path, things | {"repeat": first}).status_code == 410, path
    assert post(boss, case, "renew", claim=1).json()["version"] == 0

    assert [api.get(f"{URL}/{first}{path}").json()["status"] for path in ("", "/lineage")] == ["erased"] * 2
    assert len(api.get(URL, params={"status": "erased"}).json()["items"]) == 3
    assert "erased" in api.get("/openapi.json").json()["components"]["schemas"]["Status"]["enum"]
    (repeated,) = api.get(f"{URL}/{repeat}/lineage").json()["repeats"]
    assert (repeated["original_submission"], repeated["original_document"]) == (None, None)
    assert_problem(api.post(f"{URL}/{first}/release"), 410)
    assert_problem(api.post(f"{URL}/{case}/decision", json={"supersedes": 1, "filings": [], "why": "w"}), 410)

    erase(embedded, "yyz", "site")
    walk(boss, things, repeat)
    assert not trail(embedded, "file.downloaded")


def test_downloads_are_in_the_lineage_and_none_outlives_an_order(small_app, embedded, things):
    viewer, boss, api = visitor(small_app, "viewer"), visitor(small_app, "administrator"), client(embedded)
    first, batch = first_of(embedded), f"/batches/{things['batch_id']}"
    for path in f"/submissions/{first}/original", f"/shipments/{things['awb']}/pdf", f"{batch}/pdf":
        assert viewer.get(YYZ + path).status_code == 200
    assert api.get(f"/v1{batch}/tiff").status_code == 200
    page = f"{YYZ}/submissions/{first}"
    assert "Shipment PDF, by viewer-of-yyz" in words(boss.get(page))
    assert "viewer-of-yyz" not in words(visitor(small_app, "reviewer", "clerk").get(page))

    (filing,) = (one for one in rows(embedded, tables.filings) if one.submission_id == first)
    shown = Picture(filing.clean, 1, 20), Picture(things["pdf"], 1, 20, batch_id=things["batch_id"])
    pictures = [address(embedded, viewer, one) for one in shown]
    assert [viewer.get(one).status_code for one in pictures] == [200, 200]
    erasure = order(embedded, things["awb"], "shipment")
    assert {
        (one.what, one.place.split()[0], one.count) for one in erasure.tally.elsewhere if one.way == "downloaded"
    } == {
        ("original", "user", 1),
        ("shipment PDF", "user", 1),
        ("batch PDF", "user", 1),
        ("batch TIFF", "key", 1),
    }
    assert embedded.objects.is_sound(things["pdf"])  # it has only been ordered
    assert [viewer.get(one).status_code for one in (*pictures, f"{YYZ}{batch}/pdf")] == [410, 409, 409]
    assert_problem(api.get(f"/v1{batch}/tiff"), 409)
    assert "It is being made again" in words(viewer.get(YYZ + batch))
    assert len(trail(embedded, "file.downloaded")) == 4


def test_a_batchs_lost_file_is_made_again(small_app, embedded, things):
    api, viewer, batch = client(embedded), visitor(small_app, "viewer"), f"/batches/{things['batch_id']}"
    embedded.objects.delete(things["pdf"])
    before = len(emitted(embedded, "batch-closed"))
    assert_problem(answer := api.get(f"/v1{batch}/pdf"), 409)
    assert answer.headers["retry-after"]
    assert "being made again. Try again" in words(viewer.get(f"{YYZ}{batch}/pdf"))
    pictures = (Picture(things["pdf"], page, 20, batch_id=things["batch_id"]) for page in (1, 2))
    assert [viewer.get(address(embedded, viewer, one)).status_code for one in pictures] == [409, 410]
    assert len(emitted(embedded, "batch-closed")) == before + 3
    remaking = (one for name in (Service.BATCH, Service.ACTION_OUTBOX) for one in stages(name, Settings(), 1))
    with working(embedded, *remaking, publisher.stage()):
        eventually(lambda: trail(embedded, "batch.remade"))
    assert api.get(f"/v1{batch}/pdf").content.startswith(b"%PDF")


def test_a_senders_retry_does_not_bring_an_erased_file_back(embedded):
    def send():
        return api.post(URL, content=b"private", headers={"Idempotency-Key": "job-1"}).json()

    api = client(embedded)
    erase(embedded, first := send()["id"])
    assert (send(), stored(embedded)) == ({"id": first, "status": "erased"}, set())


def test_an_erased_file_is_no_missed_deadline(embedded):
    def judged():
        with embedded.database.reading() as db:
            return list(deadlines.submissions_due(db, "yyz", Span(now(), now() + timedelta(hours=1))))

    first, _ = (held(embedded, Reason.NO_NUMBER) for _ in range(2))
    assert judged() == [True, True]
    erase(embedded, first)
    assert judged() == [True]


@pytest.mark.parametrize("path", ["/cases/{}", "/cases/{}/pages/1", "/submissions/{}"])
def test_a_page_that_is_being_put_together_as_its_file_is_erased_says_so(small_app, embedded, monkeypatch, path):
    def erased_first(real):
        def look(*arguments):
            if result(embedded, case).status != "erased":
                order(embedded, case)
            return real(*arguments)

        return look

    case = held(embedded, Reason.NO_NUMBER, "794627639561", name="private.pdf")
    with embedded.database.transaction() as db:
        db.execute(update(tables.submissions).values(pages=1))
    monkeypatch.setattr(decisions, "current", erased_first(decisions.current))
    monkeypatch.setattr(lineage_summary, "of", erased_first(lineage_summary.of))
    said = words(visitor(small_app, "reviewer").get(YYZ + path.format(case)))
    assert ("erased" in said, "private" in said) == (True, False)


def test_a_note_that_is_being_written_as_its_file_is_erased_goes_too(cluster, monkeypatch):
    """The erasure must wait for the note's transaction. SQLite has one writer, and so no such race."""

    def note_slowly(*arguments):
        is_writing.set()
        eventually(lambda: erasure_has_ended.is_set() or is_anyone_waiting())
        add_note(*arguments)

    def is_anyone_waiting():
        with cluster.database.reading() as db:
            return db.scalar(text(f"SELECT count(*) FROM {AWAITED_LOCKS}"))

    case, clerk = held(cluster, Reason.NO_NUMBER), visitor(create_app(cluster, Settings()), "reviewer")
    is_writing, erasure_has_ended, add_note = Event(), Event(), cases.add_note
    monkeypatch.setattr(cases, "add_note", note_slowly)
    with ThreadPoolExecutor(1) as thread:
        noted = thread.submit(post, clerk, case, "note", text="Ring Mr Quokka")
        assert is_writing.wait(90)
        order(cluster, case)
        erasure_has_ended.set()
    assert noted.result().status_code == 200
    assert not [one.name for one in tables.metadata.sorted_tables if "Quokka" in repr(rows(cluster, one))]


def test_a_file_that_is_erased_while_it_is_unlocked_leaves_no_copy(small_app, embedded, monkeypatch):
    def erased_first(*arguments):
        erase(embedded, case)
        store(*arguments)

    with pymupdf.open(stream=invoice(None)) as pdf:
        case = receive(embedded, pdf.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="open", owner_pw="o"))
    decide(embedded, case, Status.QUARANTINED, Reason.PASSWORD_PROTECTED)
    store = Derivatives.store
    monkeypatch.setattr(Derivatives, "store", erased_first)
    assert post(visitor(small_app, "reviewer"), case, "unlock", password="open").status_code == 410
    assert (stored(embedded), rows(embedded, tables.derivatives)) == (set(), [])
