"""When batches close, and how they are numbered."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import event

from awbflow.batches import print_queue, store as batches
from awbflow.db import tables
from awbflow.domain.decisions import Source
from awbflow.domain.ids import now
from awbflow.duplicates import screenings
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.settings import Settings
from awbflow.queue import attempts
from awbflow.queue.attempts import Job
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_batch.close_stage import close_due
from devstack.samples import awb
from tests.support import print_room
from tests.support.basics import rows
from tests.support.print_room import ONE, THREE, TWO, Room
from tests.support.stages import close_all, flush

AT_ONCE = 1e-6


def test_each_tier_has_its_own_numbers_and_a_shipment_takes_its_least_sure(room):
    room.change(series_by_tier=True)
    room.add(ONE)
    room.add(TWO, method=Source.OCR)
    room.add(THREE, method=Source.BARCODE)
    room.add(THREE, method=Source.REPAIR)
    flush(room.ports)
    room.file(room.add(awb(5), method=Source.REPAIR), {awb(4): [1]})  # a person refiles it
    flush(room.ports)
    assert room.covers() == {
        "TH_001": [(1, ONE, 1)],
        "TM_001": [(1, TWO, 1)],
        "TL_001": [(1, THREE, 2)],
        "TH_002": [(2, awb(4), 1)],
    }
    assert [batch.shipments[0].tier for batch in room.contents()] == ["TH", "TM", "TL", "TH"]


def test_a_paused_site_closes_only_what_is_flushed(small_room):
    small_room.change(is_paused=True)
    small_room.add(ONE, urgent=True)
    eager = {"batch_ready_pages": 1, "batch_wait_seconds": AT_ONCE, "urgent_wait_seconds": AT_ONCE}
    close_all(small_room.ports, **eager)
    assert small_room.covers() == {}
    flush(small_room.ports)
    small_room.add(TWO)
    close_all(small_room.ports, **eager)
    assert list(small_room.covers()) == ["001"]
    small_room.change(is_paused=False)
    close_all(small_room.ports, **eager)
    assert small_room.covers() == {"001": [(1, ONE, 1)], "002": [(2, TWO, 1)]}


def test_ready_pages_count_covers_and_nothing_withdrawn(room):
    room.file(room.add(THREE, pages=9), {})
    room.add(ONE, pages=2)
    close_all(room.ports, batch_ready_pages=5)
    assert room.covers() == {}
    room.add(TWO)
    close_all(room.ports, batch_ready_pages=5)
    assert room.covers() == {"001": [(1, ONE, 2), (2, TWO, 1)]}


def test_a_begun_shipment_goes_before_any_other(room):
    room.add(ONE, pages=3)
    room.add(TWO, pages=3)
    room.add(ONE, pages=2)
    close_all(room.ports, batch_pages=4, batch_wait_seconds=AT_ONCE)
    assert room.covers() == {"001": [(1, ONE, 3)], "002": [(1, ONE, 2)], "003": [(2, TWO, 3)]}


def test_a_slow_clock_does_not_change_the_order_of_batches(small_room, monkeypatch):
    small_room.add(ONE)
    flush(small_room.ports)
    monkeypatch.setattr(batches, "now", lambda: now() - timedelta(minutes=1))
    small_room.add(TWO)
    flush(small_room.ports)
    assert list(small_room.covers()) == ["001", "002"]


def test_replicas_that_queue_flush_and_close_at_once_batch_each_page_once_with_no_gap(room):
    room.change(series_by_tier=True)

    def replica(number):
        added = []
        for turn in range(6):
            method = (Source.TEXT, Source.OCR)[(number + turn) % 2]
            added.append(room.add(awb(turn % 3), pages=5, method=method, urgent=turn == number))
            with room.ports.database.transaction() as db:
                print_queue.flush(db, "yyz")
            close_due(Settings(batch_pages=4), room.ports)
        return added

    with ThreadPoolExecutor(4) as threads:
        every = [one for added in threads.map(replica, range(4)) for one in added]
    close_all(room.ports, batch_pages=4)

    contents = room.contents()
    documents = [document for batch in contents for one in batch.shipments for document in one.documents]
    batched = [(document.submission_id, page) for document in documents for page in document.pages]
    assert sorted(batched) == [(one, page) for one in sorted(every) for page in range(1, 6)]
    for series in "TH", "TM":
        own = [batch for batch in contents if series in batch.name]
        assert [int(batch.name[-3:]) for batch in own] == list(range(1, len(own) + 1))
        covers = [one for batch in own for one in batch.shipments]
        fresh = [one for one in covers if "continued" not in [note.kind for note in one.notes]]
        assert [one.seq for one in fresh] == list(range(1, len(fresh) + 1))
        assert {(one.seq, one.awb) for one in covers} == {(one.seq, one.awb) for one in fresh}


def statements_to_close(room, documents):
    for serial in range(documents):
        room.add(awb(serial))
    with room.ports.database.transaction() as db:
        print_queue.flush(db)
    asked = []
    event.listen(room.ports.database.engine, "before_cursor_execute", note := lambda *call: asked.append(call[2]))
    close_due(Settings(), room.ports)
    event.remove(room.ports.database.engine, "before_cursor_execute", note)
    return next(at for at, one in enumerate(asked) if one.startswith("INSERT INTO outbox"))


def test_a_batch_of_more_documents_takes_no_more_statements_to_close(small_room):
    statements_to_close(small_room, 1)
    assert statements_to_close(small_room, 8) == statements_to_close(small_room, 2)


def test_more_withdrawn_parts_than_make_a_queue_due_close_no_batch_and_hide_none(room):
    withdrawn = [room.add(awb(serial)) for serial in range(5, 10)]
    room.add(ONE)
    for one in withdrawn:
        room.file(one, {})
    close_all(room.ports, batch_ready_pages=3)
    assert (room.covers(), len(rows(room.ports, tables.batch_parts))) == ({}, 1)


def test_an_urgent_shipment_behind_a_long_queue_goes_first(room):
    for serial in range(5, 9):
        room.add(awb(serial))
    room.add(ONE, urgent=True)
    close_all(room.ports, batch_pages=2, batch_ready_pages=3)
    assert list(room.covers().values())[:2] == [[(1, ONE, 1)], [(2, awb(5), 1)]]


def test_a_site_whose_lock_is_held_still_queues_and_holds_up_no_other(cluster, printer):
    room = Room(cluster, printer)
    room.add(ONE)
    flush(cluster)
    with cluster.database.transaction() as frozen:
        batches.lock_series(frozen, "yyz")
        room.add(TWO, urgent=True)
        room.add(THREE)
        with cluster.database.transaction() as db:
            for table in tables.batch_parts, tables.filings:
                db.execute(table.update().filter_by(awb=THREE).values(site="lej"))
        close_all(cluster, batch_wait_seconds=AT_ONCE)
        assert sorted(one.site for one in room.batches()) == ["lej", "yyz"]
    close_all(cluster, batch_wait_seconds=AT_ONCE)
    assert room.covers()["002"] == [(2, TWO, 1)]


def test_a_batch_waits_for_a_shipment_that_is_being_changed_and_uses_no_number(cluster, printer):
    room = Room(cluster, printer)
    room.add(ONE)
    with cluster.database.transaction() as frozen:
        screenings.lock_shipment(frozen, "yyz", ONE)
        room.add(TWO)
        flush(cluster)
        assert room.covers() == {}
    close_all(cluster)
    assert room.covers() == {"001": [(1, ONE, 1), (2, TWO, 1)]}


def test_filings_that_commit_together_are_queued_as_if_alone_and_a_withdrawn_one_is_not(room, monkeypatch):
    def prepare(ports, handle, deduped):
        job = Job("live", "batch", (envelope := Envelope.new("yyz")).event_id)
        with ports.database.transaction() as db:
            attempts.start(db, [job])
        works.append(work := UnitOfWork(ports, job, envelope))
        assert not work.prepare(lambda _: handle(deduped, work))

    room.add(ONE)
    works = []
    monkeypatch.setattr(print_room, "call", prepare)
    room.add(ONE, pages=2, urgent=True)
    room.add(TWO)
    room.file(room.add(THREE), {})
    UnitOfWork.commit(works)
    parts = sorted((row.awb, row.page_count, row.urgent) for row in rows(room.ports, tables.batch_parts))
    assert parts == sorted([(ONE, 1, True), (ONE, 2, True), (TWO, 1, False)])
    copies = {row.name for row in rows(room.ports, tables.actions) if row.folder == "PROCESSED"}
    assert copies == {f"{ONE}.pdf", f"{ONE}_2.pdf", f"{TWO}.pdf"}
