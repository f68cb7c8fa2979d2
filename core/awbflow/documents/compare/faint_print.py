"""Finds print that stands out too little from its ground for a changed character to show.

Such is pale grey or yellow on white, grey on a darker band, and red on a green of the same tone.
"""

from functools import reduce

import cv2
import numpy as np

from awbflow.documents.compare.filters import Image, above, blurred, dilate, erode, grey_of, long_boxes
from awbflow.documents.compare.text_lines import rules_of

_STROKE = 7  # half pixels, like all here
_PLAIN = 48
_FAINTEST = 6
_RINGING = 0.12  # what JPEG leaves around print, as a share of it
_SMALLEST = 5


def faint_print(picture: Image, where: Image) -> Image:
    """Rows of left, top, width and height in the pair's frame, from a picture of half its size."""
    grey = grey_of(picture)
    bands = [blurred(band, 0.6) for band in ([picture] if picture.ndim == 2 else cv2.split(picture))]
    darker, lighter = (reduce(cv2.max, map(strokes, bands)) for strokes in (_darker, _lighter))
    plain = cv2.max(_darker(grey), _lighter(grey))
    is_plain = above(plain, _PLAIN)
    nearby = dilate(reduce(cv2.max, (plain, darker, lighter)), 15)
    bare = darker[::3, ::3][(nearby[::3, ::3] < _PLAIN) & (where[::3, ::3] > 0)]
    usual, high = np.percentile(bare, (50, 80)) if len(bare) else (0, 0)
    floor = cv2.convertScaleAbs(nearby, alpha=_RINGING, beta=min(max(_FAINTEST, usual + 4 * (high - usual)), 12))
    # The gap between two lines of plain print is like a faint stroke of the other kind, so that kind keeps further off.
    faint = (cv2.max(darker, lighter) > floor) & ~dilate(is_plain, 13).view(bool)
    faint |= (_darker(grey) > floor) & (grey > 128) & ~dilate(is_plain, 7).view(bool)
    mask = faint.view(np.uint8)
    rules = rules_of(mask) & ~dilate(erode(dilate(mask, 2), 6), 6)
    return 2 * long_boxes(mask & ~rules & where, _SMALLEST)


def _darker(band: Image) -> Image:
    """How much darker each stroke is than what lies on both sides of it."""
    return cv2.subtract(erode(dilate(band, _STROKE), _STROKE), band)


def _lighter(band: Image) -> Image:
    return _darker(~band)
