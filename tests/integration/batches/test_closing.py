"""When batches close, and how they are numbered."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from awbflow.batches import print_queue, store as batches
from awbflow.domain.decisions import Source
from awbflow.domain.ids import now
from awbflow.infra.settings import Settings
from awbflow_batch.close_stage import close_due
from devstack.samples import awb
from tests.support.print_room import ONE, THREE, TWO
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
