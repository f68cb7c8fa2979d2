"""The marks that a person is shown."""

import numpy as np
import pymupdf
import pytest

from awbflow.documents.compare.reread import Readers
from awbflow.documents.pages.pdf import open_pdf
from awbflow.documents.pages.raster import rasterise_area
from awbflow_console.page_diff.differences import between
from tests.support.page_pairs import blank, faxed, headed, photographed, scan, soiled, statement

ORIGINAL, AMENDED = statement(), statement("88.75", "86.75")


@pytest.fixture(scope="module")
def compare():
    readers = Readers()

    def compare(new, earlier):
        with open_pdf(new) as one, open_pdf(earlier) as other:
            return between((one, 1), (other, 1), readers, 10**7)

    return compare


def place_of(text, pdf=ORIGINAL):
    return pymupdf.open(stream=pdf)[0].search_for(text)[0]


def is_on(box, rectangle):
    return (pymupdf.Rect(box).tl + pymupdf.Rect(box).br) / 2 in rectangle


def test_a_born_digital_amendment_has_just_its_figure_marked(compare):
    (only,) = compare(AMENDED, ORIGINAL).found
    assert only.is_sure
    assert only.boxes == (pytest.approx(tuple(place_of("88.75")), abs=2),) * 2


@pytest.mark.parametrize("quarters", range(4))
def test_a_scan_is_marked_on_its_own_page_and_turned_upright(compare, quarters):
    turned = scan(AMENDED, lambda pixels: np.rot90(pixels, quarters))
    for order in 1, -1:
        differences = compare(*(turned, ORIGINAL)[::order])
        (only,) = differences.found
        on_scan, on_original = only.boxes[::order]
        assert (only.is_sure, is_on(on_original, place_of("88.75"))) == (True, True)
        assert [side.turn for side in differences.sides[::order]] == [90 * quarters, 0]
    # Two scans that share their grain differ only at the figure, which shows where it is on them.
    unchanged = scan(ORIGINAL, lambda pixels: np.rot90(pixels, quarters))
    with open_pdf(turned) as one, open_pdf(unchanged) as other:
        assert rasterise_area(one, 1, on_scan, 2, 10**6).pixels != rasterise_area(other, 1, on_scan, 2, 10**6).pixels


def test_a_photo_and_a_scan_that_is_upside_down_are_both_set_upright(compare):
    differences = compare(scan(AMENDED, photographed), scan(ORIGINAL, lambda pixels: np.rot90(pixels, 2), seed=1))
    assert [side.turn for side in differences.sides] == [0, 180]
    assert [one.is_sure for one in differences.found].count(True) == 1


def test_blemishes_are_not_called_changes(compare):
    differences = compare(scan(ORIGINAL, soiled), ORIGINAL)
    assert (differences.is_aligned, differences.found) == (True, [])


def test_a_fax_header_is_marked_only_if_it_says_something_else(compare):
    first, later, held = (
        scan(ORIGINAL, faxed, headed(text))
        for text in (
            "14/03/2026 09:41  ALTAMIRA FLORES",
            "15/03/2026 16:02  ALTAMIRA FLORES",
            "15/03/2026 16:02  HOLD, DO NOT SHIP",
        )
    )
    assert compare(later, first).found == []
    (only,) = compare(held, first).found
    assert only.is_sure
    assert only.boxes[0][3] < 30


def test_a_signature_is_one_mark(compare):
    signed = statement(extra=lambda canvas: canvas.lines([(60, 50, 80, 70), (83, 50, 100, 70), (104, 50, 130, 65)]))
    for new in signed, scan(signed):
        (only,) = compare(new, ORIGINAL).found
        assert (only.is_sure, only.boxes[1]) == (True, pytest.approx((60, 230, 130, 250), abs=5))


def test_words_that_were_only_pushed_along_are_not_marked(compare):
    longer = statement("Green asparagus", "Green baby asparagus")
    (only,) = compare(longer, ORIGINAL).found
    assert only.boxes[0] == pytest.approx(tuple(place_of("baby", longer)), abs=2)


def test_pages_that_cannot_be_aligned_are_not_said_to_be_alike(compare):
    differences = compare(blank(), ORIGINAL)
    assert (differences.is_aligned, differences.is_thorough, differences.found) == (False, False, [])


def test_a_page_that_is_set_lower_has_its_figure_marked_in_both_places(compare):
    lower = statement("88.75", "86.75", shift=14)
    (only,) = compare(lower, ORIGINAL).found
    assert only.boxes == tuple(
        pytest.approx(tuple(one), abs=2) for one in (place_of("86.75", lower), place_of("88.75"))
    )


def test_a_figure_that_has_changed_its_column_is_not_lost_beside_another_change(compare):
    credit = statement("88.75", "86.75", extra=lambda canvas: canvas.drawString(320, 170, "17.00"))
    debit = statement(extra=lambda canvas: canvas.drawString(260, 170, "17.00"))
    found = compare(credit, debit).found
    assert any(one.is_sure and is_on(one.boxes[0], place_of("17.00", credit)) for one in found)
