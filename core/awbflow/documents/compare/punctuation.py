"""Finds points and commas that differ. They differ by less than any two digits do, and move a figure a thousandfold."""

from dataclasses import dataclass

import numpy as np

from awbflow.documents.compare.filters import Image, boxes_of
from awbflow.documents.compare.residual import Residual

_WIDEST, _TALLEST = 8, 11
_CLEAR = 5
_TAIL = 1.05  # pixels; a point and a comma nearly always end further apart, and two points nearly never
_FAINTEST, _PLAIN = 0.15, 0.39
_MOST_READ = 5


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


def _ends(ink: Image) -> Image:
    """Its top and bottom, to a fraction of a pixel."""
    profile = ink.max(axis=1) / max(int(ink.max()), 1)
    inside = np.clip((profile - 0.35) / 0.3, 0, 1)
    middle = inside @ np.arange(len(inside)) / max(inside.sum(), 1)
    return np.array([middle - inside.sum() / 2, middle + inside.sum() / 2])
