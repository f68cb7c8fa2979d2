"""An erasure takes back what it can still reach at the targets, and attests only what has happened."""

import json
import re
import secrets
from pathlib import Path

import pytest
from sqlalchemy import update

from awbflow.db import tables
from awbflow.decisions import manual_review, store as decisions
from awbflow.domain.actions import Result
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Conflict
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.retention import Extent, Subject
from awbflow.domain.targets import S3Target
from awbflow.infra.objects.s3 import client_for
from awbflow.operations import resolve_actions
from awbflow.queue import lag
from awbflow.retention import erase_objects, erasure_store, holds
from awbflow.worker import publisher
from awbflow_batch import build_stage
from awbflow_outbox.targets import folder
from devstack.samples import awb, invoice
from tests.support.basics import eventually, result, rows, working
from tests.support.commands import command
from tests.support.deliveries import Crash, deliver, set_targets
from tests.support.erasure import (
    MARKER,
    erase,
    in_the_clear,
    marked,
    preview,
    showing,
    text_of,
    wait_for_the_print_queue as wait_for,
)
from tests.support.recovery import back_up, restore
from tests.support.station import SETTINGS

BATCH = "PRINT_STACK_BATCH_001"
PDF, TIFF = f"{BATCH}.pdf", f"{BATCH}.tiff"
FILED = f"{awb(1)}.pdf"


def with_a_batch(station):
    """One batch, of the shipment to be erased and a neighbour."""
    with station.live(delivering=True):
        station.take("neighbour.pdf", invoice(awb(2), seed=5))
        station.take("Wombat.pdf", marked(awb(1)))
        wait_for(station.ports, 2)
    return station.out / "PENDING_PRINT" / PDF


def attested(station, erasure_id):
    """What was taken back and what was not, each as the fate of a name."""
    list(erase_objects.attest_changed(station.ports, None))
    said = json.loads(station.do(erasure_store.get, erasure_id).attestation)["statement"]
    return [{name: one["way"] for one in said[part] for name in one["names"]} for part in ("taken_back", "elsewhere")]


def remake(station):
    with working(station.ports, publisher.stage(), build_stage.stage(SETTINGS)):
        eventually(lambda: all("-none." not in row.pdf for row in rows(station.ports, tables.batches)))


def files_in(out):
    return sorted(str(path.relative_to(out)) for path in out.glob("[PNR]*/*"))


