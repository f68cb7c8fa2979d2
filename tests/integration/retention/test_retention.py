import os
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
from hypothesis import given, strategies as st
from msgspec import structs
from sqlalchemy import delete, update

from awbflow.batches import print_queue, store as batches
from awbflow.db import tables
from awbflow.decisions import manual_review
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.retention import Extent, Retention, Subject, years_before
from awbflow.infra.objects import keys
from awbflow.queue import lost_events, pauses
from awbflow.retention import holds
from awbflow.sites import store as sites
from awbflow.submissions import clean_copies, pending_objects
from awbflow.submissions.derivatives import UNLOCKED, Derivatives
from awbflow.worker import publisher
from awbflow_outbox.retention import orphans
from devstack.samples import awb, invoice
from tests.support.basics import emitted, eventually, receive, result, rows, working
from tests.support.commands import command
from tests.support.erasure import MARKER, age, marked, spoil, stored, text_of, wait_for_the_print_queue
from tests.support.retention import YEAR, apply, let_pass


def expiring(ports):
    return {key for key in stored(ports, "sites/yyz/derived/") if "/facts-" not in key}


def with_derivatives(station):
    keys = expiring(station.ports)
    return {
        name
        for name, one in station.ids.items()
        if any(f"/{result(station.ports, one).sha256}/" in key for key in keys)
    }


@given(st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)), st.integers(1, 100))  # noqa: DTZ001
def test_nothing_goes_before_its_anniversary(time, years):
    then = years_before(time, years)
    assert then.year == time.year - years
    assert timedelta() <= time - then.replace(year=time.year) <= timedelta(days=1)


def test_each_kind_goes_in_its_time_unless_it_is_held_or_waits(station):
    ports, ids = station.ports, station.ids
    with station.live(delivering=True):
        for seed, name in enumerate(("filed", "held"), 1):
            station.take(name, invoice(awb(seed), seed=seed))
        station.take("case", invoice(awb(99)))
        wait_for_the_print_queue(ports, 2)
    station.do(lambda db: db.execute(update(tables.actions).values(uncollected_since=None)))
    site = station.do(sites.get, "yyz")
    station.do(sites.change, structs.replace(site, retention=Retention(10, 20, 2, 3)))
    hold = holds.place(ports, Subject("yyz", Extent.SHIPMENT, awb(2)), "ann", "matter 12")
    other = receive(ports, site="lej")

    let_pass(ports, 9)
    assert apply(ports) == {}
    let_pass(ports, 12)
    assert (apply(ports), with_derivatives(station)) == ({"derivatives": 2}, {"held", "case"})
    let_pass(ports, 2 * YEAR)
    assert (apply(ports), result(ports, ids["filed"]).awb) == ({"originals": 1}, awb(1))
    assert len(stored(ports, "sites/yyz/originals/")) == 2
    assert not any(result(ports, ids["filed"]).sha256 in key for key in stored(ports, "sites/yyz/derived/"))
    with pytest.raises(Refused, match="past their retention"):
        station.do(lambda db: batches.reprint(db, *batches.newest(db, 1)))
    with pytest.raises(Refused, match="past its retention"):
        station.do(manual_review.decide, "yyz", ids["filed"], ManualDecision(1, (Filing(awb(3), ()),), "wrong"), "ann")
    let_pass(ports, YEAR)
    whole = holds.place(ports, Subject("yyz", Extent.SITE, "yyz"), "ann", "audit")
    assert apply(ports) == {}
    holds.lift(ports, "yyz", whole.id, "ann", "over")
    assert apply(ports)["submissions"] == 1
    assert [result(ports, one).status for one in ids.values()] == ["erased", "matched", "needs_review"]
    assert len(emitted(ports, "batch-closed")) == 2  # it has the held shipment's pages too, so it is made again

    holds.lift(ports, "yyz", hold.id, "ann", "settled")
    assert apply(ports)["submissions"] == 1
    assert (with_derivatives(station), stored(ports, "sites/yyz/batches/")) == ({"case"}, set())
    assert result(ports, other, "lej").status == "pending"


def test_a_shorter_period_that_would_remove_something_must_be_meant(embedded):
    receive(embedded)
    age(embedded, tables.submissions, "received_at", 3 * YEAR)
    assert "4 years" in command(embedded, "retention set --original-years 4 --site yyz")
    for options, said in (
        ("--original-years 2", "1 originals and 0 records"),
        ("--decision-years 3", "at least as long"),
    ):
        with pytest.raises(Refused, match=said):
            command(embedded, f"retention set {options} --site yyz")
    assert "2 years" in command(embedded, "retention set --original-years 2 --yes --site yyz")


def test_an_old_file_stays_until_it_is_on_paper(small_station):
    station, ports = small_station, small_station.ports
    command(ports, "retention set --decision-years 7 --site yyz")
    station.do(pauses.pause, "dedup", "ann")
    station.do(pauses.pause, "deliver", "ann")
    with station.live(delivering=True):
        station.take("old", invoice(awb(1)))
        age(ports, tables.submissions, "received_at", 8 * YEAR)
        assert "submissions" not in apply(ports)  # it has just been decided
        age(ports, tables.decisions, "decided_at", 31)
        station.do(pauses.resume, "dedup")
        wait_for_the_print_queue(ports, 1)
        assert "submissions" not in apply(ports)
        station.do(pauses.resume, "deliver")
    assert apply(ports)["submissions"] == 1


