"""Finding numbers of a house pattern in a line."""

import pytest
from hypothesis import given, settings, strategies as st

from awbflow.domain.formats import named
from awbflow.domain.house_numbers import houses_in

PATTERNS = named(["SZX#######", "########"])


def found(text, patterns=PATTERNS, *, is_optical=False):
    return [one.value for one in houses_in(text, patterns, is_optical=is_optical)]


@pytest.mark.parametrize(
    "text",
    ["SZX2701001", "szx-2701001", "SZX 270 1001", "SZX/27/01001.", "分单号SZX - 2701001件", "176-48219371/SZX2701001"],
)
def test_separators_and_case_do_not_matter(text):
    assert found(text) == ["SZX2701001"]


@pytest.mark.parametrize(
    "text",
    [
        *("SZX-27010012", "ASZX2701001", "SZX2701001A", "SZX-2701001-A", "SZX-2701001/02", "SZX 270100 1 pcs"),
        *("ABC-27010012", "HAWB: AB 27010012", "+27010012", "27010012.50", "2027-01-02", "02.01.2027", "2701 0012 345"),
        "SZX27O1001",
    ],
)
def test_a_part_of_something_else_is_no_house(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("S2X-27O1OO1", []),
        ("52X-27O100I", ["SZX2701001"]),
        ("HAWBSZX2701001", ["SZX2701001"]),
        ("SZX:-2701001", ["SZX2701001"]),
        ("401173,02", []),
        ("27O10012", ["27010012"]),
        ("S7010012", []),
        ("SZK2701001", []),
    ],
)
def test_a_scan_s_look_alikes_are_read_only_as_the_pattern_dictates(text, values):
    assert found(text, is_optical=True) == values


def test_where_either_will_do_nothing_is_changed_or_joined():
    either = named(["????????"])
    assert found("AB12O456", either, is_optical=True) == ["AB12O456"]
    assert found("BOX 12345 INVOICES", either) == []


@settings(max_examples=100, derandomize=True)
@given(st.text("SZX0127 -/.ßé", max_size=30))
def test_an_exact_number_is_just_the_characters_at_its_positions(text):
    for one in houses_in(text, PATTERNS, is_optical=False):
        assert "".join(text[at] for at in one.positions) == one.value
        assert any(pattern.fits(one.value) for pattern in PATTERNS)
