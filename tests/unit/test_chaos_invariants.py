"""The chaos run's judge must be able to fail. Books that balance are spoiled in each way that it claims to find."""

import io
import json
from collections import Counter
from dataclasses import replace

import pymupdf
import pytest
from hypothesis import given, strategies as st
from reportlab.pdfgen.canvas import Canvas

from devstack.samples import awb, invoice, scanned
from devstack.servers import BROKERS
from devstack.stack import SERVICES
from ops.chaos import printer
from ops.chaos.invariants import Violation, audit, missing_output
from ops.chaos.page_ids import marks_of
from ops.chaos.records import (
    PROVISIONAL,
    DeadLetter,
    Decision,
    Delivery,
    Expected,
    Junk,
    Records,
    Replayed,
    Result,
    SentFile,
    Sheet,
    WebhookMessage,
)
from ops.chaos.report import survey_logs
from ops.chaos.schedule import SERVICE_HOSTS, STORES, FaultType, InjectedFault, missed, schedule
from ops.chaos.workload import FEWEST, FEWEST_IN_FULL, Kind, Workload

A, B = awb(1), awb(2)
BATCH_1, BATCH_2 = "PRINT_STACK_BATCH_001", "PRINT_STACK_BATCH_002"
INVOICE, SCAN = (Sheet(A, "1-1"), Sheet(A, "1-2")), (Sheet(B, "scan-1"),)


def decide(books, name, *outcomes, **more):
    """Gives the file these decisions in the API and at the webhook, in place of any that it had."""
    verdicts = tuple(Decision(n, *outcome) for n, outcome in enumerate(outcomes, 1))
    last = verdicts[-1]
    books.results = [one for one in books.results if one.name != name]
    books.notices = [one for one in books.notices if one.subject != f"id of {name}"]
    number = last.awbs[0] if last.awbs else None
    books.results.append(
        Result("yyz", name, f"id of {name}", last.status, last.reason, number, verdicts=verdicts, **more)
    )
    books.notices += [WebhookMessage("yyz", f"id of {name}", verdict) for verdict in verdicts]


def filed(number):
    return "matched", None, (number,)


def print_batch(books, name, sheets, seq, site="yyz"):
    books.deliveries.append(Delivery(site, "PENDING_PRINT", f"{name}.pdf", len(sheets) + 1, sheets, (seq,)))
    books.deliveries.append(Delivery(site, "PENDING_PRINT", f"{name}.tiff", len(sheets) + 1))
    books.notices.append(WebhookMessage(site, name))


def change(books, name, /, **changes):
    books.deliveries = [replace(one, **changes) if one.name == name else one for one in books.deliveries]


def drop(items, **match):
    items[:] = [one for one in items if any(getattr(one, key) != value for key, value in match.items())]


@pytest.fixture
def books():
    made = Records(
        acknowledged=[
            SentFile("yyz", "invoice.pdf", Expected.FILED, A, ("1-1", "1-2")),
            SentFile("yyz", "repeat.pdf", Expected.FILED, A, ("1-1", "1-2")),
            SentFile("yyz", "scan.pdf", Expected.FILED_OR_REVIEWED, B, ("scan-1",)),
            SentFile("yyz", "unlisted.pdf", Expected.REVIEWED, reason="not_listed"),
            SentFile("yyz", "cut.pdf", Expected.QUARANTINED, reason="damaged_file"),
        ],
        receipts=[("invoice.pdf", "id of invoice.pdf")] * 2,
        junk=[Junk("rendered.bulk", b"noise", "ocr"), Junk("decided", b"unread", None)],
        deliveries=[
            Delivery("yyz", "PROCESSED", f"{A}.pdf", 2, INVOICE),
            Delivery("yyz", "PROCESSED", f"{B}.pdf", 1, SCAN),
            Delivery("yyz", "REJECTED", "repeat.pdf"),
            Delivery("yyz", "NEEDS_REVIEW", "URGENT_unlisted.pdf"),
            Delivery("yyz", "NEEDS_REVIEW", "cut.pdf"),
        ],
        letters=[DeadLetter("ocr", "rendered.bulk", "undecodable")],
        letters_on_topic=[b"a letter with noise in it"],
    )
    decide(made, "invoice.pdf", filed(A))
    decide(made, "repeat.pdf", filed(A), is_held=True)
    decide(made, "scan.pdf", filed(B))
    decide(made, "unlisted.pdf", ("needs_review", "not_listed"))
    decide(made, "cut.pdf", ("quarantined", "damaged_file"))
    print_batch(made, BATCH_1, INVOICE, seq=1)
    print_batch(made, BATCH_2, SCAN, seq=2)
    return made


