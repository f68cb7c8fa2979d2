"""A stack is filed in part, and its open pages are settled later."""

from dataclasses import replace
from functools import partial

import msgspec
import pymupdf
import pytest
from sqlalchemy import insert

from awbflow.db import tables
from awbflow.decisions import cases, manual_review, store as decisions
from awbflow.domain.decisions import Decision, Recommendation
from awbflow.domain.dispositions import merged
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason
from awbflow.domain.targets import Feed
from awbflow.domain.ties import Tie, TieKind
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import PagesOpen
from awbflow.operations import backlogs
from awbflow.queue import outbox
from awbflow.submissions import store as submissions
from awbflow_batch import open_pages
from tests.support.api import URL, assert_problem, client
from tests.support.basics import publish, result, rows
from tests.support.deliveries import add_webhook, carry, every, held
from tests.support.desk import A, B, C, D, resaved, unnumbered
from tests.support.erasure import erase, stored
from tests.support.sketches import sketch, stack
from tests.support.stages import call

AWBS = {"A": A, "B": B, "C": C, "D": D}


def paper(words):
    return unnumbered(*range(1, len(words.split()) + 1))


def take(desk, words, name="stack.pdf", content=None):
    """A file of which the system decides as the words say."""
    submission_id = desk.take(content or paper(words), name)
    judge(desk, submission_id, stack(words, **AWBS), is_first=True)
    return submission_id


def judge(desk, submission_id, documents, *, is_first=False):
    with desk.ports.database.transaction() as db:
        submission = submissions.get(db, "yyz", submission_id, lock=True)
        before, outcome = decisions.current(db, submission), Recommendation.of(documents)
        outcome = outcome if is_first else merged(before.documents, outcome, submission.pages)
        decision = Decision(submission_id, submission.version + 1, outcome, before.pins, now())
        for matched in decisions.append(db, submission, decision, manual_review.clean_key_of(db, submission_id)):
            outbox.add(db, Envelope.new("yyz"), matched)


def stands(desk, submission_id):
    with desk.ports.database.reading() as db:
        return sketch(decisions.current(db, submissions.get(db, "yyz", submission_id)).documents, **AWBS)


def files_in(desk, folder):
    """The sheet marks in each file of an output folder."""
    found = held(desk.out / folder) if (desk.out / folder).exists() else {}
    return {
        name: [int(one.get_text().partition("Sheet ")[2].partition("-")[0]) for one in pymupdf.open(stream=content)]
        for name, content in found.items()
    }


def test_the_sure_pages_are_printed_and_deciding_the_rest_reprints_nothing(desk, command, receiver):
    add_webhook(desk.ports, receiver, feeds=(Feed.DECISIONS,))
    publish(desk.ports, "people.two_for=reverse_delivered")
    case = take(desk, "A _ ? B ? ?C")
    with desk.ports.database.reading() as db:
        assert backlogs.unscreened(db, "yyz").count == 1
    assert desk.print() == {A: [1], B: [4]}
    assert files_in(desk, "NEEDS_REVIEW") == {"stack (pages 3, 5-6).pdf": [3, 5, 6]}
    found, told = result(desk.ports, case), receiver.ledger[-1].data
    assert (found.status, found.awb, found.open_pages, found.blank_pages) == ("needs_review", A, [3, 5, 6], [2])
    assert (told["open_pages"], told["documents"]) == ([3, 5, 6], msgspec.to_builtins(found.documents))

    said = command("decide", "stack.pdf", "--awb", f"{A}:3")
    assert f"Filed under {A} (page 3). Filed as before: pages 1, 4. Still open: pages 5-6." in said
    assert desk.print() == {A: [3]}
    assert files_in(desk, "NEEDS_REVIEW") == {"stack (pages 5-6).pdf": [5, 6]}

    command("decide", "stack.pdf", "--accept", "--leave-out", "5")
    assert desk.print() == {C: [6]}
    assert (files_in(desk, "NEEDS_REVIEW"), desk.notices(), rows(desk.ports, tables.cases)) == ({}, {}, [])
    assert files_in(desk, "PROCESSED") == {f"{A}.pdf": [1], f"{A}_2.pdf": [3], f"{B}.pdf": [4], f"{C}.pdf": [6]}
    found = result(desk.ports, case)
    assert (found.status, found.open_pages, found.left_out_pages) == ("matched", [], [5])
    assert [(one.awb, one.pages, len(one.batches)) for one in found.filings] == [
        (A, [1, 3], 2),
        (B, [4], 1),
        (C, [6], 1),
    ]
    assert [one.tie and one.tie.kind for one in found.documents] == [
        "own_number",
        None,
        "person",
        "own_number",
        "person",
        "person",
    ]
    made = [row.facts for row in rows(desk.ports, tables.audit) if (row.action, row.subject) == ("decision.made", case)]
    assert [facts.get("left_out_pages") for facts in made if facts["version"] == 4] == [[5]]