def test_the_command_takes_everything_back_with_no_service_running(small_station):
    station, ports, ids = small_station, small_station.ports, small_station.ids
    batch = with_a_batch(station)
    with station.live(delivering=True):
        station.take("Wombat again.pdf", marked(awb(1)))
        station.take(unread := f"Wombat {awb(1)}.pdf", b"%PDF-1.7 cut short")
        station.take("case.pdf", marked(awb(1), f"Air Waybill No: {awb(3)}"))
        eventually(lambda: len(list(station.out.glob("[NR]*/*.pdf"))) == 3)
    station.do(manual_review.decide, "yyz", ids[unread], ManualDecision(1, (), "a draft"), "ann")
    command(ports, f"sites set yyz --inbox {ports.home / 'scans'}")
    for name, content in ("ours", marked(awb(1))), ("another's", invoice(awb(2), seed=5)):
        (kept := ports.home / "scans" / ".awbflow-claims" / "received" / name).mkdir(parents=True)
        (kept / "scan.pdf").write_bytes(content)

    seen = command(ports, f"erase --shipment {awb(1)} --site yyz")
    going = (
        f"PENDING_PRINT/{PDF}",
        f"PROCESSED/{FILED}",
        "REJECTED/Wombat again.pdf",
        f"NEEDS_REVIEW/{unread}",
    )
    assert all(f"folder: {one!r}" in seen for one in going)
    assert f"{ids['case.pdf']} shows the number" in seen
    said = command(ports, f"erase --shipment {awb(1)} --site yyz --why R7 {re.search('--confirm [^ ]+', seen)[0]}")

    assert "'REJECTED/Wombat again.pdf': removed from target folder" in said
    assert "yours to remove" not in said
    assert list(kept.parent.iterdir()) == [kept]
    assert files_in(station.out) == [
        "NEEDS_REVIEW/case.pdf",
        f"PENDING_PRINT/{PDF}",
        f"PENDING_PRINT/{TIFF}",
        f"PROCESSED/{awb(2)}.pdf",
    ]
    (stored_batch,) = rows(ports, tables.batches)
    assert batch.with_suffix(".tiff").read_bytes() == ports.objects.read(stored_batch.tiff)
    assert ((text := text_of(batch.read_bytes())).count("Sheet 5-1"), MARKER in text) == (1, False)
    taken_back, elsewhere = attested(station, rows(ports, tables.erasures)[0].id)
    assert (taken_back[PDF], taken_back[TIFF], taken_back[FILED], len(taken_back), elsewhere) == (
        *("replaced", "replaced", "removed"),
        *(5, {}),
    )
    assert showing("Wombat", in_the_clear(ports)) == set()
    assert not any(wait.events for wait in lag.on_bus(ports) if wait.stage == "dedup")  # status would call for a run

    erased = erase(ports, awb(2), "shipment")  # the batch that is there is no longer the one that was delivered
    remake(station)
    deliver(ports)
    assert attested(station, erased.id)[0][PDF] == "replaced"
    assert "Sheet 5-1" not in text_of(batch.read_bytes())


def test_what_was_collected_or_changed_is_left_and_listed_and_nothing_is_printed_again(station):
    with_a_batch(station).unlink()
    (filed := station.out / "PROCESSED" / FILED).write_bytes(b"with a clerk's notes")
    erased = erase(station.ports, awb(1), "shipment")
    assert attested(station, erased.id) == [{}, dict.fromkeys((PDF, TIFF, FILED), "awaiting_removal")]
    with station.live(delivering=True):
        pass
    assert attested(station, erased.id) == [{TIFF: "replaced"}, {PDF: "collected", FILED: "changed"}]
    assert (filed.exists(), [path.name for path in station.out.glob("PENDING_PRINT/*")]) == (True, [TIFF])


def test_a_target_that_is_down_gives_its_files_up_later(small_station):
    station, ports = small_station, small_station.ports
    with_a_batch(station)
    away = station.out.rename(station.out.with_name("unmounted"))
    station.out.mkdir()
    line = f"erase --shipment {awb(1)} --site yyz --why R7 --confirm {preview(ports, awb(1), 'shipment').digest}"
    assert "still at a target: 3" in command(ports, line, code=1)
    (erased,) = rows(ports, tables.erasures)
    assert attested(station, erased.id) == [{}, dict.fromkeys((PDF, TIFF, FILED), "awaiting_removal")]
    assert "files at targets" in command(ports, "erasures list --site yyz")

    (given_up,) = (row.id for row in rows(ports, tables.actions) if row.kind == "erase" and row.name == TIFF)
    station.do(resolve_actions.settle, "yyz", given_up, Result.DROPPED, "ann")
    station.out.rmdir()
    away.rename(station.out)
    assert "Finished" in command(ports, "erasures resume --site yyz")
    assert attested(station, erased.id) == [{PDF: "replaced", FILED: "removed"}, {TIFF: "delivered"}]
    assert station.do(erasure_store.get, erased.id).finished_at == erased.finished_at


def test_a_restore_that_loses_what_was_yet_to_be_taken_back_says_so(small_station, tmp_path_factory):
    station, ports = small_station, small_station.ports
    backup = back_up(ports, tmp_path_factory.mktemp("vault"))
    with station.live():
        station.take("case.pdf", marked(awb(99)))
    deliver(ports)
    erased = erase(ports, station.ids["case.pdf"])
    ports.database.close()
    restore(backup, ports.home, "--replace")
    taken_back, elsewhere = attested(station, erased.id)
    assert (taken_back, [way for name, way in elsewhere.items() if name.startswith("action")]) == ({}, ["delivered"])
    assert station.do(erasure_store.get, erased.id).tally.removed == erased.tally.removed


