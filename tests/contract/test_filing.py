"""Match, dedup and batch against both databases, from stored readings."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO

from awbflow.db import decisions, handled, lists, tables
from awbflow.db.handled import Job
from awbflow.derivatives import Derivatives
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import Line, PageReading, Reading
from awbflow.messages.envelope import Envelope
from awbflow.messages.events import Rendered
from awbflow.settings import Settings
from awbflow.worker.stage import NotYet
from awbflow.worker.work import Work
from awbflow_batch import building, closing, parts
from awbflow_dedup.stage import screen
from awbflow_match.decide import decide
from awbflow_match.extract import extract
from awbflow_match.sweep import sweep
from awbflow_outbox import relay
from devstack.samples import awb, invoice
from tests.support import emitted, eventually, receive, result, rows, working

ONE, TWO = awb(1), awb(2)


def call(ports, handle, event, site="yyz"):
    envelope = Envelope.new(site)
    job = Job("live", "test", envelope.event_id)
    with ports.database.transaction() as db:
        handled.start(db, job)
    Work.do(ports, job, envelope, lambda work: handle(event, work))


def latest(ports, topic, submission_id):
    return [event for _, event in emitted(ports, topic) if event.submission_id == submission_id][-1]


def set_list(ports, *numbers, site="yyz"):
    with ports.database.transaction() as db:
        lists.replace(db, site, frozenset(numbers))


def decided(ports, number, pages=1, content=b"", site="yyz"):
    content += number.encode()
    submission_id, sha256 = receive(ports, content, site=site), hashlib.sha256(content).hexdigest()
    line = Line(f"AWB {number}", (10, 20, 200, 32), "text")
    reading = Reading({"text": "v1"}, tuple(PageReading(n + 1, 612, 792, (line,) * (n == 0)) for n in range(pages)))
    derivatives = Derivatives(ports, site, sha256)
    derivatives.store({(key := derivatives.key("text.json")): reading})
    call(ports, extract, Rendered(submission_id, sha256, f"clean {number}", (key,), ()), site)
    call(ports, decide, latest(ports, "candidates", submission_id), site)
    return submission_id


def queued(ports, number, pages=1, content=b""):
    submission_id = decided(ports, number, pages, content)
    call(ports, screen, latest(ports, "matched", submission_id))
    call(ports, closing.queue, latest(ports, "deduped", submission_id))
    return submission_id


def close_all(ports, **settings):
    while closing.close_due(Settings(**settings), ports):
        pass


def contents(ports):
    with ports.database.reading() as db:
        return {
            batch.name[-3:]: [(p.awb, p.seq, len(p.pages), p.continues) for p in parts.placed_in(db, batch.id)]
            for batch in rows(ports, tables.batches)
        }


def flush(ports):
    with ports.database.transaction() as db:
        parts.hurry(db)
    close_all(ports)


def test_a_decision_pins_what_it_saw_and_where(ports):
    set_list(ports, ONE)
    decided(ports, ONE)
    (decision,), (seen,) = rows(ports, tables.decisions), rows(ports, tables.observations)
    assert (decision.pins["observations"], decision.pins["list_version"]) == ([seen.set_id], 1)
    assert (seen.value, seen.detail["page"], seen.detail["reader"], seen.detail["reader_version"]) == (
        ONE,
        1,
        "text",
        "v1",
    )


def test_a_waiting_case_is_decided_again_when_its_own_site_lists_its_number(ports):
    waiting, other = decided(ports, ONE), decided(ports, TWO)
    set_list(ports, ONE, TWO, site="lej")
    assert not sweep(ports)
    set_list(ports, ONE)
    assert (sweep(ports), sweep(ports)) == (True, False)
    assert [event.submission_id for _, event in emitted(ports, "candidates")] == [waiting, other, waiting]
    for _ in range(2):
        call(ports, decide, latest(ports, "candidates", waiting))
    assert (result(ports, waiting).awb, result(ports, other).reason) == (ONE, "not_listed")
    assert len(emitted(ports, "matched")) == 1


def test_a_file_with_two_numbers_stays_held_when_one_leaves_the_list(ports):
    set_list(ports, ONE, TWO)
    held = decided(ports, f"{ONE} and {TWO}")
    set_list(ports, TWO)
    sweep(ports)
    call(ports, decide, latest(ports, "candidates", held))
    assert result(ports, held).reason == "several_numbers"


def test_an_unprintable_document_leaves_its_batch_and_the_rest_are_built(ports):
    set_list(ports, ONE, TWO)
    bad, good = queued(ports, ONE), queued(ports, TWO)
    ports.objects.put(f"clean {ONE}", BytesIO(b"%PDF-1.7 rotten"))
    ports.objects.put(f"clean {TWO}", BytesIO(invoice(TWO)))
    flush(ports)
    with working(ports, building.stage(Settings()), relay.stage()):
        eventually(lambda: emitted(ports, "batched"))
    assert (result(ports, bad).status, result(ports, bad).reason) == ("quarantined", "print_failed")
    assert result(ports, good).filings[0].batches == ["PRINT_STACK_BATCH_001"]


def test_of_copies_screened_at_once_the_first_to_arrive_is_the_original(ports):
    set_list(ports, ONE)
    copies = [decided(ports, ONE, pages=2) for _ in range(4)]

    def screen_when_ready(submission_id):
        while True:
            with suppress(NotYet):
                return call(ports, screen, latest(ports, "matched", submission_id))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(screen_when_ready, reversed(copies)))
    assert [result(ports, copy).duplicate_pages for copy in copies] == [[], [1, 2], [1, 2], [1, 2]]
    assert [row.revisions for row in rows(ports, tables.shipments)] == [1]


def test_other_bytes_another_site_and_a_withdrawn_original_make_no_repeat(ports):
    set_list(ports, ONE)
    set_list(ports, ONE, site="lej")
    first, amended = queued(ports, ONE), queued(ports, ONE, content=b"amended")
    elsewhere = decided(ports, ONE, site="lej")
    call(ports, screen, latest(ports, "matched", elsewhere), "lej")
    with ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", first, Reason.PROCESSING_FAILED)
    again = queued(ports, ONE)
    assert [latest(ports, "deduped", one).kept_pages for one in (amended, elsewhere, again)] == [(1,)] * 3
    flush(ports)
    assert contents(ports) == {"001": [(ONE, 1, 1, None)] * 2}


def test_a_batch_waits_for_two_batches_worth_or_for_its_time(ports):
    set_list(ports, *map(awb, range(4)))
    for serial in range(3):
        queued(ports, awb(serial), pages=23)
    close_all(ports)
    assert contents(ports) == {}
    queued(ports, awb(3), pages=23)
    close_all(ports)
    assert contents(ports) == {"001": [(awb(0), 1, 23, None), (awb(1), 2, 23, None)]}
    close_all(ports, batch_wait_seconds=0.001)
    assert contents(ports)["002"] == [(awb(2), 3, 23, None), (awb(3), 4, 23, None)]


def test_a_long_shipment_continues_under_its_sequence_number_whichever_replica_closes(ports):
    set_list(ports, ONE, TWO)
    queued(ports, ONE, pages=100)
    queued(ports, TWO, pages=3)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(flush, [ports] * 3))
    assert contents(ports) == {
        "001": [(ONE, 1, 47, None)],
        "002": [(ONE, 1, 47, "PRINT_STACK_BATCH_001")],
        "003": [(ONE, 1, 6, "PRINT_STACK_BATCH_002"), (TWO, 2, 3, None)],
    }
