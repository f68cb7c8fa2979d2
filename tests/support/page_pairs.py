"""A small statement of charges, and what devices do to it."""

import io

import cv2
import numpy as np
import pymupdf
from reportlab.pdfgen.canvas import Canvas

WIDTH, HEIGHT = 420, 300
LINES = (
    "Harrowgate Wholesale Inc., 2200 Cold Store Drive",
    "Invoice CI-40317 of 2026-03-14, payable in USD",
    "Fresh cut roses, 60 cm: 35 boxes at 41.20",
    "Atlantic salmon, chilled: 10 boxes at 88.75",
    "Green asparagus: 72 boxes at 19.06",
    "Freight and handling: 1,250.00",
    "Adjustment:  64.90",
    "We certify that this invoice is true and correct.",
)


def statement(old="", new="", *, size=9, extra=None, shift=0):
    pdf = io.BytesIO()
    canvas = Canvas(pdf, pagesize=(WIDTH, HEIGHT), invariant=True)
    canvas.translate(shift, -shift)
    canvas.setFont("Helvetica-Bold", 15)
    canvas.drawString(40, 250, "STATEMENT OF CHARGES")
    canvas.rect(36, 90, 340, 148)
    canvas.rect(340, 110, 8, 8)
    canvas.setFont("Helvetica", size)
    assert not old or sum(line.count(old) for line in LINES) == 1
    for row, line in enumerate(LINES):
        canvas.drawString(44, 222 - 17 * row, line.replace(old, new))
    if extra:
        extra(canvas)
    canvas.save()
    return pdf.getvalue()


def typed(text, size, font="Helvetica", *, grey=0, at=(280, 170), turn=0):
    """The statement, with one more line."""

    def extra(canvas):
        canvas.setFillGray(grey)
        canvas.setFont(font, size)
        canvas.translate(*at)
        canvas.rotate(turn)
        canvas.drawString(0, 0, text)

    return statement(extra=extra, size=10)


def blank():
    pdf = io.BytesIO()
    canvas = Canvas(pdf, pagesize=(WIDTH, HEIGHT), invariant=True)
    canvas.showPage()
    canvas.save()
    return pdf.getvalue()


def joined(*pdfs):
    with pymupdf.open() as document:
        for pdf in pdfs:
            document.insert_pdf(pymupdf.open(stream=pdf))
        return document.tobytes()


def scan(pdf, *effects, dpi=200, seed=0, in_colour=False):
    """A soft, grainy, slightly crooked picture of the first page, after each of `effects`."""
    space = pymupdf.csRGB if in_colour else pymupdf.csGRAY
    pixmap = pymupdf.open(stream=pdf)[0].get_pixmap(dpi=dpi, colorspace=space)
    pixels = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, -1).squeeze()
    chance = np.random.default_rng(seed)
    turn = cv2.getRotationMatrix2D((pixmap.width / 2, pixmap.height / 2), chance.uniform(-1.5, 1.5), 1)
    pixels = cv2.GaussianBlur(cv2.warpAffine(pixels, turn, pixels.shape[1::-1], borderValue=(255,) * 3), (0, 0), 0.6)
    pixels = (20 + 0.88 * pixels + chance.normal(0, 2, pixels.shape)).clip(0, 255).astype(np.uint8)
    for effect in effects:
        pixels = np.ascontiguousarray(effect(pixels))
    with pymupdf.open() as document:
        rows, columns = pixels.shape[:2]
        page = document.new_page(width=columns * 72 / dpi, height=rows * 72 / dpi)
        page.insert_image(page.rect, pixmap=pymupdf.Pixmap(space, columns, rows, pixels.tobytes(), False))
        return document.tobytes()


def bilevel(pixels):
    return np.where(pixels > 160, 255, 0).astype(np.uint8)


def photographed(pixels):
    rows, columns = pixels.shape
    corners = np.float32([[0, 0], [columns, 0], [columns, rows], [0, rows]])
    seen = corners + np.float32([[90, 70], [50, 95], [110, 90], [60, 60]])
    perspective = cv2.getPerspectiveTransform(corners, seen)
    photo = cv2.warpPerspective(pixels, perspective, (columns + 170, rows + 170), borderValue=70)
    return (photo * np.linspace(0.75, 1, columns + 170)).astype(np.uint8)


def soiled(pixels):
    """Fine dust, a streak, two punched holes and the lid's shadow."""
    for x, y in (200, 700), (900, 60), (700, 760), (980, 300):
        pixels[y, x : x + 2] = 0
    for y in 300, 520:
        cv2.circle(pixels, (48, y), 22, 0, -1)
    pixels[:, 850] = pixels[:, -9:] = 0
    return pixels


def faxed(pixels):
    return bilevel(np.pad(pixels, ((0, 0), (0, 1728 - pixels.shape[1])), constant_values=255))


def headed(text):
    def effect(pixels):
        strip = np.full((50, pixels.shape[1]), 255, np.uint8)
        cv2.putText(strip, text, (40, 34), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
        return bilevel(np.vstack([strip, pixels]))

    return effect
