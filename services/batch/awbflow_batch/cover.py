"""Draws the barcode cover sheet that goes before a shipment's pages, and by which the archive's scanner files them."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from reportlab.graphics.barcode.code128 import Code128
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from awbflow.domain.printing import Note, Paper, Tier

_PAPERS = {Paper.LETTER: LETTER, Paper.A4: A4}
_SPAN, _HEIGHT = 486, 792  # what is drawn, which sits in the middle of either paper
_MIDDLE = _SPAN / 2
_PLAIN, _BOLD = "Helvetica", "Helvetica-Bold"
_BAR_WIDTHS = (2.16, 1.44)  # whole numbers of dots at 200, 300 and 600 dpi
_BAR_HEIGHT = 108
_MUTED = 0.3  # dark enough to survive a bilevel scan
_TIERS = {Tier.HIGH: "exact, or by a person", Tier.MEDIUM: "read by OCR", Tier.LOW: "repaired or rescued"}
_NOTES = {
    Note.Kind.REPRINT: "REPRINT of {batch}",
    Note.Kind.CORRECTION: "CORRECTION: was under {awb} in {batch}",
    Note.Kind.SUPPLEMENT: "SUPPLEMENT to {batch}",
    Note.Kind.CONTINUED: "CONTINUED from {batch}",
    Note.Kind.TO_BE_CONTINUED: "TO BE CONTINUED",
}
_IN_PLACE = "CORRECTION: replaces pages in {batch}"  # they were filed anew under the same number
_MOST_CORRECTIONS, _MOST_MASTERS = 3, 3
_ROWS_OF_HOUSES, _ROW_CHARACTERS = 4, 48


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
    tier: Tier
    notes: tuple[Note, ...] = ()
    urgent: bool = False
    paper: Paper = Paper.LETTER
    masters: tuple[str, ...] = ()
    houses: tuple[str, ...] = ()


def draw_cover(cover: Cover) -> bytes:
    """A one-page PDF. The same cover gives the same bytes."""
    pdf, (width, height) = io.BytesIO(), _PAPERS[cover.paper]
    canvas = Canvas(pdf, pagesize=(width, height), invariant=True)
    canvas.translate(_snap_to_dots((width - _SPAN) / 2), (height - _HEIGHT) / 2)

    _write(canvas, f"SEQ {cover.seq}", 0, 710, _BOLD, 40, room=_SPAN * 0.6)
    _write(canvas, f"page {cover.batch_page} of {cover.batch_pages}", _SPAN, 710, _PLAIN, 15, align=1)
    _rule(canvas, 692, 2.5)
    if cover.urgent:
        canvas.rect(0, 654, _SPAN, 38, fill=1)
        _write(canvas, "URGENT", _MIDDLE, 664, _BOLD, 24, align=0.5, grey=1)

    _write(canvas, "AIR WAYBILL", _MIDDLE, 626, _BOLD, 12, align=0.5, grey=_MUTED)
    _write(canvas, cover.awb, _MIDDLE, 562, _BOLD, 66, align=0.5)
    if cover.documents:
        _draw_barcode(canvas, cover.awb)
        _draw_box(canvas, [*_notes(cover.awb, cover.notes), *_consolidation(cover)])
    else:  # with a barcode, the archive would file an empty shipment
        _write(canvas, "NOTHING PRINTED", _MIDDLE, 480, _BOLD, 32, align=0.5)
        _write(canvas, "Its documents were withdrawn or could not be printed.", _MIDDLE, 452, _PLAIN, 13, align=0.5)
        _write(canvas, "This sheet only keeps the numbers in order.", _MIDDLE, 434, _PLAIN, 13, align=0.5)
        _draw_box(canvas, _notes(cover.awb, [note for note in cover.notes if note.kind is Note.Kind.REPRINT]))

    details = {
        "Batch": cover.batch,
        "Documents": str(cover.documents),
        "Pages": str(cover.pages),
        "Tier": f"{cover.tier} ({_TIERS[cover.tier]})",
        "Site": cover.site,
        "Time": f"{cover.time:%Y-%m-%d %H:%M} {_zone_of(cover.time)}",
    }
    _rule(canvas, 250, 0.5)
    for row, (name, value) in enumerate(details.items()):
        baseline = 229 - 32 * row
        _write(canvas, name, 0, baseline, _PLAIN, 13, grey=_MUTED)
        _write(canvas, value, 130, baseline, _BOLD, 15, room=_SPAN - 130)
        _rule(canvas, baseline - 11, 0.5)

    canvas.save()
    return pdf.getvalue()


def _draw_barcode(canvas: Canvas, awb: str) -> None:
    """Draws the AWB as Code 128. A long number's bars are thinner, so that a quiet zone is left on the paper."""
    barcodes = (Code128(awb, barWidth=width, barHeight=_BAR_HEIGHT, quiet=False) for width in _BAR_WIDTHS)
    barcode = next(one for one in barcodes if one.width <= _SPAN or one.barWidth == _BAR_WIDTHS[-1])
    canvas.setFillGray(0)
    barcode.drawOn(canvas, _snap_to_dots((_SPAN - barcode.width) / 2), 430)


