"""The sheet that goes before a shipment's pages, and by which the archive's scanner files them."""

import io
from dataclasses import dataclass
from datetime import datetime

from reportlab.graphics.barcode.code128 import Code128
from reportlab.lib.pagesizes import LETTER
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

_WIDTH, _HEIGHT = LETTER
_LEFT, _RIGHT, _MIDDLE = 54, _WIDTH - 54, _WIDTH / 2
_SPAN = _RIGHT - _LEFT
_PLAIN, _BOLD = "Helvetica", "Helvetica-Bold"
_BAR_WIDTH = 2.16  # a whole number of dots at 200, 300 and 600 dpi
_BAR_HEIGHT = 108
_MUTED = 0.3  # dark enough to survive a bilevel scan


@dataclass(frozen=True, slots=True)
class Cover:
    awb: str
    seq: int
    batch: str
    site: str
    documents: int
    pages: int
    batch_page: int
    """Where the cover itself sits in the batch, counted from 1."""
    batch_pages: int
    time: datetime
    """In the site's zone."""
    continued_from: str | None
    urgent: bool = False


def draw_cover(cover: Cover) -> bytes:
    """A one-page PDF. The same cover gives the same bytes."""
    pdf = io.BytesIO()
    canvas = Canvas(pdf, pagesize=LETTER, invariant=True)

    _write(canvas, f"SEQ {cover.seq}", _LEFT, 700, _BOLD, 40, room=_SPAN * 0.6)
    _write(canvas, f"page {cover.batch_page} of {cover.batch_pages}", _RIGHT, 700, _PLAIN, 15, align=1)
    _rule(canvas, 682, 2.5)

    if cover.urgent:
        canvas.rect(_LEFT, 644, _SPAN, 38, fill=1)
        _write(canvas, "URGENT", _MIDDLE, 654, _BOLD, 24, align=0.5, grey=1)

    _write(canvas, "AIR WAYBILL", _MIDDLE, 612, _BOLD, 12, align=0.5, grey=_MUTED)
    _write(canvas, cover.awb, _MIDDLE, 544, _BOLD, 66, align=0.5)
    barcode = Code128(cover.awb, barWidth=_BAR_WIDTH, barHeight=_BAR_HEIGHT, quiet=False)
    canvas.setFillGray(0)
    barcode.drawOn(canvas, (_WIDTH - barcode.width) / 2 // _BAR_WIDTH * _BAR_WIDTH, 400)

    if cover.continued_from is not None:
        canvas.setLineWidth(1.5)
        canvas.rect(_LEFT, 318, _SPAN, 40)
        _write(canvas, f"continued from {cover.continued_from}", _MIDDLE, 332, _BOLD, 17, align=0.5, room=_SPAN - 24)

    details = {
        "Batch": cover.batch,
        "Documents": str(cover.documents),
        "Pages": str(cover.pages),
        "Site": cover.site,
        "Time": f"{cover.time:%Y-%m-%d %H:%M %Z}".strip(),
    }
    _rule(canvas, 276, 0.5)
    for row, (name, value) in enumerate(details.items()):
        baseline = 252 - 38 * row
        _write(canvas, name, _LEFT, baseline, _PLAIN, 13, grey=_MUTED)
        _write(canvas, value, _LEFT + 130, baseline, _BOLD, 15, room=_SPAN - 130)
        _rule(canvas, baseline - 14, 0.5)

    canvas.save()
    return pdf.getvalue()


def _write(
    canvas: Canvas,
    text: str,
    x: float,
    y: float,
    font: str,
    size: float,
    *,
    align: float = 0,
    room: float = _SPAN,
    grey: float = 0,
) -> None:
    """Smaller if it would not fit the room. `align` is the share of the text that lies left of `x`."""
    size = min(size, room / max(stringWidth(text, font, 1), 1))
    canvas.setFont(font, size)
    canvas.setFillGray(grey)
    canvas.drawString(x - align * stringWidth(text, font, size), y, text)


def _rule(canvas: Canvas, y: float, thickness: float) -> None:
    canvas.setLineWidth(thickness)
    canvas.line(_LEFT, y, _RIGHT, y)
