"""A new decision changes only what it must, and repeats go with their originals."""

import pytest

from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.decisions import impact, store as decisions
from awbflow.domain.errors import Refused
from awbflow.domain.targets import Feed
from devstack.samples import awb, invoice
from tests.support.basics import publish, result, rows
from tests.support.deliveries import add_webhook, deliver, held
from tests.support.desk import A, B, C, D, resaved, unnumbered
from tests.support.erasure import erase
from tests.support.stepwise import joined, page


def test_moving_one_page_leaves_the_other_shipments_as_they_are(desk, receiver):
    add_webhook(desk.ports, receiver, feeds=(Feed.DECISIONS,))
    stack = desk.take(unnumbered(*range(1, 7)))
    desk.decide(stack, {A: [1], B: [2], C: [3], D: [4, 5, 6]})
    desk.print()
    untouched = {name: path.stat().st_ino for name in (A, B) if (path := desk.out / "PROCESSED" / f"{name}.pdf")}

    desk.decide(stack, {D: [4, 5], C: [3, 6], B: [2], A: [1]})
    assert desk.print() == {C: [6], D: [4, 5]}
    assert sorted(held(desk.out / "PROCESSED")) == sorted(
        [f"{A}.pdf", f"{B}.pdf", f"{C}.pdf", f"{C}_2.pdf", f"{D}_2.pdf"]
    )
    assert {name: (desk.out / "PROCESSED" / f"{name}.pdf").stat().st_ino for name in (A, B)} == untouched
    in_batches = [(one.awb, [name[-1] for name in one.batches]) for one in result(desk.ports, stack).filings]
    assert in_batches == [(A, ["1"]), (B, ["1"]), (C, ["1", "2"]), (D, ["2"])]
    assert list(desk.notices()) == [D]

    history = [[(one.awb, one.pages) for one in made.filings] for made in desk.station.lineage(stack).decisions]
    assert history[1:] == [
        [(A, (1,)), (B, (2,)), (C, (3,)), (D, (4, 5, 6))],
        [(A, (1,)), (B, (2,)), (C, (3, 6)), (D, (4, 5))],
    ]
    with desk.ports.database.reading() as db:
        assert [one.awbs for one in impact.of(db, impact.ImpactQuery("yyz", superseded=True))][1] == [A, B, C, D]
    told = receiver.ledger[-1]
    assert (told.type, len(told.data["filings"]), len(told.data["supersedes"]["filings"])) == (
        "decision.corrected",
        4,
        4,
    )


def test_a_notice_says_which_sheets_of_which_batch_to_pull_and_where_they_go(desk):
    neighbour, stack = desk.take(page(9)), desk.take(unnumbered(*range(1, 6)))
    desk.decide(stack, {B: [1, 2], A: [3, 4, 5]})
    assert desk.print() == {A: [9, 3, 4, 5], B: [1, 2]}
    with desk.ports.database.transaction() as db:
        batches.reprint(db, batches.find(db, "yyz", "PRINT_STACK_BATCH_001"))
    desk.print()

    desk.decide(stack, {B: [1, 2], A: [3, 4], C: [5]})
    desk.print()
    sheets = [
        ", behind the cover SEQ 1, which is sheet 1 of 8:",
        f"  Pull sheets 3-4 (pages 3-4 of the file), now filed anew under {A}.",
        f"  Pull sheet 5 (page 5 of the file), now filed under {C}.",
    ]
    notice = desk.notices()[A]
    assert notice.startswith("CORRECTION: pull these sheets.")
    assert all(f"PRINT_STACK_BATCH_001{name}" + "\r\n".join(sheets) in notice for name in ("", "_REPRINT_1"))
    assert "Pages:               3-5" in notice
    assert 'If that cover does not say "page 1 of 8", an erasure has changed the batch.' in notice

    erase(desk.ports, neighbour)
    desk.decide(stack)
    deliver(desk.ports)
    void = desk.notices()[B]
    assert void.startswith("VOID")
    assert "Pull sheets 6-7 (pages 1-2 of the file), now not filed (withdrawn).\r\n  If that cover" in void


def test_a_release_outlasts_a_new_split_and_a_new_number(desk):
    desk.take(page(1)), desk.take(invoice(B, seed=7))
    packet = desk.take(resaved(page(1), page(2), page(3)))
    desk.station.release(packet, [1])
    assert desk.print() == {A: [1, 1, 2, 3], B: [7]}

    desk.decide(packet, {A: [1, 2], B: [3]})
    assert desk.print() == {A: [1, 2], B: [3]}
    assert [(one.standing, one.released_by) for one in desk.station.lineage(packet).repeats] == [("released", "test")]


