import json
from datetime import timedelta
from io import BytesIO
from threading import Event, Thread

import pytest
from prometheus_client import generate_latest
from sqlalchemy import Text, text, update

from awbflow.audit import store as audit, verify
from awbflow.batches import print_queue, store as batches
from awbflow.db import tables
from awbflow.decisions import cases, manual_review, notify_targets
from awbflow.domain.actions import Result
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Conflict, Erased, Refused
from awbflow.domain.ids import now
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.retention import Extent, Subject
from awbflow.infra import signing
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Candidates, Submitted
from awbflow.infra.objects import keys
from awbflow.infra.telemetry import logs
from awbflow.operations import resolve_actions
from awbflow.operations.intake import SiteDisabled
from awbflow.queue import attempts, outbox, pauses
from awbflow.retention import attestations, delete_rows, erase_objects, erase_rows, erasure_store, holds
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker import processor, publisher
from awbflow.worker.stage import Stage
from devstack.samples import awb, invoice, scanned
from tests.support.api import BYTES, begin, client
from tests.support.basics import eventually, receive, result, rows, working
from tests.support.containers import eml, zipped
from tests.support.deliveries import deliver
from tests.support.erasure import (
    MARKER,
    erase,
    in_the_clear,
    marked,
    order,
    preview,
    run_keeper,
    showing,
    stored,
    text_of,
    wait_for_the_print_queue,
    with_the_key,
)

NAME = "Wombat"
OF_RECORD = {"submissions", "audit", "tombstones", "erasures", "outbox", "bus_records"}
"""The tables in which an erased submission's id may stay."""


def tables_naming(ports, submission_id):
    return {table.name for table in tables.metadata.sorted_tables if submission_id in repr(rows(ports, table))}


def test_a_marker_is_never_in_the_clear_and_is_gone_after_erasure(station, capfd):
    ports, ids = station.ports, station.ids
    logs.configure("debug", as_json=True)
    with station.live(delivering=True):
        station.take("neighbour.pdf", invoice(awb(2), seed=5))
        station.take(f"{NAME}.pdf", marked(awb(1)))
        station.take("scan.pdf", scanned(marked(awb(1), "OTTER")))
        station.take(f"{NAME} case.pdf", marked(awb(99)))
        station.do(cases.add_note, ids[f"{NAME} case.pdf"], f"Ask {NAME}", "ann")
        station.do(audit.record, "yyz", "ann", "case.noted", ids[f"{NAME} case.pdf"], why=f"Ask {NAME}")
        wait_for_the_print_queue(ports, 3)
    with station.lane():
        assert set(station.found(station.replay("what-if")).values()) == {"same"}
    said = {"logs": "".join(capfd.readouterr()).encode(), "metrics": generate_latest()}
    assert ids["scan.pdf"].encode() in said["logs"]
    assert showing(MARKER, in_the_clear(ports) | said) == set()
    assert {key.split("/")[2] for key in showing(MARKER, with_the_key(ports))} == {"originals", "derived", "batches"}
    assert showing(NAME, in_the_clear(ports)) >= {"submissions", "actions", "case_notes", "audit_reasons"}

    going = [ids[f"{NAME}.pdf"], ids[f"{NAME} case.pdf"]]
    hashes = [result(ports, one).sha256 for one in going]
    (batch,) = rows(ports, tables.batches)
    theirs = {
        key: content
        for key, content in with_the_key(ports).items()
        if result(ports, ids["neighbour.pdf"]).sha256 in key
    }
    delivered = sorted(station.out.glob("PENDING_PRINT/*"))
    with station.live(delivering=True):
        done = [erase(ports, one) for one in going]
        eventually(lambda: rows(ports, tables.batches)[0].pdf != batch.pdf)
    run_keeper(ports)
    done = [station.do(erasure_store.get, one.id) for one in done]

    assert showing(MARKER, with_the_key(ports)) == showing(NAME, in_the_clear(ports) | with_the_key(ports)) == set()
    assert not [key for key in stored(ports) if any(one in key for one in hashes)]
    assert {table for one in going for table in tables_naming(ports, one)} - OF_RECORD == set()
    assert [(result(ports, one).status, result(ports, one).filings) for one in going] == [("erased", [])] * 2
    assert with_the_key(ports).items() >= theirs.items()
    assert "Sheet 5-1" in text_of(ports.objects.read(rows(ports, tables.batches)[0].pdf))
    assert [result(ports, ids[one]).status for one in ("neighbour.pdf", "scan.pdf")] == ["matched"] * 2
    assert sorted(station.out.glob("PENDING_PRINT/*")) == delivered  # nothing is printed again

    audit.seal(ports.database)
    assert verify.verify(ports.database, "yyz").faults == 0
    public_key = signing.public_key(attestations.signers(ports.objects, None)[0])
    filed, case = (attestations.verified_statement(one.attestation.encode(), [public_key]) for one in done)
    assert {one["what"]: one["names"] for one in filed["taken_back"]} == {
        "PENDING_PRINT": [f"{batch.name}.pdf", f"{batch.name}.tiff"],
        "PROCESSED": [f"{awb(1)}.pdf"],
    }
    assert ([one["what"] for one in case["taken_back"]], case["submissions"]) == (["NEEDS_REVIEW"], going[1:])

    before = stored(ports)
    with station.lane():
        assert set(station.found(station.replay("what-if", stage="render"))) == {"neighbour.pdf", "scan.pdf"}
    assert stored(ports) == before