@pytest.mark.parametrize("is_collected", [False, True])
def test_a_swap_that_is_cut_off_at_any_step_loses_no_page_and_repeats_none(small_station, monkeypatch, is_collected):
    station, ports = small_station, small_station.ports
    batch = with_a_batch(station)
    # As release 0.1.0 left it, with no hash.
    station.do(lambda db: db.execute(update(tables.actions).filter_by(folder="PENDING_PRINT").values(sha256=None)))
    erased = erase(ports, awb(1), "shipment")
    remake(station)
    printed, crashed = [], set()

    def crashing_once(rename):
        def step(source, target):
            rename(source, target)
            if target not in crashed:
                crashed.add(target)
                raise Crash

        return step

    with monkeypatch.context() as patch:
        for owner, name in (Path, "replace"), (Path, "rename"), (folder, "rename_without_replacing"):
            patch.setattr(owner, name, crashing_once(getattr(owner, name)))
        for _ in range(12):
            try:
                deliver(ports)
            except Crash:
                if is_collected and batch.exists() and MARKER not in (text := text_of(batch.read_bytes())):
                    printed.append(text)
                    batch.unlink()
    printed += [] if is_collected else [text_of(batch.read_bytes())]
    assert len(crashed) == 7  # three renames for each of the two files, and one for the file in PROCESSED
    assert [("Sheet 5-1" in text, MARKER in text) for text in printed] == [(True, False)]
    assert not list(station.out.glob("*/.*"))
    assert attested(station, erased.id)[0][PDF] == "replaced"


def test_a_printer_that_takes_the_batch_during_the_swap_does_not_get_it_again(small_station, monkeypatch):
    station, stage = small_station, folder.Folder._stage
    batch = with_a_batch(station)
    erased = erase(station.ports, awb(1), "shipment")
    remake(station)
    monkeypatch.setattr(folder.Folder, "_stage", lambda *given: (batch.unlink(missing_ok=True), stage(*given))[1])
    deliver(station.ports)
    assert [path.name for path in batch.parent.iterdir()] == [TIFF]
    assert attested(station, erased.id)[1] == {PDF: "collected"}


def test_a_file_that_was_on_its_way_leaves_nothing_hidden(small_station, monkeypatch):
    station, ports = small_station, small_station.ports
    with station.live():
        station.take("case.pdf", marked(awb(99)))
    with monkeypatch.context() as patch:
        patch.setattr(folder, "rename_without_replacing", lambda *_: (_ for _ in ()).throw(Crash))
        with pytest.raises(Crash):
            deliver(ports)
    assert len(files_in(station.out)) == 1
    erased = erase(ports, station.ids["case.pdf"])
    deliver(ports)
    assert files_in(station.out) == []
    assert [list(part.values()) for part in attested(station, erased.id)] == [[], ["perhaps_delivered"]]


def test_a_twins_copy_under_the_same_name_stays(small_station):
    station, ports = small_station, small_station.ports
    for _ in range(2):
        with station.live():
            station.take("scan.pdf", marked(awb(99)))
        deliver(ports)
        (copy,) = station.out.glob("NEEDS_REVIEW/*")
        first = rows(ports, tables.submissions)[0].id
        if first == station.ids["scan.pdf"]:
            copy.unlink()
    erased = erase(ports, first)
    deliver(ports)
    assert (copy.exists(), [list(part.values()) for part in attested(station, erased.id)]) == (
        True,
        [[], ["delivered"]],
    )


