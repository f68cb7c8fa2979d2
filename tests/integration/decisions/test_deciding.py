"""A person decides, refiles or withdraws, by the command or the API."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import pytest

from awbflow.db import tables
from awbflow.decisions import manual_review, store as decisions
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.outcomes import Reason
from awbflow_match.decide.stage import decide
from devstack.samples import awb, invoice, scanned
from tests.support.api import URL, assert_problem, client
from tests.support.basics import emitted, publish, receive, result, rows
from tests.support.stages import call, latest
from tests.support.stepwise import AWB, joined, page

OTHER, UNLISTED = awb(2), awb(3)
BLANK = invoice(None, pages=3, seed=1)


def filed(ports, submission_id):
    return [(one.awb, list(one.pages)) for one in result(ports, submission_id).filings]


def test_a_split_closes_the_case_and_flows_on_to_a_batch(station, command):
    ports, case = station.ports, station.take(BLANK, "packet.pdf")
    assert [row.reason for row in rows(ports, tables.cases)] == ["no_number"]
    command("decide", "packet.pdf", "--awb", f"{OTHER[:4]} {OTHER[4:]}:2", "--awb", AWB, "--by", "Ana")
    station.settle()

    assert filed(ports, case) == [(AWB, [1, 3]), (OTHER, [2])]
    assert (result(ports, case).method, rows(ports, tables.cases)) == ("person", [])
    assert sorted(station.printed()[case]) == [1, 2, 3]
    assert "Ana" in command("explain", case)


def test_the_system_never_supersedes_a_person(station, command):
    case = station.take(invoice(UNLISTED))
    command("decide", case, "--reject", "--why", "another station's")
    call(station.ports, decide, latest(station.ports, "candidates", case))
    with station.ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", case, Reason.PROCESSING_FAILED)
    assert (result(station.ports, case).status, result(station.ports, case).version) == ("rejected", 2)


def test_rejecting_overriding_the_list_and_reversing_each_need_a_reason(station, command):
    case, gone_out = station.take(BLANK), station.take(page(1))
    for words in ((case, "--reject"), (case, "--awb", UNLISTED), (gone_out, "--awb", OTHER)):
        with pytest.raises(Refused, match="needs a reason"):
            command("decide", *words, "--why", " ")
    assert len(rows(station.ports, tables.decisions)) == 2


def test_a_copy_that_is_not_yet_screened_cannot_reverse_its_printed_twin_unasked(small_station):
    small_station.take(page(1))
    copy = small_station.match(page(1))
    with pytest.raises(manual_review.NeedsReason), small_station.ports.database.transaction() as db:
        manual_review.decide(db, "yyz", copy, ManualDecision(1, (Filing(OTHER, ()),)), "Ana")


def test_where_policy_says_so_a_second_person_must_agree(station, command):
    ports, case = station.ports, station.take(BLANK)
    publish(ports, "people.two_for=override_list")
    ask = "decide", case, "--awb", UNLISTED, "--why", "the broker rang", "--by", "Ana"
    assert "needs a second person" in command(*ask)
    with pytest.raises(Refused, match="someone else"):
        command("decide", case, "--approve", "--by", "ANA")
    command("decide", case, "--decline", "--by", "Ben")
    with pytest.raises(Conflict, match="Nothing about it waits"):
        command("decide", case, "--approve", "--by", "Ben")
    assert filed(ports, case) == []

    command(*ask)
    command("decide", case, "--approve", "--by", "Ben")
    last = rows(ports, tables.decisions)[-1]
    assert filed(ports, case) == [(UNLISTED, [1, 2, 3])]
    assert (last.decided_by, last.approved_by, last.why) == ("command (Ana)", "command (Ben)", "the broker rang")


def test_of_two_people_at_once_one_decides_and_the_other_is_told(station):
    ports, case, together = station.ports, station.take(BLANK), Barrier(2)

    def rule(number):
        together.wait()
        with suppress(Conflict), ports.database.transaction() as db:
            manual_review.decide(db, "yyz", case, ManualDecision(1, (Filing(number, ()),)), number)
            return number

    with ThreadPoolExecutor(2) as threads:
        (winner,) = filter(None, threads.map(rule, (AWB, OTHER)))
    assert [event.awb for _, event in emitted(ports, "matched")] == [winner]


def test_copies_follow_a_persons_decision_and_are_printed_once(station, command):
    ports, first, copy = station.ports, station.take(BLANK), station.take(BLANK, "again.pdf")
    command("decide", first, "--awb", AWB)
    station.settle()
    assert (filed(ports, copy), station.held(copy)) == ([(AWB, [1, 2, 3])], [[1, 2, 3]])
    assert rows(ports, tables.cases) == []

    command("decide", first, "--awb", OTHER, "--why", "misread")
    station.settle()
    assert (filed(ports, copy), station.printed()) == ([(OTHER, [1, 2, 3])], {first: [1, 2, 3]})


def test_what_was_never_opened_can_be_retried_or_rejected_but_not_filed(station, command):
    ports, case = station.ports, receive(station.ports)
    with pytest.raises(Conflict, match="still being read"):
        command("decide", case, "--awb", AWB)
    with ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", case, Reason.TIME_LIMIT)
    with pytest.raises(Refused, match="could not be opened"):
        command("decide", case, "--awb", AWB)
    command("decide", case, "--retry")
    assert len({envelope.event_id for envelope, _ in emitted(ports, "submitted")}) == 2


def test_a_scan_that_defeats_ocr_can_still_be_filed_and_printed(station, command):
    ports, case = station.ports, receive(station.ports, scanned(page(1)))
    call(ports, station.render, latest(ports, "submitted", case))
    with ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", case, Reason.MEMORY_LIMIT)
    command("decide", case, "--awb", AWB)
    station.settle()
    assert station.printed() == {case: [1]}


def test_the_api_refiles_by_version_and_refuses_what_is_stale_wrong_or_huge(station):
    ports, submission_id = station.ports, station.take(page(1))
    api, url = client(ports), f"{URL}/{submission_id}/decision"
    word = {"supersedes": api.get(f"{URL}/{submission_id}").json()["version"], "filings": [{"awb": OTHER}], "why": "x"}
    assert_problem(api.post(url, content=b"{"), 422)
    assert_problem(api.post(url, json=word | {"filings": [{"awb": "12"}]}), 422)
    assert_problem(api.post(url, content=b" " * 300_000), 413)
    assert api.post(url, json=word).json()["result"]["awb"] == OTHER
    assert_problem(api.post(url, json=word), 409)

    publish(ports, "people.two_for=override_list")
    answer = api.post(url, json=word | {"supersedes": 2, "filings": [{"awb": UNLISTED}]})
    assert (answer.status_code, answer.json()["result"]["awb"]) == (202, OTHER)


def test_whoever_changes_an_original_is_told_what_becomes_of_its_repeats(station, command):
    ports, original = station.ports, station.take(joined(page(1), page(2)))
    repeat = station.take(joined(page(1), page(3)))
    said = command("decide", original, "--awb", f"{OTHER}:2", "--awb", AWB, "--why", "misread")
    station.settle()
    assert repeat not in said
    said = command("decide", original, "--awb", OTHER, "--why", "misread")
    assert f"Submission {repeat} repeats pages that you refiled" in said

    original, repeat = station.take(page(4)), station.take(joined(page(4), page(5)))
    word = {"supersedes": 1, "filings": [], "why": "not ours"}
    (warning,) = client(ports).post(f"{URL}/{original}/decision", json=word).json()["warnings"]
    assert (repeat in warning, "It goes to review" in warning) == (True, True)


def test_whoever_refiles_a_repeat_is_told_that_its_original_stays(station, command):
    original, copy = station.take(page(1)), station.take(joined(page(1), producer="another"))
    said = command("decide", copy, "--awb", OTHER, "--why", "misread")
    assert f"Submission {original} is printed under {AWB}" in said