def test_a_new_split_keeps_an_original_though_its_repeat_was_released(desk):
    original, released, repeat = desk.take(joined(page(1), page(2))), desk.take(page(1)), desk.take(resaved(page(1)))
    desk.station.release(released)
    desk.print()
    desk.decide(original, {A: [1], B: [2]})
    assert desk.print() == {A: [1], B: [2]}
    assert (desk.state(original), desk.state(repeat)) == (("matched", None, []), ("matched", None, [1]))
    assert desk.station.lineage(repeat).repeats[0].original_submission == original

    desk.decide(original, {C: [1], B: [2]})
    assert desk.print() == {C: [1, 1]}
    assert (desk.filed(released), desk.filed(repeat)) == ({C: [1]}, {C: [1]})


def test_a_repeat_follows_its_refiled_original_and_is_still_held(desk):
    original, copy = desk.take(page(1)), desk.take(resaved(page(1)), "copy.pdf")
    desk.print()
    desk.decide(original, {B: [1]})
    assert desk.print() == {B: [1]}
    assert (desk.filed(copy), desk.state(copy)) == ({B: [1]}, ("matched", None, [1]))
    assert (list(held(desk.out / "PROCESSED")), list(held(desk.out / "REJECTED"))) == ([f"{B}.pdf"], ["copy.pdf"])


def test_so_does_one_that_a_person_had_filed(small_desk):
    original, copy = small_desk.take(unnumbered(1)), small_desk.take(resaved(unnumbered(1)))
    for one in original, copy:
        small_desk.decide(one, {A: [1]})
    small_desk.decide(original, {B: [1]})
    assert (small_desk.print(), small_desk.filed(copy)) == ({B: [1]}, {B: [1]})


def test_so_do_copies_that_are_on_their_way_or_come_later_unless_a_person_says_otherwise(desk):
    original, on_its_way = desk.take(page(1)), desk.station.match(resaved(page(1)))
    desk.decide(original, {B: [1]})
    later = [desk.take(page(1)), desk.take(joined(page(1), producer="a third"))]
    assert [desk.filed(one) for one in (on_its_way, *later)] == [{B: [1]}] * 3
    assert (desk.print(), desk.filed(desk.take(page(2)))) == ({B: [1]}, {A: [1]})

    desk.decide(later[1], {A: [1]})
    assert desk.filed(later[1]) == {A: [1]}


def test_a_repeated_page_follows_alone_if_the_others_show_their_own_number(desk):
    original, packet = desk.take(page(1)), desk.take(resaved(page(1), page(2)))
    desk.print()
    desk.decide(original, {B: [1]})
    assert desk.print() == {B: [1]}
    assert (desk.filed(packet), desk.state(packet)) == ({A: [2], B: [1]}, ("matched", None, [1]))
    assert [one.screening for one in result(desk.ports, packet).filings] == ["rejected", "clean"]
    assert sorted(held(desk.out / "PROCESSED")) == sorted([f"{A}_2.pdf", f"{B}.pdf"])


@pytest.mark.parametrize(
    ("ruling", "printed"), [({B: [1, 2]}, {B: [2]}), ({A: [2], B: [1]}, {}), ({A: [1, 2]}, {A: [1]})]
)
def test_pages_that_were_filed_by_the_repeats_number_go_to_a_person(small_desk, ruling, printed):
    desk = small_desk
    original, packet = desk.take(page(1)), desk.take(resaved(page(1), unnumbered(2)))
    desk.print()
    desk.decide(original, {B: [1]})
    assert desk.print() == {B: [1]}
    assert (desk.state(packet), desk.filed(packet)) == (("needs_review", "original_refiled", [1]), {A: [1, 2]})
    assert desk.proposed(packet) == {A: [2], B: [1]}
    said = desk.explained(packet)
    assert said[1].startswith("needs_review (original_refiled)")
    assert said[2] == f"Meanwhile it stays filed under {A} (pages 1-2)."
    with pytest.raises(Refused, match="Decide its case"):
        desk.station.release(packet)

    desk.decide(packet, ruling)
    assert (desk.print(), desk.filed(packet), desk.state(packet)[0]) == (printed, ruling, "matched")
    assert not held(desk.out / "NEEDS_REVIEW")


def test_they_are_kept_off_paper_if_they_are_in_no_batch_yet(small_desk):
    original, packet = small_desk.take(page(1)), small_desk.take(resaved(page(1), unnumbered(2)))
    small_desk.decide(original, {B: [1]})
    assert (small_desk.print(), small_desk.state(packet)[1]) == ({B: [1]}, "original_refiled")


def test_also_if_the_original_of_another_of_their_pages_was_withdrawn(small_desk):
    refiled, withdrawn = small_desk.take(page(1)), small_desk.take(page(2))
    packet = small_desk.take(resaved(page(1), page(2), unnumbered(3)))
    small_desk.decide(refiled, {B: [1]}, settle=False)
    small_desk.decide(withdrawn)
    assert (small_desk.print(), small_desk.state(packet)[0]) == ({B: [1]}, "needs_review")


