"""All that is written in a PDF's annotations is printed below its page, and is no part of what is read there."""

import pymupdf
import pytest
from PIL import Image, ImageOps, ImageStat

from awbflow.documents.pages.annotations import annotations_of
from awbflow.documents.pages.fit_to_paper import scan_dpi
from awbflow.documents.pages.note_panel import continuation, printed_notes
from awbflow.domain.printing import Paper
from awbflow.domain.sheet_layout import lay_out, sheets_needed
from tests.support.pdf_drawing import AWB, differing_pixels, document, encoded, form, picture, render, scan, texts

WORDS = "Value is wrong: declare USD 30,230.00 at the office."
BOX = pymupdf.Rect(72, 300, 200, 320)


def raw(entries):
    """Adds an annotation as some program wrote it."""

    def add(page):
        xref = page.parent.get_new_xref()
        page.parent.update_object(xref, f"<</Type/Annot/Rect[72 400 92 420]{entries}>>")
        page.parent.xref_set_key(page.xref, "Annots", f"[{xref} 0 R]")

    return add


def commented(add):
    return lambda page: add(page).set_info(content=WORDS)


KINDS = {
    "sticky note": lambda page: page.add_text_annot((72, 90), WORDS),
    "highlight": commented(lambda page: page.add_highlight_annot(BOX)),
    "strike": commented(lambda page: page.add_strikeout_annot(BOX)),
    "caret": commented(lambda page: page.add_caret_annot(BOX.tl)),
    "shape": commented(lambda page: page.add_circle_annot(BOX)),
    "ink": commented(lambda page: page.add_ink_annot([[(72, 300), (99, 310)]])),
    "stamp": commented(lambda page: page.add_stamp_annot(BOX)),
    "off the page": lambda page: page.add_text_annot((900, -70), WORDS),
    "not to print": lambda page: page.add_text_annot(BOX.tl, WORDS).set_flags(0),
    "text that overflows": lambda page: page.add_freetext_annot(BOX, WORDS),
    "text off the page": lambda page: page.add_freetext_annot((500, 300, 900, 320), WORDS),
    "rich text": raw(f"/Subtype/Text/RC(<body><p>{WORDS.replace('30,', '<b>30</b>,')}</p></body>)"),
    "popup": raw(f"/Subtype/Popup/Contents({WORDS})"),
    "popup's unlisted parent": raw(f"/Subtype/Popup/Parent<</Subtype/Text/Contents({WORDS})>>"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_comment_is_printed_once_below_its_own_page(renderer, kind):
    pdf = document("First", "Second")
    KINDS[kind](pdf[1])
    reading, clean = render(renderer, pdf.tobytes())

    assert [printed_notes(page).count(WORDS) for page in clean] == [0, 1]
    assert clean[0].rect == pdf[0].rect
    assert (reading.pages[1].width, reading.pages[1].height) == tuple(pdf[1].rect.br)
    assert WORDS not in texts(reading.pages[1])


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_note_covers_nothing_and_uncovers_nothing(renderer, turn):
    pdf = document(f"AWB {AWB}")
    pdf[0].draw_rect((-50, -50, 900, 900), fill=(0.8, 0.8, 1), overlay=False)
    pdf[0].set_cropbox(pymupdf.Rect(40, 40, 500, 600))
    pdf[0].set_rotation(turn)
    before = picture(pdf[0])
    pdf[0].add_text_annot(pdf[0].search_for(AWB)[0].tl, WORDS)
    reading, clean = render(renderer, pdf.tobytes())

    sheet = picture(clean[0])
    assert differing_pixels(sheet.crop((0, 0, *before.size)), before) == 0
    assert sheet.getpixel((1, before.height + 1)) == (255, 255, 255)
    assert texts(reading.pages[0]) == [f"AWB {AWB}"]
    assert printed_notes(clean[0]) == f"1. Note {WORDS}"


def test_a_negative_is_corrected_and_its_note_stays_dark(renderer):
    pdf = pymupdf.open()
    page = pdf.new_page()
    page.insert_image(page.rect, stream=encoded(ImageOps.invert(scan().convert("L")), "PNG"))
    page.add_text_annot(BOX.tl, " ".join([WORDS] * 25))
    sheet = picture(render(renderer, pdf.tobytes())[1][0]).convert("L")
    for part in (0, 0, 595, 842), (0, 842, *sheet.size):
        assert ImageStat.Stat(sheet.crop(part)).mean[0] > 200


def test_a_note_says_who_wrote_it_and_when_and_of_what(renderer):
    pdf = document("Total 3,230.00")
    page = pdf[0]
    marked = page.add_highlight_annot(page.search_for("3,230.00")[0])
    marked.set_info(content="<b>Too low</b> &", title="Export desk", modDate="D:20261214091200+01'00'")
    page.add_text_annot(BOX.tl, "申报价值 Привет 한국어").set_irt_xref(marked.xref)
    _, clean = render(renderer, pdf.tobytes())

    assert printed_notes(clean[0]) == (
        "1. Highlight “3,230.00”, Export desk, 2026-12-14 09:12 +01:00 <b>Too low</b> & "
        "2. Reply to 1 申报价值 Привет 한국어"
    )
    assert len(clean.tobytes()) < 500_000


def test_only_a_value_that_its_field_cuts_off_is_a_note(renderer):
    long = " ".join([WORDS] * 3)
    _, cut = render(renderer, form(long).tobytes())
    assert long in printed_notes(cut[0])
    _, whole = render(renderer, form(AWB).tobytes())
    assert printed_notes(whole[0]) == ""


@pytest.mark.parametrize(
    "add",
    [
        lambda page: page.add_freetext_annot((72, 300, 500, 330), WORDS),
        lambda page: page.add_highlight_annot(BOX),
        lambda page: page.add_text_annot(BOX.tl, WORDS).set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN),
        raw("/Subtype/Link/Contents(Our web site)"),
    ],
)
def test_a_page_that_shows_all_there_is_keeps_its_size(renderer, add):
    pdf = document("Invoice")
    add(pdf[0])
    assert render(renderer, pdf.tobytes())[1][0].rect == pdf[0].rect


def test_pages_that_share_their_content_do_not_share_a_note(renderer):
    pdf = document("Copy", "Other")
    for key in "Resources", "Contents":
        pdf.xref_set_key(pdf[1].xref, key, pdf.xref_get_key(pdf[0].xref, key)[1])
    pdf[0].add_text_annot(BOX.tl, WORDS)
    _, clean = render(renderer, pdf.tobytes())
    assert (clean[1].get_text(clip=pymupdf.INFINITE_RECT()), clean[1].get_xobjects()) == ("Copy\n", [])


def test_a_copy_of_ours_that_comes_back_keeps_its_notes_apart_and_takes_more(renderer):
    pdf = pymupdf.open()
    pdf.new_page().add_text_annot(BOX.tl, f"AWB No: {AWB}")
    _, clean = render(renderer, pdf.tobytes())
    (again,) = render(renderer, clean.tobytes())[0].pages
    assert (again.lines, again.is_blank) == ((), False)
    assert AWB in again.comments[0].text

    clean[0].add_text_annot(BOX.tl, WORDS)
    reading, clean = render(renderer, clean.tobytes())
    assert (reading.pages[0].lines, printed_notes(clean[0])) == ((), f"1. Note AWB No: {AWB} 1. Note {WORDS}")


@pytest.mark.parametrize("word", ["word{} ", "W{}", "申报{}", "{}\n"])
def test_long_notes_stay_legible_and_lose_nothing(renderer, word):
    pdf, notes = document("Invoice"), ["".join(map(word.format, range(first, first + 400))) for first in (0, 400)]
    for note in notes:
        pdf[0].add_text_annot(BOX.tl, note)
    reading, clean = render(renderer, pdf.tobytes())
    rest, further = render(renderer, continuation(pdf[0].rect, annotations_of(pdf)[1].notes))

    assert (reading.has_attachments, rest.has_attachments) == (True, False)
    assert max(page.rect.height for page in (*clean, *further)) < 792 / 0.7
    printed = " ".join(map(printed_notes, (*clean, *further)))
    for ours in "The notes continue on a further sheet.", "(continued)", "1. Note", "2. Note", " ":
        printed = printed.replace(ours, "")
    assert printed == "".join("".join(notes).split())


@pytest.mark.parametrize(("size", "is_scan"), [((226, 3000), 0), ((612, 5000), 0), ((3000, 400), 0), ((51, 66), 1)])
def test_a_strip_or_a_tiny_scan_prints_about_as_large_with_a_note_as_without(renderer, size, is_scan):
    def printed_scale(page):
        size, dpi = tuple(page.rect.br), scan_dpi(page)
        return lay_out(size, Paper.LETTER, dpi, sheets_needed(size, Paper.LETTER, dpi))[0].scale

    pdf = pymupdf.open()
    page = pdf.new_page(-1, *size)
    if is_scan:
        page.insert_image(page.rect, stream=encoded(Image.new("L", (850, 1100), 250), "PNG"))
    before = printed_scale(page)
    page.add_text_annot((9, 9), WORDS)
    _, clean = render(renderer, pdf.tobytes())

    after = printed_scale(clean[0])
    (span, *_) = clean[0].get_text("dict", flags=0)["blocks"][0]["lines"][0]["spans"]
    assert (after > 0.7 * before, 6 < span["size"] * after < 12) == (True, True)
