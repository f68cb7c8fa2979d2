"""Pages as a batch prints them, and pages to print."""

import io
from dataclasses import replace

import pymupdf
from PIL import Image, ImageSequence

from awbflow.domain.printing import Paper, Tones
from awbflow_batch.assemble import Part, Section
from tests.support.covers import COVER
from tests.support.pdf_drawing import AWB, encoded, picture


def printed(printer, pdf, paper=Paper.LETTER):
    """Each page behind the cover, with its TIFF frame."""
    data, batch, tiff = pdf.tobytes(), io.BytesIO(), io.BytesIO()
    part = Part(lambda: io.BytesIO(data), range(1, len(pdf) + 1), "a submission")
    printer.build([Section(replace(COVER, paper=paper), [part])], Tones.GREY, batch, tiff)
    frames = [frame.copy() for frame in ImageSequence.Iterator(Image.open(tiff))]
    return list(zip(pymupdf.open(stream=batch.getvalue()), frames, strict=True))[1:]


def invoice(width=612, height=792, ground=None, ink=0):
    """A page of numbered lines."""
    pdf = pymupdf.open()
    page = pdf.new_page(width=width, height=height)
    if ground is not None:
        page.draw_rect(page.rect, color=None, fill=(ground,))
    lines = [f"Air waybill {AWB}", *(f"Item{row} of cut flowers, USD 30,230" for row in range((height - 80) // 30))]
    page.insert_text((30, 50), lines, fontsize=11, lineheight=30 / 11, color=(ink,))
    return pdf


def scanned(pdf, dpi=100):
    return picture(pdf[0], dpi).convert("L")


def picture_pages(*images, size=(612, 792), kind="PNG"):
    pdf = pymupdf.open()
    for image in images:
        page = pdf.new_page(width=size[0], height=size[1])
        page.insert_image(page.rect, stream=encoded(image, kind), keep_proportion=False)
    return pdf
