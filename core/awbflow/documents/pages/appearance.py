"""A page as it looks, in colour, for comparing with another."""

import math
from dataclasses import dataclass

import numpy as np
import pymupdf
from numpy.typing import NDArray

from awbflow.documents.pages.note_panel import printed_notes
from awbflow.documents.pages.pdf import Document
from awbflow.documents.pages.raster import rasterise_scan
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.domain.reading import Box

_SCAN_SHARE = 0.5
_LONGEST_SIDE = 30_000


@dataclass(frozen=True, slots=True)
class PageInfo:
    """A page's size and text layer, and whether it is a scan."""

    width: float
    height: float
    """In points, as displayed."""
    is_scan: bool
    """Pictures cover most of it."""
    is_grey: bool
    """It is a scan without colour, and nothing is drawn over it."""
    text: str
    """Its text layer, whether that shows or not."""
    notes: str
    """The text of the notes that are printed below it."""


def page_info(document: Document, number: int) -> PageInfo:
    page = document[number - 1]
    drawn = [(kind, pymupdf.Rect(box)) for kind, box in page.get_bboxlog() if kind != "ignore-text"]
    sheet = page.rect * page.derotation_matrix
    covered = sum(abs(box & sheet) for kind, box in drawn if kind in ("fill-image", "fill-imgmask"))
    is_scan = covered >= _SCAN_SHARE * abs(sheet)
    is_grey = is_scan and len(drawn) == 1 and [image[5] for image in page.get_images()] == ["DeviceGray"]
    text = page.get_text(flags=pymupdf.TEXT_MEDIABOX_CLIP)
    return PageInfo(page.rect.width, page.rect.height, is_scan, is_grey, text, printed_notes(page))


def words_of(document: Document, number: int) -> list[tuple[str, Box]]:
    """The words of a page's text layer, in reading order, whether they show or not."""
    page = document[number - 1]
    words = page.get_text("words", flags=pymupdf.TEXT_MEDIABOX_CLIP, sort=True)
    return [(word[4], tuple(pymupdf.Rect(word[:4]) * page.rotation_matrix)) for word in words]


def in_colour(document: Document, number: int, dpi: float, most_pixels: int) -> NDArray[np.uint8]:
    """Rows of red, green and blue, at `dpi` or at as much less as `most_pixels` requires."""
    page = document[number - 1]
    width, height = page.rect.width, page.rect.height
    scale = min(dpi / POINTS_PER_INCH, math.sqrt(most_pixels / (width * height)), _LONGEST_SIDE / max(width, height))
    pixmap = page.get_pixmap(matrix=pymupdf.Matrix(scale, scale), colorspace=pymupdf.csRGB)
    pymupdf.TOOLS.store_shrink(100)  # MuPDF would keep each page's decoded scan
    return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width, 3)


def as_scanned(document: Document, number: int, most_pixels: int) -> NDArray[np.uint8] | None:
    """The grey pixels of a page that is one picture, just as its device wrote them."""
    if (raster := rasterise_scan(document, number, most_pixels)) is None:
        return None
    return np.frombuffer(raster.pixels, np.uint8).reshape(raster.rows, raster.columns)
