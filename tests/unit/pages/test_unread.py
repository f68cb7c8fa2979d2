import numpy as np
import pytest
from hypothesis import given, strategies as st
from PIL import Image

from awbflow.documents.pages import boxes
from awbflow.documents.pages.ocr_regions import parts_to_read
from awbflow.documents.pages.raster import rasterise, rasterise_parts
from tests.support.pdf_drawing import AWB, content, document, encoded, picture, read, text

PAGE = (0, 0, 612, 792)
TERMS = " ".join(text("Terms and conditions of carriage apply", y=y) for y in range(100, 200, 20))
STAMP = (300, 200, 420, 224)

places = st.builds(
    lambda x, y, width, height: (x, y, x + width, y + height),
    st.integers(10, 500),
    st.integers(10, 700),
    st.integers(1, 100),
    st.integers(1, 30),
)


def stamped(drawn=TERMS):
    pdf, stamp = content(drawn), document("")
    stamp[0].insert_text((8, 16), AWB, fontsize=12)
    image = picture(stamp[0], 144).crop((0, 0, 240, 48))
    pdf[0].insert_image(STAMP, stream=encoded(image, "PNG"))
    return pdf


@given(st.lists(places, min_size=1, max_size=4), st.lists(places, max_size=60), st.lists(places, max_size=5))
def test_parts_hold_what_is_unread_and_cut_nothing(unread, lines, artwork):
    if parts := parts_to_read(PAGE, unread, lines, artwork):
        assert all(any(boxes.contains(part, box) for part in parts) for box in unread)
        for part in parts:
            assert all(
                boxes.contains(part, box) or not boxes.area(boxes.intersection(part, box)) for box in lines + artwork
            )


def test_only_the_stamp_on_a_page_of_text_is_unread(renderer):
    page = read(renderer, stamped())
    (part,) = page.unread
    assert page.needs_ocr
    assert boxes.contains(part, STAMP)
    assert boxes.contains(boxes.grown(STAMP, 20), part)


def test_a_line_that_runs_under_a_stamp_is_taken_whole(renderer):
    long = "4000 1234 5678 9012 3456 7890"
    page = read(renderer, stamped(f"{TERMS} {text(long, x=160, y=566)}"))
    (part,) = page.unread
    assert part[0] <= 160


def test_an_unclear_number_is_unread(renderer):
    page = read(renderer, content(f"{TERMS} 0.9 g {text(AWB)}"))
    (part,) = page.unread
    assert [line.text for line in page.lines if boxes.contains(part, line.box)] == [AWB]


def test_a_page_with_little_text_or_a_large_picture_is_unread_as_a_whole(renderer):
    pictured = stamped()
    pictured[0].insert_image((20, 240, 420, 540), stream=encoded(Image.new("L", (40, 30), 200), "PNG"))
    for pdf in stamped(text("Copy")), pictured:
        page = read(renderer, pdf)
        assert (page.needs_ocr, page.unread) == (True, ())


@pytest.mark.parametrize("rotation", [0, 90])
def test_parts_are_painted_in_their_places_and_nothing_else_is(renderer, rotation):
    pdf = stamped(f"{TERMS} {text('Between', x=200, y=530)} 0.9 g {text(AWB)}")
    pdf[0].set_rotation(rotation)
    parts = read(renderer, pdf).unread
    assert len(parts) == 2

    def on_paper(raster):
        paper = np.full((1600, 1600), 255, np.uint8)
        left, top = (round(2 * at) for at in raster.origin)
        pixels = np.frombuffer(raster.pixels, np.uint8).reshape(raster.rows, raster.columns)
        paper[top : top + raster.rows, left : left + raster.columns] = pixels
        return paper.astype(int)

    whole, expected = on_paper(rasterise(pdf, 1, 144, 10**7)), np.full((1600, 1600), 255)
    for left, top, right, bottom in (2 * np.array(parts)).astype(int):
        expected[top:bottom, left:right] = whole[top:bottom, left:right]
    assert abs(on_paper(rasterise_parts(pdf, 1, parts, 2)) - expected).max() < 8
