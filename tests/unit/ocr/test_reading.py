"""The real readers, in the real sandbox, on pages drawn here."""

import io
import re
from contextlib import closing

import cv2
import numpy as np
import pymupdf
import pytest
import zxingcpp
from PIL import Image

from awbflow.documents.pages.raster import rasterise
from awbflow.documents.readers.detector import Detector
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Rules
from awbflow.domain.reading import Depth, LooseEnd, PageReading, Reading
from awbflow_match.extract.observe import observe
from awbflow_ocr import tesseract
from awbflow_ocr.deep_reader import DeepReader, Progress, Request
from awbflow_ocr.fast_reader import FastReader
from awbflow_ocr.view import whole_page
from devstack.install import put_tesseract_on_path
from tests.support.scans import form, scan

AWB = "986578788855"
NUMBER_AT = (118, 88, 206, 104)


@pytest.fixture(scope="module")
def reader():
    with closing(FastReader(Limits())) as reader:
        yield reader


@pytest.fixture(scope="module")
def deep():
    put_tesseract_on_path()
    with closing(DeepReader(Limits())) as reader:
        yield reader


def saw(reading, number=AWB):
    return {
        line.reader: line for page in reading.pages for line in page.lines if number in re.sub("[ -]", "", line.text)
    }


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_two_readers_see_the_number_in_its_place_whichever_way_the_page_lies(reader, turn):
    page = form()
    lines = saw(reader.read(scan(page, turn=turn), [1]))
    page.set_rotation(turn)
    assert set(lines) == {"spotter", "ppocr"}
    for line in lines.values():
        assert line.turn == turn
        assert line.box == pytest.approx(tuple(pymupdf.Rect(NUMBER_AT) * page.rotation_matrix), abs=6)


@pytest.mark.parametrize(
    ("drawing", "scanning"),
    [({}, {"skew": 11}), ({}, {"dpi": (204, 98)}), ({"on_black": True}, {}), ({"ruled": True}, {"skew": -2})],
)
def test_the_fast_read_copes_with(reader, drawing, scanning):
    assert set(saw(reader.read(scan(form(**drawing), **scanning), [1]))) == {"spotter", "ppocr"}


def test_the_strong_reader_is_spent_only_on_runs_that_may_be_valid_in_the_sites_formats(reader):
    iata = scan(form("176-12345675"))
    assert set(saw(reader.read(iata, [1]), "604712339081")) == {"spotter"}
    assert set(saw(reader.read(iata, [1]), "17612345675")) == {"spotter"}
    assert set(saw(reader.read(iata, [1], ["iata"]), "17612345675")) == {"spotter", "ppocr"}


def test_only_the_pages_asked_for_are_read(reader):
    reading = reader.read(scan(form(), form("none"), pymupdf.open().new_page()), [2, 3])
    assert [(page.page, bool(page.lines)) for page in reading.pages] == [(2, True), (3, False)]
    assert (saw(reading), reading.depth) == ({}, Depth.FAST)


def test_of_a_page_of_text_only_the_unread_part_is_read(reader):
    pdf = io.BytesIO(form().parent.tobytes())
    text = Reading({}, (PageReading(1, 420, 300, (), needs_ocr=True, unread=((110, 80, 215, 110),)),))
    reading = reader.read(pdf, [1], text=text)
    assert set(saw(reading)) == {"spotter", "ppocr"}
    assert saw(reading)["ppocr"].box == pytest.approx(NUMBER_AT, abs=6)
    assert not saw(reading, "604712339081")
    assert not reading.pages[0].needs_ocr


@pytest.mark.parametrize("is_torn", [False, True])
def test_a_barcode_is_decoded_or_else_reported(reader, is_torn):
    code = zxingcpp.create_barcode("1" * 22 + AWB, zxingcpp.BarcodeFormat.Code128)
    bars = np.array(zxingcpp.write_barcode_to_image(code, scale=4))
    if is_torn:
        bars[:, 300:420] = bars[:, 300:420][:, ::-1]
    Image.fromarray(bars).save(png := io.BytesIO(), "PNG")
    page = form("")
    page.insert_image((30, 160, 330, 230), stream=png.getvalue(), keep_proportion=False)
    (read,) = reader.read(scan(page, turn=90, skew=2), [1]).pages
    assert [line.text for line in read.lines if line.reader == "barcode"] == ["" if is_torn else AWB]


