"""Invented freight paperwork, for the demo and for tests. The same arguments always draw the same pages."""

import io
import random
from datetime import date, timedelta

import pymupdf
from PIL import Image, ImageFilter
from reportlab.graphics.barcode.code128 import Code128
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from awbflow.domain.check_digits import check_digit

FIRST_SERIAL = 79_462_760_000
SCAN_DPI = 200
PASSWORD = "perishable"

WIDTH = A4[0]
LEFT, RIGHT, MIDDLE = 50, WIDTH - 50, WIDTH / 2

SHIPPERS = (
    ("Finca Altamira Flores SAS", "Km 14 Via Las Lomas", "Rionegro, Colombia"),
    ("Skarvholm Seafood AS", "Kaiveien 8", "Bodo, Norway"),
    ("Tamarind Ridge Growers Ltd", "Plot 27, South Lake Road", "Naivasha, Kenya"),
    ("Valle Quieto Export SpA", "Camino El Molino 410", "Curico, Chile"),
)
CONSIGNEES = (
    ("Harrowgate Wholesale Inc.", "2200 Cold Store Drive", "Miami FL, United States"),
    ("Van Oostrum Vers BV", "Koelhuisweg 31", "Aalsmeer, Netherlands"),
    ("Pennywell Provisions Ltd", "Unit 6, Tern Way", "Feltham, United Kingdom"),
)
GOODS = (
    ("Fresh cut roses, 60 cm", "0603.11"),
    ("Fresh cut carnations", "0603.12"),
    ("Atlantic salmon, chilled", "0302.14"),
    ("Blueberries, punnets", "0810.40"),
    ("Green asparagus", "0709.20"),
    ("Hass avocados", "0804.40"),
    ("Fine green beans", "0708.20"),
    ("Sweet cherries", "0809.29"),
    ("Mangoes, tree ripened", "0804.50"),
)


def awb(serial: int) -> str:
    """A number that passes its check. Consecutive serials give neighbours, as on a real list."""
    digits = str(FIRST_SERIAL + serial)
    return digits + check_digit(digits)


def invoice(awb: str | None, *, pages: int = 1, seed: int = 0) -> bytes:
    """A born-digital commercial invoice. Page 1 shows the number, and each page `Sheet <seed>-<page>`."""
    chance = random.Random(seed)
    heading = f"Invoice CI-{chance.randrange(10_000, 100_000)} of {_some_day(chance)}"
    pdf = io.BytesIO()
    canvas = Canvas(pdf, pagesize=A4, invariant=True)
    for page in range(1, pages + 1):
        _title(canvas, "COMMERCIAL INVOICE" if page == 1 else "COMMERCIAL INVOICE, continued", heading)
        if page == 1:
            _text(canvas, LEFT, 735, f"Air Waybill No: {awb or 'to follow'}", size=13, bold=True)
            _parties(canvas, chance, top=710)
        _goods(canvas, chance, top=590 if page == 1 else 725)
        _footer(canvas, "We certify that this invoice is true and correct.", seed, page)
    canvas.save()
    return pdf.getvalue()


def waybill(awb: str, *, seed: int = 0) -> bytes:
    """A born-digital waybill of one page, with the number printed 4-4-4 and as a barcode."""
    chance = random.Random(seed)
    pdf = io.BytesIO()
    canvas = Canvas(pdf, pagesize=A4, invariant=True)
    _title(canvas, "AIR WAYBILL", "Kestrel Air Cargo, not negotiable")
    _text(canvas, LEFT, 730, "Tracking number")
    _text(canvas, LEFT, 705, f"{awb[:4]} {awb[4:8]} {awb[8:]}", size=20, bold=True)
    Code128(awb, barWidth=1.5, barHeight=48).drawOn(canvas, MIDDLE + 40, 697)
    _parties(canvas, chance, top=675)
    _box(
        canvas, LEFT, 575, "Flight", (f"Kestrel {chance.randrange(100, 1000)}", _some_day(chance), "Priority, prepaid")
    )
    load = (chance.choice(GOODS)[0], f"{chance.randrange(2, 60)} pieces", f"{chance.randrange(20, 900)} kg gross")
    _box(canvas, MIDDLE, 575, "Goods", load)
    _text(canvas, LEFT, 455, "PERISHABLE. Keep between 2 and 8 degrees C.", size=13, bold=True)
    _footer(canvas, "Received in good order, subject to the conditions of carriage.", seed, 1)
    canvas.save()
    return pdf.getvalue()


