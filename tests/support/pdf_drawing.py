"""Documents for these tests, and ways to look at them."""

import io

import numpy as np
import pymupdf
import pytest
from PIL import Image

from awbflow.domain.errors import BadDocument

AWB = "986578788855"


def document(*texts):
    pdf = pymupdf.open()
    for text in texts:
        pdf.new_page(width=612, height=792).insert_text((72, 100), text, fontsize=18)
    return pdf


def text(words, x=72, y=500, size=12):
    return f" BT /F {size} Tf {x} {y} Td ({words}) Tj ET "


def content(operators):
    """A page with a heading, and then these operators."""
    pdf = document("x")
    page = pdf[0]
    states = "/Clear<</ca 0>>/Half<</ca 0.4>>/Multiply<</BM/Multiply>>/Lighten<</BM/Lighten>>"
    font = "/F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    pdf.xref_set_key(page.xref, "Resources", f"<</Font<<{font}>>/ExtGState<<{states}>>>>")
    pdf.update_stream(page.get_contents()[0], f"{text('Invoice', y=700)} q {operators} Q".encode())
    return pdf


def type_3(operators, glyphs=None):
    """Like `content`, with a font /T of ten digits. Each is painted by operators, or else is a bitmap."""
    pdf = content(operators)
    names = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    procedures = ""
    for digit, name in enumerate(names):
        glyph = pdf.get_new_xref()
        pdf.update_object(glyph, "<<>>")
        pdf.update_stream(glyph, f"600 0 0 0 600 750 d1 {glyphs[digit] if glyphs else _bitmap(digit)}".encode())
        procedures += f"/{name} {glyph} 0 R"
    frame = "/FontBBox[0 0 600 750]/FontMatrix[0.001 0 0 0.001 0 0]/FirstChar 48/LastChar 57"
    font = f"{frame}/Widths[{'600 ' * 10}]/CharProcs<<{procedures}>>/Encoding<</Differences[48/{'/'.join(names)}]>>"
    pdf.xref_set_key(pdf[0].xref, "Resources/Font/T", f"<</Type/Font/Subtype/Type3{font}>>")
    return pdf


def _bitmap(digit):
    page = pymupdf.open().new_page(width=48, height=60)
    page.insert_text((2, 59), str(digit), fontsize=80)
    bits = picture(page).convert("1", dither=Image.Dither.NONE).tobytes().hex()
    return f"600 0 0 750 0 0 cm BI /W 48 /H 60 /IM true /F /AHx ID {bits}> EI"


def picture(page, dpi=72):
    pixmap = page.get_pixmap(dpi=dpi)
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def scan(text=f"Air waybill {AWB}", dpi=100):
    return picture(document(text)[0], dpi).convert("L")


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def differing_pixels(first, second):
    assert first.size == second.size
    one, other = (np.asarray(image.convert("RGB"), int) for image in (first, second))
    return int((abs(one - other).max(axis=2) > 48).sum())


def form(value):
    pdf = document("Consignment note")
    field = pymupdf.Widget()
    field.field_type, field.field_name, field.field_value = pymupdf.PDF_WIDGET_TYPE_TEXT, "awb", value
    field.rect, field.text_fontsize = pymupdf.Rect(72, 200, 300, 230), 14
    pdf[0].add_widget(field)
    return pdf


def layered():
    pdf = document("Always there")
    pdf[0].insert_text((72, 200), "Layer on", fontsize=30, oc=pdf.add_ocg("on", on=True))
    pdf[0].insert_text((72, 300), "Layer off", fontsize=30, oc=pdf.add_ocg("off", on=False))
    return pdf


def render(renderer, data):
    """The reading and the opened clean copy."""
    clean = io.BytesIO()
    reading = renderer.render(io.BytesIO(data), clean)
    copy = pymupdf.open(stream=clean.getvalue())
    assert not copy.is_repaired
    return reading, copy


def read(renderer, pdf):
    return render(renderer, pdf.tobytes())[0].pages[0]


def texts(page):
    """The lines that a person can see."""
    return [line.text for line in page.lines if not line.hidden]


def reason(renderer, data):
    clean = io.BytesIO()
    with pytest.raises(BadDocument) as caught:
        renderer.render(io.BytesIO(data), clean)
    assert clean.getvalue() == b""
    return caught.value.reason
