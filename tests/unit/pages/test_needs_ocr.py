import io
import math

import numpy as np
import pymupdf
import pytest
import zxingcpp
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from reportlab.graphics.barcode.code128 import Code128
from reportlab.pdfgen.canvas import Canvas

from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import Hidden
from tests.support.pdf_drawing import AWB, content, document, encoded, form, picture, read, render, text, texts, type_3

LONG = f"1195282044690009410500{AWB}"


def lettered(words, font="helv", size=12):
    """A page just large enough for these words."""
    pdf = pymupdf.open()
    page = pdf.new_page(width=pymupdf.get_text_length(words, font, size) + 8, height=1.6 * size)
    page.insert_text((4, 1.15 * size), words, fontname=font, fontsize=size)
    return pdf


def strip(words, font="helv", size=12, dpi=150):
    return picture(lettered(words, font, size)[0], dpi).convert("L")


def pasted(image, dpi=150):
    pdf = document("Invoice")
    box = (100, 200, 100 + image.width * 72 / dpi, 200 + image.height * 72 / dpi)
    pdf[0].insert_image(box, stream=encoded(image, "PNG"))
    return pdf


def outlined(words, font="helv", size=12):
    svg = lettered(words, font, size)[0].get_svg_image(text_as_path=True)
    curves = pymupdf.open("pdf", pymupdf.open("svg", svg.encode()).convert_to_pdf())
    pdf = document("Invoice")
    pdf[0].show_pdf_page(curves[0].rect + pymupdf.Rect(100, 200, 100, 200), curves)
    assert pdf[0].get_text().split() == ["Invoice"]
    return pdf


def mapped(targets):
    """A number in a font of its own, whose Unicode map gives these characters for the ten digits."""
    pdf = content(f"BT /G 12 Tf 72 500 Td ({AWB}) Tj ET " + text("Goods of no commercial value", y=400))
    pairs = " ".join(f"<3{digit}> <{ord(target):04x}>" for digit, target in enumerate(targets))
    table = pdf.get_new_xref()
    pdf.update_object(table, "<<>>")
    ranges = "1 begincodespacerange <00> <ff> endcodespacerange"
    pdf.update_stream(table, f"begincmap {ranges} 10 beginbfchar {pairs} endbfchar endcmap".encode())
    font = f"<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/ToUnicode {table} 0 R>>"
    pdf.xref_set_key(pdf[0].xref, "Resources/Font/G", font)
    return pdf


def barcode(payload, kind="Code128", **options):
    made = zxingcpp.create_barcode(payload, getattr(zxingcpp.BarcodeFormat, kind))
    return Image.fromarray(np.asarray(made.to_image(scale=2, **options)))


def numbers(page):
    return [line.text for line in page.lines if line.reader == "barcode"]