def test_a_case_never_proposes_a_number_that_its_original_has_left(desk):
    original, printed = desk.take(page(1)), desk.take(resaved(page(1), unnumbered(2)))
    desk.print()
    unprinted = desk.take(resaved(page(1), unnumbered(3)))
    desk.decide(original, {B: [1]})
    desk.decide(original, {C: [1]})
    assert (desk.proposed(printed), desk.proposed(unprinted)) == ({A: [2], C: [1]}, {})
    desk.decide(original, {A: [1]})
    assert (desk.proposed(printed), desk.filed(printed), desk.print()) == ({}, {A: [1, 2]}, {A: [1]})


def test_a_repeat_that_someone_has_asked_to_refile_goes_to_review_with_their_request(desk):
    original, copy = desk.take(page(1)), desk.take(resaved(page(1)))
    publish(desk.ports, "people.two_for=override_list")
    desk.decide(copy, {awb(77): [1]})
    desk.decide(original, {B: [1]})
    assert desk.state(copy)[:2] == ("needs_review", "original_refiled")
    (note,) = rows(desk.ports, tables.case_notes)
    assert note.text.startswith(f"Ana had asked to file it under {awb(77)}: the shipper rang.")


def test_the_repeat_of_a_refiled_original_that_cannot_be_printed_stands_in_under_the_new_number(desk):
    original, copy = desk.take(page(1)), desk.take(resaved(page(1)))
    desk.decide(original, {B: [1]}, settle=False)
    with desk.ports.database.transaction() as db:
        decisions.return_unprintable(db, "yyz", original, [B])
    assert (desk.print(), desk.filed(copy)) == ({B: [1]}, {B: [1]})


@pytest.mark.parametrize(
    "end", [lambda desk, one: desk.decide(one), lambda desk, one: erase(desk.ports, one)], ids=["withdrawn", "erased"]
)
def test_the_repeats_of_an_original_that_is_gone_go_to_review_and_nothing_else_is_undone(desk, end):
    original, twin, copy = desk.take(page(1)), desk.take(page(1)), desk.take(resaved(page(1)))
    packet = desk.take(resaved(page(1), page(2)), "packet.pdf")
    desk.print()
    end(desk, original)
    assert desk.print() == {}
    assert [desk.state(one)[:2] for one in (twin, copy, packet)] == [("needs_review", "original_withdrawn")] * 3
    assert [desk.filed(one) for one in (twin, copy, packet)] == [{}, {}, {A: [1, 2]}]
    assert (f"{A}_2.pdf" in held(desk.out / "PROCESSED"), held(desk.out / "REJECTED")) == (True, {})
    assert "packet.pdf" in held(desk.out / "NEEDS_REVIEW")

    desk.decide(packet, {A: [1, 2]})
    desk.decide(copy, {A: [1]})
    assert (desk.print(), desk.state(copy)) == ({A: [1]}, ("matched", None, [1]))
    assert [row.submission_id for row in rows(desk.ports, tables.cases)] == [twin]


def test_a_copy_on_its_way_is_not_printed_for_a_withdrawn_original_but_is_for_an_unprintable_one(small_desk):
    desk = small_desk
    withdrawn, unprintable = desk.take(page(1)), desk.take(page(2))
    copies = [desk.station.match(resaved(page(seed))) for seed in (1, 2)]
    desk.decide(withdrawn, settle=False)
    desk.station.withdraw(unprintable)
    assert (desk.print(), desk.state(copies[0])[1]) == ({A: [2]}, "original_withdrawn")


def test_a_possible_duplicate_stays_where_it_is(small_desk):
    publish(small_desk.ports, "duplicates.hold=same_file")
    original, alike = small_desk.take(page(1)), small_desk.take(resaved(page(1)))
    small_desk.decide(original, {B: [1]})
    assert small_desk.filed(alike) == {A: [1]}


def test_a_filing_that_cannot_be_printed_leaves_the_others_standing(desk):
    stack = desk.take(unnumbered(1, 2))
    desk.decide(stack, {A: [1], B: [2]})
    with desk.ports.database.transaction() as db:
        decisions.return_unprintable(db, "yyz", stack, [B])
    assert (desk.print(), desk.state(stack)[:2]) == ({A: [1]}, ("needs_review", "print_failed"))
    desk.decide(stack, {A: [1], B: [2]})
    assert (desk.print(), desk.notices().keys() - {B}) == ({B: [2]}, set())


def test_a_later_copy_of_a_withdrawn_file_goes_to_review_and_is_printed_if_a_person_files_it(small_desk):
    original = small_desk.take(page(1))
    small_desk.decide(original, {B: [1]})
    small_desk.decide(original)
    again = small_desk.take(page(1))
    assert (small_desk.print(), small_desk.state(again)[1]) == ({}, "original_withdrawn")
    small_desk.decide(again, {C: [1]})
    assert small_desk.print() == {C: [1]}
