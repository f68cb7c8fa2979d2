from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.decisions import Disposition, Document, Filing, Recommendation, Source
from awbflow.domain.dispositions import documents_of, fates, is_final, is_same, merged, moved, pages_of, reopened
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.printing import Tier
from awbflow.domain.ties import Tie, TieKind
from tests.support.sketches import WORDS, sketch, stack, stacks


def after(standing, fresh):
    fresh = Recommendation.of(stack(fresh)) if isinstance(fresh, str) else fresh
    return sketch(documents_of(merged(stack(standing), fresh, pages := len(standing.split())), pages))


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        (Recommendation(Status.MATCHED, filings=(Filing("A", (1, 2, 3)),)), "A A A"),
        (Recommendation(Status.QUARANTINED, Reason.TIME_LIMIT), "? ? ?"),
        (Recommendation(Status.REJECTED), "- - -"),
        (Recommendation(Status.NEEDS_REVIEW, Reason.BLIND_CHECK, proposals=(Filing("A", (1,)),)), "? ? ?"),
        (
            Recommendation(
                Status.NEEDS_REVIEW, Reason.PRINT_FAILED, None, (Filing("A", (1,)),), (Filing("B", (1, 2)),)
            ),
            "A !B !",
        ),
    ],
)
def test_a_decision_that_was_made_without_documents_is_given_some(outcome, expected):
    assert sketch(documents_of(outcome, 3)) == expected


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=6))
def test_the_system_changes_only_the_open_pages_that_are_not_held_for_a_person(pairs):
    standing, fresh = (" ".join(words) for words in zip(*pairs, strict=True))
    assert after(standing, fresh).split() == [new if old[0] == "?" else old for old, new in pairs]
    assert is_final(Recommendation.of(stack(standing)).status, stack(standing)) == ("?" not in standing)


@pytest.mark.parametrize(
    ("proposed", "tie", "filed"),
    [
        (None, TieKind.ONLY_SHIPMENT, (2,)),
        (None, TieKind.PARTIES, (2,)),
        (None, TieKind.COVER, (2,)),
        (None, TieKind.OWN_NUMBER, (2, 3)),
        ("A", TieKind.OWN_NUMBER, (2,)),
        ("B", TieKind.CONTINUES, (2, 3)),
    ],
)
def test_an_open_page_does_not_go_to_the_only_shipment_that_an_erasure_has_left(proposed, tie, filed):
    left = Document((2,), Disposition.FILED, awb="B")
    waiting = Document((3,), Disposition.OPEN, awb=proposed, reason=Reason.NO_TIE)
    standing = Document((1,), Disposition.ERASED), left, waiting
    fresh = Recommendation.of([Document((1,), Disposition.BLANK), left, replace(left, pages=(3,), tie=Tie(tie))])
    outcome = merged(standing, fresh, 3)
    assert (outcome.filings, pages_of(outcome.documents, Disposition.ERASED)) == ((Filing("B", filed),), (1,))


def test_a_recommendation_for_the_whole_file_is_taken_for_its_open_pages():
    assert after("B ? _", Recommendation(Status.MATCHED, filings=(Filing("B", (1, 2, 3)),))) == "B B _"
    assert after("A ?B", Recommendation(Status.QUARANTINED, Reason.TIME_LIMIT)) == "A ?"


def test_a_file_becomes_unaided_only_while_none_of_it_is_filed():
    blind = Recommendation(Status.NEEDS_REVIEW, Reason.BLIND_CHECK)
    assert merged(stack("?A _"), blind, 2) == blind
    assert merged(stack("?A B"), blind, 2).reason is Reason.NOT_AUTOMATED


@pytest.mark.parametrize(
    ("standing", "expected"), [("B ?A ?A", "B !A !A"), ("! ?A ?A", "! !A !A"), ("A ?A ?A", "A A A")]
)
def test_no_page_is_filed_by_a_tie_to_a_page_that_has_gone_elsewhere(standing, expected):
    first, *others = stack("A A A")
    chain = [first, *(replace(one, tie=Tie(TieKind.CONTINUES, one.pages[0] - 1)) for one in others)]
    assert after(standing, Recommendation.of(chain)) == expected


def test_a_supporting_paper_is_not_filed_once_a_person_has_found_a_second_shipment():
    first, second, third = stack("A ? A")
    fresh = Recommendation.of([first, second, replace(third, tie=Tie(TieKind.ONLY_SHIPMENT))])
    assert after("?A B ?A", fresh) == "A B !A"


def test_another_reason_for_a_later_page_is_a_change():
    assert is_same(stack("? A ?"), Recommendation.of(stack("? A ?")), 3)
    assert not is_same(stack("? A ?"), Recommendation.of(stack("? A !")), 3)


@given(stacks, st.dictionaries(st.integers(1, 6), st.sampled_from("BCD")))
def test_moving_pages_loses_none_and_touches_no_other_shipments(documents, where_to):
    expected = [
        where_to.get(page, word) if word == "A" else word for page, word in enumerate(sketch(documents).split(), 1)
    ]
    assert sketch(moved(documents, "A", {page: [awb] for page, awb in where_to.items()})).split() == expected


def test_pages_that_are_opened_again_may_stay_filed_meanwhile():
    documents = reopened(stack("? A A B"), "A", (2, 3), Reason.ORIGINAL_REFILED, still_filed=(2,), where_to={2: ["C"]})
    assert sketch(documents) == "? !C+A !A B"
    assert Recommendation.of(documents).reason is Reason.ORIGINAL_REFILED
    assert pages_of(documents) == tuple(fates(documents)) == (1, 2, 3, 4)


def test_a_filings_tier_comes_from_its_own_documents():
    methods = Source.REPAIR, Source.TEXT, Source.OCR
    outcome = Recommendation.of(
        [replace(one, method=method) for one, method in zip(stack("A B B"), methods, strict=True)]
    )
    assert [outcome.tier(pages) for pages in ((1,), (2,), (2, 3))] == [Tier.LOW, Tier.HIGH, Tier.MEDIUM]
