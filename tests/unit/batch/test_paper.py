"""Every page of a batch is on the site's paper."""

from itertools import pairwise

import numpy as np
import pymupdf
import pytest
import zxingcpp
from hypothesis import given, strategies as st
from PIL import Image, ImageOps

from awbflow.domain.printing import Paper
from awbflow.domain.sheet_layout import MARGIN, PAPER_SIZES, lay_out, sheets_needed
from tests.support.pdf_drawing import AWB, content, differing_pixels, encoded, picture
from tests.support.printed import invoice, picture_pages, printed, scanned

SIDES = st.floats(3, 40_000)
FRAMES = {Paper.LETTER: (1700, 2200), Paper.A4: (1654, 2339)}


@given(st.tuples(SIDES, SIDES), st.sampled_from(Paper), st.floats(0, 5000), st.integers(0, 3))
def test_any_page_lies_whole_and_undistorted_on_the_paper(page, paper, dpi, count):
    *_, sheet = sheets = lay_out(page, paper, dpi, count or sheets_needed(page, paper, dpi))
    parts = [one.part for each in sheets for one in each.placements]
    assert tuple(sorted(sheet.size)) == PAPER_SIZES[paper]
    along = 0 if page[0] > page[1] else 1
    assert (*parts[0][:2], *parts[-1][2:]) == pytest.approx((0, 0, *page))
    assert all(following[along] < one[along + 2] for one, following in pairwise(parts))
    for one, following in pairwise(sheet.placements):
        assert following.place[1 - along] > one.place[3 - along]
    for one in sheet.placements:
        part, place = pymupdf.Rect(one.part), pymupdf.Rect(one.place)
        assert place in pymupdf.Rect(-0.01, -0.01, sheet.size[0] + 0.01, sheet.size[1] + 0.01)
        assert (place.width, place.height) == pytest.approx((part.width * sheet.scale, part.height * sheet.scale))


@pytest.mark.parametrize(
    ("page", "dpi", "scale", "is_landscape"),
    [
        pytest.param((595, 842), 0, 792 / 842, False, id="A4"),
        pytest.param((842, 595), 0, 792 / 842, True, id="A4 on its side"),
        pytest.param((612, 1008), 200, (792 - 2 * MARGIN) / 1008, False, id="Legal"),
        pytest.param((2550, 3300), 72, 0.24, False, id="a scan at 72 dpi"),
        pytest.param((18_000, 36_000), 0, 0.021, False, id="a poster"),
        pytest.param((288, 432), 203, 1, False, id="a label"),
        pytest.param((432, 288), 600, 1, False, id="a fine label on its side"),
        pytest.param((298, 420), 300, 1, False, id="an A6 label"),
        pytest.param((144, 72), 0, 1, False, id="a sticker"),
        pytest.param((153, 198), 1200, 4, False, id="a scan that claims 1,200 dpi"),
        pytest.param((8.5, 11), 0, 72, False, id="inches taken for points"),
    ],
)
def test_large_pages_shrink_labels_keep_their_size_and_tiny_scans_grow(page, dpi, scale, is_landscape):
    (sheet,) = lay_out(page, Paper.LETTER, dpi, sheets_needed(page, Paper.LETTER, dpi))
    assert (sheet.scale, sheet.size[0] > sheet.size[1], len(sheet.placements)) == (
        pytest.approx(scale),
        is_landscape,
        1,
    )


@pytest.mark.parametrize("paper", Paper)
def test_a_scan_at_a_wrong_resolution_fills_the_paper_with_its_own_bytes(printer, paper):
    image = scanned(invoice(), 150)
    pdf = picture_pages(image, size=(2550, 3300), kind="JPEG")
    pdf.insert_pdf(picture_pages(image, size=(102, 132), kind="JPEG"))
    for page, frame in printed(printer, pdf, paper):
        assert (page.mediabox.width, page.mediabox.height) == pytest.approx(PAPER_SIZES[paper])
        assert frame.size == FRAMES[paper]
        assert pymupdf.Rect(page.get_image_info()[0]["bbox"]).width == pytest.approx(page.rect.width)
        assert page.parent.xref_stream_raw(page.get_images()[0][0]) == encoded(image, "JPEG")


def test_a_label_keeps_its_size_and_its_barcode_scans(printer):
    label = Image.new("L", (812, 1218), "white")
    bars = zxingcpp.create_barcode(AWB, zxingcpp.BarcodeFormat.Code128).to_image(scale=3)
    label.paste(Image.fromarray(np.array(bars)), (60, 800))
    ((page, frame),) = printed(printer, picture_pages(label, size=(288, 432)))
    assert page.get_image_info()[0]["bbox"] == pytest.approx((162, 180, 450, 612), abs=0.01)
    assert [found.text for found in zxingcpp.read_barcodes(frame)] == [AWB]


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_page_with_odd_boxes_and_a_pattern_looks_as_it_did(printer, turn):
    pdf = content("/Pattern cs /P scn 100 400 200 100 re f Q Q 1 0 0 rg 0 0 612 210 re f")  # with one Q too many
    shading = "/ShadingType 2/ColorSpace/DeviceGray/Coords[100 0 300 0]/Function<</FunctionType 2/Domain[0 1]/N 1>>"
    keys = {"CropBox": "[50 200 350 750]", "Rotate": str(turn), "UserUnit": "0.5"}
    for key, value in (keys | {"Resources/Pattern": f"<</P<</PatternType 2/Shading<<{shading}>>>>>>"}).items():
        pdf.xref_set_key(pdf[0].xref, key, value)
    alone = picture(pymupdf.open(stream=pdf.tobytes())[0], 144)
    ((page, _),) = printed(printer, pdf)
    expected = Image.new("RGB", (1224, 1584), "white")
    expected.paste(alone, ((1224 - alone.width) // 2, (1584 - alone.height) // 2))
    assert differing_pixels(picture(page, 144), expected) < 20
    assert not {"CropBox", "Rotate", "UserUnit"} & {*page.parent.xref_get_keys(page.xref)}
    assert (page.get_text().strip(), page.get_images()) == ("Invoice", [])


def test_a_page_with_no_content_is_a_white_sheet(printer):
    pdf = pymupdf.open()
    pdf.new_page(width=720, height=720)
    ((_, frame),) = printed(printer, pdf)
    assert (frame.size, ImageOps.invert(frame).getbbox()) == ((1700, 2200), None)


def test_a_long_receipt_is_cut_into_legible_columns_and_loses_no_line(printer):
    receipt = invoice(227, 2800)
    ((page, _),) = printed(printer, receipt)
    shown = [word for word in page.get_text("words", flags=pymupdf.TEXT_CLIP) if word[4].startswith("Item")]
    assert {word[4] for word in shown} == {word for word in receipt[0].get_text().split() if word.startswith("Item")}
    assert all(pymupdf.Rect(word[:4]) in page.rect and word[3] - word[1] > 9 for word in shown)
    assert "from left to right" in page.get_text()
