import io
from contextlib import closing

import numpy as np
import pymupdf
import pytest

from awbflow.domain.limits import Limits
from awbflow.pages.raster import rasterise
from awbflow.readers.recogniser import Recogniser
from awbflow_ocr.reader import Reader
from tests.unit.pages.drawing import AWB, document, encoded, picture, render


@pytest.fixture(scope="module")
def reader():
    with closing(Reader(Limits())) as reader:
        yield reader


def label():
    page = pymupdf.open().new_page(width=216, height=160)
    page.insert_text((20, 40), "Fresh cut flowers", fontsize=12)
    page.insert_text((20, 90), AWB, fontsize=16)
    return page


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_scan_is_read_whichever_way_it_lies(renderer, reader, turn):
    page = label()
    page.set_rotation(turn)
    clean = render(renderer, encoded(picture(page, 200), "PNG", dpi=(200, 200)))[1]
    reading = reader.read(io.BytesIO(clean.stream), [1])

    lines = {line.text: line for line in reading.pages[0].lines}
    assert set(lines) == {"Fresh cut flowers", AWB}
    assert (lines[AWB].reader, lines[AWB].turn) == ("ppocr", turn)
    assert lines[AWB].box == pytest.approx(tuple(page.search_for(AWB)[0] * page.rotation_matrix), abs=7)
    assert 0.9 < lines[AWB].confidence <= 1
    assert reading.readers == {"ppocr": reader.version}


def test_a_skewed_scan_is_read(renderer, reader):
    skewed = picture(label(), 200).rotate(12, expand=True, fillcolor="white")
    clean = render(renderer, encoded(skewed, "JPEG", dpi=(200, 200)))[1]
    assert AWB in [line.text for line in reader.read(io.BytesIO(clean.stream), [1]).pages[0].lines]


def test_only_the_pages_asked_for_are_read(reader):
    reading = reader.read(io.BytesIO(document("First", "Second", "").tobytes()), [2, 3])
    assert [(page.page, [line.text for line in page.lines]) for page in reading.pages] == [(2, ["Second"]), (3, [])]


def test_each_character_is_placed():
    page = label()
    seen = Recogniser().read(np.asarray(picture(page, 144).convert("L"))[148:192, 30:270])
    assert seen.text == AWB
    digit = pymupdf.get_text_length("0", fontsize=16) * 2
    assert [character.x for character in seen.characters] == pytest.approx(
        [10 + digit * (index + 0.5) for index in range(12)], abs=digit / 2
    )


@pytest.mark.parametrize("size", [(14_400, 14_400), (612, 792), (14_400, 20)])
def test_a_raster_stays_within_the_pixel_limit(size):
    pdf = pymupdf.open()
    pdf.new_page(width=size[0], height=size[1])
    raster = rasterise(pdf, 1, 300, 500_000)
    assert 450_000 < len(raster.pixels) == raster.columns * raster.rows <= 500_000
