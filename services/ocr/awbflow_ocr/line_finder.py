"""Finds a page's lines and barcodes quickly, with our own small network."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from awbflow.documents.readers.model_spec import (
    ACROSS,
    BARS,
    CELL,
    DOWN,
    LOG_HEIGHT,
    MAPS,
    SLANTED,
    USUAL_HEIGHT,
    page_input,
)
from awbflow.documents.readers.networks import Floats, own_network
from awbflow.documents.readers.regions import Grey, PageImage, Region

Indices = NDArray[np.intp]

_BAND = 16  # pixels of the halved page; each side of the network's input is a multiple of this
_FAINTEST = 9  # grey levels between neighbouring pixels of the page at an eighth of its size
_BARE = -9
_SHORTEST = 1.3  # letter heights
_LONG = 7  # letter heights from which a line shows its own slope
_LONGEST = 400
_MIXED_SIZES = 0.2  # standard deviation of the logarithm of the height
_LEAST_BARCODE_CELLS = 200
_BARCODE_LOGIT = 2


@dataclass(frozen=True, slots=True)
class PageRegions:
    lines: list[Region]
    """Each runs rightwards or downwards. Which way up it is, only reading can tell."""
    barcodes: list[tuple[int, int, int, int]]
    """Left, top, right and bottom."""


class LineFinder:
    def __init__(self) -> None:
        self._network = own_network("finder")

    def find(self, sheet: PageImage) -> PageRegions:
        half = sheet.halved(1)
        rows, columns = _inked(sheet.halved(3))
        if not len(rows):
            return PageRegions([], [])
        # Bare bands of paper are left out, which on many pages halves the work.
        inked = half.take(_spread(rows, _BAND), 0, mode="clip").take(_spread(columns, _BAND), 1, mode="clip")
        folded = self._network.run(page_input(inked)[np.newaxis])
        packed = np.empty((len(MAPS), 2 * folded.shape[1], 2 * folded.shape[2]), np.float32)
        for row, column in np.ndindex(2, 2):
            packed[:, row::2, column::2] = folded[2 * row + column :: 4]
        cells = _BAND // 2
        maps = np.full((len(MAPS), cells * (rows[-1] + 1), cells * (columns[-1] + 1)), _BARE, np.float32)
        for there, here in _blocks(rows, cells):
            for beside, within in _blocks(columns, cells):
                maps[:, there, beside] = packed[:, here, within]
        across = _lines(maps[ACROSS], maps[LOG_HEIGHT])
        down = _lines(maps[DOWN].T, maps[LOG_HEIGHT].T)
        transposed = [Region(one.y, one.x, one.length, one.height, 90 - one.angle) for one in down]
        slanted = _lines(maps[SLANTED], maps[LOG_HEIGHT], at_any_angle=True)
        return PageRegions(across + transposed + slanted, _barcodes(maps[BARS]))


def _inked(eighth: Grey) -> tuple[Indices, Indices]:
    """The bands of rows, and of columns, that hold or touch any mark."""
    marks = cv2.morphologyEx(eighth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) >= _FAINTEST
    wider = cv2.dilate(marks.view(np.uint8), np.ones((3, 3), np.uint8))  # so that neighbours stay apart
    rows, columns = (np.unique(np.flatnonzero(wider.any(axis=axis)) // (_BAND // 4)) for axis in (1, 0))
    return rows, columns


def _spread(bands: Indices, each: int) -> Indices:
    return (bands[:, np.newaxis] * each + np.arange(each)).ravel()


def _blocks(bands: Indices, each: int) -> Iterator[tuple[slice, slice]]:
    """For each unbroken stretch of bands: where it lies on the page, and where among the bands that were kept."""
    starts = np.flatnonzero(np.diff(bands, prepend=-2) > 1).tolist()
    for start, end in pairwise([*starts, len(bands)]):
        yield slice(bands[start] * each, (bands[end - 1] + 1) * each), slice(start * each, end * each)


def _lines(logits: Floats, log_heights: Floats, *, at_any_angle: bool = False, may_split: bool = True) -> list[Region]:
    """One line for each patch of marked cells. Weighted moments place it far more finely than a cell."""
    if logits.max() <= 0:
        return []
    marked = np.ascontiguousarray(logits > -0.4)
    count, labels = cv2.connectedComponents(marked.view(np.uint8), connectivity=4)
    rows, columns = np.divmod(np.flatnonzero(marked), marked.shape[1])
    patch, weight = labels[rows, columns].astype(np.intp) - 1, 1 / (1 + np.exp(-logits[rows, columns]))
    total = np.bincount(patch, weight)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(patch, weight * values) / total)

    x, y = mean(columns), mean(rows)
    dx, dy = columns - x[patch], rows - y[patch]
    sizes = log_heights[rows, columns]
    size = mean(sizes)
    height = USUAL_HEIGHT * np.exp(size.clip(-1, 2.2))
    spread = mean(dx * dx)
    if at_any_angle:
        slope = (np.arctan2(2 * mean(dx * dy), spread - mean(dy * dy)) / 2 + np.pi / 4) % np.pi - np.pi / 4
    else:
        slope = np.arctan2(mean(dx * dy), spread).clip(-0.7, 0.7)
        if (is_long := CELL * np.sqrt(12 * spread) >= _LONG * height).any():  # a short line takes the page's slope
            slope = np.where(is_long, slope, np.median(slope[is_long]))

    along = dx * np.cos(slope)[patch] + dy * np.sin(slope)[patch]
    start, end, sureness = np.zeros(count - 1), np.zeros(count - 1), np.zeros(count - 1, np.float32)
    np.minimum.at(start, patch, along)
    np.maximum.at(end, patch, along)
    np.maximum.at(sureness, patch, weight)
    middle, length = (start + end) / 2, CELL * (end - start + 1)
    x, y = CELL * (x + 0.5 + middle * np.cos(slope)), CELL * (y + 0.5 + middle * np.sin(slope))
    kept = (length >= _SHORTEST * height) & (length <= _LONGEST * height) & (sureness > 0.6)
    lines = [Region(*line) for line in np.stack([x, y, length, height, np.degrees(slope)], 1)[kept].tolist()]

    # A patch with two sizes of type is two lines that touch, such as a number under a stamp. Add the smaller alone.
    is_mixed = mean((sizes - size[patch]) ** 2) > _MIXED_SIZES**2
    if may_split and (smaller := is_mixed[patch] & (sizes < size[patch])).any():
        alone = np.full_like(logits, _BARE)
        alone[rows[smaller], columns[smaller]] = logits[rows[smaller], columns[smaller]]
        lines += _lines(alone, log_heights, at_any_angle=at_any_angle, may_split=False)
    return lines


def _barcodes(logits: Floats) -> list[tuple[int, int, int, int]]:
    if logits.max() < _BARCODE_LOGIT:
        return []
    marked = cv2.morphologyEx((logits > 0).view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    boxes = []
    for outline in cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        sure_cells = np.count_nonzero(logits[top : top + height, left : left + width] > _BARCODE_LOGIT)
        if sure_cells >= _LEAST_BARCODE_CELLS:
            boxes.append((CELL * left, CELL * top, CELL * (left + width), CELL * (top + height)))
    return boxes
