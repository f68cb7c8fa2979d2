"""Turning a page into grey pixels."""

import math
from dataclasses import dataclass

import pymupdf

from awbflow.pages.pdf import Document
from awbflow.pages.sizes import POINTS_PER_INCH


@dataclass(frozen=True, slots=True)
class Raster:
    pixels: bytes
    """One byte each, row by row."""
    columns: int
    rows: int
    width: float
    height: float
    """Like `width`, the displayed page's, in points."""
    scale: float
    """Pixels a point."""


def rasterise(document: Document, number: int, dpi: float, most_pixels: int, longest_side: int = 30_000) -> Raster:
    """Page `number`, counted from 1, at `dpi` or at as much less as the limits require."""
    page = document[number - 1]
    width, height = page.rect.width, page.rect.height
    scale = min(dpi / POINTS_PER_INCH, longest_side / max(width, height))
    if math.ceil(width * scale) * math.ceil(height * scale) > most_pixels:
        # Each side is rounded up, so solve (width * scale + 1) * (height * scale + 1) = most_pixels.
        area, sides = width * height, width + height
        scale = (math.sqrt(sides**2 + 4 * area * (most_pixels - 1)) - sides) / (2 * area)
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csGRAY)
    pymupdf.TOOLS.store_shrink(100)  # MuPDF would keep each page's decoded scan
    return Raster(pixmap.samples, pixmap.width, pixmap.height, width, height, scale)