def test_an_attestation_cannot_be_changed(small_station):
    ports = small_station.ports
    genuine = erase(ports, receive(ports)).attestation
    public_key = json.loads(genuine)["public_key"]
    for saved in genuine.encode("utf-8-sig"), genuine.replace("\n", "\r\n").encode("utf-16"):
        assert attestations.verified_statement(saved, [public_key])["site"] == "yyz"
    cases = (
        (genuine.replace('"yyz"', '"lej"'), public_key, "changed"),
        (genuine, "x", "another key"),
        ("[]", "", "not an"),
    )
    for content, key, said in cases:
        with pytest.raises(Refused, match=said):
            attestations.verified_statement(content.encode(), [key])


def test_a_twin_keeps_the_shared_derivatives_and_goes_to_review(small_station):
    station, ports, ids = small_station, small_station.ports, small_station.ids
    with station.live(delivering=True):
        for name in "first", "second":
            station.take(name, marked(awb(1)))
        eventually(lambda: result(ports, ids["second"]).duplicate_pages)
        assert preview(ports, ids["first"]).remaining == {ids["second"]: "held_as_repeat"}
        eventually(lambda: list(station.out.glob("PROCESSED/*.pdf")))  # or the erasure would stop its delivery
        derived = stored(ports, "sites/yyz/derived/")
        erase(ports, ids["first"])
        eventually(lambda: result(ports, ids["second"]).reason == "original_withdrawn")
    assert stored(ports, "sites/yyz/derived/") == derived
    assert (result(ports, ids["second"]).status, list(station.out.glob("PROCESSED/*"))) == ("needs_review", [])
    erase(ports, ids["second"])
    assert stored(ports) == stored(ports, "sites/yyz/batches/")


def test_a_batch_that_waits_for_its_target_goes_out_without_the_erased_pages(station, monkeypatch):
    ports, is_planned = station.ports, station.ports.database.is_sqlite  # each form meets one of the two moments
    station.do(pauses.pause, "deliver", "ann")
    with station.live(delivering=True):
        station.take("erased", marked(awb(1)))
        station.take("neighbour", invoice(awb(2), seed=5))
        wait_for_the_print_queue(ports, 2)
        station.do(print_queue.flush)
        eventually(lambda: any(row.built_at for row in rows(ports, tables.batches)))
        if is_planned:
            station.do(lambda db: notify_targets.of_batch(db, sites.get(db, "yyz"), *batches.newest(db, 1)))
        monkeypatch.setattr(erasure_store, "due", lambda *_: [])  # as after a crash: its objects stay for now
        ordered = order(ports, awb(1), "shipment")
        station.do(pauses.resume, "deliver")
    assert json.loads(erase_objects.carry_out(ports, ordered.id, None).attestation)["statement"]["elsewhere"] == []
    texts = {path.name: text_of(path.read_bytes()) for path in station.out.rglob("*.pdf")}
    assert sorted(texts) == [f"{awb(2)}.pdf", "PRINT_STACK_BATCH_001.pdf"]
    assert all("Sheet 5-1" in one and MARKER not in one for one in texts.values())


