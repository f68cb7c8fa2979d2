"""Tells specks of dust from the smallest marks that mean something."""

import math

import cv2

from awbflow.documents.compare.filters import Image, above, boxes_of, dilate

Box = tuple[slice, slice]

_WIDEST = 6.5
_HEAVIEST = 2.5  # a 6-point full stop has more ink
_INKED, _FAINTEST = 36, 16  # once softened, a single black pixel lies between these
_OBLONG = 0.55  # a 6-point hyphen measures over 1, and two pixels side by side 0.25
_FRINGE = 13  # faint dots this near to print are its frayed edges, and are compared with it
_TICK_BOX = 20  # from its middle to its sides


def specks_of(ink: Image, other: Image, grain: float, heaviest: float = _HEAVIEST) -> list[Box]:
    """Round dots of at most `heaviest` of the device's pixels, joined to nothing, where the other page is bare."""
    grain, inked = max(grain, 1), above(other, _INKED)
    found = []
    for level, ceiling, barred in (_INKED, 255, inked), (_FAINTEST, _INKED, dilate(inked, _FRINGE)):
        boxes = boxes_of(above(ink, level))
        for left, top, width, height in boxes[boxes[:, 2:].max(axis=1) <= _WIDEST * grain + 2].tolist():
            box = slice(max(top - 2, 0), top + height + 2), slice(max(left - 2, 0), left + width + 2)
            if (
                not barred[top : top + height, left : left + width].any()
                and ink[box].max() <= ceiling
                and ink[box].sum() <= 255 * heaviest * grain**2
                and _oblongness(cv2.subtract(ink[box], other[box])) <= _OBLONG * grain**2
                and not _is_boxed(inked, left + width // 2, top + height // 2)
            ):
                found.append(box)
    return found


def _oblongness(speck: Image) -> float:
    """Its variance along its length less that across it. Blur adds alike to both, so it cannot round off a minus."""
    moments = cv2.moments(speck)
    return math.hypot(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / max(moments["m00"], 1)


def _is_boxed(inked: Image, x: int, y: int) -> bool:
    """Whether a dot lies in a tick box or a radio button, where it is a choice."""
    rays = inked[y, x:], inked[y, x::-1], inked[y:, x], inked[y::-1, x]
    return all(ray[:_TICK_BOX].any() for ray in rays)