@pytest.mark.parametrize(
    "request_",
    [
        Request([LooseEnd(LooseEnd.Kind.RUN, 1, NUMBER_AT)], []),
        Request([LooseEnd(LooseEnd.Kind.CAPTION, 1, (19, 89, 90, 103))], []),
        Request([], [1]),
    ],
)
def test_the_deep_read_brings_a_second_reader_to_the_number(deep, request_):
    reading = deep.read(scan(form(ruled=True)), request_, seconds=300)
    assert set(saw(reading)) >= {"spotter", "ppocr"}
    assert (reading.depth, reading.shortfall) == (Depth.WHOLE_PAGES if request_.pages else Depth.LOOSE_ENDS, None)


def test_a_whole_read_brings_the_stronger_reader_to_words_that_the_spotter_doubts(deep):
    page = form("none")
    page.insert_text((20, 140), "Ulmilmont Illinois Mills & Söhne", fontsize=7, fontname="tiro")
    (read,) = deep.read(scan(page, dpi=(110, 110)), Request([], [1]), 300).pages
    assert any(line.reader == "ppocr" and "Mills &" in line.text for line in read.lines)


def test_the_less_the_readers_agree_on_a_valid_number_the_more_looks_a_run_gets(deep):
    def looks(number):
        (page,) = deep.read(scan(form(number)), Request([LooseEnd(LooseEnd.Kind.RUN, 1, NUMBER_AT)], []), 300).pages
        return [line.reader for line in page.lines if number in line.text.replace(" ", "")]

    assert looks(AWB) == ["spotter", "ppocr", "ppocr", "tesseract"]
    assert looks(AWB[:-1] + "6").count("ppocr") == 5


def test_a_deep_read_resumes_with_the_loose_ends_first_and_gives_the_same_reading(deep):
    clean, request = scan(form("none"), form()), Request([LooseEnd(LooseEnd.Kind.RUN, 2, NUMBER_AT)], [1])
    first = deep.advance(clean, request, Progress(), seconds=0)
    assert [step.page for step in first.done] == [2]
    assert deep.reading(request, first).shortfall is Reason.PROCESSING_INCOMPLETE
    second = deep.advance(clean, request, first, seconds=0)
    assert second.done[0] is first.done[0]
    assert deep.reading(request, second) == deep.read(clean, request, seconds=300)


