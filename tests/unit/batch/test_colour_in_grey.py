import io

import cv2
import numpy as np
import pymupdf
import pytest
from PIL import Image

from awbflow.documents.pages.raster import rasterise
from awbflow.domain.limits import Limits
from awbflow.domain.printing import Tones
from awbflow_batch.assemble import Assembler, Part, Section
from tests.support.covers import COVER

BLACK, WHITE, YELLOW, RED = (0, 0, 0), (1, 1, 1), (1, 1, 0), (1, 0, 0)
INKS_ON_GROUNDS = {
    "yellow": (YELLOW, WHITE),
    "pale yellow": ((1, 1, 0.6), WHITE),
    "cyan": ((0, 1, 1), WHITE),
    "red on green of its tone": (RED, (0, 0.51, 0)),
    "green on red of its tone": ((0, 0.6, 0), RED),
    "pink on turquoise": ((1, 0.6, 0.6), (0.4, 0.85, 0.85)),
    "grey on orange": ((0.5, 0.5, 0.5), (1, 0.6, 0)),
    "yellow on blue": (YELLOW, (0, 0, 1)),
    "white on navy": (WHITE, (0, 0, 0.5)),
    "under a yellow highlight": (BLACK, YELLOW),
    "under a red highlight": (BLACK, RED),
    "under a blue highlight": (BLACK, (0.2, 0.4, 1)),
}


@pytest.fixture(scope="module")
def frame():
    printer = Assembler(Limits())

    def frame(pdf, tones):
        tiff = io.BytesIO()
        printer.build(
            [Section(COVER, [Part(lambda: io.BytesIO(pdf), (1,), "a submission")])], tones, io.BytesIO(), tiff
        )
        image = Image.open(tiff)
        image.seek(1)
        return np.asarray(image.convert("L"))

    yield frame
    printer.close()


def lines(*inks_on_grounds, words="Hold 1,386.50 kg"):
    """One to each 100 rows of pixels."""
    pdf = pymupdf.open()
    page = pdf.new_page(width=612, height=792)
    for at, (ink, ground) in enumerate(inks_on_grounds):
        page.draw_rect((10, 36 * at + 9, 134, 36 * at + 27), color=None, fill=ground)
        page.insert_text((20, 36 * at + 22), words, fontsize=10, color=ink)
    return pdf.tobytes()


@pytest.mark.parametrize("tones", [Tones.GREY, Tones.BILEVEL])
def test_type_of_any_colour_stands_out_from_its_ground(frame, tones):
    plain = frame(lines((BLACK, WHITE)), Tones.GREY)[:100]
    strokes = plain < 60
    around = (cv2.erode(plain, np.ones((7, 7), np.uint8)) < 60) & (plain == 255)
    rows = np.split(frame(lines(*INKS_ON_GROUNDS.values()), tones), 22)[: len(INKS_ON_GROUNDS)]
    contrasts = {
        name: abs(row[strokes].mean() - row[around].mean()) for name, row in zip(INKS_ON_GROUNDS, rows, strict=True)
    }
    assert {name: contrast for name, contrast in contrasts.items() if contrast < 100} == {}


@pytest.mark.parametrize("tones", [Tones.GREY, Tones.BILEVEL])
def test_a_highlight_shows_however_pale(frame, tones):
    for row in np.split(frame(lines((BLACK, YELLOW), (BLACK, (1, 1, 0.8)), words=""), tones)[:200], 2):
        assert row[25:75, 28:372].mean() < 235


def test_a_page_without_colour_is_drawn_once_in_grey_and_left_as_it_is(frame):
    pdf = lines((BLACK, (0.8, 0.8, 0.8)), ((0.9, 0.9, 0.9), WHITE))
    document = pymupdf.open(stream=pdf)
    assert not rasterise(document, 1, 200, Limits().page_pixels, in_colour=None).is_in_colour
    assert frame(pdf, Tones.GREY).tobytes() == document[0].get_pixmap(dpi=200, colorspace=pymupdf.csGRAY).samples


def test_colour_is_found_in_a_picture_and_in_an_annotation(frame):
    drawn = pymupdf.open(stream=lines((YELLOW, WHITE)))
    pictured, noted = pymupdf.open(), pymupdf.open(stream=lines((WHITE, WHITE)))
    page = pictured.new_page(width=612, height=792)
    page.insert_image(page.rect, pixmap=drawn[0].get_pixmap(dpi=200))
    noted[0].add_freetext_annot((20, 10, 130, 30), "Hold 1,386.50 kg", text_color=YELLOW)
    noted.bake()  # as in a clean copy
    for document in pictured, noted:
        assert frame(document.tobytes(), Tones.GREY).min() < 128
