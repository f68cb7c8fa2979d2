import pytest
from hypothesis import given, strategies as st

from awbflow.domain.decisions import Disposition, Filing
from awbflow.domain.dispositions import BY_A_PERSON, fates, open_pages, pages_of
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import ManualDecision, outcome_of, pages_in, spelled_out
from awbflow.domain.outcomes import Status
from tests.support.sketches import sketch, stack, stacks

pages = st.lists(st.integers(0, 7), max_size=3).map(tuple)
rulings = st.builds(
    ManualDecision,
    st.just(1),
    st.lists(st.builds(Filing, st.sampled_from("ABC"), pages), max_size=2).map(tuple),
    left_out=st.just(()) | pages,
    not_printed=st.just(()) | pages,
    accept=st.booleans(),
    whole_file=st.booleans(),
)


def decided(standing, *filings, **said):
    documents = stack(standing)
    ruling = ManualDecision(1, tuple(Filing(awb, tuple(its)) for awb, *its in filings), **said)
    return outcome_of(spelled_out(ruling, documents), documents)


@given(stacks, rulings)
def test_a_decision_is_refused_or_changes_just_the_pages_that_it_means(documents, ruling):
    try:
        ruling = spelled_out(ruling, documents)
    except Refused:
        return
    outcome = outcome_of(ruling, documents)
    assert pages_of(outcome.documents) == pages_of(documents)
    assert ruling.is_rejection or fates(outcome.documents) == fates(documents) | ruling.fates
    assert (outcome.status is Status.NEEDS_REVIEW) == bool(open_pages(outcome.documents))
    assert spelled_out(ruling, documents) == ruling  # as when it is approved


@pytest.mark.parametrize(
    ("standing", "filings", "said", "expected"),
    [
        ("A _ ? B ?", ["C"], {}, "A _ C B C"),
        ("A _ ? B ?", [("A", 3)], {}, "A _ A B ?"),
        ("A _ ? B ?", ["C"], {"whole_file": True}, "C _ C C C"),
        ("A ? B", [("A", 1, 2), "C"], {}, "A A C"),
        ("A _ B -", ["C"], {}, "C _ C -"),
        ("A _ B", [("A", 2)], {}, "A A B"),
        ("- _ -", ["C"], {}, "C _ C"),
        ("A ?B ? ?C", [], {"accept": True}, "A B ? C"),
        ("A ?B ? ?C", ["A"], {"accept": True, "left_out": (4,)}, "A B A -"),
        ("? A ?", [], {"left_out": (1,), "not_printed": (3,)}, "- A ="),
    ],
)
def test_what_is_not_named_stays_as_it_is(standing, filings, said, expected):
    assert sketch(decided(standing, *filings, **said).documents) == expected


def test_a_file_is_rejected_when_nothing_of_it_is_kept():
    assert decided("? _", left_out=(1,)).status is decided("A ? _").status is Status.REJECTED
    assert decided("? _", not_printed=(1,)).status is Status.MATCHED


def test_only_what_a_person_changes_or_settles_is_tied_by_their_word():
    outcome = decided("A A ?A B", ("A", 1, 3), ("B", 2, 4))
    assert [one.tie == BY_A_PERSON for one in outcome.documents] == [False, True, True, False]
    assert {one.disposition for one in outcome.documents} == {Disposition.FILED}


@pytest.mark.parametrize(
    ("filings", "said", "words"),
    [
        ([("A", 3)], {}, "no page 3"),
        (["A", "B"], {}, "which pages are whose"),
        ([("A", 1, 2), "B"], {}, "No page is left"),
        (["B"], {"left_out": (2,)}, "No page is left"),
        ([("A", 2)], {"left_out": (2,)}, "only one of these"),
        ([], {"accept": True}, "Nothing is proposed"),
    ],
)
def test_what_makes_no_sense_is_refused(filings, said, words):
    with pytest.raises(Refused, match=words):
        decided("A ?", *filings, **said)


def test_pages_are_read_as_people_type_them():
    assert pages_in(" 7; 1 \u2013 3,2,", 9) == (1, 2, 3, 7)


@pytest.mark.parametrize("typed", ["0", "3-1", "10", "1-", "one", "1-999999999"])
def test_what_is_no_page_is_refused(typed):
    with pytest.raises(Refused, match="from 1 to 9"):
        pages_in(typed, 9)
