"""Documents for these tests, and ways to look at them."""

import io

import numpy as np
import pymupdf
from PIL import Image

AWB = "986578788855"


def document(*texts):
    pdf = pymupdf.open()
    for text in texts:
        pdf.new_page(width=612, height=792).insert_text((72, 100), text, fontsize=18)
    return pdf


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


def texts(page):
    return [line.text for line in page.lines]