def test_books_that_balance_have_no_finding(books):
    assert audit(books) == missing_output(books) == []


def test_a_provisional_decision_may_come_before_the_final_one(books):
    decide(books, "scan.pdf", ("needs_review", PROVISIONAL), filed(B))
    decide(books, "unlisted.pdf", ("needs_review", PROVISIONAL), ("needs_review", "not_listed"))
    books.deliveries += [Delivery("yyz", "NEEDS_REVIEW", name) for name in ("scan.pdf", "unlisted.pdf")]
    assert audit(books) == []


def test_a_file_that_a_hot_folder_refuses_must_be_set_aside_there(books, tmp_path):
    books.acknowledged.append(SentFile("yyz", "noise.pdf", Expected.QUARANTINED, reason="not_a_document"))
    decide(books, "noise.pdf", ("quarantined", "not_a_document"))
    assert [finding.breach for finding in audit(books)] == [Violation.LOST]
    (tmp_path / "SET_ASIDE").mkdir()
    (tmp_path / "SET_ASIDE" / "noise (84f6e427).pdf").touch()
    printer.collect_set_aside("yyz", tmp_path, books.deliveries)
    assert audit(books) == []


SPOILS = {
    Violation.LOST: {
        "no result": lambda b: b.acknowledged.append(SentFile("yyz", "gone.pdf", Expected.FILED, A, ("9-1",))),
        "an id that leads nowhere": lambda b: b.receipts.append(("invoice.pdf", "another id")),
        "pending": lambda b: decide(b, "unlisted.pdf", ("pending", None)),
        "provisional for ever": lambda b: decide(b, "unlisted.pdf", ("needs_review", PROVISIONAL)),
        "a page not printed": lambda b: change(b, f"{BATCH_1}.pdf", sheets=INVOICE[:1]),
        "no processed file": lambda b: drop(b.deliveries, name=f"{B}.pdf"),
        "no copy for review": lambda b: drop(b.deliveries, name="cut.pdf"),
        "no copy of a repeat": lambda b: drop(b.deliveries, name="repeat.pdf"),
        "no word of a decision": lambda b: drop(b.notices, subject="id of scan.pdf"),
        "no word of a batch": lambda b: drop(b.notices, subject=BATCH_2),
    },
    Violation.DECIDED_TWICE: {
        "two submissions": lambda b: b.results.append(replace(b.results[0], id="another id", verdicts=())),
        "two decisions": lambda b: decide(b, "invoice.pdf", filed(A), filed(A)),
        "two provisional ones": lambda b: decide(b, "scan.pdf", *[("needs_review", PROVISIONAL)] * 2, filed(B)),
    },
    Violation.PRINTED_TWICE: {
        "in a later batch": lambda b: print_batch(b, "PRINT_STACK_BATCH_003", SCAN, seq=3),
        "in one batch": lambda b: change(b, f"{BATCH_1}.pdf", sheets=INVOICE * 2),
    },
    Violation.DELIVERED_TWICE: {
        "a TIFF": lambda b: b.deliveries.append(b.deliveries[-1]),
        "under a version": lambda b: b.deliveries.append(Delivery("yyz", "NEEDS_REVIEW", "cut_v2.pdf")),
        "under a new name": lambda b: b.deliveries.append(Delivery("yyz", "PROCESSED", f"{B}_2.pdf", 1, SCAN)),
        "a decision's message": lambda b: b.notices.append(b.notices[0]),
        "a batch's message": lambda b: b.notices.append(b.notices[-1]),
    },
    Violation.GOOD_QUARANTINED: {
        "for its workers' deaths": lambda b: decide(b, "unlisted.pdf", ("quarantined", "worker_died")),
    },
    Violation.MISFILED: {
        "another number": lambda b: decide(b, "scan.pdf", filed(A)),
        "another reason": lambda b: decide(b, "unlisted.pdf", ("needs_review", "no_number")),
        "an unlisted number": lambda b: decide(b, "unlisted.pdf", filed(A)),
        "behind another cover": lambda b: change(b, f"{BATCH_2}.pdf", sheets=(*SCAN, Sheet(B, "1-1"))),
        "at another site": lambda b: print_batch(b, BATCH_1, SCAN, seq=1, site="lej"),
        "a result from nowhere": lambda b: decide(b, "stranger.pdf", filed(A)),
        "a message from nowhere": lambda b: b.notices.append(
            WebhookMessage("lej", "id of scan.pdf", Decision(1, *filed(B)))
        ),
    },
    Violation.POISON_PASSED: {
        "filed": lambda b: decide(b, "cut.pdf", filed(A)),
        "for another reason": lambda b: decide(b, "cut.pdf", ("quarantined", "processing_failed")),
    },
    Violation.GAP: {
        "a batch number": lambda b: print_batch(b, "PRINT_STACK_BATCH_004", (), seq=3),
        "a sequence number": lambda b: change(b, f"{BATCH_2}.pdf", seqs=(3,)),
        "a sequence number twice": lambda b: change(b, f"{BATCH_2}.pdf", seqs=(1,)),
        "no TIFF": lambda b: drop(b.deliveries, name=f"{BATCH_2}.tiff"),
        "a short TIFF": lambda b: change(b, f"{BATCH_1}.tiff", pages=2),
    },
    Violation.DEAD_LETTERS: {
        "its reader has none": lambda b: b.letters.pop(),
        "not on the topic": lambda b: b.letters_on_topic.clear(),
        "for a good event": lambda b: b.letters.append(DeadLetter("dedup", "matched", "processing_failed")),
    },
}