def test_moving_a_page_that_joined_later_corrects_only_that_page(small_desk):
    case = take(small_desk, "A ? A")
    small_desk.station.settle()
    small_desk.decide(case, {A: [2]})
    assert small_desk.print() == {A: [1, 3, 2]}
    small_desk.decide(case, {B: [2]})
    assert small_desk.print() == {B: [2]}
    assert f"Pull sheet 4 (page 2 of the file), now filed under {B}." in small_desk.notices()[A]


def test_a_page_that_joined_later_and_cannot_be_printed_leaves_the_others_filed(small_desk):
    case = take(small_desk, "? A ?")
    small_desk.decide(case, {A: [3]})
    (late,) = (row.id for row in rows(small_desk.ports, tables.filings) if row.pages == [3])
    with small_desk.ports.database.transaction() as db:
        decisions.return_unprintable(db, "yyz", case, [A], [late])
    assert (stands(small_desk, case), result(small_desk.ports, case).reason) == ("? A !A", "print_failed")


def test_the_system_releases_a_page_after_a_person_has_settled_another(desk):
    case = take(desk, "A ? ?B")
    desk.decide(case, {C: [2]})
    judge(desk, case, stack("A ? B", **AWBS))
    assert (desk.print(), result(desk.ports, case).status) == ({A: [1], B: [3], C: [2]}, "matched")
    with desk.ports.database.transaction() as db:
        decisions.quarantine(db, "yyz", case, Reason.PROCESSING_FAILED)
    assert stands(desk, case) == "A C B"


def test_a_failed_retry_leaves_the_filed_pages_filed(small_desk):
    case = take(small_desk, "A ? !")
    with small_desk.ports.database.transaction() as db:
        manual_review.retry(db, "yyz", case)
        decisions.quarantine(db, "yyz", case, Reason.TIME_LIMIT)
    assert (stands(small_desk, case), small_desk.state(case)) == ("A ? !", ("needs_review", "time_limit", []))
    small_desk.decide(case, {B: [2]})
    with small_desk.ports.database.transaction() as db, pytest.raises(Refused, match="A person must decide it"):
        manual_review.retry(db, "yyz", case)


@pytest.mark.parametrize(("words", "waits"), [("A ?B ?C", True), ("A ?B ?", False)])
def test_a_case_waits_for_the_list_only_if_all_its_open_pages_do(small_desk, words, waits):
    case = take(small_desk, words)
    with small_desk.ports.database.reading() as db:
        assert cases.find(db, case).waits is waits


@pytest.mark.parametrize("by_copy", [False, True])
def test_a_second_copy_of_a_stack_follows_page_by_page_and_is_printed_once(desk, by_copy):
    content = paper("A B ? ?")
    first, copy = take(desk, "A B ? ?", content=content), take(desk, "A B ? ?", "copy.pdf", content)
    assert (desk.print(), files_in(desk, "REJECTED")) == ({A: [1], B: [2]}, {})
    desk.decide(copy if by_copy else first, {A: [3]})
    assert (desk.print(), stands(desk, first), stands(desk, copy)) == ({A: [3]}, "A B A ?", "A B A ?")
    judge(desk, first, stack("A B ? C", **AWBS))
    assert (desk.print(), stands(desk, copy)) == ({C: [4]}, "A B A C")
    assert desk.state(copy) == ("matched", None, [1, 2, 3, 4])
    assert (list(files_in(desk, "REJECTED")), files_in(desk, "NEEDS_REVIEW")) == (["copy.pdf"], {})


def test_a_case_does_not_follow_a_later_copy_that_a_person_has_contradicted(small_desk):
    content = paper("? ?")
    case = take(small_desk, "?A ?A", content=content)
    small_desk.decide(case, {B: [1]})
    take(small_desk, "A A", "copy.pdf", content)
    assert stands(small_desk, case) == "B ?A"


def test_withdrawing_a_stack_prints_no_copy_in_its_place(small_desk):
    content = paper("A ?")
    first, copy = take(small_desk, "A ?", content=content), take(small_desk, "A ?", "copy.pdf", content)
    small_desk.decide(first, {B: [2]})
    small_desk.print()
    small_desk.decide(first)
    assert (small_desk.print(), stands(small_desk, copy)) == ({}, "!A ?")


def test_a_stack_with_one_repeated_shipment_is_no_whole_repeat(small_desk):
    take(small_desk, "A")
    take(small_desk, "A B", "later.pdf")
    assert (small_desk.print(), files_in(small_desk, "REJECTED")) == ({A: [1], B: [2]}, {})


def test_a_repeat_follows_its_refiled_original_while_other_pages_are_open(small_desk):
    original = take(small_desk, "A")
    case = take(small_desk, "A B ?", "later.pdf", resaved(paper("A B ?")))
    small_desk.print()
    small_desk.decide(original, {C: [1]})
    assert (small_desk.print(), stands(small_desk, case)) == ({C: [1]}, "C B ?")


