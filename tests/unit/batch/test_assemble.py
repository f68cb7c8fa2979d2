import io
import sys
from contextlib import closing
from dataclasses import replace
from datetime import timedelta, timezone

import numpy as np
import pymupdf
import pytest
import zxingcpp
from PIL import Image, ImageSequence

from awbflow.domain.errors import Unavailable
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.printing import Note, Paper, Tones
from awbflow_batch import tiff as tiffs
from awbflow_batch.assemble import Assembler, Part, Section, Unprintable
from awbflow_batch.cover import draw_cover
from awbflow_render.renderer import Renderer
from tests.support.covers import COVER
from tests.support.pdf_drawing import AWB, differing_pixels, document, encoded, form, layered, picture, render

OTHER = "077179081230"


def part(data, *pages):
    return Part(lambda: io.BytesIO(data), pages, "a submission")


def build(printer, *sections, tones=Tones.GREY):
    pdf, tiff = io.BytesIO(), io.BytesIO()
    printer.build(sections, tones, pdf, tiff)
    return pymupdf.open(stream=pdf.getvalue()), Image.open(tiff)


def barcodes(image):
    return [(found.format, found.text) for found in zxingcpp.read_barcodes(image.convert("L"))]


def test_chosen_pages_follow_their_covers_in_both_files(printer):
    three = document("one", "two", "three").tobytes()
    pdf, tiff = build(
        printer,
        Section(COVER, [part(three, 3, 1), part(document("four").tobytes(), 1)]),
        Section(replace(COVER, awb=OTHER), [part(three, 2)]),
    )
    assert [page.get_text().split()[0] for page in pdf] == ["SEQ", "three", "one", "four", "SEQ", "two"]
    assert not pdf.is_repaired
    for page, frame in zip(pdf, ImageSequence.Iterator(tiff), strict=True):
        assert (frame.mode, frame.info["compression"], frame.info["dpi"]) == ("L", "tiff_lzw", (200, 200))
        assert differing_pixels(frame, picture(page, 200)) == 0
    for index, awb in (0, AWB), (4, OTHER):
        tiff.seek(index)
        assert barcodes(tiff) == barcodes(picture(pdf[index], 150)) == [(zxingcpp.BarcodeFormat.Code128, awb)]


@pytest.mark.parametrize(
    ("tones", "mode", "compression"),
    [(Tones.GREY, "L", "tiff_lzw"), (Tones.COLOUR, "RGB", "tiff_lzw"), (Tones.BILEVEL, "1", "group4")],
)
@pytest.mark.parametrize("paper", Paper)
def test_every_kind_of_number_decodes_from_either_paper(printer, paper, tones, mode, compression):
    numbers = OTHER, "01412345675", "1Z999AA10123456784", "1ZA1B2C3D4E5F6G7H8"  # the last has the longest barcode
    covers = [replace(COVER, awb=awb, paper=paper, urgent=True) for awb in numbers]
    pdf, tiff = build(printer, *(Section(cover, []) for cover in covers), tones=tones)
    for cover, page, frame in zip(covers, pdf, ImageSequence.Iterator(tiff), strict=True):
        assert (frame.mode, frame.info["compression"], frame.info["dpi"]) == (mode, compression, (200, 200))
        assert frame.size == {Paper.LETTER: (1700, 2200), Paper.A4: (1654, 2339)}[cover.paper]
        assert frame.convert("L").getpixel((5, 5)) == 255
        assert barcodes(frame) == barcodes(picture(page, 100)) == [(zxingcpp.BarcodeFormat.Code128, cover.awb)]
        bars = [path["rect"] for path in page.get_drawings() if path["type"] == "f"]
        assert min(bar.height for bar in bars) >= 60
        assert min(bar.width for bar in bars) >= 1.2
        assert 36 < min(bar.x0 for bar in bars) < max(bar.x1 for bar in bars) < page.rect.width - 36


@pytest.mark.parametrize("paper", [1, 0.8])
def test_a_pale_stamp_survives_in_bilevel_and_tinted_paper_stays_white(printer, paper):
    pdf = document("Invoice")
    pdf[0].draw_rect(pdf[0].rect, color=None, fill=(paper,), overlay=False)
    pdf[0].draw_rect((72, 360, 144, 432), color=None, fill=(0.75 * paper,))
    _, tiff = build(printer, Section(COVER, [part(pdf.tobytes(), 1)]), tones=Tones.BILEVEL)
    tiff.seek(1)
    ink = ~np.asarray(tiff)
    assert ink[1000:1200, 200:400].mean() > 0.2
    assert not ink[1300:].any()


@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File")
@pytest.mark.parametrize("tones", [Tones.GREY, Tones.BILEVEL])
def test_no_tiff_that_has_lost_its_end_is_sound(tones):
    file = io.BytesIO()
    with tiffs.appending(file) as append:
        for _ in range(2):
            append(tiffs.encode_frame(Image.new("L", (300, 300), "white"), tones))
    whole = file.getvalue()
    assert [tiffs.is_sound(io.BytesIO(whole), pages) for pages in (1, 2, 3)] == [False, True, False]
    assert not any(tiffs.is_sound(io.BytesIO(whole[:end]), 2) for end in range(len(whole) - 20))  # the rest is padding