@pytest.mark.parametrize(("breach", "how"), [(breach, how) for breach, own in SPOILS.items() for how in own])
def test_each_breach_is_found_and_named(books, breach, how):
    SPOILS[breach][how](books)
    assert {finding.breach for finding in audit(books)} == {breach}


C, D = awb(3), awb(4)
BATCH_3, BATCH_4 = "PRINT_STACK_BATCH_003", "PRINT_STACK_BATCH_004"
STACK, MOVED = (Sheet(C, "5-1"), Sheet(D, "6-1")), (Sheet(A, "5-1"), Sheet(A, "6-1"))
REJECTED = ("rejected", None, (), True)


def by_person(*numbers):
    return "matched", None, numbers, True


@pytest.fixture
def busy_books(books):
    """A stack of two shipments was printed and then refiled, a case was rejected, and all was replayed."""
    books.acknowledged += [
        SentFile("yyz", "stack.pdf", Expected.FILED, C, ("5-1",), others=STACK[1:], ruled=MOVED),
        SentFile("yyz", "advert.pdf", Expected.REVIEWED, reason="not_listed", ruled=()),
    ]
    decide(books, "stack.pdf", ("matched", None, (C, D)), by_person(A))
    decide(books, "advert.pdf", ("needs_review", "not_listed"), REJECTED)
    print_batch(books, BATCH_3, STACK, seq=3)
    print_batch(books, BATCH_4, MOVED, seq=4)
    books.deliveries += [
        Delivery("yyz", "PROCESSED", f"{A}_2.pdf", 2, MOVED),
        Delivery("yyz", "CORRECTIONS", "notice.txt", text=f"Pull id of stack.pdf from {BATCH_3}"),
    ]
    books.to_replay = {"id of invoice.pdf", "id of stack.pdf"}
    books.replayed = [Replayed("id of invoice.pdf", "same"), Replayed("id of stack.pdf", "skipped")]
    return books


def test_books_with_peoples_decisions_and_a_replay_balance(busy_books):
    assert audit(busy_books) == missing_output(busy_books) == []


def test_pages_that_were_refiled_before_their_printing_need_no_notice(busy_books):
    change(busy_books, f"{BATCH_3}.pdf", sheets=())
    drop(busy_books.deliveries, name="notice.txt")
    assert audit(busy_books) == []


def test_each_shipment_of_a_stack_is_owed_its_own_pages(books):
    books.acknowledged[0] = replace(books.acknowledged[0], others=(Sheet(C, "5-1"),))
    drop(books.acknowledged, name="repeat.pdf")
    drop(books.results, name="repeat.pdf")
    drop(books.notices, subject="id of repeat.pdf")
    change(books, f"{BATCH_1}.pdf", sheets=(*INVOICE, Sheet(A, "5-1")))
    assert {finding.breach for finding in audit(books)} == {Violation.LOST, Violation.MISFILED}


