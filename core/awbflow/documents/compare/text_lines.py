"""The lines of type on a pair of pages, and how plainly a changed character would show in each.

Two blurred copies agree whatever they say, so their agreeing proves nothing until this is known.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.documents.compare.filters import Image, above, blobs, dilate, erode, shrunk

_RULE = 45
_WORD_GAP = 25
_HEIGHTS = (6, 40)
_SHORTEST = 20


@dataclass(frozen=True)
class Lines:
    strokes: Image
    rules: Image
    """Where a rule runs clear of any type."""
    labels: Image
    """Each pixel's line, from 1."""
    boxes: Image
    heights: Image
    clarities: Image
    """How many times each line's height holds the blur of the poorer copy. NaN for what is no line of small type."""

    @property
    def widths(self) -> Image:
        """Of the print itself, which `boxes` overreach."""
        return self.boxes[:, 2] - (_WORD_GAP - 1)


def rules_of(inked: Image) -> Image:
    """The long straight runs of a mask, which may be a few degrees askew."""
    across = dilate(erode(dilate(inked, 1, 2), _RULE, 1), _RULE + 2, 3)
    rules: Image = across | dilate(erode(dilate(inked, 2, 1), 1, _RULE), 3, _RULE + 2)
    return rules


def _strokes_and_rules(ink: Image) -> tuple[Image, Image]:
    inked = (ink > np.maximum(dilate(ink, 7) // 2, 40)).view(np.uint8)
    type_ = dilate(erode(dilate(inked, 3), 9), 9)  # small bold type runs together, but is thicker than a rule
    rules = rules_of(inked) & ~type_
    strokes = inked & ~rules
    return strokes, dilate(rules, 5) & ~dilate(strokes, 9)


def runs_across(ink: Image) -> bool:
    """Whether most lines of type lie along the rows, so that joining letters that way makes long runs."""
    strokes = above(shrunk(ink, 2), 60)
    strokes &= ~(
        dilate(erode(dilate(strokes, 1, 2), 31, 1), 31, 3) | dilate(erode(dilate(strokes, 2, 1), 1, 31), 3, 31)
    )
    across, down = (
        cv2.countNonZero(erode(dilate(strokes, *gap), *run)) for gap, run in (((5, 1), (31, 2)), ((1, 5), (2, 31)))
    )
    return across >= down


def lines_of(sharp: Image, soft: Image, grain: float) -> Lines:
    strokes, rules = _strokes_and_rules(sharp)
    smeared = dilate(strokes, _WORD_GAP, 1)
    labels, boxes = blobs(smeared)
    # By the mean run down a column, so that two lines that touch don't pass for one tall one.
    solid = erode(dilate(smeared, 1, 3), 1, 3)
    tops = np.bincount(labels[1:][solid[1:] > solid[:-1]], minlength=len(boxes) + 1)[1:]
    heights = boxes[:, 4] / np.maximum(tops, boxes[:, 2])
    clarities = np.full(len(boxes), np.nan)
    for at, (left, top, width, rows, area) in enumerate(boxes.tolist()):
        if _HEIGHTS[0] <= (height := heights[at]) <= _HEIGHTS[1] and width >= _WORD_GAP + _SHORTEST:
            box = slice(max(top - 2, 0), top + rows + 2), slice(left, left + width)
            print_ = strokes[box] * above(labels[box] == at + 1, 0)
            if print_.sum() > 0.12 * area:
                near = dilate(print_, 5)
                clarities[at] = height / max(_blur(sharp[box], near), _blur(soft[box], near), grain)
    return Lines(strokes, rules, labels, boxes, heights, clarities)


def _blur(line: Image, where: Image) -> float:
    """A line's blur, which is in proportion to a stroke's peak over its steepest slope."""
    steps = cv2.absdiff(line[1:], line[:-1]) * where[1:], cv2.absdiff(line[:, 1:], line[:, :-1]) * where[:, 1:]
    return 0.6 * float((line * where).max()) / max(min(float(step.max()) for step in steps), 1)
