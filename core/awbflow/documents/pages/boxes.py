"""Arithmetic on boxes. PyMuPDF's own rectangles are too slow to use for every word."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from awbflow.domain.reading import Box

_PAIRS_AT_ONCE = 1_000_000


def area(box: Box) -> float:
    left, top, right, bottom = box
    return (right - left) * (bottom - top) if left < right and top < bottom else 0


def sides(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]


def centre(box: Box) -> Box:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return x, y, x, y


def intersection(one: Box, other: Box) -> Box:
    if contains(one, other):  # usual, and much quicker
        return other
    return max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def grown(box: Box, by: float) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def rounded(box: Box) -> Box:
    """Rounds to hundredths. Asking round() for decimals is several times slower."""
    return round(box[0] * 100) / 100, round(box[1] * 100) / 100, round(box[2] * 100) / 100, round(box[3] * 100) / 100


def contains(outer: Box, inner: Box) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def distance(one: Box, other: Box) -> float:
    left, top, right, bottom = intersection(one, other)
    return math.hypot(max(0, left - right), max(0, top - bottom))


def overlaps(boxes: Sequence[Box], others: Sequence[Box]) -> Iterator[list[int]]:
    """For each box, the indices of the others that it overlaps."""
    if not boxes:
        return
    left, top, right, bottom = _columns(others)
    step = _PAIRS_AT_ONCE // (len(others) + 1) + 1
    for start in range(0, len(boxes), step):
        some = _columns(boxes[start : start + step])[:, :, None]
        hits = (some[0] < right) & (left < some[2]) & (some[1] < bottom) & (top < some[3])
        rows, columns = np.divmod(np.flatnonzero(hits), len(others) or 1)
        indices, starts = columns.tolist(), rows.searchsorted(np.arange(len(hits) + 1)).tolist()
        yield from [indices[first:last] for first, last in pairwise(starts)]


def _columns(boxes: Sequence[Box]) -> NDArray[np.float32]:
    return np.fromiter(chain.from_iterable(boxes), np.float32).reshape(-1, 4).T.copy()


def clusters(boxes: Sequence[Box]) -> Iterator[list[int]]:
    """The indices of each set of boxes that overlap, directly or through others."""
    unvisited = dict(enumerate(overlaps(boxes, boxes)))
    while unvisited:
        first, pending = unvisited.popitem()
        members = [first]
        while pending:
            index = pending.pop()
            if index in unvisited:
                members.append(index)
                pending += unvisited.pop(index)
        yield members


def merged(boxes: Sequence[Box], gap: float = 0) -> list[Box]:
    """One box around each set that are less than `gap` apart."""
    return [union(boxes[index] for index in group) for group in clusters([grown(box, gap / 2) for box in boxes])]