UNLISTED = ("needs_review", "not_listed")
BUSY_SPOILS = {
    Violation.OVERRULED: {
        "lost": lambda b: (
            decide(b, "advert.pdf", UNLISTED) or b.deliveries.append(Delivery("yyz", "NEEDS_REVIEW", "advert.pdf"))
        ),
        "made twice": lambda b: decide(b, "advert.pdf", UNLISTED, REJECTED, REJECTED),
        "with another outcome": lambda b: decide(b, "advert.pdf", UNLISTED, by_person(A)),
        "under another number": lambda b: decide(b, "stack.pdf", ("matched", None, (C, D)), by_person(B)),
        "overruled by the system": lambda b: decide(b, "stack.pdf", by_person(A), ("matched", None, (C, D))),
        "made by nobody": lambda b: decide(b, "scan.pdf", filed(B), by_person(B)),
    },
    Violation.UNCORRECTED: {
        "no notice": lambda b: drop(b.deliveries, name="notice.txt"),
        "another batch": lambda b: change(b, "notice.txt", text=f"Pull id of stack.pdf from {BATCH_1}"),
        "another file": lambda b: change(b, "notice.txt", text=f"Pull id of scan.pdf from {BATCH_3}"),
        "its processed file": lambda b: b.deliveries.append(Delivery("yyz", "PROCESSED", f"{C}.pdf", 1, STACK[:1])),
    },
    Violation.LOST: {"a refiled page": lambda b: change(b, f"{BATCH_4}.pdf", sheets=MOVED[:1])},
    Violation.PRINTED_TWICE: {"a withdrawn page": lambda b: change(b, f"{BATCH_3}.pdf", sheets=STACK * 2)},
    Violation.MISFILED: {"before the person came": lambda b: decide(b, "stack.pdf", filed(B), by_person(A))},
    Violation.REPLAY: {
        "missed": lambda b: b.replayed.pop(),
        "twice": lambda b: b.replayed.append(b.replayed[0]),
        "differs": lambda b: b.replayed.append(Replayed("id of scan.pdf", "differs")),
        "passed over": lambda b: setattr(b, "replayed", [replace(one, result="skipped") for one in b.replayed]),
    },
}


@pytest.mark.parametrize(("breach", "how"), [(breach, how) for breach, own in BUSY_SPOILS.items() for how in own])
def test_each_breach_of_a_persons_decision_or_a_replay_is_found_and_named(busy_books, breach, how):
    BUSY_SPOILS[breach][how](busy_books)
    assert {finding.breach for finding in audit(busy_books)} == {breach}


def test_every_violation_has_been_shown():
    assert SPOILS.keys() | BUSY_SPOILS.keys() == set(Violation)


def test_the_run_waits_for_a_final_decisions_message(books):
    decide(books, "scan.pdf", ("needs_review", PROVISIONAL), filed(B))
    books.notices.pop()
    assert [finding.what for finding in missing_output(books)] == ["no webhook told that scan.pdf is matched"]


def test_the_printer_reads_each_page_under_the_cover_before_it_and_sees_a_second_delivery(tmp_path):
    def cover(seq, number):
        canvas = Canvas(pdf := io.BytesIO())
        canvas.drawString(50, 700, f"SEQ {seq} AIR WAYBILL {number}")
        canvas.save()
        return pdf.getvalue()

    scans = [scanned(invoice(B, seed=seed)) for seed in (2, 3)]
    batch = pymupdf.open()
    for part in cover(1, A), invoice(A, pages=2, seed=1), cover(2, B), *scans:
        batch.insert_pdf(pymupdf.open(stream=part))
    (folder := tmp_path / "PENDING_PRINT").mkdir()
    (folder / ".staged.part").touch()
    deliveries = []
    for _ in range(2):
        batch.save(folder / f"{BATCH_1}.pdf")
        printer.collect("yyz", tmp_path, tmp_path, deliveries)

    sheets = (*INVOICE, *(Sheet(B, *marks_of(scan)) for scan in scans))
    assert len(set(sheets)) == 4
    assert deliveries == [Delivery("yyz", "PENDING_PRINT", f"{BATCH_1}.pdf", 6, sheets, (1, 2))] * 2
    assert [path.name for path in folder.iterdir()] == [".staged.part"]


