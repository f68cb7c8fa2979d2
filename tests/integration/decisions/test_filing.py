"""Match, dedup and batch against both databases, from stored readings."""

from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.reading import Depth, Doubt
from awbflow.infra.messages.events import OcrDone
from awbflow.infra.settings import Settings
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker import publisher
from awbflow_admin import explanations
from awbflow_batch import build_stage
from awbflow_cli.output import explanation_text
from awbflow_match.decide.recheck import recheck_cases
from awbflow_match.decide.stage import decide
from awbflow_match.extract.stage import extract
from devstack.samples import awb, invoice
from tests.support.basics import emitted, eventually, publish, receive, result, rows, working
from tests.support.readings import readings, reread, spotted, text, wrong
from tests.support.stages import (
    ONE,
    TWO,
    call,
    call_until_done,
    close_all,
    contents,
    decided,
    flush,
    latest,
    queued,
    screen,
    set_list,
)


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
    set_list(ports, awb(3))  # a first neighbour would be news to both
    waiting, other = decided(ports, ONE), decided(ports, TWO)
    set_list(ports, ONE, TWO, site="lej")
    recheck_cases(ports)
    set_list(ports, ONE)
    assert (recheck_cases(ports), recheck_cases(ports)) == (True, False)
    assert [event.submission_id for _, event in emitted(ports, "candidates")] == [waiting, other, waiting]
    for _ in range(2):
        call(ports, decide, latest(ports, "candidates", waiting))
    assert (result(ports, waiting).awb, result(ports, other).reason) == (ONE, "not_listed")
    assert len(emitted(ports, "matched")) == 1


def test_a_file_with_two_numbers_stays_held_when_one_leaves_the_list(ports):
    set_list(ports, ONE, TWO)
    held = decided(ports, f"{ONE} and {TWO}")
    set_list(ports, TWO)
    recheck_cases(ports)
    call(ports, decide, latest(ports, "candidates", held))
    assert result(ports, held).reason == "several_numbers"


def read(ports, submission_id, *lines, depth, after=()):
    """Has match take a further reading of a one-page scan. Returns the keys of all its readings."""
    derivatives = Derivatives(ports, "yyz", "0" * 64)
    keys = (*after, derivatives.key(f"{submission_id}-{depth}.json"))
    derivatives.store({keys[-1]: readings(lines, depth=depth)[0]})
    call(ports, extract, OcrDone(submission_id, "0" * 64, "clean", keys))
    call(ports, decide, latest(ports, "candidates", submission_id))
    return keys


def test_a_loose_end_is_asked_for_once_and_decided_when_it_has_been_read(ports):
    set_list(ports, ONE)
    scan, line = receive(ports), spotted(f"AWB {ONE}")
    keys = read(ports, scan, line, depth=Depth.FAST)
    first = latest(ports, "candidates", scan)
    call(ports, decide, first)
    ((_, asked),) = emitted(ports, "ocr-deep")
    assert (asked.readings, len(asked.loose_ends), asked.pages, result(ports, scan).status) == (keys, 1, (), "pending")
    read(ports, scan, reread(line, ONE), depth=Depth.LOOSE_ENDS, after=keys)
    assert (result(ports, scan).awb, result(ports, scan).method) == (ONE, "ocr")


def test_a_repaired_number_is_filed_when_the_list_gains_it(ports):
    scan, line = receive(ports), spotted(f"AWB {ONE}")
    doubted = reread(line, wrong(ONE, 3), doubts=(Doubt(3, 0.6, ONE[3]),))
    read(ports, scan, line, doubted, depth=Depth.LOOSE_ENDS)
    assert result(ports, scan).reason == "not_listed"
    set_list(ports, ONE)
    recheck_cases(ports)
    call(ports, decide, latest(ports, "candidates", scan))
    assert (result(ports, scan).awb, result(ports, scan).method) == (ONE, "repair")


def test_a_site_that_trusts_names_has_a_scan_read_only_if_its_name_does_not_settle_it(ports):
    set_list(ports, ONE)
    publish(ports, "numbers.trust_names=true")
    named, unnamed = receive(ports, name=f"{ONE}.pdf"), receive(ports)
    for scan in (named, unnamed):
        read(ports, scan, depth=Depth.TEXT)
    assert result(ports, named).method == "filename"
    assert [(event.submission_id, event.ocr_pages) for _, event in emitted(ports, "rendered")] == [(unnamed, (1,))]
    assert rows(ports, tables.decisions)[0].pins["policy"] == 2


def test_a_decision_is_explained_by_the_list_that_it_pinned(ports):
    set_list(ports, ONE)
    held = receive(ports, name="two.pdf")
    read(ports, held, text(f"AWB {ONE}"), text(TWO, y=300), text("INVOICE", y=20), depth=Depth.TEXT)
    set_list(ports, TWO)
    found = explanations.explanation_of(ports, "yyz", held)
    assert [(one.value, one.verdict, one.is_listed) for one in found.candidates] == [
        (ONE, "rival", True),
        (TWO, "rival", False),
    ]
    said = "  Page 1 (invoice): open (several_numbers): it shows the numbers of more than one shipment."
    assert said in explanation_text.in_words(found)


def test_an_unprintable_document_leaves_its_batch_and_the_rest_are_built(ports):
    set_list(ports, ONE, TWO)
    bad, good = queued(ports, ONE), queued(ports, TWO)
    ports.objects.put(f"clean {ONE}", BytesIO(b"%PDF-1.7 rotten"))
    ports.objects.put(f"clean {TWO}", BytesIO(invoice(TWO)))
    flush(ports)
    with working(ports, build_stage.stage(Settings()), publisher.stage()):
        eventually(lambda: emitted(ports, "batched"))
    assert (result(ports, bad).status, result(ports, bad).reason) == ("needs_review", "print_failed")
    assert result(ports, good).filings[0].batches == ["PRINT_STACK_BATCH_001"]


def test_of_copies_screened_at_once_the_first_to_arrive_is_the_original(ports):
    set_list(ports, ONE)
    copies = [decided(ports, ONE, pages=2) for _ in range(4)]

    def screen_when_ready(submission_id):
        call_until_done(ports, screen, latest(ports, "matched", submission_id))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(screen_when_ready, reversed(copies)))
    assert [result(ports, copy).duplicate_pages for copy in copies] == [[], [1, 2], [1, 2], [1, 2]]


def test_other_bytes_another_site_and_a_withdrawn_original_make_no_repeat(ports):
    set_list(ports, ONE)
    set_list(ports, ONE, site="lej")
    first, amended = queued(ports, ONE), queued(ports, ONE, content=b"amended")
    elsewhere = decided(ports, ONE, site="lej")
    call(ports, screen, latest(ports, "matched", elsewhere), "lej")
    with ports.database.transaction() as db:
        decisions.return_unprintable(db, "yyz", first, [ONE])
    again = queued(ports, ONE)
    assert [latest(ports, "deduped", one).kept_pages for one in (amended, elsewhere, again)] == [(1,)] * 3
    flush(ports)
    assert contents(ports) == {"001": [(ONE, 1, 2, None)]}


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
