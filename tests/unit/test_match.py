import pytest
from hypothesis import given
from hypothesis import strategies as st

from awbflow.domain.reading import Line, PageReading, Reading
from awbflow_match.candidates import observe
from awbflow_match.rules import recommend
from devstack.samples import awb

NUMBER = "986578788855"


def seen(*texts, name="a.pdf"):
    page = PageReading(1, 612, 792, tuple(Line(text, (0, 0, 9, 9), "text") for text in texts))
    return observe(name, [Reading({"text": "1"}, (page,))])


@pytest.mark.parametrize(
    "text", ["986578788855", "AWB: 9865 7878 8855.", "#9865-7878-8855", "9865  7878\xa08855", "2026 986578788855 2026"]
)
def test_a_number_is_found_plain_or_in_fours(text):
    assert [one.value for one in seen(text)] == [NUMBER]


@pytest.mark.parametrize("text", ["1986578788855", "J986578788855uv", "9400 9865 7878 8855", "9865 7878 8855 0000"])
def test_part_of_a_longer_number_or_code_is_none(text):
    assert seen(text) == []


@given(st.sets(st.integers(0, 5)), st.sets(st.integers(0, 5)))
def test_only_exactly_one_listed_number_is_a_match(shown, listed):
    outcome = recommend(seen(*map(awb, shown)), set(map(awb, listed)), pages=1)
    both = shown & listed
    assert [filing.awb for filing in outcome.filings] == ([*map(awb, both)] if len(both) == 1 else [])