def test_the_smallest_mix_has_every_kind_of_file_and_its_seed_repeats_it():
    mix = Workload(9, FEWEST)
    assert len(mix.files) == FEWEST
    assert set(mix.kinds) == set(Kind)
    assert all(any(getattr(file, how) for file in mix.files) for how in ("by_folder", "is_urgent", "loses_answer"))
    assert [file.paper for file in Workload(9, FEWEST).files] == [file.paper for file in mix.files]


@given(st.integers(0, 1000), st.integers(0, 10_000), st.booleans())
def test_a_schedule_has_every_kind_of_fault_each_after_new_files(seed, more, is_full):
    submissions = more + (FEWEST_IN_FULL if is_full else FEWEST)
    faults = schedule(seed, submissions, SERVICES, is_full=is_full)
    assert faults == schedule(seed, submissions, SERVICES, is_full=is_full)
    blows = Counter(fault.blow for fault in faults)
    assert set(FaultType) - blows.keys() == (set() if is_full else {FaultType.PARTITION})
    assert blows[FaultType.REPLAY] == 1
    for blow in (FaultType.SIGKILL, FaultType.SIGTERM, *[FaultType.FREEZE] * is_full):
        assert {fault.victims[0] for fault in faults if fault.blow is blow} >= set(SERVICES)
    marks = [0, *(fault.after for fault in faults), submissions]
    assert marks == sorted(set(marks))
    scalings = [fault for fault in faults if fault.blow in (FaultType.SCALE_UP, FaultType.SCALE_DOWN)]
    for up, down in zip(scalings[::2], scalings[1::2], strict=True):
        assert (up.blow, down.blow, up.victims) == (FaultType.SCALE_UP, FaultType.SCALE_DOWN, down.victims)


@given(st.integers(0, 1000))
def test_a_takeover_is_asked_only_where_another_can_do_the_work(seed):
    full = schedule(seed, FEWEST_IN_FULL, SERVICES, is_full=True)
    covered = {(fault.blow, *fault.victims) for fault in full if fault.needs_takeover}
    assert {victim for _, victim in covered} <= {*SERVICES, *BROKERS, *SERVICE_HOSTS}
    assert {blow for blow, victim in covered if victim in BROKERS} == {"outage", "freeze", "partition"}
    assert {blow for blow, victim in covered if victim not in BROKERS} == {"outage", "freeze", "partition"}
    assert {f"freeze of {store}" for store in STORES} <= {fault.kind for fault in full}

    short, scaled = schedule(seed, FEWEST, SERVICES, is_full=False), ()
    for fault in short:
        scaled = {FaultType.SCALE_UP: fault.victims, FaultType.SCALE_DOWN: ()}.get(fault.blow, scaled)
        assert not fault.needs_takeover
        assert fault.blow is not FaultType.FREEZE or fault.victims[0] in scaled


def test_a_kind_of_fault_that_met_no_work_or_never_came_is_missed():
    idle, skipped, *others = faults = schedule(1, FEWEST, SERVICES, is_full=False)
    assert missed(faults, [InjectedFault(fault, 1) for fault in faults]) == []
    assert missed(faults, [InjectedFault(idle, 0), *(InjectedFault(one, 1) for one in others)]) == sorted(
        [idle.kind, skipped.kind]
    )


def test_an_unforeseen_error_in_a_log_is_a_finding_and_an_outage_is_not(tmp_path):
    lines = [
        {"event": "waiting_for_dependency", "level": "warning", "cause": "database"},
        {"event": "attempt_failed", "level": "info", "reason": "worker_died"},
        {"event": "attempt_failed", "level": "warning", "reason": "undecodable", "error": "Failed"},
        {"event": "attempt_failed", "level": "warning", "reason": "processing_failed", "error": "KeyError"},
        *[{"event": "tick_failed", "level": "error", "error": "OSError"}] * 2,
    ]
    (tmp_path / "match-1.log").write_text(
        "\n".join([*map(json.dumps, lines), "Traceback:", '{"event": "cut off by a ki'])
    )
    errors = ["match-1 logged attempt_failed: KeyError (1x)", "match-1 logged tick_failed: OSError (2x)"]
    assert survey_logs(tmp_path) == (1, [*errors, "match-1 printed a traceback (1x)"])
