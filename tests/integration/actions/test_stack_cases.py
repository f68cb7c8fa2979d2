"""A stack's case goes by its open pages: its urgency, what has it decided again, and what a clerk is told."""

from pathlib import Path

import pytest

from awbflow.db import tables
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.shipment_list import AwbList, Urgency
from awbflow.lists import store as lists
from awbflow.operations import review
from awbflow.sites import store as sites
from awbflow_cli.output.run_summary import Delivered, summary
from awbflow_match.decide.recheck import mark_urgent_filings, recheck_cases
from awbflow_match.decide.stage import decide
from devstack.samples import awb, invoice
from tests.support.basics import emitted, publish, receive, result, rows
from tests.support.deliveries import held
from tests.support.desk import A, B, C, D, resaved
from tests.support.stages import call, latest, set_list
from tests.support.stepwise import joined

UNLISTED, LATE = awb(900), awb(9000)


def invoices(*numbers):
    return joined(*(invoice(number, seed=seed) for seed, number in enumerate(numbers, 1)))


def give_priority(ports, *numbers):
    with ports.database.transaction() as db:
        listed = AwbList({A, B, C, D}, dict.fromkeys(numbers, Urgency(True)))
        lists.replace(db, "yyz", listed)


def urgent_parts(ports):
    return {row.awb for row in rows(ports, tables.batch_parts) if row.urgent}


def test_a_shipments_priority_hurries_neither_the_others_in_its_stack_nor_the_open_pages(desk):
    give_priority(desk.ports, A)
    case = desk.take(invoices(A, B, UNLISTED), "stack.pdf")
    (row,) = rows(desk.ports, tables.cases)
    assert (result(desk.ports, case).urgent, urgent_parts(desk.ports)) == (True, {A})
    assert (row.routine, bool(row.waits_until)) == (True, True)
    desk.print()
    assert list(held(desk.out / "NEEDS_REVIEW")) == ["stack (page 3).pdf"]


def test_all_of_a_stack_that_is_sent_as_urgent_is_urgent(small_desk, monkeypatch):
    monkeypatch.setattr("tests.support.stepwise.receive", lambda *given: receive(*given, urgent=True))
    give_priority(small_desk.ports, A)
    small_desk.take(invoices(A, B, UNLISTED), "stack.pdf")
    assert (urgent_parts(small_desk.ports), rows(small_desk.ports, tables.cases)[0].routine) == ({A, B}, False)
    small_desk.print()
    assert list(held(small_desk.out / "NEEDS_REVIEW")) == ["URGENT_stack (page 3).pdf"]


def test_a_case_is_urgent_for_as_long_as_an_open_page_shows_an_urgent_number(desk):
    case = desk.take(invoices(A, f"{B} or {C}", None))
    for number, is_routine in (A, True), (C, False):
        give_priority(desk.ports, number)
        recheck_cases(desk.ports), mark_urgent_filings(desk.ports)
        assert rows(desk.ports, tables.cases)[0].routine == is_routine
    desk.decide(case, {C: [2]})
    assert (urgent_parts(desk.ports), rows(desk.ports, tables.cases)[0].routine) == ({A, C}, True)


def test_a_new_list_has_a_case_decided_again_only_for_what_it_could_change(small_desk):
    ports, case = small_desk.ports, small_desk.take(invoices(A, f"{B} or {C}", UNLISTED))
    small_desk.decide(case, {B: [2]})
    for gained, sent in (LATE, 1), (UNLISTED, 2):
        set_list(ports, A, B, C, gained)
        assert (recheck_cases(ports), len(emitted(ports, "candidates"))) == (True, sent)


def test_a_number_listed_while_a_request_waited_files_its_page_once_that_is_overtaken(small_desk):
    ports = small_desk.ports
    publish(ports, "people.two_for=override_list")
    case = small_desk.take(invoices(None, None, LATE))
    small_desk.decide(case, {UNLISTED: [1]})
    set_list(ports, A, LATE)
    recheck_cases(ports)
    call(ports, decide, latest(ports, "candidates", case))
    sent = len(emitted(ports, "candidates"))
    with ports.database.transaction() as db:
        decided = review.decide(db, sites.get(db, "yyz"), case, ManualDecision(1, (Filing(A, (2,)),)), "Bo")
    assert decided.warnings == ["It ends the request of Ana about other pages, which waited for a second person."]
    ((_, again),) = emitted(ports, "candidates")[sent:]
    call(ports, decide, again)
    assert small_desk.filed(case) == {A: [2], LATE: [3]}


@pytest.mark.parametrize(("pages", "is_warned"), [("1", True), ("1,3", False), ("3", False)])
def test_moving_a_page_warns_of_what_was_filed_for_its_tie_to_it(desk, command, pages, is_warned):
    desk.take(joined(invoice(A, seed=1), invoice(B, seed=2), invoice(None, seed=1)), "stack.pdf")
    said = command("decide", "stack.pdf", "--awb", f"{C}:{pages}", "--why", "the shipper rang")
    assert ("stays under 7946 2760 0013: page 3." in said) == is_warned


def test_a_refusal_names_the_unlisted_number_or_the_page_that_needs_one(desk, command):
    case = desk.take(invoices(A, f"{B} or {C}", UNLISTED))
    with pytest.raises(Refused, match=rf"needs a reason: {UNLISTED} \(page 3\)"):
        command("decide", case, "--accept")
    command("decide", case, "--leave-out", "2")
    for page in "2", "3":
        with pytest.raises(Refused, match=f"Page {page} is under no AWB"):
            command("release", case, "--page", page)


def test_the_summary_names_a_cases_repeats_and_what_is_proposed(small_desk):
    small_desk.take(invoices(A, B))
    case = result(small_desk.ports, small_desk.take(resaved(invoices(A, B, UNLISTED)), "again.pdf"))
    said = "\n".join(summary([case], 0, Delivered({}, {}), Path(), "", "list.csv"))
    assert "repeats that are not printed: 1\n    again.pdf: pages 1-2\n" in said
    assert f"again.pdf: page 3 of 3, proposed for {UNLISTED}\n" in said
