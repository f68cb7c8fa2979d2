"""Finds what may be digits written by hand just above or below a number. Lengths are in the heights of its digits.

They stand apart, as a signature's letters do not. Unlike printed ones, they differ in height and sit on no line.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from awbflow.documents.marks.surroundings import HEIGHT, runs_of, surroundings
from awbflow.documents.readers.regions import Grey, PageImage, Region

_REACH, _BESIDE = 5, 3
_FARTHEST = 2.2  # from the number's middle to their near edge
_HEIGHTS = 0.85, 3.2
_WIDEST, _WIDEST_GAP = 2, 1.1  # in their own heights
_FEWEST = 2  # digits may touch
_INKED = 95
_UNEVEN = ((1.15, 4), (1.27, 3), (1.45, 2))
"""How tall they are, and by how many pixels one's top and foot must then be off the next's, taken together."""
_ROUNDING = 2  # pixels, by which print's may be
_RAGGED = 0.4  # of their height; they are then no row at all

Boxes = NDArray[np.int_]
"""Rows of left, top, right and bottom."""


def handwriting_beside(sheet: PageImage, number: Region) -> list[Region]:
    """The places that look so. Only a reader can tell whether they hold digits."""
    around = surroundings(sheet, number, _BESIDE, _REACH)
    inked = np.asarray(around.ink >= _INKED).view(np.uint8)
    middle, (start, end) = len(inked) // 2, around.ends
    rules = runs_of(inked, 2.5, 0)
    # A stroke that crosses a rule is joined up again.
    inked &= np.asarray(cv2.morphologyEx(inked & ~rules, cv2.MORPH_CLOSE, np.ones((7, 1), np.uint8)), np.uint8)
    inked[middle - HEIGHT // 2 - 1 : middle + HEIGHT // 2 + 1] = 0
    boxes = _characters(inked)
    found = []
    for is_above in (True, False):
        near = middle - boxes[:, 3] if is_above else boxes[:, 1] - middle
        for word in _words(boxes[(near >= 0) & (near <= (_FARTHEST + 0.5) * HEIGHT)]):
            left, right, top, bottom = word[0, 0], word[:, 2].max(), word[:, 1].mean(), word[:, 3].mean()
            between = rules[round(bottom) : middle] if is_above else rules[middle : round(top)]
            is_near = len(between) <= _FARTHEST * HEIGHT and min(right, end) - max(left, start) >= HEIGHT / 2
            # Beyond a rule lies another of the form's fields, which may well be filled in by hand.
            if is_near and _is_uneven(word) and between.any(axis=0).mean() < 0.85:
                found.append(around.on_page(*map(float, (left, top, right, bottom))))
    return found


def _characters(inked: Grey) -> Boxes:
    """The blots that are of a digit's size and shape, from left to right."""
    outlines, _ = cv2.findContours(inked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    stats = np.array([cv2.boundingRect(outline) for outline in outlines], int).reshape(-1, 4)
    width, height = stats[:, 2].copy(), stats[:, 3].copy()
    stats[:, 2:4] += stats[:, :2]
    is_sized = (height >= _HEIGHTS[0] * HEIGHT) & (height <= _HEIGHTS[1] * HEIGHT) & (width <= _WIDEST * height)
    kept = stats[is_sized & (stats[:, 1] > 0) & (stats[:, 3] < len(inked))]
    return np.asarray(kept[kept[:, 0].argsort()])


def _words(boxes: Boxes) -> Iterator[Boxes]:
    """Each row of several that follow one another."""
    words: list[list[list[int]]] = []
    for box in boxes.tolist():
        height = box[3] - box[1]
        for word in words:
            last = word[-1]
            if box[0] - last[2] <= _WIDEST_GAP * height and min(box[3], last[3]) - max(box[1], last[1]) >= height / 2:
                word.append(box)
                break
        else:
            words.append([box])
    return (np.array(word) for word in words if len(word) >= _FEWEST)


def _is_uneven(word: Boxes) -> bool:
    height = (word[:, 3] - word[:, 1]).mean()
    steps = np.sort(abs(np.diff(word[:, 1::2], axis=0)).sum(axis=1))
    step = steps[len(steps) // 2]
    is_uneven = any(height >= tall * HEIGHT and step >= least for tall, least in _UNEVEN)
    return bool(is_uneven and steps[-1] > _ROUNDING and step <= _RAGGED * height)
