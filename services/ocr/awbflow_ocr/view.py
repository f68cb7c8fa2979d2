"""Some pixels of a page, and the way back from them to the page's points."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from awbflow.documents.pages.pdf import Document
from awbflow.documents.pages.raster import (
    Raster,
    may_have_colour,
    page_size,
    rasterise,
    rasterise_parts,
    rasterise_scan,
)
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.documents.readers.model_spec import PAGE_DPI
from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Grey, PageImage, Region
from awbflow.domain.reading import Box, Line

Points = NDArray[np.float32]
"""Rows of x and y."""

_LEAST_PIXELS, _MOST_PIXELS = 700_000, 7_500_000  # a 4 by 5 inch label, and an A3 sheet
_MOST_SHRINKING = 3  # in area; plain interpolation would lose thin strokes beyond it
_LINE_HEIGHT = 1.4  # in letter heights, so that a box is like that of a PDF's own text


class View:
    """A raster of all or part of a page, which maps its pixels back to page points."""

    def __init__(self, raster: Raster, scale: float | None = None) -> None:
        """With `scale`, the raster is of a whole page, and is brought to that many square pixels a point."""
        pixels: Grey = np.frombuffer(raster.pixels, np.uint8).reshape(raster.rows, raster.columns)
        if scale:
            columns, rows = (max(round(side * scale), 1) for side in (raster.width, raster.height))
            pixels = np.asarray(cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_LINEAR), np.uint8)
            raster = replace(raster, pixels=b"", columns=columns, rows=rows, scale=scale)
        self.raster = raster
        self.sheet = PageImage(pixels)

    def on_page(self, points: Points) -> Points:
        return np.asarray(points / self.raster.scale + self.raster.origin, np.float32)

    def in_pixels(self, points: Points) -> Points:
        return np.asarray((points - self.raster.origin) * self.raster.scale, np.float32)

    def outline(self, region: Region) -> Points:
        """The corners of a line, in page points."""
        size = region.length, _LINE_HEIGHT * region.height
        return self.on_page(np.asarray(cv2.boxPoints(((region.x, region.y), size, region.angle))))

    def box(self, pixels: tuple[float, float, float, float]) -> Box:
        raster = self.raster
        places = zip(pixels, raster.origin * 2, strict=True)
        return self._kept_on_page(at / raster.scale + start for at, start in places)

    def box_of(self, region: Region) -> Box:
        return self.box(Region(region.x, region.y, region.length, _LINE_HEIGHT * region.height, region.angle).bounds)

    def _kept_on_page(self, edges: Iterable[float]) -> Box:
        sides = (self.raster.width, self.raster.height) * 2
        left, top, right, bottom = (round(min(max(at, 0), side), 1) for at, side in zip(edges, sides, strict=True))
        return left, top, right, bottom

    def line(self, seen: Recognition, reader: str, look: str = "") -> Line:
        box = self.box_of(seen.region)
        return Line(seen.text, box, reader, seen.region.turn, round(seen.confidence, 3), seen.doubts, look)


def corners(box: Box) -> Points:
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


def whole_page(clean: Document, number: int, most_pixels: int, zoom: float = 1) -> View:
    pixels, scale = _size(clean, number, most_pixels, zoom)
    if scan := rasterise_scan(clean, number, min(most_pixels, round(_MOST_SHRINKING * pixels))):
        return View(scan, scale)
    return View(rasterise(clean, number, scale * POINTS_PER_INCH, most_pixels))


def darkest_colour(clean: Document, number: int, grey: View) -> View | None:
    """A whole page as the darkest of its red, green and blue. None if it has no colour."""
    if not may_have_colour(clean, number):
        return None
    raster = rasterise(clean, number, grey.raster.scale * POINTS_PER_INCH / 2, grey.sheet.pixels.size, in_colour=True)
    red, green, blue = cv2.split(np.frombuffer(raster.pixels, np.uint8).reshape(raster.rows, raster.columns, 3))
    return View(replace(raster, pixels=cv2.min(cv2.min(red, green), blue).tobytes()), grey.raster.scale)


def parts_of_page(clean: Document, number: int, parts: Sequence[Box], most_pixels: int) -> View:
    return View(rasterise_parts(clean, number, parts, _size(clean, number, most_pixels)[1]))


def _size(clean: Document, number: int, most_pixels: int, zoom: float = 1) -> tuple[float, float]:
    """A page's size in pixels, and pixels a point. An unlikely size means a wrong dpi tag, and is corrected."""
    area = math.prod(page_size(clean, number))
    pixels = min(zoom**2 * min(max(area * (PAGE_DPI / POINTS_PER_INCH) ** 2, _LEAST_PIXELS), _MOST_PIXELS), most_pixels)
    return pixels, math.sqrt(pixels / area)
