"""Finds points and commas that differ. They differ by less than any two digits do, and move a figure a thousandfold."""

from dataclasses import dataclass

import numpy as np

from awbflow.documents.compare.filters import Image, boxes_of, dilate
from awbflow.documents.compare.residual import Residual

_WIDEST, _TALLEST = 8, 11
_CLEAR = 5
_TAIL = 1.05  # pixels; a point and a comma nearly always end further apart, and two points nearly never
_FAINTEST, _PLAIN = 0.15, 0.39
_MOST_READ = 5
_DOT, _GAP = 0.7, 0.6  # shares of the darkest ink nearby
_CLOSED = 200


@dataclass(frozen=True, slots=True)
class Dot:
    x: int
    y: int
    has_tail: bool
    """On one page only."""


def doubtful_dots(strokes: Image, residue: Residual, noise: float) -> list[Dot]:
    """The dots that differ in length between the pages, and the few others that differ most."""
    boxes = boxes_of(strokes)
    tailed, others = [], []
    for left, top, width, height in boxes[(boxes[:, 2] <= _WIDEST) & (boxes[:, 3] <= _TALLEST)].tolist():
        x, y, rows = left + width // 2, top + height // 2, slice(max(top - _CLEAR + 1, 0), top + height + _CLEAR - 1)
        if strokes[max(top - _CLEAR, 0) : top, x].any() or strokes[top + height : top + height + _CLEAR, x].any():
            continue  # the dot of an i
        most = float(residue.strength[rows, max(left - 1, 0) : left + width + 1].max())
        if most < max(0.8 * noise, _FAINTEST):
            continue
        one, other = (_ends(ink[rows, max(x - 1, 0) : x + 2]) for ink in residue.inks)
        if np.abs(one - other).max() > _TAIL or most > _PLAIN:
            tailed.append(Dot(x, y, has_tail=True))
        else:
            others.append((most, x, y))
    return tailed + [Dot(x, y, has_tail=False) for _, x, y in sorted(others, reverse=True)[:_MOST_READ]]


def joins_a_dot(sharp: Image, scan: Image) -> bool:
    """Whether a dot that stands just above or below a stroke is joined to it on the scan, where an i is then an l."""
    inked = sharp > np.maximum(_DOT * dilate(sharp, 7), 80)
    boxes, wide, solid = boxes_of(inked.view(np.uint8)), dilate(sharp, 5, 1), dilate(scan, 3, 1) >= _CLOSED
    for left, top, width, height in boxes[(boxes[:, 2:] <= _WIDEST).all(axis=1) & (boxes[:, 2:] > 1).all(axis=1)]:
        x, y = left + width // 2, top + height // 2
        for way in slice(y, None), slice(y, None, -1):
            stem = slice(height // 2 + 4, height // 2 + 4 + _CLEAR)
            has_gap = wide[way, x][: stem.stop].min() < _GAP * wide[y, x]  # a hairline of the same letter is none
            if has_gap and inked[way, x][stem].all() and solid[way, x][: stem.stop].all():
                return True
    return False


def _ends(ink: Image) -> Image:
    """Its top and bottom, to a fraction of a pixel."""
    profile = ink.max(axis=1) / max(int(ink.max()), 1)
    inside = np.clip((profile - 0.35) / 0.3, 0, 1)
    middle = inside @ np.arange(len(inside)) / max(inside.sum(), 1)
    return np.array([middle - inside.sum() / 2, middle + inside.sum() / 2])
