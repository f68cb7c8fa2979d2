"""A page as ink on evenly lit paper, without what its device added."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.comparing import imaging
from awbflow.comparing.imaging import Image, above, blurred, enlarged, highest, lowest, shrunk, size_of
from awbflow.pages.appearance import as_scanned, in_colour, makeup_of
from awbflow.pages.pdf import Document

DPI = 200
"""Lengths in this package are pixels at this resolution."""

_MOST_PIXELS = 8_000_000  # A3
_CELL = 8
_LIGHT_CELLS = 13  # anything dark that is narrower is ink
_DIM = 0.62  # of the paper's white
_BLACK = 0.4
_FAX_COLUMNS = (1728, 2048, 2432)  # A4, B4 and A3
_HOLE_WIDTHS, _HOLE_MARGIN = (36, 66), 170


@dataclass(frozen=True)
class Plate:
    ink: Image
    """0 for paper, 255 for black."""
    colour: Image | None
    """The same for the darkest of red, green and blue, in which yellow shows."""
    steps: Image
    """How sharply the paper's own tone changes, as it does at the edge of a wide shaded area."""
    dim: Image
    """Where a desk, the scanner's lid or a deep shadow reaches in from the border."""
    drawn: Image | None
    """The untouched colours of a born-digital page."""
    grain: float
    """The longer side of one of its device's pixels."""
    is_fax: bool
    """It is black and white, and as wide as a fax's scan line."""


def plate_of(document: Document, number: int, most_pixels: int) -> Plate:
    makeup = makeup_of(document, number)
    most = min(most_pixels, _MOST_PIXELS)
    native = as_scanned(document, number, most_pixels) if makeup.is_scan else None
    colours, darkest, grain, is_fax = None, None, 1.0, False
    if native is None or not makeup.is_grey:
        colours = in_colour(document, number, DPI, most)
        red, green, blue = cv2.split(colours)
        if not (np.array_equal(red, green) and np.array_equal(red, blue)):
            darkest = cv2.min(cv2.min(red, green), blue)
        grey: Image = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
        size = size_of(grey)
    else:
        scale = min(DPI / 72, math.sqrt(most / (makeup.width * makeup.height)))
        size = max(1, round(makeup.width * scale)), max(1, round(makeup.height * scale))
    if native is not None:
        grain = max(size[0] / native.shape[1], size[1] / native.shape[0])
        is_fax = _is_fax(native)
        if makeup.is_grey or grain > 0.9:  # else MuPDF's scaling has kept as much, and anything drawn over it
            grey = _resampled(_without_streaks(native), size)
    ink, dim, steps = flattened(grey)
    colour, _, steps = (None, None, steps) if darkest is None else flattened(darkest)
    if not makeup.is_scan:
        return Plate(ink, colour, steps, np.zeros_like(dim), colours, grain, is_fax)
    _clear_holes(ink, colour)
    return Plate(ink, colour, steps, dim, None, grain, is_fax)


def flattened(grey: Image) -> tuple[Image, Image, Image]:
    """A plate's `ink`, `dim` and `steps`."""
    cells = shrunk(highest(shrunk(grey, 2), 2), _CELL // 2)
    # Repeating the border makes a dark edge as wide as a desk, and so no ink.
    padded = np.pad(cells, _LIGHT_CELLS, mode="edge")
    inside = slice(_LIGHT_CELLS, -_LIGHT_CELLS)
    light = lowest(highest(padded, _LIGHT_CELLS), _LIGHT_CELLS)[inside, inside].copy()
    white = max(float(np.percentile(light, 90)), 64)
    dim = imaging.joined_to_border(above(_DIM * white - light, 0))
    light[(light < _BLACK * white) & (dim == 0)] = white  # a block of solid ink
    light = np.where(highest(dim, 5), lowest(light, 5), light)  # else the paper's edge would be a line of ink
    size = size_of(grey)
    # A dark desk's noise must not be lifted to the strength of print.
    full = enlarged(np.maximum(light, round(white / 2)), _CELL, size)
    ink = cv2.divide(cv2.subtract(enlarged(light, _CELL, size), grey), full, scale=255)
    steps = cv2.divide(highest(light, 5) - lowest(light, 5), np.maximum(light, 1), scale=255)
    return ink, above(enlarged(dim * 255, _CELL, size), 0), enlarged(steps, _CELL, size)


def _is_fax(native: Image) -> bool:
    return any(abs(native.shape[1] - columns) <= 2 for columns in _FAX_COLUMNS) and (
        cv2.countNonZero(cv2.inRange(native, np.array(20), np.array(235))) < 0.002 * native.size
    )


def _resampled(grey: Image, size: imaging.Size) -> Image:
    if size == size_of(grey):
        return grey
    if (times := grey.shape[1] / size[0]) > 1.2:
        grey = blurred(grey, 0.4 * times)
    return cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC)


def _without_streaks(grey: Image) -> Image:
    """Dirt on a feeder's glass draws a hairline from edge to edge. Strokes that cross it are joined up again."""
    grey = grey.copy()
    for view in grey, grey.T:
        dark = np.flatnonzero(view[:: max(1, len(view) // 60)].max(axis=0) < 128)
        for run in np.split(dark, np.flatnonzero(np.diff(dark) > 1) + 1):
            if 0 < len(run) <= 3 and run[0] > 0 and run[-1] + 1 < view.shape[1]:
                view[:, run] = (view[:, run[0] - 1] // 2 + view[:, run[-1] + 1] // 2)[:, None]
    return grey


def _clear_holes(ink: Image, colour: Image | None) -> None:
    """Punched holes: two or more solid discs of a punch's width, near an edge."""
    _, boxes = imaging.blobs(above(shrunk(ink, 2), 128))
    left, top, width, height = 2 * boxes[:, :4].T
    columns, rows = size_of(ink)
    margin = np.minimum.reduce([left, top, columns - left - width, rows - top - height])
    is_round = (abs(width - height) <= 4) & (abs(4 * boxes[:, 4] / (width * height) - math.pi / 4) < 0.06)
    holes = np.flatnonzero(is_round & (width >= _HOLE_WIDTHS[0]) & (width <= _HOLE_WIDTHS[1]) & (margin < _HOLE_MARGIN))
    for at in holes if len(holes) > 1 else ():
        centre = int(left[at] + width[at] // 2), int(top[at] + height[at] // 2)
        for plane in ink, colour:
            if plane is not None:
                cv2.circle(plane, centre, int(width[at]) // 2 + 4, (0,), -1)
