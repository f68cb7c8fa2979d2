"""Telling, in a small picture or some curves, what could be a number or a barcode from an emblem or a signature."""

import string
from collections.abc import Iterator

import cv2
import numpy as np

from awbflow.documents.pages.drawing import Pixels
from awbflow.documents.pages.glyph_shapes import likeness

_LEAST_CONTRAST = 40  # grey levels
_SHORTEST, _TALLEST = 2.5, 80  # a character, in points
_MANY_CHARACTERS = 70  # more than a name and a motto
_SHORTEST_NUMBER, _LEAST_WRITTEN = 10, 5
_BARCODE_BLOTS = 15
_SLOPE, _NEXT_DOOR = 1.4, 1.6  # a stamp may climb so steeply, between characters up to so many heights apart

_Blob = tuple[int, int, int, int, int, int]
"""Left, top, width, height, area and label."""


class InkBlobs:
    """The separate blobs of ink in an image."""

    def __init__(self, pixels: Pixels, scale: float) -> None:
        self._scale = scale
        self._layers = []
        self.dark_share = 0.0
        for index, layer in enumerate(_inks(pixels)):
            _, labels, stats, _ = cv2.connectedComponentsWithStats(layer, connectivity=8)
            if index:  # beyond the dark ink, whatever spans the image is its paper
                stats[(stats[:, 2:4] == layer.shape[::-1]).all(axis=1)] = 0
            else:
                self.dark_share = np.count_nonzero(layer) / layer.size
            sizeable = np.flatnonzero(stats[1:, 2:4].max(axis=1) >= _SHORTEST * scale) + 1
            blots: list[_Blob] = list(map(tuple, np.column_stack((stats[sizeable], sizeable)).tolist()))
            self._layers.append((labels, blots))

    def count_bars(self) -> int:
        busy = (blots for _, blots in self._layers if len(blots) >= _BARCODE_BLOTS)
        return max((sum(map(self._is_bar, blots)) for blots in busy), default=0)

    def may_hold_number(self) -> bool:
        for labels, blots in self._layers:
            if len(blots) > _MANY_CHARACTERS:
                return True
            sideways = [(top, left, height, width, area, label) for left, top, width, height, area, label in blots]
            for view, some in ((labels, blots), (labels.T, sideways)):
                for row in self._rows(some):
                    cut = [
                        (view[top : top + height, left : left + width] == label).view(np.uint8)
                        for left, top, width, height, _, label in row
                    ]
                    if _could_be_number(list(map(np.ascontiguousarray, cut))):
                        return True
        return False

    def _is_bar(self, blot: _Blob) -> bool:
        short, long = sorted(blot[2:4])
        return long >= max(8 * self._scale, 5 * short) and blot[4] >= 0.7 * short * long

    def _rows(self, blots: list[_Blob]) -> Iterator[list[_Blob]]:
        """Blots of about one height that follow each other, long enough to be a number."""
        rows: list[list[_Blob]] = []
        for blot in sorted(blots):
            left, top, width, height, area, _ = blot
            is_block = area > 0.9 * width * height and 0.5 < width / height < 2
            if is_block or area < 0.12 * width * height or not _SHORTEST <= height / self._scale <= _TALLEST:
                continue
            for row in rows:
                last_left, last_top, last_width, last_height, _, _ = row[-1]
                drift = _SLOPE * (left - last_left) if left - last_left < _NEXT_DOOR * height else 0
                if (
                    0.65 < height / last_height < 1.55
                    and abs(top + height / 2 - last_top - last_height / 2) < max(0.4 * height, drift)
                    and -0.6 * height < left - last_left - last_width < 3.5 * height
                ):
                    row.append(blot)
                    break
            else:
                rows.append([blot])
        return (row for row in rows if sum(_characters(*blot[2:4]) for blot in row) >= _SHORTEST_NUMBER)


def _inks(pixels: Pixels) -> Iterator[Pixels]:
    """What is dark on light, light on dark, and pale beside something darker."""
    darkest, lightest = int(pixels.min()), int(pixels.max())
    if lightest - darkest < _LEAST_CONTRAST:
        return
    dark = cv2.threshold(pixels, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1].astype(np.uint8)
    yield dark
    if np.count_nonzero(dark) > 0.3 * dark.size:
        yield 1 - dark
    pale = (pixels < lightest - _LEAST_CONTRAST) & (cv2.dilate(dark, np.ones((7, 7), np.uint8)) == 0)
    if np.count_nonzero(pale) > 200:
        yield pale.view(np.uint8)


def _characters(width: int, height: int) -> int:
    """How many digits that touch each other, or one rule, would make a blot of this shape."""
    return 1 if width < 1.15 * height else round(width / (0.65 * height))


def _could_be_number(blots: list[Pixels]) -> bool:
    """True unless the blobs are a pattern. Telling digits from a name by shape missed one number in seventy."""
    counts = [_characters(blot.shape[1], blot.shape[0]) for blot in blots]
    if max(counts) == 1:
        return len(set(likeness(blots, string.digits).argmax(axis=1).tolist())) > 1  # not a row of boxes or dots
    written = (count for blot, count in zip(blots, counts, strict=True) if count == 1 or _strokes(blot) >= 0.4 * count)
    return sum(written) >= _LEAST_WRITTEN


def _strokes(blot: Pixels) -> float:
    """The most strokes that a level line through it crosses. The ground around some lettering has none of its own."""
    if min(blot[len(blot) // 16].mean(), blot[-1 - len(blot) // 16].mean()) > 0.9 and blot.mean() > 0.5:
        return 0
    return float(np.count_nonzero(np.diff(blot), axis=1).max()) / 2
