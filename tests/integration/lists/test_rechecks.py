"""Which open cases a change to the list has decided again."""

from datetime import timedelta
from random import Random

import pytest
from sqlalchemy import null, update

from awbflow.db import tables
from awbflow.decisions import case_index
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import AwbList, Urgency
from awbflow.lists import changes, store as lists
from awbflow_match.decide import recheck, stage as decide_stage
from awbflow_match.decide.recheck import recheck_cases
from awbflow_match.decide.stage import decide
from devstack.samples import awb
from tests.support.basics import result, rows
from tests.support.lists import do
from tests.support.stages import call, decided, latest, set_list

A, B, NEAR, FAR, OTHER = map(awb, (1, 2, 150, 5000, 9000))


def sent(ports):
    """The cases that rechecking sends to be decided again."""
    before = {row.id for row in rows(ports, tables.outbox)}
    while recheck_cases(ports):
        pass
    return {row.key for row in rows(ports, tables.outbox) if row.id not in before}


def add(ports, *numbers, **more):
    do(ports, lists.add, AwbList(set(numbers), **more))


def test_a_change_leaves_alone_the_cases_that_it_does_not_concern(ports):
    set_list(ports, A, B)
    waiting, _, _ = decided(ports, NEAR), decided(ports, f"{A} AWB {B}"), decided(ports, FAR)
    assert sent(ports) == set()
    add(ports, NEAR, OTHER)
    assert sent(ports) == {waiting}
    assert {row.id for row in rows(ports, tables.submissions) if row.list_seen == 2} == {waiting}


def test_only_a_first_neighbour_or_one_that_is_removed_by_hand_is_news(ports):
    set_list(ports, OTHER)
    case = decided(ports, NEAR)
    for change, expected in (
        (lambda: add(ports, awb(400)), set()),
        (lambda: add(ports, A), {case}),
        (lambda: add(ports, B), set()),
        (lambda: do(ports, lists.remove, {A, B}), {case}),
        (lambda: (add(ports, A), set_list(ports, OTHER)), {case}),
    ):
        sent(ports), change()
        assert sent(ports) == expected


def test_a_masters_case_hears_of_a_new_house(ports):
    master, formats = "17648219371", ("iata", "SZX#######")
    add(ports, master, "SZX2701001", houses=[("SZX2701001", master)], formats=formats)
    case = decided(ports, "176-48219371")
    assert sent(ports) == set()
    add(ports, "SZX9901002", houses=[("SZX9901002", master)], formats=formats)
    assert sent(ports) == {case}


def test_a_number_that_is_listed_while_its_file_is_being_decided_is_not_missed(ports, monkeypatch):
    def judgement_of(*arguments, judge=decide_stage.judgement_of, **options):
        judged = judge(*arguments, **options)
        add(ports, A), sent(ports)
        return judged

    monkeypatch.setattr(decide_stage, "judgement_of", judgement_of)
    set_list(ports, B)
    case = decided(ports, A)
    assert (result(ports, case).reason, sent(ports)) == ("not_listed", {case})


@pytest.mark.parametrize("cause", ["too many", "release 0.1.0"])
def test_a_change_that_is_not_recorded_is_compared_with_every_case(ports, monkeypatch, cause):
    set_list(ports, B)
    case, _ = decided(ports, A), decided(ports, FAR)
    sent(ports)
    monkeypatch.setattr(changes, "_MOST_TOUCHED", 0 if cause == "too many" else 9)
    add(ports, A)
    if cause != "too many":
        with ports.database.transaction() as db:
            db.execute(update(tables.list_versions).values(touched=null()))
    assert sent(ports) == {case}


def test_a_case_is_hurried_when_its_cut_off_comes_near(ports, monkeypatch):
    set_list(ports, A, B)
    decided(ports, f"{A} AWB {B}"), sent(ports)
    add(ports, A, urgencies={A: Urgency(False, now() + timedelta(hours=3))})
    assert (sent(ports), rows(ports, tables.cases)[0].routine) == (set(), True)
    later = now() + timedelta(minutes=61)
    for module in "awbflow.decisions.urgency", case_index.__name__, recheck.__name__:
        monkeypatch.setattr(f"{module}.now", lambda: later)
    assert (sent(ports), rows(ports, tables.cases)[0].routine) == (set(), False)


def test_a_mass_goes_in_bulk_and_no_faster_than_it_is_decided(ports, monkeypatch):
    numbers = list(map(awb, range(4)))
    set_list(ports, OTHER)
    for number in numbers:
        decided(ports, number)
    monkeypatch.setattr(recheck, "_CASES_AT_A_TIME", 2)
    monkeypatch.setattr(recheck, "_MOST_WAITING", 2)
    add(ports, *numbers)
    assert [recheck_cases(ports, is_paced=True) for _ in range(2)] == [True, False]
    assert [row.topic for row in rows(ports, tables.outbox)].count("candidates.bulk") == 2
    assert len(sent(ports)) == 2


def test_after_any_changes_no_case_that_was_passed_over_would_be_decided_otherwise(embedded):
    def decide_again(cases):
        for case in cases:
            call(embedded, decide, latest(embedded, "candidates", case))
        return len(rows(embedded, tables.decisions))

    chance, numbers = Random(21), [awb(serial) for serial in (1, 2, 190, 380, 999, 1001, 5000, 5100)]
    set_list(embedded, OTHER)
    cases = [decided(embedded, f"to follow, {number}") for number in numbers[::2]]
    cases += [decided(embedded, f"{awb(3000)} AWB {number}") for number in numbers[1::2]]
    for _ in range(12):
        for _ in range(chance.randint(1, 2)):
            some = set(chance.sample(numbers, 1))
            change = chance.choice([lists.add, lists.replace, lists.remove])
            do(embedded, change, some if change is lists.remove else AwbList(some))
        assert decide_again(sent(embedded)) == decide_again(cases)