def test_a_neighbour_that_cannot_be_printed_again_leaves_the_batch_and_holds_up_no_other(small_station):
    station, ports, ids = small_station, small_station.ports, small_station.ids
    station.do(pauses.pause, "deliver", "ann")
    with station.live(delivering=True):
        for seed, name in enumerate(("erased", "lost", "sound"), 1):
            station.take(name, invoice(awb(seed), seed=seed))
        wait_for_the_print_queue(ports, 3)
        station.do(print_queue.flush)
        eventually(lambda: any(row.built_at for row in rows(ports, tables.batches)))
        lost = station.do(submissions.get, "yyz", ids["lost"])
        for prefix in lost.original, keys.derivative("yyz", lost.sha256):
            ports.objects.purge(prefix)
        erase(ports, ids["erased"])
        eventually(lambda: result(ports, lost.id).reason == "print_failed")
        (copy,) = [row.id for row in rows(ports, tables.actions) if row.folder == "NEEDS_REVIEW"]
        station.do(resolve_actions.settle, "yyz", copy, Result.DROPPED, "ann")
        station.do(pauses.resume, "deliver")
    (batch,) = station.out.glob("PENDING_PRINT/*.pdf")
    assert [f"Sheet {seed}-1" in text_of(batch.read_bytes()) for seed in (1, 2, 3)] == [False, False, True]


def test_a_member_takes_its_containers_along_and_leaves_its_siblings(small_station):
    station, ports = small_station, small_station.ports
    inner = zipped(("erased.pdf", marked(awb(1))), ("sibling.pdf", invoice(awb(2))), method=0)
    with station.live():
        station.take("mail.eml", eml(("inner.zip", inner), ("cousin.pdf", invoice(awb(3), seed=3)), subject=NAME))
    ids = {row.name: row.id for row in rows(ports, tables.submissions)}
    left = erase(ports, ids["erased.pdf"]).tally.remaining
    assert left == {ids[name]: "same_container" for name in ("sibling.pdf", "cousin.pdf")}
    assert {name for name, one in ids.items() if result(ports, one).status == "matched"} == {
        "sibling.pdf",
        "cousin.pdf",
    }
    assert len(stored(ports, "sites/yyz/originals/")) == 2
    assert showing(MARKER, with_the_key(ports)) == set()
    erase(ports, ids["mail.eml"])
    assert (stored(ports), showing(NAME, in_the_clear(ports))) == (set(), set())


def test_a_shipment_takes_another_ones_pages_only_when_told_to(small_station):
    station, ports, ids = small_station, small_station.ports, small_station.ids
    with station.live():
        for seed, name in enumerate(("own", "packet", "refiled")):
            station.take(name, invoice(awb(1), pages=2, seed=seed))
        station.take("unlisted", invoice(awb(99)))
    station.do(manual_review.decide, "yyz", ids["refiled"], ManualDecision(1, (Filing(awb(3), ()),), "wrong"), "ann")
    split = ManualDecision(1, (Filing(awb(1), (1,)), Filing(awb(2), (2,))), "two shipments")
    station.do(manual_review.decide, "yyz", ids["packet"], split, "ann")
    assert preview(ports, awb(1), "shipment").other_shipments == {ids["packet"]: [awb(2)]}
    with pytest.raises(Refused, match="has nothing of"):
        order(ports, awb(1), "shipment", "lej")
    erase(ports, awb(1), "shipment", with_other_shipments=True)
    assert [result(ports, one).status for one in ids.values()] == ["erased", "erased", "matched", "needs_review"]
    with pytest.raises(Conflict, match="erased"):
        station.do(manual_review.decide, "yyz", ids["own"], ManualDecision(0, (), "no"), "ann")


