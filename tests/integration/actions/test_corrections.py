"""Real documents that are filed, printed, and then decided otherwise."""

import pymupdf
import pytest

from awbflow.batches import store as batches
from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Decision, Filing, Pins, Recommendation
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.targets import Feed
from awbflow.infra.messages.envelope import Envelope
from awbflow.queue import outbox
from awbflow.submissions import store as submissions
from awbflow_batch.build_stage import build
from awbflow_outbox.delivery.plan import plan
from devstack.samples import awb
from tests.support.basics import emitted
from tests.support.deliveries import Crash, add_webhook, deliver, every, held
from tests.support.stages import call, flush
from tests.support.stepwise import AWB, page

RIGHT, HELD = awb(2), Recommendation(Status.NEEDS_REVIEW, Reason.PRINT_FAILED)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "yyz"


def print_and_deliver(ports, printer):
    flush(ports)
    call(ports, lambda event, work: build(printer, event, work), emitted(ports, "batch-closed")[-1][1])
    for _ in range(2):  # as when the event comes twice
        call(ports, plan, emitted(ports, "batched")[-1][1])
    deliver(ports)


def decide(db, submission_id, number=None):
    submission = submissions.get(db, "yyz", submission_id, lock=True)
    filings = (Filing(number, (1,)),) if number else ()
    outcome = Recommendation(Status.MATCHED, filings=filings) if number else HELD
    decision = Decision(submission_id, submission.version + 1, outcome, Pins(), now(), "ann")
    clean = db.exec_driver_sql("SELECT clean FROM filings").scalars().first()
    for event in decisions.append(db, submission, decision, clean):
        outbox.add(db, Envelope.new("yyz"), event)


def test_a_printed_document_that_is_refiled_is_corrected_everywhere(station, printer, receiver, out):
    ports = station.ports
    add_webhook(ports, receiver)
    submission_id = station.take(page(1))
    print_and_deliver(ports, printer)
    assert list(held(out / "PROCESSED")) == [f"{AWB}.pdf"]
    with ports.database.transaction() as db:
        decide(db, submission_id, RIGHT)
    station.settle()
    print_and_deliver(ports, printer)

    assert list(held(out / "PROCESSED")) == [f"{RIGHT}.pdf"]
    ((name, notice),) = held(out / "CORRECTIONS").items()
    assert name.startswith(AWB)
    assert all(word in notice.decode() for word in ("CORRECTION", RIGHT, f"{AWB}.pdf", "PRINT_STACK_BATCH_001"))
    with pymupdf.open(out / "PENDING_PRINT" / "PRINT_STACK_BATCH_002.pdf") as pdf:
        cover, sheet = (one.get_text() for one in pdf)
    assert all(word in cover for word in (RIGHT, "CORRECTION", AWB, "PRINT_STACK_BATCH_001"))
    assert "Sheet 1-1" in sheet

    assert [one.type for one in receiver.ledger] == [
        "decision.made",
        "batch.built",
        "decision.corrected",
        "batch.built",
    ]
    made, _, corrected, _ = receiver.ledger
    assert (made.data["supersedes"], corrected.data["filings"]) == (
        None,
        [{"awb": RIGHT, "pages": [1], "masters": [], "houses": []}],
    )
    was = {"awb": AWB, "pages": [1], "batches": ["PRINT_STACK_BATCH_001"]}
    assert corrected.data["supersedes"] == {"key": made.key, "version": 1, "status": "matched", "filings": [was]}
    assert corrected.key in [action.id for action in every(ports, awb=AWB)]


def test_a_notice_comes_between_the_batch_that_it_corrects_and_the_new_one(station, printer, out):
    ports = station.ports
    (out / "PENDING_PRINT").touch()  # so that the batch cannot be delivered
    submission_id = station.take(page(1))
    print_and_deliver(ports, printer)
    with ports.database.transaction() as db:
        decide(db, submission_id, RIGHT)
    station.settle()
    print_and_deliver(ports, printer)
    assert (list(held(out / "PROCESSED")), (out / "CORRECTIONS").exists()) == ([f"{RIGHT}.pdf"], False)
    assert not any(one.attempts for one in every(ports) if "BATCH_002" in one.name)

    (out / "PENDING_PRINT").unlink()
    deliver(ports)
    papers = (one for one in every(ports) if one.folder in ("PENDING_PRINT", "CORRECTIONS"))
    arrived = [one.name[-7:] if one.object else "notice" for one in sorted(papers, key=lambda one: one.done_at)]
    assert arrived == ["01.tiff", "001.pdf", "notice", "02.tiff", "002.pdf"]


def test_a_batch_whose_event_is_still_on_the_bus_arrives_before_its_correction(station, printer, receiver):
    ports = station.ports
    add_webhook(ports, receiver)
    submission_id = station.take(page(1))
    flush(ports)
    call(ports, lambda event, work: build(printer, event, work), emitted(ports, "batch-closed")[-1][1])
    with ports.database.transaction() as db:
        decide(db, submission_id, RIGHT)
    call(ports, plan, emitted(ports, "batched")[-1][1])
    deliver(ports)
    assert [one.type for one in receiver.ledger] == ["decision.made", "batch.built", "decision.corrected"]
    assert receiver.ledger[1].data["shipments"][0]["documents"][0]["files"] == [f"{AWB}.pdf"]


def test_a_reprint_has_keys_of_its_own(small_station, printer, receiver, out):
    ports = small_station.ports
    add_webhook(ports, receiver, feeds=(Feed.BATCHES,))
    small_station.take(page(1))
    print_and_deliver(ports, printer)
    with ports.database.transaction() as db:
        batches.reprint(db, batches.get(db, "yyz", receiver.ledger[0].data["id"]))
    print_and_deliver(ports, printer)
    first, again = receiver.ledger
    assert (again.key != first.key, again.data["reprint_of"]) == (True, first.data["id"])
    assert len(held(out / "PENDING_PRINT")) == 4


def test_a_withdrawn_filing_is_voided_after_its_original_though_neither_had_set_out(small_station, receiver, out):
    ports = small_station.ports
    add_webhook(ports, receiver)
    submission_id = small_station.take(page(1))
    with ports.database.transaction() as db:
        decide(db, submission_id)
    deliver(ports)
    made, voided = receiver.ledger
    assert (voided.type, voided.data["filings"], voided.data["supersedes"]["key"]) == ("decision.voided", [], made.key)
    assert (out / "NEEDS_REVIEW" / "a.pdf").exists()
    assert not (out / "PROCESSED").exists()


def test_a_decision_that_is_rolled_back_leaves_no_action(station, receiver):
    def decide_and_die():
        with station.ports.database.transaction() as db:
            decide(db, submission_id, RIGHT)
            raise Crash

    add_webhook(station.ports, receiver)
    submission_id = station.take(page(1))
    before = every(station.ports)
    with pytest.raises(Crash):
        decide_and_die()
    assert every(station.ports) == before


def test_a_shipments_files_are_numbered_and_each_target_has_its_own_keys(small_station, receiver, out):
    for name in "one", "two":
        add_webhook(small_station.ports, receiver, name)
    small_station.take(page(1)), small_station.take(page(2))
    deliver(small_station.ports)
    assert sorted(held(out / "PROCESSED")) == [f"{AWB}.pdf", f"{AWB}_2.pdf"]
    assert len({message.key for message in receiver.ledger}) == 4