def test_every_other_file_with_the_number_is_named(small_station):
    station, ports, ids = small_station, small_station.ports, small_station.ids
    with station.live():
        station.take("own.pdf", invoice(awb(1)))
        station.take("refiled.pdf", invoice(awb(1), seed=2))
        station.take("two.pdf", marked(awb(1), f"Air Waybill No: {awb(2)}"))
        for name in "broken", "thrown out":
            station.take(f"{name} {awb(1)[:4]}-{awb(1)[4:]}.pdf", f"%PDF-1.7 {name}".encode())
    own, refiled, two, broken, thrown_out = ids.values()
    station.by_hand("refiled.pdf", awb(3))
    for one in two, thrown_out:
        station.do(manual_review.decide, "yyz", one, ManualDecision(1, (), "not wanted"), "ann")
    left = erase(ports, awb(1), "shipment").tally.remaining
    assert left == {refiled: "filed_elsewhere", two: "rejected_with_others", broken: "shows_the_number"}
    assert [result(ports, one).status for one in (own, thrown_out)] == ["erased"] * 2

    station.do(manual_review.decide, "yyz", broken, ManualDecision(1, (), "not wanted"), "ann")
    holds.place(ports, Subject("yyz", Extent.SHIPMENT, awb(1)), "ann", "matter 12")
    with pytest.raises(Conflict, match="legal hold"):
        erase(ports, awb(1), "shipment")


def test_a_split_file_whose_pages_of_the_shipment_went_back_to_review_goes_with_it(small_station):
    station = small_station
    with station.live():
        station.take("stack.pdf", invoice(awb(1), pages=2))
    stack, split = station.ids["stack.pdf"], (Filing(awb(1), (1,)), Filing(awb(2), (2,)))
    station.do(manual_review.decide, "yyz", stack, ManualDecision(1, split, "two shipments"), "ann")
    station.do(decisions.return_unprintable, "yyz", stack, [awb(2)])
    assert preview(station.ports, awb(2), "shipment").other_shipments == {stack: [awb(1)]}


def test_a_site_takes_its_files_back_though_its_targets_go(small_station):
    station = small_station
    with_a_batch(station)
    erased = erase(station.ports, "yyz", "site")
    deliver(station.ports)
    names = PDF, TIFF, FILED, f"{awb(2)}.pdf"
    assert attested(station, erased.id) == [dict.fromkeys(names, "removed"), {}]
    assert (files_in(station.out), rows(station.ports, tables.actions)) == ([], [])


def test_a_bucket_gives_up_every_version(small_station, servers, monkeypatch):
    station, name, given = small_station, f"out-{secrets.token_hex(4)}", servers.environment("unused")
    endpoint, access_key, secret = (given[f"AWBFLOW_S3_{one}"] for one in ("ENDPOINT", "ACCESS_KEY", "SECRET_KEY"))
    s3 = client_for(endpoint, "us-east-1", access_key, secret, 30, 2)
    s3.create_bucket(Bucket=name)
    s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    monkeypatch.setenv("VAULT_SECRET", secret)
    set_targets(station.ports, folder=S3Target(name, "", endpoint, "us-east-1", access_key, "env:VAULT_SECRET"))
    with_a_batch(station)
    s3.delete_object(Bucket=name, Key=f"PENDING_PRINT/{TIFF}")

    erased = erase(station.ports, awb(1), "shipment")
    remake(station)
    deliver(station.ports)
    assert attested(station, erased.id) == [{PDF: "replaced", FILED: "removed"}, {TIFF: "collected"}]
    versions = s3.list_object_versions(Bucket=name, Prefix="P")["Versions"]
    assert [one["Key"] for one in versions] == [f"PENDING_PRINT/{PDF}", f"PROCESSED/{awb(2)}.pdf"]
    text = text_of(s3.get_object(Bucket=name, Key=f"PENDING_PRINT/{PDF}")["Body"].read())
    assert ("Sheet 5-1" in text, MARKER in text) == (True, False)
