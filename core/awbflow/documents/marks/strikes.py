"""Tells whether a number is struck through. Lengths are in the heights of its digits.

A strike is a line through the middle of the digits that ends freely near them. A form's rule runs far past or joins
another, an underline misses the middle, and a stamp's frame or a signature turns and goes on.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from awbflow.documents.marks.surroundings import HEIGHT, Surroundings, runs_of, surroundings
from awbflow.documents.readers.regions import Grey, PageImage, Region

_SHORTEST = 1.9
_MIDDLE = 0.24  # to either side of the digits' middle
_MOST_OVERSHOOT, _MOST_RISE, _LONGEST_CAPTION = 4, 2, 30
_TURN = 1.15  # from a line's end, which is more than a digit reaches
_CROSS = 1.6  # from the digits' middle
_SLOPES = np.arange(-10, 11) * 0.06
_BRIDGES = ((2.4, 0.8, 0.5), (3.5, 0.67, 0.6), (3.2, 0.3, 1.2), (5, 0.3, 0.2), (6, 0.25, 0))
"""A stretch's length, its faintest tone beside its usual, and how much of it must then show alone."""
_LEVEL = 0.04
_BOW, _OFF_MIDDLE = 0.2, 0.35
_MOST_STROKES = 5
_DARK, _PALE, _FAINT, _RIDGE = 150, 70, 38, 24  # of 255 for the digits' own ink
_THICKEST, _WIDEST_BREAK = 6, 2  # pixels


@dataclass(frozen=True, slots=True)
class _Stroke:
    """A line that was followed from end to end, a column at a time."""

    columns: NDArray[np.intp]
    rows: NDArray[np.intp]

    @property
    def slope(self) -> float:
        return float((self.rows[-1] - self.rows[0]) / max(self.columns[-1] - self.columns[0], 1))


def is_struck(sheet: PageImage, number: Region, line: Region) -> bool:
    """Whether a number is struck through. `line` is all the writing that it is a part of."""
    if not _joins_digits(surroundings(sheet, number, 0.5, 0.25)):
        return False
    cos, sin = number.direction
    shift = (line.x - number.x) * cos + (line.y - number.y) * sin
    before, after = (
        min(max((line.length - number.length) / 2 + side * shift, 0) / number.height, _LONGEST_CAPTION)
        for side in (-1, 1)
    )
    around = surroundings(sheet, number, max(before, after) + 2 * _MOST_OVERSHOOT, 3)
    left, right = around.ends
    within = left - (before + _MOST_OVERSHOOT) * HEIGHT, right + (after + _MOST_OVERSHOOT) * HEIGHT
    lined = _line_ink(around.ink)
    strikes = (one for one in _strokes(around, lined) if within[0] < one.columns[0] and one.columns[-1] < within[1])
    return any(_is_strike(around, lined, one) for one in strikes)


def _line_ink(ink: Grey) -> Grey:
    """The pixels that a line may pass through: dark ones, and faint ones that stand out from above and below."""
    ridge = cv2.morphologyEx(ink, cv2.MORPH_TOPHAT, np.ones((7, 1), np.uint8))
    return np.asarray((ink >= _DARK) | ((ink >= _FAINT) & (ridge >= _RIDGE))).view(np.uint8)