def test_the_pieces_of_a_resumable_upload_go_too(embedded):
    api = client(embedded)
    api.patch(begin(api, 5), content=b"bytes", headers=BYTES | {"Upload-Offset": "0"}).raise_for_status()
    assert len(stored(embedded)) == 2
    erase(embedded, rows(embedded, tables.submissions)[0].id)
    assert (stored(embedded), rows(embedded, tables.uploads)) == (set(), [])


def test_nothing_goes_that_the_preview_did_not_show(small_station):
    ports = small_station.ports
    seen = preview(ports, one := receive(ports))
    for digest, why, said in ("stale", "request", "has changed"), (seen.digest, " ", "Say why"):
        with pytest.raises(Refused, match=said):
            small_station.do(erase_rows.order, seen.subject, "ann", why, digest)
    assert result(ports, one).status == "pending"
    with pytest.raises(Refused, match="has nothing of"):
        preview(ports, one, site="lej")


@pytest.mark.parametrize("extent", ["submission", "site"])
def test_a_hold_blocks_erasure_until_it_is_lifted(ports, extent):
    one = receive(ports)
    hold = holds.place(ports, Subject("yyz", Extent(extent), "yyz" if extent == "site" else one), "ann", "matter 12")
    for subject in (one, "submission"), ("yyz", "site"):
        with pytest.raises(Conflict, match="legal hold"):
            order(ports, *subject)
    assert erase(ports, receive(ports, site="lej"), site="lej").finished_at
    holds.lift(ports, "yyz", hold.id, "ann", "settled")
    run_keeper(ports)  # which must not find it in the store, and place it again
    assert erase(ports, one).finished_at


def test_work_in_flight_is_dropped_and_what_it_stores_is_taken_away(ports):
    started, erased = Event(), Event()

    def slow(event, work):
        started.set()
        erased.wait(60)
        if event.submission_id == ids[0]:
            made = Derivatives(ports, "yyz", event.sha256)
            made.store({made.key("late.json"): BytesIO(b"text")})
        submissions.set_pages(work.db, event.submission_id, ["other"])

    ids = [receive(ports, content) for content in (b"stores", b"commits")]
    with working(ports, publisher.stage(), Stage("render", (Submitted,), slow)):
        assert started.wait(60)
        for one in ids:
            erase(ports, one)
        erased.set()
        eventually(lambda: [row.state for row in rows(ports, tables.handled)] == ["done"] * 2)
    assert (stored(ports), rows(ports, tables.derivatives), rows(ports, tables.dead_letters)) == (set(), [], [])
    assert [result(ports, one).pages for one in ids] == [0, 0]


@pytest.mark.parametrize("ending", ["failed before", "fails meanwhile", "died"])
def test_a_failed_attempt_leaves_no_row_that_names_an_erased_file(ports, monkeypatch, ending):
    one, report, start = receive(ports), processor.Processor._report, attempts.start

    def fail(*_):
        raise ValueError

    def erase_once_it_has_failed(*arguments, **detail):
        erase(ports, one)
        report(*arguments, **detail)

    if ending != "failed before":
        monkeypatch.setattr(processor.Processor, "_report", erase_once_it_has_failed)
    if ending == "died":
        monkeypatch.setattr(
            attempts, "start", lambda *given: dict.fromkeys(start(*given), attempts.History(abandoned=True))
        )
    with ports.database.transaction() as db:
        outbox.add(db, Envelope.new("yyz"), Candidates(one, "observations"))
    with working(ports, publisher.stage(), Stage("decide", (Candidates,), fail), max_attempts=1, max_deaths=1):
        eventually(lambda: {row.state for row in rows(ports, tables.handled)} & {"done", "given_up"})
    if ending == "failed before":
        erase(ports, one)
    assert (result(ports, one).status, tables_naming(ports, one) - OF_RECORD) == ("erased", set())


