"""Turning a page into pixels."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import pymupdf
from pymupdf import mupdf

from awbflow.documents.pages.pdf import Document
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.domain.reading import Box

LEAST_PHOTO_PIXELS = 700_000

_SCAN_SHARE = 0.6
_LEAST_SCAN_DPI = 90  # below it, anything drawn over the picture would lose too much
_HAIR = 0.01
_MARGIN = 12  # points
_LEAST_COLOUR = 0.02  # between the greatest and the least of red, green and blue


@dataclass(frozen=True, slots=True)
class Raster:
    pixels: bytes
    """One byte each, or three in colour, row by row."""
    columns: int
    rows: int
    width: float
    height: float
    """Like `width`, the displayed page's, in points."""
    scale: float
    """Pixels a point."""
    origin: tuple[float, float] = (0, 0)
    """Where its top left corner lies on the page, in points."""

    @property
    def is_in_colour(self) -> bool:
        return len(self.pixels) > self.columns * self.rows


@dataclass(frozen=True, slots=True)
class Picture:
    box: Box
    columns: int
    rows: int
    """Like `columns`, as it is displayed."""
    is_aligned: bool
    """Its sides run along the page's."""
    is_bilevel: bool


def rasterise(
    document: Document,
    number: int,
    dpi: float,
    most_pixels: int,
    longest_side: int = 30_000,
    *,
    in_colour: bool | None = False,
) -> Raster:
    """Page `number`, counted from 1, at `dpi` or at as much less as the limits require.

    With `in_colour` None, it is in colour only if the page may have any.
    """
    page = document[number - 1]
    width, height = page.rect.width, page.rect.height
    scale = min(dpi / POINTS_PER_INCH, longest_side / max(width, height))
    if math.ceil(width * scale) * math.ceil(height * scale) > most_pixels:
        # Each side is rounded up, so solve (width * scale + 1) * (height * scale + 1) = most_pixels.
        area, sides = width * height, width + height
        scale = (math.sqrt(sides**2 + 4 * area * (most_pixels - 1)) - sides) / (2 * area)
    drawing = page.get_displaylist()
    if in_colour is None:
        in_colour = _may_have_colour(drawing)
    pixmap = drawing.get_pixmap(
        pymupdf.Matrix(scale, scale), pymupdf.csRGB if in_colour else pymupdf.csGRAY, alpha=False
    )
    pymupdf.TOOLS.store_shrink(100)  # MuPDF would keep each page's decoded scan
    return Raster(pixmap.samples, pixmap.width, pixmap.height, width, height, scale)


def may_have_colour(document: Document, number: int) -> bool:
    return _may_have_colour(document[number - 1].get_displaylist())


def _may_have_colour(drawing: pymupdf.DisplayList) -> bool:
    """Tests for colour without drawing. A picture is judged by its colour space, without being decoded."""
    found = mupdf.ll_fz_new_test_device_outparams()  # the shorter call would free this while the device writes to it
    device = mupdf.FzDevice(mupdf.ll_fz_new_test_device_outparams_fn(_LEAST_COLOUR, 0, None, found))
    with suppress(mupdf.FzErrorAbort):  # how it stops at the first colour
        everywhere = mupdf.FzRect(mupdf.FzRect.Fixed_INFINITE)
        mupdf.fz_run_display_list(drawing.this, device, mupdf.FzMatrix(), everywhere, mupdf.FzCookie())
    mupdf.fz_close_device(device)
    return bool(found.is_color)


def rasterise_area(document: Document, number: int, area: Box, scale: float, most_pixels: int) -> Raster | None:
    """Part of a page, at `scale` pixels a point or less. None if the area is off the page."""
    page = document[number - 1]
    if (clip := page.rect & pymupdf.Rect(area)).is_empty:
        return None
    scale = min(scale, math.sqrt(most_pixels / abs(clip)))
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csGRAY, clip=clip)
    pymupdf.TOOLS.store_shrink(100)
    origin = pixmap.x / scale, pixmap.y / scale
    return Raster(pixmap.samples, pixmap.width, pixmap.height, page.rect.width, page.rect.height, scale, origin)