def _joins_digits(near: Surroundings) -> bool:
    """A quick test, which most numbers fail: some stretch has ink in every column."""
    inked = _line_ink(near.ink)[HEIGHT // 4 + 2 : -HEIGHT // 4 - 2].max(axis=0, keepdims=True)
    return bool(runs_of(inked, _SHORTEST, 0).any())


def _kernel(slope: float) -> Grey:
    reach = round(_SHORTEST * HEIGHT / 2 / math.hypot(1, slope))
    columns = np.arange(-reach, reach + 1)
    rows = np.rint(slope * columns).astype(int)
    kernel = np.zeros((2 * abs(rows[0]) + 1, len(columns)), np.uint8)
    kernel[rows + abs(rows[0]), columns + reach] = 1
    return kernel


_KERNELS = [_kernel(slope) for slope in _SLOPES]


def _strokes(around: Surroundings, lined: Grey) -> Iterator[_Stroke]:
    """The lines that have a straight stretch through the middle of the digits."""
    left, right = round(around.ends[0]) - HEIGHT // 2, round(around.ends[1]) + HEIGHT // 2
    top, reach = len(lined) // 2 - HEIGHT, round(_MIDDLE * HEIGHT)
    near = np.ascontiguousarray(lined[top : top + 2 * HEIGHT, left:right])
    middles = np.array([cv2.erode(near, one, borderValue=(0,))[HEIGHT - reach : HEIGHT + reach] for one in _KERNELS])
    top += HEIGHT - reach
    for _ in range(_MOST_STROKES):
        if not middles.any():
            return
        best = int(middles.sum(axis=(1, 2)).argmax())
        columns, rows = np.nonzero(middles[best].T)
        start = int(columns[len(rows) // 2]) + left, int(rows[len(rows) // 2]) + top
        back, on = (_follow(lined, *start, float(_SLOPES[best]), step) for step in (-1, 1))
        stroke = _Stroke(*np.array([*reversed(back), start, *on]).T)
        yield stroke
        for column, row in zip((stroke.columns - left).tolist(), (stroke.rows - top).tolist(), strict=True):
            if 0 <= column < right - left:
                middles[:, max(row - 2, 0) : max(row + 3, 0), column] = 0


def _follow(lined: Grey, column: int, row: float, slope: float, step: int) -> list[tuple[int, int]]:
    """The points of a line from here to one end. It is steered where it shows alone, and goes straight elsewhere."""
    path: list[tuple[int, int]] = []
    broken = 0
    while broken <= _WIDEST_BREAK:
        column, row = column + step, row + slope * step
        if not (0 <= column < lined.shape[1] and _THICKEST + 1 <= row < len(lined) - _THICKEST - 2):
            break
        top = round(row) - _THICKEST - 1
        across = lined[top : top + 2 * _THICKEST + 3, column].tobytes()
        hit = next((at for at in (_THICKEST + 1, _THICKEST, _THICKEST + 2) if across[at]), None)
        broken = broken + 1 if hit is None else 0
        if hit is not None:
            above, below = across.rfind(0, 0, hit), across.find(0, hit)
            if above >= 0 and 0 < below - above <= _THICKEST:
                off = top + (above + below) / 2 - row
                row, slope = row + off / 4, slope + step * off / 60
        path.append((column, round(row)))
    return path[: len(path) - broken]


def _is_strike(around: Surroundings, lined: Grey, stroke: _Stroke) -> bool:
    if abs(stroke.rows - around.middle).max() > _MOST_RISE * HEIGHT or not _bridges_gaps(around, stroke):
        return False
    return not any(_turns(around, stroke, end) or _goes_on(lined, stroke, end) for end in (0, -1))


def _bridges_gaps(around: Surroundings, stroke: _Stroke) -> bool:
    """Whether it shows alone between the digits, and keeps its tone there. Blur joins digits too, but more faintly."""
    (left, right), off = around.ends, abs(stroke.rows - around.middle)
    is_over = (stroke.columns > left - HEIGHT / 2) & (stroke.columns < right + HEIGHT / 2) & (off <= HEIGHT / 2)
    columns, rows = stroke.columns[is_over], stroke.rows[is_over]
    if np.count_nonzero(off[is_over] <= _MIDDLE * HEIGHT) < max(HEIGHT, len(columns) / 3):
        return False
    tones = around.ink[rows + np.arange(-1, 2)[:, np.newaxis], columns].max(axis=0)
    band = len(around.ink) // 2 + np.arange(2 - HEIGHT // 2, HEIGHT // 2 - 2)[:, np.newaxis]
    digits = (around.ink[band, columns] * (abs(band - rows) > _THICKEST / 2)).max(axis=0)
    for length, evenness, least_alone in _BRIDGES:
        if len(tones) >= (width := round(length * HEIGHT)):
            own, others = (sliding_window_view(one, width) for one in (tones, digits))
            ranked = np.sort(own)
            faintest, usual = ranked[:, 1], ranked[:, width // 2]
            alone = np.count_nonzero(others < faintest[:, np.newaxis] / 2, axis=1)
            # In blurred print, following can stray from the digits onto an underline.
            path = sliding_window_view(rows - around.middle, width)
            is_straight = abs(path[:, 0] + path[:, -1] - 2 * path[:, width // 2]) <= 2 * _BOW * HEIGHT
            is_through = is_straight & (abs(path[:, width // 2]) <= _OFF_MIDDLE * HEIGHT)
            if (is_through & (faintest >= evenness * usual) & (alone >= least_alone * HEIGHT)).any():
                return True
    return False


def _turns(around: Surroundings, stroke: _Stroke, end: int) -> bool:
    """Whether the ink at one of a stroke's ends leads away up or down, and further than a cross's other stroke."""
    column, row, middle = int(stroke.columns[end]), int(stroke.rows[end]), len(around.ink) // 2
    top = round(min(row - _TURN * HEIGHT, middle - _CROSS * HEIGHT))
    bottom = round(max(row + _TURN * HEIGHT, middle + _CROSS * HEIGHT))
    back, on = (HEIGHT, HEIGHT // 4) if end == 0 else (HEIGHT // 4, HEIGHT)
    left = max(column - back, 0)
    inked = np.asarray(around.ink[top : bottom + 1, left : column + on] >= _PALE).view(np.uint8)
    _, parts = cv2.connectedComponents(inked)
    own = set(parts[row - top - 1 : row - top + 2, column - left].tolist()) - {0}
    return not own.isdisjoint(parts[[0, -1]].ravel().tolist())


def _goes_on(lined: Grey, stroke: _Stroke, end: int) -> bool:
    """Whether a level stroke is a piece of a rule that a scanner or a fax has broken."""
    if abs(stroke.slope) > _LEVEL:
        return False
    steps = np.arange(1, 2 * _MOST_OVERSHOOT * HEIGHT) * (1 if end else -1)
    columns = (stroke.columns[end] + steps).clip(0, lined.shape[1] - 1)
    rows = np.rint(stroke.rows[end] + stroke.slope * steps).astype(int) + np.arange(-7, 8)[:, np.newaxis]
    beyond = lined[rows.clip(0, len(lined) - 1), columns]
    is_line = beyond[4:-4].any(axis=0) & ~beyond[[1, 2, -3, -2]].any(axis=0)
    return bool(np.count_nonzero(runs_of(np.array([is_line], np.uint8), 0.4, 0)) > 0.3 * len(steps))