@pytest.mark.parametrize("first", ["stage", "erasure"])
def test_a_commit_and_an_erasure_wait_for_each_other(cluster, first):
    ports, inside, go_on = cluster, Event(), Event()
    seen = preview(ports, one := receive(ports))

    def pause(whose):
        if whose == first:
            inside.set()
            go_on.wait(60)

    def note(event, work):
        db = work.db
        pause("stage")
        cases.add_note(db, event.submission_id, NAME, "ann")

    def erasure():
        with ports.database.transaction() as db:
            erase_rows.order(db, seen.subject, "ann", "request", seen.digest)
            pause("erasure")

    def is_blocked():
        with ports.database.reading() as db:
            waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
            return db.scalar(text(waiting))

    ordering = Thread(target=erasure)
    if first == "erasure":
        ordering.start()
        assert inside.wait(60)
    with working(ports, publisher.stage(), Stage("render", (Submitted,), note)):
        assert inside.wait(60)
        if first == "stage":
            ordering.start()
        eventually(is_blocked)
        go_on.set()
        ordering.join()
        eventually(lambda: [row.state for row in rows(ports, tables.handled)] == ["done"])
    assert (result(ports, one).status, rows(ports, tables.case_notes)) == ("erased", [])


def test_it_resumes_wherever_it_stopped_and_is_gone_over_again(small_station):
    station, ports = small_station, small_station.ports
    for steps in range(3):
        one = receive(ports, b"%d" % steps)
        made = Derivatives(ports, "yyz", result(ports, one).sha256)
        made.store({made.key("text.json"): BytesIO(b"text")})
        ordered = order(ports, one)
        list(zip(range(steps), erase_objects.steps(ports, ordered.id, None), strict=False))
        assert station.do(erasure_store.get, ordered.id).attestation is None
        run_keeper(ports)
        assert (stored(ports), bool(station.do(erasure_store.get, ordered.id).attestation)) == (set(), True)

    ports.objects.put(made.key("by a worker that was killed"), BytesIO(b"text"))
    station.do(
        lambda db: db.execute(update(tables.erasures).values(due_at=now(), finished_at=now() - timedelta(hours=2)))
    )
    run_keeper(ports)
    assert (stored(ports), station.do(erasure_store.due, 9)) == (set(), [])
    with pytest.raises(Erased):
        made.store({made.key("text.json"): BytesIO(b"text")})
    receive(ports, b"2")  # the same bytes, sent anew, are a new submission
    made.store({made.key("text.json"): BytesIO(b"text")})


def test_a_site_goes_whole_and_for_good(station, monkeypatch):
    ports = station.ports
    monkeypatch.setattr(erase_rows, "AT_A_TIME", 1)
    with station.live(delivering=True):
        station.take(NAME, marked(awb(1)))
        station.take("case", marked(awb(99)))
    other = receive(ports, site="lej")
    theirs = stored(ports, keys.of_site("lej"))
    done = erase(ports, "yyz", "site")
    deliver(ports)
    run_keeper(ports)
    assert (stored(ports), ports.objects.keyring.ids("yyz"), showing(NAME, in_the_clear(ports))) == (theirs, [], set())
    assert (done.tally.removed["submissions"], result(ports, other, "lej").status) == (2, "pending")
    with_site = (table for table in tables.metadata.sorted_tables if "site" in table.c)
    left = {table for table in with_site if any(row.site == "yyz" for row in rows(ports, table))}
    assert left <= {*delete_rows.OUTLASTING_A_SITE, tables.outbox}
    with pytest.raises(SiteDisabled):
        receive(ports)
    with pytest.raises(Refused, match="has been erased"):
        station.do(lambda db: sites.change(db, sites.get(db, "yyz")))


def test_every_text_of_a_submission_is_blanked_or_known_to_name_nobody():
    texts = {one.name for one in tables.submissions.c if isinstance(one.type, Text) or "JSON" in str(one.type)}
    assert texts - delete_rows._ERASED_VALUES.keys() == {
        "id",
        "parent_id",
        "root_id",
        "channel",
        "source_key",
    } | texts & {"site"}