def rasterise_parts(document: Document, number: int, parts: Sequence[Box], scale: float) -> Raster:
    """Some parts of a page, in their places on white paper."""
    page = document[number - 1]
    drawing, matrix = page.get_displaylist(), pymupdf.Matrix(scale, scale)
    lefts, tops, rights, bottoms = zip(*parts, strict=True)  # not by `boxes`, which would load numpy into batch
    around = min(lefts) - _MARGIN, min(tops) - _MARGIN, max(rights) + _MARGIN, max(bottoms) + _MARGIN
    frame = (page.rect & around) * matrix
    paper = pymupdf.Pixmap(pymupdf.csGRAY, frame.irect)
    paper.clear_with(255)
    for part in parts:
        pixmap = drawing.get_pixmap(matrix, pymupdf.csGRAY, alpha=False, clip=part)
        paper.copy(pixmap, pixmap.irect)
    pymupdf.TOOLS.store_shrink(100)
    origin = paper.x / scale, paper.y / scale
    return Raster(paper.samples, paper.width, paper.height, page.rect.width, page.rect.height, scale, origin)


def page_size(document: Document, number: int) -> tuple[float, float]:
    size = document[number - 1].rect
    return size.width, size.height


def rasterise_scan(document: Document, number: int, most_pixels: int) -> Raster | None:
    """A scanned page at its picture's own pixels, which need not be square. None for any other page.

    MuPDF spends most of its time on scaling. It skips that when each of the picture's pixels lands on one of ours.
    """
    page = document[number - 1]
    drawing = page.get_displaylist()
    if len(pictures := _pictures(drawing)) != 1:
        return None
    (picture,), place = pictures, pymupdf.Rect(pictures[0].box)
    if abs(place & page.rect) < _SCAN_SHARE * abs(page.rect) or not picture.is_aligned:
        return None
    matrix = _own_pixels(picture)
    if min(matrix.a, matrix.d) * POINTS_PER_INCH < _LEAST_SCAN_DPI or abs(page.rect * matrix) > most_pixels:
        return None
    pixmap = drawing.get_pixmap(matrix, pymupdf.csGRAY, alpha=False)
    pymupdf.TOOLS.store_shrink(100)
    return Raster(pixmap.samples, pixmap.width, pixmap.height, page.rect.width, page.rect.height, matrix.a)


def large_pictures(document: Document, number: int) -> list[Picture]:
    """The pictures on a page that have the pixels and the tones of a photo."""
    page = document[number - 1]
    return [
        one
        for one in dict.fromkeys(_pictures(page.get_displaylist()))
        if one.columns * one.rows >= LEAST_PHOTO_PIXELS and not one.is_bilevel and page.rect.intersects(one.box)
    ]


def rasterise_picture(document: Document, number: int, picture: Picture, most_pixels: int) -> Raster:
    """The part of a page that a picture takes, at its own pixels or as many as are allowed."""
    page, matrix = document[number - 1], _own_pixels(picture)
    clip = page.rect & picture.box
    if not (picture.is_aligned and math.isclose(matrix.a, matrix.d, rel_tol=1e-3)) or abs(clip * matrix) > most_pixels:
        scale = min(max(matrix.a, matrix.d), math.sqrt(most_pixels / abs(clip)))
        matrix = pymupdf.Matrix(scale, scale)
    pixmap = page.get_pixmap(matrix=matrix, colorspace=pymupdf.csGRAY, clip=clip)
    pymupdf.TOOLS.store_shrink(100)
    origin = (pixmap.x - matrix.e) / matrix.a, (pixmap.y - matrix.f) / matrix.d
    return Raster(pixmap.samples, pixmap.width, pixmap.height, page.rect.width, page.rect.height, matrix.a, origin)


def _pictures(drawing: pymupdf.DisplayList) -> list[Picture]:
    pictures = []
    for found in pymupdf.TextPage(drawing.get_textpage(pymupdf.TEXT_PRESERVE_IMAGES)).extractIMGINFO():
        a, b = map(abs, found["transform"][:2])
        columns, rows = (found["width"], found["height"]) if a > b else (found["height"], found["width"])
        if not pymupdf.Rect(found["bbox"]).is_empty:
            pictures.append(Picture(found["bbox"], columns, rows, min(a, b) <= _HAIR, found["bpc"] == 1))
    return pictures


def _own_pixels(picture: Picture) -> pymupdf.Matrix:
    """The matrix that lands each of a picture's pixels on one of ours: a hair inside, as edges are rounded outwards."""
    place = pymupdf.Rect(picture.box)
    across, down = (picture.columns - 2 * _HAIR) / place.width, (picture.rows - 2 * _HAIR) / place.height
    return pymupdf.Matrix(across, 0, 0, down, _HAIR - place.x0 * across % 1, _HAIR - place.y0 * down % 1)