def _notes(awb: str, notes: Sequence[Note]) -> list[str]:
    left_out = [note for note in notes if note.kind is Note.Kind.CORRECTION][_MOST_CORRECTIONS:]
    shown = (note for note in notes if note not in left_out)
    lines = [(_IN_PLACE if one.awb == awb else _NOTES[one.kind]).format(batch=one.batch, awb=one.awb) for one in shown]
    if left_out:
        lines.insert(notes.index(left_out[0]), f"and {len(left_out)} more: see the notices in CORRECTIONS")
    return lines


def _consolidation(cover: Cover) -> list[str]:
    """Names its master, or its houses. Each row has a word by which `cover_layout` knows that they are not its own."""
    lines = [f"UNDER MASTER {_first_of(cover.masters, _MOST_MASTERS)}"] if cover.masters else []
    in_a_row = max(_ROW_CHARACTERS // (max(map(len, cover.houses), default=0) + 2), 1)
    for row, start in zip(range(1, _ROWS_OF_HOUSES + 1), range(0, len(cover.houses), in_a_row), strict=False):
        rest = cover.houses[start : None if row == _ROWS_OF_HOUSES else start + in_a_row]
        lines.append(f"HOUSES: {_first_of(rest, in_a_row)}")
    return lines


def _first_of(awbs: Sequence[str], most: int) -> str:
    return ", ".join(awbs[:most]) + f" and {len(awbs) - most:,} more" * (len(awbs) > most)


def _draw_box(canvas: Canvas, lines: Sequence[str]) -> None:
    if lines:
        pitch = min(26, 126 / len(lines))
        top = 338 + (pitch * len(lines) + 14) / 2
        canvas.setLineWidth(1.5)
        canvas.rect(0, top, _SPAN, -pitch * len(lines) - 14)
        for row, line in enumerate(lines, 1):
            _write(canvas, line, _MIDDLE, top + 1 - pitch * row, _BOLD, 0.65 * pitch, align=0.5, room=_SPAN - 24)


def _zone_of(time: datetime) -> str:
    """The zone's name, or its offset: Windows names it in the user's language, for which the font may lack letters."""
    name = time.tzname() or ""
    return name if name.isascii() and name[:1].isalpha() else f"UTC{time:%z}"


def _snap_to_dots(x: float) -> float:
    return x // _BAR_WIDTHS[0] * _BAR_WIDTHS[0]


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
    """Draws text, smaller if it would not fit the room. `align` is the share of it that lies left of `x`."""
    size = min(size, room / max(stringWidth(text, font, 1), 1))
    canvas.setFont(font, size)
    canvas.setFillGray(grey)
    canvas.drawString(x - align * stringWidth(text, font, size), y, text)


def _rule(canvas: Canvas, y: float, thickness: float) -> None:
    canvas.setLineWidth(thickness)
    canvas.line(0, y, _SPAN, y)