def test_without_tesseract_the_deep_read_goes_on_and_says_so(deep, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(tesseract, "version", tesseract.version.__wrapped__)
    reading = deep.read(scan(form()), Request([LooseEnd(LooseEnd.Kind.RUN, 1, NUMBER_AT)], []), seconds=300)
    assert (set(saw(reading)), reading.readers["tesseract"]) == ({"spotter", "ppocr"}, "absent")


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_scan_drawn_at_its_own_pixels_looks_as_any_page_would_with_what_covers_it(rotation):
    pdf = pymupdf.open(stream=scan(form(), dpi=(204, 98)))
    pdf[0].draw_rect((100, 80, 160, 110), fill=0)
    pdf[0].set_rotation(rotation)
    view = whole_page(pdf, 1, 10**7)
    plain = pdf[0].get_pixmap(dpi=72, colorspace=pymupdf.csGRAY).pil_image()
    ours = Image.fromarray(view.sheet.pixels).resize(plain.size, Image.Resampling.BOX)
    assert not view.raster.pixels, "it took the slow way"
    assert np.abs(np.asarray(ours, int) - np.asarray(plain, int)).mean() < 1.5


@pytest.mark.parametrize("size", [(14_400, 14_400), (612, 792), (14_400, 20)])
def test_a_raster_stays_within_the_pixel_limit(size):
    pdf = pymupdf.open()
    pdf.new_page(width=size[0], height=size[1])
    raster = rasterise(pdf, 1, 300, 500_000)
    assert 450_000 < len(raster.pixels) == raster.columns * raster.rows <= 500_000


@pytest.mark.parametrize("turn", [0, 270])
def test_a_number_spread_over_boxes_is_read_as_one(reader, turn):
    page = form("")
    for at, group in enumerate(("9865", "7878", "8855")):
        page.insert_text((126 + 48 * at, 100), group, fontsize=12)
        page.draw_rect((116 + 48 * at, 86, 164 + 48 * at, 106))
    assert set(saw(reader.read(scan(page, turn=turn), [1]))) == {"spotter", "ppocr"}


def test_a_page_that_shows_only_what_cannot_be_read_says_so(reader):
    scribbled = pymupdf.open().new_page(width=420, height=300)
    for at in range(8):
        scribbled.draw_circle((60 + 40 * at, 150), 50)
    reading = reader.read(scan(form(), scribbled, pymupdf.open().new_page()), [1, 2, 3])
    assert [page.needs_ocr for page in reading.pages] == [False, True, False]


@pytest.mark.parametrize("angle", [25, 45, 60, -35, 140])
def test_a_stamp_is_read_at_any_angle(reader, angle):
    page, at = form("none"), pymupdf.Point(230, 200 if angle > 0 else 140)
    page.insert_text(at, "9865 7878 8855", fontsize=15, morph=(at, pymupdf.Matrix(angle)))
    assert set(saw(reader.read(scan(page), [1]))) == {"spotter", "ppocr"}


@pytest.mark.parametrize("turn", [0, 90])
def test_a_number_under_a_stamp_is_read_with_the_stamp_lifted(reader, turn):
    page = form()
    page.insert_text((95, 108), "CLEARED", fontsize=36, fontname="hebo", fill_opacity=0.6)
    (read,) = reader.read(scan(page, turn=turn), [1]).pages
    (line,) = (
        one for one in read.lines if (one.reader, one.look) == ("spotter", "unstamped") and "7878 8855" in one.text
    )
    page.set_rotation(turn)
    assert AWB in line.text.replace(" ", "")
    assert pymupdf.Rect(line.box).contains(pymupdf.Point(160, 96) * page.rotation_matrix)
    assert not any(line.look for line in reader.read(scan(form()), [1]).pages[0].lines)


def test_a_line_is_detected_whole_at_the_seam_between_two_bands():
    page = np.full((960, 640), 255, np.uint8)
    for row in range(40, 940, 44):
        cv2.putText(page, "Consignment 9865 7878 8855", (30, row), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
    lines = Detector().find(page, page.size)
    assert sorted(line.y for line in lines) == pytest.approx(list(range(32, 932, 44)), abs=5)


@pytest.mark.parametrize(
    ("parts", "name", "number"),
    [
        ({20: "176-SZX-48219371"}, "iata", "17648219371"),
        ({20: "176 | SZX | 4821 9371"}, "iata", "17648219371"),
        ({20: "176", 60: "SZX", 106: "4821 9371"}, "iata", "17648219371"),
        ({20: "(9611020) 9876543 12345672"}, "fedex-ground", "987654312345672"),
        ({20: "9611020987654312345672"}, "fedex-ground", "987654312345672"),
    ],
)
def test_a_number_in_its_long_form_is_confirmed_whole(reader, parts, name, number):
    page = form("")
    for x, part in parts.items():
        page.insert_text((x, 200), part, fontsize=12)
        page.draw_rect((x - 9, 184, 300, 208))
    readings = [Reading({}, (PageReading(1, 420, 300, (), needs_ocr=True),)), reader.read(scan(page), [1], [name])]
    found = observe("scan.pdf", readings, Rules(formats=(name,))).observations
    assert {seen.reader for seen in found if seen.value == number and seen.is_whole} == {"spotter", "ppocr"}