def test_rejecting_a_partly_filed_stack_must_say_what_is_meant(desk, command):
    case, api = take(desk, "A B ?"), client(desk.ports)
    with pytest.raises(Refused, match=r"also withdraw what is filed \(pages 1-2\). Add --whole-file"):
        command("decide", case, "--reject", "--why", "junk")
    assert_problem(api.post(f"{URL}/{case}/decision", json={"supersedes": 2, "filings": [], "why": "junk"}), 422)
    assert "Left out: page 3." in command("decide", case, "--leave-out", "open")

    other = take(desk, "C ?", "other.pdf")
    command("decide", other, "--reject", "--whole-file", "--why", "junk")
    assert (desk.print(), result(desk.ports, other).status) == ({A: [1], B: [2]}, "rejected")


def test_the_api_accepts_leaves_out_and_keeps_unprinted(desk):
    case, api = take(desk, "? A ?B ? ?"), client(desk.ports)
    post = partial(api.post, f"{URL}/{case}/decision")
    assert_problem(post(json={"supersedes": 2, "why": "nothing is said"}), 422)
    found = post(json={"supersedes": 2, "accept": True, "left_out_pages": [1], "not_printed_pages": [4]}).json()[
        "result"
    ]
    assert [found[f"{kind}_pages"] for kind in ("left_out", "not_printed", "open")] == [[1], [4], [5]]
    answer = post(json={"supersedes": 3, "filings": [{"awb": A, "pages": [5]}, {"awb": B, "pages": [5]}]}).json()
    assert [one.partition(",")[0] for one in answer["warnings"]] == ["Page 5 would be printed 2 times"]
    assert desk.print() == {A: [2, 5], B: [3, 5]}


def test_a_statement_is_kept_with_no_awb_and_nothing_is_printed(desk, command):
    case = desk.take(paper("? ?"))
    assert "Kept without printing: pages 1-2." in command("decide", case, "--keep-unprinted", "open")
    found = result(desk.ports, case)
    assert (desk.print(), found.status, found.awb, found.not_printed_pages) == ({}, "matched", None, [1, 2])


def test_releasing_a_blank_page_or_an_old_cover_prints_only_that_page(desk, command):
    case = take(desk, "A _ # B _ ? _")
    desk.print()
    assert "Released for the next batch: pages 2-3." in command("release", case, "--page", "2", "--page", "3")
    assert (desk.print(), stands(desk, case)) == ({A: [2], B: [3]}, "A A B B _ ? _")
    assert "Released before" in command("release", case, "--page", "2")
    with pytest.raises(Refused, match="Page 7 lies beside no page of one shipment"):
        command("release", case)
    command("decide", case, "--awb", C)
    assert client(desk.ports).post(f"{URL}/{case}/release").json() == {"pages": [2, 5, 7]}
    assert (desk.print(), desk.notices()) == ({B: [5], C: [6, 7]}, {})


def test_a_request_that_0_1_0_stored_is_approved(desk, command):
    case = desk.take(paper("? ?"))
    ruling = {"supersedes": 1, "filings": [{"awb": A, "pages": [1, 2]}], "why": "rang"}
    asked = {"ruling": ruling, "weighty": ["override_list"], "asked_by": "ann", "asked_at": now()}
    with desk.ports.database.transaction() as db:
        db.execute(insert(tables.approvals), {"submission_id": case, "site": "yyz", **asked})
    command("decide", case, "--approve", "--by", "bob")
    assert desk.print() == {A: [1, 2]}


def test_a_tie_does_not_tell_which_unaided_case_shows_the_number(small_desk):
    publish(small_desk.ports, "automation.mode=shadow")
    blind, case = small_desk.take(paper("? ?"), f"{A}.pdf"), small_desk.take(paper("A"))
    tied = replace(stack("A", **AWBS)[0], tie=Tie(TieKind.PARTIES, 2, blind))
    judge(small_desk, case, [tied], is_first=True)
    assert result(small_desk.ports, case).documents[0].tie == Tie(TieKind.PARTIES)
    with pytest.raises(Refused, match="Page 2 would be filed nowhere"):
        small_desk.decide(blind, {A: [1]})


def test_the_copy_of_the_open_pages_is_made_again_if_lost_and_goes_with_an_erasure(desk, printer):
    case = take(desk, "A ?")
    for _ in range(2):
        call(desk.ports, partial(open_pages.copy, printer), PagesOpen(case))
    (cut,) = (one for one in every(desk.ports, folder="NEEDS_REVIEW") if "page" in one.name)
    desk.ports.objects.delete(cut.object)
    carry(desk.ports, once=True)
    desk.print()
    assert files_in(desk, "NEEDS_REVIEW") == {"stack (page 2).pdf": [2]}
    erase(desk.ports, case)
    desk.print()
    assert (files_in(desk, "NEEDS_REVIEW"), cut.object in stored(desk.ports)) == ({}, False)


def test_the_whole_original_stands_in_for_pages_that_cannot_be_cut_out(small_desk):
    case = take(small_desk, "A ?")
    with small_desk.ports.database.transaction() as db:
        open_pages.give_up(db, "yyz", PagesOpen(case))
    carry(small_desk.ports)
    assert (files_in(small_desk, "NEEDS_REVIEW"), stands(small_desk, case)) == ({"stack.pdf": [1, 2]}, "A ?")
