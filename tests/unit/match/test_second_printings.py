"""A poor second printing of a barcode's number holds nothing back, and the next shipment's number still does."""

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.reading import PPOCR, Depth, Doubt
from tests.support.readings import GAP, NEXT, OURS, barcode, finally_, number, scan, spotted, text, verdict, wrong

POOR = [
    *(OURS[:length] for length in range(6, 12)),
    wrong(OURS[:9], 8),
    OURS[4:],
    wrong(OURS, 11),
    wrong(wrong(wrong(OURS, 1), 4), 10),
]


@pytest.mark.parametrize("written", POOR)
def test_a_number_that_is_cut_off_or_misread_yields_to_its_barcode(written):
    assert finally_([barcode(OURS), spotted(f"TRK# {written}")]) == OURS


@pytest.mark.parametrize("place", [(400, 380), (100, 780)])
def test_off_the_barcodes_label_it_yields_only_if_no_other_listed_number_starts_so(place):
    page = [barcode(OURS), spotted(f"TRK# {OURS[:10]}", *place)]
    assert finally_(page, listed={OURS, NEXT}) == "unreadable_number"
    assert finally_(page, listed={OURS, number(int(OURS[:11]) + 100)}) == OURS


def test_it_is_looked_at_more_closely_first():
    assert verdict([barcode(OURS), spotted(f"TRK# {OURS[:9]}")]) == Depth.LOOSE_ENDS


def test_typed_text_may_be_cut_off_but_is_never_misread():
    assert verdict([barcode(OURS), text(f"TRK# {OURS[:11]}")]) == OURS
    assert verdict([barcode(OURS), text(f"TRK# {NEXT[:11]}")]) == "unreadable_number"


def test_half_a_digit_may_be_read_as_another():
    line = spotted(f"TRK# {NEXT[:11]}", doubts=(Doubt(15, 0.6),))
    assert finally_([barcode(OURS), line]) == OURS


def test_it_yields_only_to_a_barcode_on_its_own_page():
    cut = spotted(f"TRK# {OURS[:9]}", y=300)
    assert finally_([*scan(OURS, (OURS, PPOCR)), cut]) == "unreadable_number"
    assert finally_([barcode(OURS)], [cut]) == "unreadable_number"


@pytest.mark.parametrize("second", [NEXT, GAP, NEXT[:11], wrong(NEXT, 3), NEXT[3:]])
def test_one_sure_reading_of_another_serial_outweighs_the_rest(second):
    assert finally_([barcode(OURS), *scan(wrong(OURS, 11), (second, PPOCR))]) != OURS


@given(st.integers(10**10, 10**11 - 201), st.integers(1, 200), st.integers(0, 7), st.booleans())
def test_a_neighbouring_serial_holds_the_file_even_with_a_slip(serial, step, at, has_slip):
    ours, other = number(serial), number(serial + step)
    if sum(one != two for one, two in zip(ours[-4:], other[-4:], strict=True)) > 1 and ours[-2:] != other[-2:]:
        line = spotted(f"TRK# {wrong(other, at) if has_slip else other}")
        assert finally_([barcode(ours), line], listed={ours, other}) != ours
