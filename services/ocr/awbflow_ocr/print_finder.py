"""Finds the print in a photo, at any angle and however small, by its being ink with bare paper around it."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from awbflow.documents.readers.regions import Grey
from awbflow_ocr.view import Points

_LONG_SIDE = 2016  # pixels, to which a larger photo is reduced
_CELL = 8  # of those pixels
_BROADEST_STROKE, _LEAST_PAPER = 15, 7
_INK, _PAPER = 0.82, 0.92  # of the paper's brightness
_DARKEST_PAPER = 45
_LEAST_INK, _DENSE_INK = 0.05, 0.2  # shares of a cell and its neighbours
_STRAIGHT = 0.9
_WIDEST_BARCODE, _WIDEST_GAP, _LEAST_CELLS = 17, 7, 12  # cells


class PrintMap:
    """A grid over a photo, which says where there is print that has not been read."""

    def __init__(self, pixels: Grey) -> None:
        self._cell = _CELL * max(max(pixels.shape) / _LONG_SIDE, 1)
        rows, columns = (max(round(side / self._cell), 1) for side in pixels.shape)
        self._stretch = np.array([pixels.shape[1] / columns, pixels.shape[0] / rows], np.float32)
        self._cells = _print(cv2.resize(pixels, (_CELL * columns, _CELL * rows), interpolation=cv2.INTER_AREA))
        self._unread = self._cells.copy()

    def has_print(self, outline: Points) -> bool:
        cv2.fillConvexPoly(within := np.zeros_like(self._cells), self._in_cells(outline), (1,))
        return bool(np.any(self._cells & within))

    def mark_read(self, outline: Points) -> None:
        corners = self._in_cells(outline)
        cv2.fillConvexPoly(self._unread, corners, (0,))
        cv2.polylines(self._unread, [corners], True, (0,), 2)

    def patches(self) -> Iterator[Points]:
        """The outline of each patch of unread print, the largest first."""
        joined = _closed(self._unread, _WIDEST_GAP)
        outlines = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        for outline in sorted(outlines, key=cv2.contourArea, reverse=True):
            if cv2.contourArea(outline) >= _LEAST_CELLS:
                yield np.asarray((cv2.convexHull(outline)[:, 0] + 0.5) * self._stretch, np.float32)

    def _in_cells(self, outline: Points) -> NDArray[np.int32]:
        return (outline / self._stretch).astype(np.int32)


def _print(pixels: cv2.typing.MatLike) -> Grey:
    smooth = cv2.blur(pixels, (2, 2))
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, _square(_BROADEST_STROKE))
    shade = cv2.divide(smooth, paper, scale=255)
    ink = _by_cell((shade < 255 * _INK) & (paper > _DARKEST_PAPER), 3)
    bare = cv2.erode((shade > 255 * _PAPER).view(np.uint8), _square(_LEAST_PAPER))
    amid_paper = _closed((_by_cell(bare) > 0.25).view(np.uint8), _WIDEST_BARCODE)
    is_on_paper = cv2.erode(amid_paper, _square(3)) > 0  # as a carpet's pile is not, even beside a parcel
    is_seam = (_straightness(shade) > _STRAIGHT) & (_by_cell(shade < 255 * _INK, 5) < _DENSE_INK)
    return np.asarray((ink > _LEAST_INK) & is_on_paper & ~is_seam, np.uint8)


def _straightness(shade: cv2.typing.MatLike) -> NDArray[np.float32]:
    """For each cell, from 0 if the edges around it run every way to 1 if they all run one way."""
    across, down = (cv2.Sobel(shade, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0))
    xx, yy, xy = (_by_cell(one * other, 5) for one, other in ((across, across), (down, down), (across, down)))
    return np.asarray(np.hypot(xx - yy, 2 * xy) / (xx + yy + 1), np.float32)


def _by_cell(values: np.ndarray, cells: int = 1) -> NDArray[np.float32]:
    """The mean of a square of so many cells around each."""
    means = cv2.resize(np.asarray(values, np.float32), None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.blur(means, (cells, cells)), np.float32)


def _closed(cells: Grey, gap: int) -> Grey:
    """With gaps filled, but not those that are open to the picture's edge."""
    closed = cv2.morphologyEx(np.pad(cells, gap), cv2.MORPH_CLOSE, _square(gap))
    return np.ascontiguousarray(closed[gap:-gap, gap:-gap], np.uint8)


def _square(side: int) -> Grey:
    return np.ones((side, side), np.uint8)