def test_what_has_expired_is_made_again_to_compare_refile_and_reprint(small_station):
    station, ports, ids = small_station, small_station.ports, small_station.ids
    with station.live(delivering=True):
        station.take("kept", marked(awb(1)))
        station.take("misfiled", invoice(awb(2), seed=5))
        wait_for_the_print_queue(ports, 2)
    station.do(lambda db: db.execute(update(tables.actions).values(uncollected_since=None)))
    made = Derivatives(ports, "yyz", "0" * 64)
    made.store({made.key(UNLOCKED): BytesIO(b"only a password makes this")})
    let_pass(ports, 31)
    age(ports, tables.submissions, "received_at", -2)
    assert apply(ports) == {"batches": 1}  # they were received lately, so their derivatives may be in use
    age(ports, tables.submissions, "received_at", 2)
    assert apply(ports) == {"derivatives": 4}
    assert expiring(ports) == {made.key(UNLOCKED)}

    age(ports, tables.submissions, "received_at", -31)
    with station.live(delivering=True):
        station.do(
            manual_review.decide, "yyz", ids["misfiled"], ManualDecision(1, (Filing(awb(3), ()),), "wrong"), "ann"
        )
        station.do(lambda db: batches.reprint(db, batches.find(db, "yyz", "PRINT_STACK_BATCH_001")))
        station.take("resent", marked(awb(1)) + b"% saved again")
    assert sorted(path.stem for path in station.out.glob("PROCESSED/*")) == [awb(1), awb(3)]
    assert MARKER in text_of((station.out / "PENDING_PRINT/PRINT_STACK_BATCH_001_REPRINT_1.pdf").read_bytes())
    assert result(ports, ids["resent"]).duplicate_pages == [1]


@pytest.mark.parametrize("paused", ["extract", "build", "deliver"])
def test_whatever_is_damaged_on_the_way_is_made_again(small_station, paused):
    station, ports = small_station, small_station.ports
    station.do(pauses.pause, paused, "ann")
    ready = {"extract": ".json", "build": ".json", "deliver": ".tiff"}[paused]
    with station.live(delivering=True):
        one = receive(ports, marked(awb(1)))
        eventually(lambda: station.do(print_queue.flush) is None or any(key.endswith(ready) for key in stored(ports)))
        eventually(lambda: paused != "build" or station.do(print_queue.flush) is None or rows(ports, tables.batches))
        for key in stored(ports) - stored(ports, "sites/yyz/originals/"):
            spoil(ports, key)
        station.do(pauses.resume, paused)
    assert (result(ports, one).version, rows(ports, tables.dead_letters)) == (1, [])
    assert [MARKER in text_of(path.read_bytes()) for path in station.out.rglob("*.pdf")] == [True, True]


def test_a_damaged_original_is_reported_and_a_twin_can_stand_in(small_station):
    station, ports = small_station, small_station.ports
    lost = receive(ports, invoice(awb(2)))
    spoil(ports, *stored(ports))
    with station.live():
        for name in "first", "second":
            station.take(name, marked(awb(1)))
    assert (result(ports, lost).status, result(ports, lost).reason) == ("quarantined", "lost_from_store")
    clean = rows(ports, tables.filings)[0].clean
    for key in clean, rows(ports, tables.submissions)[1].original:
        spoil(ports, key)
    with clean_copies.opened(ports, clean) as copy:
        assert MARKER in text_of(copy.read())


def test_the_sweep_takes_old_objects_without_a_record_and_never_an_upload_or_an_original(ports, monkeypatch):
    receive(ports)
    made = Derivatives(ports, "yyz", "a" * 64)
    made.store({made.key("recorded.json"): BytesIO()})
    with ports.database.transaction() as db:
        (announced,) = pending_objects.reserve(db, "yyz")
    for key in announced, keys.original("yyz", "from before a restore"):
        ports.objects.put(key, BytesIO())
    kept = stored(ports)
    for key in made.key("orphan.json"), keys.upload_piece("yyz", "01"), keys.batch_file("yyz", "b" * 36, "1", "pdf"):
        ports.objects.put(key, BytesIO())
    assert apply(ports) == {}
    monkeypatch.setattr(orphans, "GRACE", -timedelta(minutes=1))
    assert (apply(ports), stored(ports)) == ({"orphans": 3}, kept)


def test_half_written_files_are_swept(embedded):
    receive(embedded)
    (original,) = (embedded.home / ".awbflow/objects/sites").rglob("??/*-*")
    (left := original.with_name(".other.0123.part")).write_bytes(b"half")
    for path in original, left:
        os.utime(path, (0, 0))
    assert (apply(embedded), left.exists(), original.exists()) == ({"orphans": 1}, False, True)


def test_handled_events_ids_outlast_the_topics(station, monkeypatch):
    ports = station.ports
    with station.live():
        station.take("filed", invoice(awb(1)))
    with working(ports, publisher.stage()):
        eventually(lambda: all(row.sent_at for row in rows(ports, tables.outbox)))
    lost_events.resend(ports, margin=timedelta())
    age(ports, tables.handled, "first_at", 40)
    age(ports, tables.bus_records, "at", 35)
    age(ports, tables.handled, "first_at", -35, tables.handled.c.stage == "decide")
    if not ports.database.is_sqlite:  # Kafka's times cannot be moved, so its records count as from 35 days ago
        monkeypatch.setattr("awbflow_outbox.retention.prune._LONGEST_RETRYING", timedelta(days=42))

    apply(ports)
    assert len(rows(ports, tables.handled)) == 3
    assert [row.topic for row in rows(ports, tables.outbox)] == ["matched"]  # dedup never ran
    if ports.database.is_sqlite:
        assert [row.topic for row in rows(ports, tables.bus_records)] == ["matched"]
        station.do(lambda db: db.execute(delete(tables.bus_records)))
    else:
        monkeypatch.setattr("awbflow_outbox.retention.prune._LONGEST_RETRYING", timedelta(days=7))
    assert apply(ports) == {"event_ids": 2}
    assert [row.stage for row in rows(ports, tables.handled) if row.first_at < now()] == ["decide"]
