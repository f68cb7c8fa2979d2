import msgspec
import numpy as np
import pymupdf
import pytest

from awbflow.documents.marks.blank import is_blank
from awbflow.documents.readers.regions import PageImage
from awbflow.domain.reading import Reading
from tests.support.office_scanner import DEVICES, through


def back(*draws):
    pdf = pymupdf.open()
    page = pdf.new_page(width=300, height=420)
    for draw in draws:
        draw(page)
    return pdf


def words(text, size, grey, at=(150, 200)):
    return lambda page: page.insert_text(at, text, fontsize=size, fontname="tiit", color=(grey,) * 3)


def holes(*places):
    return lambda page: [page.draw_circle((30, y), 8.5, fill=0) for y in places]


def shadow(page):
    page.draw_rect((0, 0, 300, 7), fill=0.2)


def fold(page):
    page.draw_line((0, 140), (300, 142), color=(0.4,) * 3, width=0.8)


def test_a_born_digital_page_is_blank_if_it_draws_nothing_or_only_white(look):
    assert look(back()).pages[0].is_blank
    assert look(back(lambda page: page.draw_rect(page.rect, color=None, fill=1))).pages[0].is_blank


@pytest.mark.parametrize("device", DEVICES)
def test_grain_dust_shadows_holes_folds_and_streaks_are_blank_and_leave_nothing_to_read(look, device):
    evidence = look(through(device, back(shadow, fold, holes(97, 323))))
    assert (evidence.pages[0].is_blank, evidence.survey.scanned, evidence.survey.illegible) == (True, (), ())


MARKS = {
    "a pencilled word": words("short", 12, 0.5),
    "one small digit": words("1", 9, 0),
    "initials by the edge": words("JK", 9, 0, (280, 412)),
    "a nought where a hole might be": lambda page: page.draw_circle((30, 97), 8.5),
    "a tick on the fold": lambda page: page.draw_polyline([(100, 138), (103, 143), (110, 133)], width=0.7),
    "a fax's header": words("02/01/2027 09:12  P.2", 9, 0, (10, 12)),
    "small print along the edge": words("SUBJECT TO OUR CONDITIONS OF CARRIAGE " * 3, 5, 0, (5, 410)),
    "small print from edge to edge": words("SUBJECT TO OUR CONDITIONS OF CARRIAGE " * 4, 4, 0, (5, 300)),
    "a short line": lambda page: page.draw_line((100, 300), (200, 300), width=0.8),
}


@pytest.mark.parametrize("device", ["digital", "grey", "fax"])
@pytest.mark.parametrize("mark", MARKS)
def test_a_small_mark_is_not_blank(look, device, mark):
    beside = [] if device == "digital" else [fold]
    assert not look(through(device, back(MARKS[mark], *beside))).pages[0].is_blank


@pytest.mark.parametrize(
    ("device", "draw"),
    [
        ("grey", words("PAID", 26, 0.94)),
        ("grey", words("27", 12, 0.85)),
        ("grey", lambda page: page.draw_rect(page.rect, fill=0.4)),
        ("colour", lambda page: page.draw_line((100, 200), (140, 200), color=(1, 1, 0.8), width=10)),
    ],
    ids=["a pale stamp", "faint pencil", "a dark page", "a yellow highlighter"],
)
def test_a_pale_mark_or_a_dark_page_is_not_blank(look, device, draw):
    assert not look(through(device, back(draw))).pages[0].is_blank


@pytest.mark.parametrize("device", ["digital", "grey"])
def test_a_page_with_an_attachment_that_does_not_show_is_not_blank(look, device):
    pdf = through(device, back())
    page = pdf[0]
    page.add_file_annot((50, 50), b"2 boxes short", "note.txt").set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
    assert not look(pdf).pages[0].is_blank


def test_a_page_that_cannot_be_drawn_is_not_blank(look):
    scan, lacking = through("grey", back(words("Invoice", 20, 0))), back(fold)
    scan.update_stream(picture := scan[0].get_images()[0][0], b"no picture", compress=False)
    scan.xref_set_key(picture, "Filter", "/DCTDecode")
    lacking.update_stream(lacking[0].get_contents()[0], b"/Missing Do")
    assert [look(pdf).pages[0].is_blank for pdf in (scan, lacking)] == [False, False]


def test_a_reading_that_an_earlier_release_stored_proves_nothing():
    stored = b'{"readers":{},"pages":[{"page":1,"width":9,"height":9,"lines":[],"needs_ocr":false,"unread":[]}]}'
    (page,) = msgspec.json.decode(stored, type=Reading).pages
    assert (page.is_blank, page.is_bare_cover) == (False, False)


def test_dust_so_thick_that_it_could_hide_a_word_proves_nothing():
    pixels, rng = np.full((2112, 1632), 255, np.uint8), np.random.default_rng(1)
    pixels[rng.integers(2112, size=3000), rng.integers(1632, size=3000)] = 0
    assert not is_blank(PageImage(pixels), 192 / 72)


def test_the_crumbs_of_a_word_are_not_blank_among_a_faxs_fine_dust():
    pixels, rng = np.full((2112, 1632), 255, np.uint8), np.random.default_rng(1)
    pixels[rng.integers(2112, size=400), rng.integers(1632, size=400)] = 0
    assert is_blank(PageImage(pixels), 192 / 72)
    for crumb in range(8):
        pixels[900:905, 600 + 16 * crumb : 602 + 16 * crumb] = 0
    assert not is_blank(PageImage(pixels), 192 / 72)