def signed():
    pdf = document("Declaration")
    page = pdf[0]
    page.add_ink_annot([[(80, 500), (140, 470), (200, 520)]])
    page.add_stamp_annot((300, 400, 500, 460))
    drawing, value, field = (pdf.get_new_xref() for _ in range(3))
    pdf.update_object(drawing, "<</Type/XObject/Subtype/Form/BBox[0 0 200 50]>>")
    pdf.update_stream(drawing, b"3 w 5 5 m 60 45 120 -20 195 40 c S")
    pdf.update_object(value, "<</Type/Sig/Filter/Adobe.PPKLite/ByteRange[0 1 2 3]/Contents<00>>>")
    script = "<</S/JavaScript/JS(payload)>>"
    place = f"/Type/Annot/Subtype/Widget/F 4/Rect[72 100 272 150]/AP<</N {drawing} 0 R>>"
    pdf.update_object(field, f"<<{place}/FT/Sig/T(signature)/V {value} 0 R/A{script}>>")
    pdf.xref_set_key(page.xref, "Annots", pdf.xref_get_key(page.xref, "Annots")[1].replace("]", f" {field} 0 R]"))
    pdf.xref_set_key(pdf.pdf_catalog(), "AcroForm", f"<</Fields[{field} 0 R]/SigFlags 3>>")
    pdf.xref_set_key(pdf.pdf_catalog(), "OpenAction", script)
    return pdf


def test_pages_look_as_they_do_alone(printer):
    turned = document("Sideways")
    turned[0].set_rotation(90)
    wide = pymupdf.open()
    wide.new_page(width=792, height=612).add_freetext_annot((500, 60, 750, 120), "Keep frozen", fontsize=24)
    sources = [pdf.tobytes() for pdf in (form(AWB), form(OTHER), layered(), turned, signed(), wide)]
    with closing(Renderer(Limits())) as renderer:
        parts = [part(bytes(render(renderer, source)[1].stream), 1) for source in sources]
    pdf, tiff = build(printer, Section(COVER, parts))
    for number, source in enumerate(sources, 1):
        alone = pymupdf.open(stream=source)[0]
        assert differing_pixels(picture(pdf[number]), picture(alone)) == 0
        tiff.seek(number)
        assert tiff.width / tiff.height == pytest.approx(alone.rect.width / alone.rect.height, abs=0.002)
    assert "Keep frozen" in pdf[6].get_text()
    assert (AWB in pdf[1].get_text(), OTHER in pdf[2].get_text()) == (True, True)
    assert picture(pdf[5]).convert("L").crop((72, 642, 272, 692)).getextrema()[0] < 50  # the signature
    assert b"payload" not in pdf.tobytes(expand=255)


@pytest.mark.parametrize("bad", [part(b"%PDF-1.7 nonsense", 1), part(document("one").tobytes(), 2)])
def test_an_unprintable_part_is_named(printer, bad):
    good = part(document("one").tobytes(), 1)
    with pytest.raises(Unprintable) as caught:
        build(printer, Section(COVER, [good, bad]))
    assert caught.value.part == bad
    assert len(build(printer, Section(COVER, [good]))[0]) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs the memory limit")
def test_a_picture_too_large_for_memory_is_not_printed_blank():
    pdf = document("one")
    image = Image.new("L", (10_000, 10_000))
    pdf[0].insert_image(pdf[0].rect, stream=encoded(image, "JPEG", progressive=True))  # these decode all at once
    with closing(Assembler(Limits(memory_bytes=200 * MEGABYTE))) as printer, pytest.raises(Unprintable) as caught:
        build(printer, Section(COVER, [part(pdf.tobytes(deflate=True), 1)]))
    assert caught.value.reason is Reason.MEMORY_LIMIT


def test_an_outage_is_not_blamed_on_the_part(printer):
    def unreachable():
        raise Unavailable("the object store is down")

    with pytest.raises(Unavailable):
        build(printer, Section(COVER, [Part(unreachable, [1])]))


def test_the_cover_says_what_follows():
    lines = pymupdf.open(stream=draw_cover(COVER))[0].get_text().splitlines()
    assert {"SEQ 41", AWB, "PRINT_STACK_BATCH_007", "page 5 of 9", "toronto", "2026-07-01 09:30 EDT"} <= set(lines)
    assert [lines[lines.index(name) + 1] for name in ("Documents", "Pages")] == ["2", "3"]
    assert "TH (exact, or by a person)" in lines
    assert not any("CONTINUED" in line or "URGENT" in line for line in lines)


def test_a_continuing_cover_names_the_earlier_batch_and_long_names_fit():
    cover = replace(COVER, notes=(Note(Note.Kind.CONTINUED, "PRINT_STACK_BATCH_006"),), site="a-long-name-" * 8)
    page = pymupdf.open(stream=draw_cover(cover))[0]
    assert {"CONTINUED from PRINT_STACK_BATCH_006", cover.site} <= set(page.get_text().splitlines())


def test_corrections_that_do_not_fit_are_counted():
    notes = (*(Note(Note.Kind.CORRECTION, "B", str(awb)) for awb in range(5)), Note(Note.Kind.TO_BE_CONTINUED))
    text = pymupdf.open(stream=draw_cover(replace(COVER, notes=notes)))[0].get_text()
    assert "under 2 in B\nand 2 more: see the notices in CORRECTIONS\nTO BE CONTINUED" in text


@pytest.mark.parametrize("zone", ["\u4e2d\u56fd\u6807\u51c6\u65f6\u95f4", "+08"])
def test_a_zone_with_no_name_in_latin_letters_is_shown_as_its_offset(zone):
    cover = replace(COVER, time=COVER.time.replace(tzinfo=timezone(timedelta(hours=8), zone)))
    assert "2026-07-01 09:30 UTC+0800" in pymupdf.open(stream=draw_cover(cover))[0].get_text()