@pytest.mark.parametrize(
    "image",
    [
        strip(AWB),
        strip("9865 7878 8855", "tibo", 7),
        strip(f"Air waybill no. {AWB}", "cour", 20),
        strip(AWB).rotate(90, expand=True),
        strip(AWB).rotate(183, expand=True, fillcolor=255),
        ImageOps.invert(strip(AWB)),
        strip(AWB).point(lambda value: 170 + value // 3),
        strip(AWB, "hebo", 8).filter(ImageFilter.GaussianBlur(1.2)),
    ],
    ids=["bare", "small", "captioned", "sideways", "upside down", "reversed", "pale", "blurred"],
)
def test_a_pasted_strip_with_a_number_is_read(renderer, image):
    assert read(renderer, pasted(image)).needs_ocr


@pytest.mark.parametrize(("font", "size"), [("helv", 7), ("tiro", 12), ("cobo", 30)])
@pytest.mark.parametrize("words", [AWB, "7141 1741 4117"])
def test_a_number_drawn_as_curves_is_read(renderer, words, font, size):
    assert read(renderer, outlined(words, font, size)).needs_ocr


@pytest.mark.parametrize(
    "targets",
    ["\ufffd" * 10, "".join(map(chr, range(0xE000, 0xE00A))), "MNPRTUVWXY", "一丁七万丈三上下不与", "012345678\ue000"],
    ids=["none", "private", "letters", "ideographs", "one digit"],
)
def test_one_font_without_a_usable_map_is_read(renderer, targets):
    page = read(renderer, mapped(targets))
    assert page.needs_ocr
    assert "Goods of no commercial value" in texts(page)


def test_a_map_that_swaps_digits_is_not_believed(renderer):
    assert not read(renderer, mapped("0123456789")).needs_ocr
    page = read(renderer, mapped("0123756489"))
    assert page.needs_ocr
    assert [line.hidden for line in page.lines if line.text == AWB.replace("7", "4")] == [Hidden.INVISIBLE]


@pytest.mark.parametrize(
    ("digits", "font"), [("765111185351", "tibi"), ("696189333968", "hebi"), ("961117616185", "coit")]
)
def test_a_picture_of_digits_that_look_like_letters_is_read(renderer, digits, font):
    assert read(renderer, pasted(strip(digits, font, 7))).needs_ocr


def signature():
    image = Image.new("L", (400, 90), 255)
    points = [(10 + step * 1.2 + 14 * math.cos(step / 4), 45 + 35 * math.sin(step / 4.3)) for step in range(300)]
    ImageDraw.Draw(image).line(points, fill=20, width=2)
    return pasted(image)


def emblem():
    image = Image.new("L", (420, 120), 255)
    ImageDraw.Draw(image).ellipse((5, 5, 115, 115), fill=60)
    image.paste(strip("Acme Air", "hebo", 14), (130, 35))
    return pasted(image)


def boxed():
    pdf = document("Invoice")
    for row in range(12):
        pdf[0].draw_rect((50, 120 + 30 * row, 560, 145 + 30 * row), radius=0.2)
        pdf[0].draw_line((50, 500 + 9 * row), (560, 500 + 9 * row))
        pdf[0].draw_rect((50 + 20 * row, 700, 66 + 20 * row, 716), radius=0.2)
    return pdf


@pytest.mark.parametrize(
    "make",
    [
        emblem,
        signature,
        boxed,
        lambda: outlined("HARBOUR", "hebo", 20),
        lambda: document(""),
        lambda: content(text("\\001 Fragile \\001 Keep dry")),
        lambda: pasted(barcode("https://example.com/pay?invoice=2201", "QRCode"), 50),
    ],
    ids=["logo", "signature", "rules and boxes", "lettering", "blank", "bullets", "QR code"],
)
def test_decoration_needs_no_ocr(renderer, make):
    assert not read(renderer, make()).needs_ocr


@pytest.mark.parametrize(
    "image",
    [
        barcode(LONG),
        barcode(AWB, add_hrt=True).rotate(90, expand=True),
        barcode(f"[)>\x1e01\x1d0294105\x1d840\x1d20\x1d{AWB}0201\x1dFDE\x1d740561073\x1e\x04".encode(), "PDF417"),
    ],
    ids=["Code 128", "with its digits", "PDF417"],
)
def test_a_pictured_barcode_is_read_without_ocr(renderer, image):
    reading, _ = render(renderer, pasted(image).tobytes())
    assert (numbers(reading.pages[0]), reading.pages[0].needs_ocr) == ([AWB], False)
    assert set(reading.readers) == {"text", "barcode"}


def test_a_pictured_barcode_that_will_not_decode_is_left_to_ocr(renderer):
    image = barcode(LONG)
    assert read(renderer, pasted(image.crop((0, 0, image.width * 2 // 3, image.height)))).needs_ocr


@pytest.mark.parametrize("covered", [False, True])
@pytest.mark.parametrize("rotation", [0, 90])
def test_bars_drawn_as_rectangles_are_read_unless_covered(renderer, rotation, covered):
    file = io.BytesIO()
    canvas = Canvas(file)
    Code128(LONG, barWidth=0.7, barHeight=40).drawOn(canvas, 100, 500)
    canvas.setFillGray(1)
    canvas.rect(90, 490 if covered else 290, 300, 60, stroke=0, fill=1)
    canvas.save()
    pdf = pymupdf.open(stream=file.getvalue())
    pdf[0].set_rotation(rotation)
    page = read(renderer, pdf)
    assert (numbers(page), page.needs_ocr) == ([] if covered else [AWB], False)


def test_a_barcode_font_gives_a_barcode_and_no_text(renderer):
    modules = np.asarray(zxingcpp.create_barcode(AWB, zxingcpp.BarcodeFormat.Code128).to_image(add_quiet_zones=False))
    dark = [*(modules[5] < 128), *[False] * 9]
    glyphs = [
        " ".join(f"{at * 600 / 11} 0 {600 / 11} 700 re" for at in range(11) if dark[11 * index + at]) + " f"
        for index in range(10)
    ]
    page = read(renderer, type_3("BT /T 24 Tf 72 500 Td (0123456789) Tj ET", glyphs))
    assert [(line.reader, line.text) for line in page.lines] == [("text", "Invoice"), ("barcode", AWB)]
    assert not page.needs_ocr


def with_xfa(pdf, *, flagged=False):
    pdf.xref_set_key(pdf.pdf_catalog(), "AcroForm/XFA", "[(template) (<template/>)]")
    pdf.xref_set_key(pdf.pdf_catalog(), "NeedsRendering", str(flagged).lower())
    return pdf


def with_attachment():
    pdf = document("Cover")
    pdf.embfile_add("invoice.pdf", document(AWB).tobytes())
    return pdf


@pytest.mark.parametrize(
    ("make", "shortfall"),
    [
        (lambda: with_xfa(document("Veuillez patienter"), flagged=True), Reason.DYNAMIC_FORM),
        (lambda: with_xfa(document("Please upgrade Adobe Reader")), Reason.DYNAMIC_FORM),
        (lambda: with_xfa(form(AWB), flagged=True), None),
        (lambda: with_xfa(document(AWB)), None),
        (with_attachment, None),
    ],
    ids=["dynamic", "unflagged", "static", "flattened", "attachment"],
)
def test_pages_that_only_stand_in_for_the_content_say_so(renderer, make, shortfall):
    assert render(renderer, make().tobytes())[0].shortfall is shortfall


@pytest.mark.parametrize("angle", [20, -30, 45, 65])
def test_a_picture_of_a_number_at_a_slant_is_read(renderer, angle):
    stamp = strip("AWB 9865 7878 8855", size=14).rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assert read(renderer, pasted(stamp)).needs_ocr


def test_a_number_that_a_stamp_half_covers_is_obscured(renderer):
    page = read(renderer, content(text(f"AWB {AWB}") + "1 0 0 rg 130 503 40 20 re f"))
    assert page.needs_ocr
    assert [line.hidden for line in page.lines if AWB in line.text] == [Hidden.OBSCURED]
