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
    pictures = pymupdf.TextPage(drawing.get_textpage(pymupdf.TEXT_PRESERVE_IMAGES)).extractIMGINFO()
    if len(pictures) != 1:
        return None
    (picture,), place = pictures, pymupdf.Rect(pictures[0]["bbox"])
    a, b, *_ = picture["transform"]
    columns, rows = (picture["width"], picture["height"]) if abs(a) > abs(b) else (picture["height"], picture["width"])
    if place.is_empty or abs(place & page.rect) < _SCAN_SHARE * abs(page.rect) or min(abs(a), abs(b)) > _HAIR:
        return None
    # A hair inside, since the picture's edges are rounded outwards.
    across, down = (columns - 2 * _HAIR) / place.width, (rows - 2 * _HAIR) / place.height
    if min(across, down) * POINTS_PER_INCH < _LEAST_SCAN_DPI or across * down * abs(page.rect) > most_pixels:
        return None
    shift = _HAIR - place.x0 * across % 1, _HAIR - place.y0 * down % 1
    pixmap = drawing.get_pixmap(pymupdf.Matrix(across, 0, 0, down, *shift), pymupdf.csGRAY, alpha=False)
    pymupdf.TOOLS.store_shrink(100)
    return Raster(pixmap.samples, pixmap.width, pixmap.height, page.rect.width, page.rect.height, across)
