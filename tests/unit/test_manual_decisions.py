import pytest
from hypothesis import given, strategies as st

from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import cover_all_pages, moved, pages_in

filings = st.lists(
    st.builds(Filing, st.sampled_from("ABC"), st.lists(st.integers(0, 5), max_size=4).map(tuple)),
    min_size=1,
    max_size=3,
)


@given(filings, st.integers(1, 4))
def test_a_split_is_refused_or_files_every_page_and_no_other(given_, page_count):
    try:
        covered = cover_all_pages(given_, page_count)
    except Refused:
        named = {page for one in given_ for page in one.pages}
        assert named != set(range(1, page_count + 1)) or not all(one.pages for one in given_)
    else:
        assert {page for one in covered for page in one.pages} == set(range(1, page_count + 1))
        assert sorted(one.awb for one in covered) == sorted({one.awb for one in given_})


@given(st.lists(st.sampled_from("ABC"), max_size=6), st.dictionaries(st.integers(1, 6), st.sampled_from("BCD")))
def test_moving_pages_loses_none_and_touches_no_other_shipments(owners, where_to):
    before = [Filing(one, tuple(n for n, owner in enumerate(owners, 1) if owner == one)) for one in sorted(set(owners))]
    after = moved(before, "A", {page: [other] for page, other in where_to.items()})
    expected = [(n, where_to.get(n, "A") if owner == "A" else owner) for n, owner in enumerate(owners, 1)]
    assert sorted((page, one.awb) for one in after for page in one.pages) == expected
    assert all(one.pages for one in after)


def test_pages_are_read_as_people_type_them():
    assert pages_in(" 7; 1 \u2013 3,2,", 9) == (1, 2, 3, 7)


@pytest.mark.parametrize("typed", ["0", "3-1", "10", "1-", "one", "1-999999999"])
def test_what_is_no_page_is_refused(typed):
    with pytest.raises(Refused, match="from 1 to 9"):
        pages_in(typed, 9)
