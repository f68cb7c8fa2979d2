"""A page as ink on evenly lit paper, without what its device added."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.documents.compare import filters
from awbflow.documents.compare.filters import Image, above, blurred, dilate, enlarged, erode, shrunk, size_of
from awbflow.documents.pages.appearance import as_scanned, in_colour, page_info
from awbflow.documents.pages.pdf import Document

DPI = 200
"""Lengths in this package are pixels at this resolution."""

_MOST_PIXELS = 8_000_000  # A3
_CELL = 8
_LIGHT_CELLS = 13  # anything dark that is narrower is ink
_DIM = 0.62  # of the paper's white
_BLACK = 0.4
_FAX_COLUMNS = (1728, 2048, 2432)  # A4, B4 and A3
_STRUCK, _STRUCK_SHARE = 200, 0.25
_HOLE_WIDTHS, _HOLE_MARGIN = (36, 66), 170
_HOLE_PITCH, _HOLE_OFFSET = 200, 80  # the least between two, and the most that the set is off the edge's middle


@dataclass(frozen=True)
class PageInk:
    """A page, normalised for comparing."""

    ink: Image
    """0 for paper, 255 for black."""
    colour: Image | None
    """The same for the darkest of red, green and blue, in which yellow shows."""
    picture: Image
    """As it looks: grey, or red, green and blue if it has any colour."""
    steps: Image
    """How sharply the paper's own tone changes, as it does at the edge of a wide shaded area."""
    dim: Image
    """Where a desk, the scanner's lid or a deep shadow reaches in from the border."""
    drawn: Image | None
    """The untouched colours of a born-digital page."""
    grain: float
    """The longer side of one of its device's pixels."""
    bits: Image | None
    """The device's own pixels, if they are only black and white."""

    @property
    def is_fax(self) -> bool:
        """It is black and white, and as wide as a fax's scan line."""
        return self.bits is not None and any(abs(self.bits.shape[1] - columns) <= 2 for columns in _FAX_COLUMNS)


def normalize_page(document: Document, number: int, most_pixels: int) -> PageInk:
    makeup = page_info(document, number)
    most = min(most_pixels, _MOST_PIXELS)
    native = as_scanned(document, number, most_pixels) if makeup.is_scan else None
    colours, darkest, grain, bits = None, None, 1.0, None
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
        is_bilevel, native = _is_bilevel(native), _without_streaks(native)
        bits = native if is_bilevel else None
        if makeup.is_grey or grain > 0.9:  # else MuPDF's scaling has kept as much, and anything drawn over it
            grey = _resampled(native, size)
    ink, dim, steps = flattened(grey, makeup.is_scan)
    colour, _, steps = (None, None, steps) if darkest is None else flattened(darkest, makeup.is_scan)
    picture = grey if colours is None or darkest is None else colours
    if not makeup.is_scan:
        return PageInk(ink, colour, picture, steps, dim, colours, grain, bits)
    for centre, radius in _holes(ink, colour):
        paper = np.atleast_1d(np.median(picture[::16, ::16], axis=(0, 1))).tolist()
        picture = cv2.circle(picture.copy(), centre, radius, paper, -1)
        for plane in (ink,) if colour is None else (ink, colour):
            cv2.circle(plane, centre, radius, (0,), -1)
    return PageInk(ink, colour, picture, steps, dim, None, grain, bits)


def flattened(grey: Image, is_scan: bool = True) -> tuple[Image, Image, Image]:
    """Evens out a page's lighting. Returns the `ink`, `dim` and `steps` of a PageInk."""
    cells = shrunk(dilate(shrunk(grey, 2), 2), _CELL // 2)
    # Repeating the border makes a dark edge as wide as a desk, and so no ink.
    padded = np.pad(cells, _LIGHT_CELLS, mode="edge")
    inside = slice(_LIGHT_CELLS, -_LIGHT_CELLS)
    light = erode(dilate(padded, _LIGHT_CELLS), _LIGHT_CELLS)[inside, inside].copy()
    white = max(float(np.percentile(light, 90)), 64)
    dim = filters.joined_to_border(above(_DIM * white - light, 0)) * np.uint8(is_scan)
    light[(light < _BLACK * white) & (dim == 0)] = white  # a block of solid ink
    light = np.where(dilate(dim, 5), erode(light, 5), light)  # else the paper's edge would be a line of ink
    size = size_of(grey)
    # A dark desk's noise must not be lifted to the strength of print.
    full = enlarged(np.maximum(light, round(white / 2)), _CELL, size)
    ink = cv2.divide(cv2.subtract(enlarged(light, _CELL, size), grey), full, scale=255)
    steps = cv2.divide(dilate(light, 5) - erode(light, 5), np.maximum(light, 1), scale=255)
    return ink, above(enlarged(dim * 255, _CELL, size), 0), enlarged(steps, _CELL, size)


def _is_bilevel(native: Image) -> bool:
    return bool(cv2.countNonZero(cv2.inRange(native, np.array(20), np.array(235))) < 0.002 * native.size)


def _resampled(grey: Image, size: filters.Size) -> Image:
    if size == size_of(grey):
        return grey
    if (times := grey.shape[1] / size[0]) > 1.2:
        grey = blurred(grey, 0.4 * times)
    return cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC)


def _without_streaks(grey: Image) -> Image:
    """Removes the hairlines that dirt on a feeder's glass draws, and joins up the strokes that cross them.

    One that runs along a line of type may strike it out, and stays.
    """
    grey = grey.copy()
    for view in grey, grey.T:
        dark = np.flatnonzero(view[:: max(1, len(view) // 60)].max(axis=0) < 128)
        for run in np.split(dark, np.flatnonzero(np.diff(dark) > 1) + 1):
            if 0 < len(run) <= 3 and run[0] > 0 and run[-1] + 1 < view.shape[1]:
                beside = view[:, run[0] - 1] // 2 + view[:, run[-1] + 1] // 2
                if np.convolve(beside < 128, np.ones(_STRUCK), "same").max() < _STRUCK_SHARE * _STRUCK:
                    view[:, run] = beside[:, None]
    return grey


def _holes(ink: Image, colour: Image | None) -> list[tuple[tuple[int, int], int]]:
    """The centres and radii of punched holes: discs without colour, in a row along an edge and spaced as by a punch."""
    _, boxes = filters.blobs(above(shrunk(ink, 2), 128))
    left, top, width, height = 2 * boxes[:, :4].T
    columns, rows = size_of(ink)
    margin = np.minimum.reduce([left, top, columns - left - width, rows - top - height])
    is_round = (abs(width - height) <= 4) & (abs(4 * boxes[:, 4] / (width * height) - math.pi / 4) < 0.06)
    holes = np.flatnonzero(is_round & (width >= _HOLE_WIDTHS[0]) & (width <= _HOLE_WIDTHS[1]) & (margin < _HOLE_MARGIN))
    centres = np.column_stack([left + width // 2, top + height // 2])[holes]
    if len(holes) < 2 or (colour is not None and cv2.absdiff(ink, colour)[centres[:, 1], centres[:, 0]].max() > 30):
        return []
    along = int(np.ptp(centres, axis=0).argmax())
    places, side = np.sort(centres[:, along]), (columns, rows)[along]
    is_in_a_row = np.ptp(centres[:, 1 - along]) < 0.07 * np.ptp(places) and np.diff(places).min() >= _HOLE_PITCH
    if not is_in_a_row or abs(places.mean() - side / 2) > _HOLE_OFFSET:
        return []
    return [((x, y), across // 2 + 4) for (x, y), across in zip(centres.tolist(), width[holes].tolist(), strict=True)]
