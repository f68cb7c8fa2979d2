from hypothesis import given, strategies as st

from awbflow.domain.screening import Evidence, Original, Repeat, RepeatStatus, Screened, Screening, Unchecked


def repeat(page, standing=RepeatStatus.HELD):
    evidence = Evidence.ALIKE if standing is RepeatStatus.POSSIBLE else Evidence.SAME_PAGE
    return Repeat(page, Original(1, "filing"), evidence, standing)


def screening(standings, unchecked=None):
    repeats = tuple(repeat(page, standing) for page, standing in enumerate(standings, 1) if standing)
    return Screening(tuple(range(1, len(standings) + 1)), repeats, unchecked)


screenings = st.builds(
    screening,
    st.lists(st.none() | st.sampled_from(RepeatStatus), min_size=1, max_size=12),
    st.none() | st.from_type(Unchecked),
)


@given(screenings)
def test_only_a_held_page_is_not_printed(one):
    assert set(one.pages) - set(one.kept_pages) == {r.page for r in one.repeats if r.standing is RepeatStatus.HELD}
    assert (one.outcome is Screened.REJECTED) == (not one.kept_pages)


@given(screenings)
def test_a_file_kept_whole_is_printed_wholly_or_not_at_all(one):
    assert one.whole().kept_pages == (one.pages if one.kept_pages else ())


@given(screenings, st.data())
def test_screening_again_never_holds_back_what_was_released_or_batched(one, data):
    batched = data.draw(st.sets(st.sampled_from(one.kept_pages))) if one.kept_pages else set()
    pages = one.open_pages(batched)
    kept = one.rescreened(pages, {page: repeat(page) for page in pages}, None).kept_pages
    assert set(kept) >= batched | {r.page for r in one.repeats if r.standing is RepeatStatus.RELEASED}
    assert one.rescreened(pages, {}, None).kept_pages == one.pages


def test_a_resend_has_more_than_five_repeated_pages_that_make_seven_tenths():
    def is_resend(held, others, standing=None):
        return screening([RepeatStatus.HELD] * held + [standing] * others).is_resend

    assert [is_resend(5, 0), is_resend(6, 0), is_resend(7, 3), is_resend(7, 4)] == [False, True, True, False]
    assert not is_resend(5, 1, RepeatStatus.POSSIBLE)