def scanned(pdf: bytes, *, turn: int = 0) -> bytes:
    """The pages as a scanner gives them: grey, soft, a little askew, and turned `turn` degrees clockwise."""
    scan = io.BytesIO()
    canvas = Canvas(scan, invariant=True)
    with pymupdf.open(stream=pdf) as document:
        for page in document.pages():
            pixels = page.get_pixmap(dpi=SCAN_DPI, colorspace=pymupdf.csGRAY)
            image = Image.frombytes("L", (pixels.width, pixels.height), pixels.samples)
            image = image.rotate(0.4, Image.Resampling.BILINEAR, fillcolor=255).filter(ImageFilter.GaussianBlur(0.6))
            image = image.point(lambda grey: 25 + grey * 0.86).rotate(-turn, expand=True)
            jpeg = io.BytesIO()
            image.save(jpeg, "JPEG", quality=60)
            width, height = (side * 72 / SCAN_DPI for side in image.size)
            canvas.setPageSize((width, height))
            canvas.drawImage(ImageReader(io.BytesIO(jpeg.getvalue())), 0, 0, width, height)
            canvas.showPage()
    canvas.save()
    return scan.getvalue()


def locked(pdf: bytes) -> bytes:
    """The same document, needing `PASSWORD` to open. Encryption is salted, so the bytes differ each time."""
    with pymupdf.open(stream=pdf) as document:
        aes = pymupdf.mupdf.PDF_ENCRYPT_AES_256
        return bytes(document.tobytes(encryption=aes, user_pw=PASSWORD, owner_pw=PASSWORD))


def _some_day(chance: random.Random) -> str:
    return (date(2026, 1, 1) + timedelta(days=chance.randrange(365))).isoformat()


def _text(canvas: Canvas, x: float, y: float, text: str, *, size: int = 10, bold: bool = False) -> None:
    canvas.setFont("Helvetica-Bold" if bold else "Helvetica", size)
    canvas.drawString(x, y, text)


def _title(canvas: Canvas, title: str, aside: str) -> None:
    _text(canvas, LEFT, 775, title, size=17, bold=True)
    canvas.setFont("Helvetica", 10)
    canvas.drawRightString(RIGHT, 775, aside)
    canvas.line(LEFT, 763, RIGHT, 763)


def _box(canvas: Canvas, left: float, top: float, caption: str, lines: tuple[str, ...]) -> None:
    canvas.rect(left, top - 85, MIDDLE - LEFT, 85)
    _text(canvas, left + 8, top - 17, caption, bold=True)
    for index, line in enumerate(lines):
        _text(canvas, left + 8, top - 37 - 16 * index, line)


def _parties(canvas: Canvas, chance: random.Random, top: float) -> None:
    _box(canvas, LEFT, top, "Shipper", chance.choice(SHIPPERS))
    _box(canvas, MIDDLE, top, "Consignee", chance.choice(CONSIGNEES))


def _goods(canvas: Canvas, chance: random.Random, top: float) -> None:
    rows = [("Description", "HS code", "Boxes", "Price", "Amount")]
    total = 0
    for name, code in chance.sample(GOODS, chance.randrange(3, 6)):
        boxes, cents = chance.randrange(2, 90), chance.randrange(900, 9000)
        rows.append((name, code, str(boxes), f"{cents / 100:.2f}", f"{boxes * cents / 100:,.2f}"))
        total += boxes * cents
    rows.append(("Total this page, USD", "", "", "", f"{total / 100:,.2f}"))
    for index, (name, *figures) in enumerate(rows):
        y = top - 24 * index
        _text(canvas, LEFT, y, name, bold=index in (0, len(rows) - 1))
        for right, figure in zip((310, 385, 460, RIGHT), figures, strict=True):
            canvas.drawRightString(right, y, figure)
        canvas.line(LEFT, y - 8, RIGHT, y - 8)


def _footer(canvas: Canvas, declaration: str, seed: int, page: int) -> None:
    _text(canvas, LEFT, 120, declaration)
    _text(canvas, LEFT, 60, f"Sheet {seed}-{page}", size=12)
    canvas.showPage()
