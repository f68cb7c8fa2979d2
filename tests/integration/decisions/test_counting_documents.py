from datetime import timedelta

from awbflow.decisions import manual_review, review_stats
from awbflow.decisions.review_stats import ReviewOutcome
from awbflow.domain.decisions import Filing
from awbflow.domain.ids import now
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.outcomes import Reason
from awbflow_console.dashboard import shift_totals, throughput
from awbflow_console.dashboard.shift_totals import FileOutcome
from awbflow_monitor.tally import Tally, outcome_of
from devstack.samples import awb
from tests.support.basics import emitted, publish
from tests.support.invoice_stacks import invoices
from tests.support.station import Station

A, B, C = awb(1), awb(2), awb(3)
STACK = (A, "Otter"), None, (B, "Heron"), (C, "Marten")


def decide(station, name, *filings, **more):
    ruling = ManualDecision(station.standing(name)[0], filings, "I looked", **more)
    station.do(manual_review.decide, "yyz", station.ids[name], ruling, "ann")


def test_touchless_rates_count_documents(ports, tmp_path):
    station = Station(ports, tmp_path)
    with station.live():
        station.take("stack.pdf", invoices(*STACK, (awb(99), "Stoat")))
        station.take("statement.pdf", invoices((None, "Weasel")))
        station.take("broken.pdf", b"%PDF-1.4 rubbish")
    decide(station, "statement.pdf", not_printed=(1,))

    periods = station.do(throughput.of, "yyz")
    assert (sum(one.decided for one in periods), sum(one.touchless for one in periods)) == (6, 3)
    totals = station.do(shift_totals.totals, "yyz", now() - timedelta(hours=1), now())
    assert totals.at_first == (6, 3)
    assert totals.fates == {FileOutcome.REVIEW: 1, FileOutcome.KEPT: 1, FileOutcome.QUARANTINED: 1}
    tally = Tally()
    for one in (one for _, one in emitted(ports, "decided") if one.version == 1):
        tally.change(outcome_of("yyz", one.status, one.reason, one.by_person, 1, one.documents, one.filed_documents), 1)
    assert (tally.decisions, tally.documents, tally.touchless) == (3, 6, 3)


def test_each_number_of_a_stack_is_judged_by_its_own_pages(ports, tmp_path):
    station = Station(ports, tmp_path)
    for name, mode in ("shadow.pdf", "shadow"), ("suggested.pdf", "suggest"):
        publish(ports, f"automation.mode={mode}")
        with station.live():
            station.take(name, invoices(*STACK, (None, name)))
    decide(station, "shadow.pdf", Filing(A, (1, 2, 3)), Filing(C, (4, 5)))
    decide(station, "suggested.pdf", Filing(B, (3,)))

    counts = station.do(review_stats.counts, "yyz", review_stats.Window())
    assert {(kind.held_for, kind.fate): count for kind, count in counts.items()} == {
        (Reason.SHADOW_MODE, ReviewOutcome.RIGHT): 2,
        (Reason.SHADOW_MODE, ReviewOutcome.WRONG): 1,
        (Reason.NOT_AUTOMATED, ReviewOutcome.RIGHT): 1,
        (Reason.NOT_AUTOMATED, ReviewOutcome.WAITING): 2,
    }
