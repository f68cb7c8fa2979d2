"""Marks that one page has and the other lacks: signatures, stamps, notes and highlighting, however pale.

Each kind is given as rows of left, top, width and height, in the pair's frame.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from awbflow.comparing.imaging import Image, above, blurred, boxes_of, highest, lowest, shrunk
from awbflow.comparing.layers import Layer, Pair

_PALEST, _PALEST_TINT = 7, 12
_SMALLEST = 7  # half pixels
_PLAIN, _PLAIN_SIZE = 70, 15
_ROUNDING = 2
_NONE = np.zeros((0, 4), int)


def plain_marks(pair: Pair) -> Iterator[Image]:
    """Those beyond any doubt."""
    for ink, other in (pair.fixed.print, pair.moved.print), (pair.moved.print, pair.fixed.print):
        mine, theirs = shrunk(ink, 2), highest(shrunk(other, 2), 7)
        yield 2 * _as_long_as(_PLAIN_SIZE, above(mine, _PLAIN) & (theirs < 12) & shrunk(pair.clear, 2))


def stray_marks(new: Layer, earlier: Layer, clear: Image) -> Iterator[Image]:
    """Shading that only the earlier page has is no loss: black and white devices drop it."""
    yield pale(new.colour_print, earlier.colour_print, _traces_of(earlier.colour, earlier.steps))
    yield pale(earlier.colour_print, new.colour_print, _traces_of(new.colour, cv2.max(new.steps, earlier.steps)))
    yield tints(new.colour, cv2.max(earlier.colour, earlier.steps), clear)


def other_colours(pair: Pair) -> Iterator[Image]:
    """For born-digital pages, which have no grain: where one departs from a flat colour or an ink of the other."""
    if pair.fixed.plate.drawn is None or pair.moved.plate.drawn is None:
        return
    both = pair.overlay.fixed(~pair.fixed.plate.drawn), pair.overlay.moved(~pair.moved.plate.drawn)
    for drawn, other in both, both[::-1]:
        is_flat = cv2.subtract(highest(other, 7), lowest(other, 7)) <= _ROUNDING
        yield _in_any_colour(is_flat & (cv2.absdiff(drawn, other) > _ROUNDING))
    hues = [cv2.blur(cv2.absdiff(image, image[..., [1, 2, 0]]), (9, 9)) for image in both]
    for at in 0, 1:  # a figure that has turned red means something
        yield _in_any_colour(cv2.subtract(hues[at], highest(hues[1 - at], 5)) > 12)


def _traces_of(shaded: Image, steps: Image) -> Image:
    """At half size, how much taking away the shading may have left: at its edges, and inside solid ink."""
    behind = shrunk(shaded, 2)
    most = highest(behind, 5)
    edges, inside = (most - lowest(behind, 5)) // 2, np.where(most > 64, most, most // 6)
    return cv2.max(cv2.max(edges, inside), shrunk(steps, 2))


def pale(ink: Image, other: Image, traces: Image) -> Image:
    """Anything bigger than dust that stands out of the paper's grain where the other page has nothing."""
    mine, theirs = blurred(shrunk(ink, 2), 0.8), cv2.max(highest(shrunk(other, 2), 5), traces)
    bare = mine[::3, ::3][theirs[::3, ::3] < 12]
    usual, high = np.percentile(bare, (50, 90)) if len(bare) else (0, 0)
    return 2 * _as_long_as(_SMALLEST, above(mine, max(_PALEST, usual + 5.5 * (high - usual))) & (theirs < mine // 2))


def tints(ink: Image, other: Image, where: Image) -> Image:
    """Areas that are shaded or highlighted on this page only."""
    mine, theirs = lowest(shrunk(ink, 4), 5), highest(lowest(blurred(shrunk(other, 4), 1), 3), 3)
    return 4 * _as_long_as(3, above(mine, _PALEST_TINT) & (theirs < mine // 3) & lowest(shrunk(where, 4), 9))


def _in_any_colour(mask: Image) -> Image:
    return boxes_of(np.asarray(mask.any(axis=2), np.uint8)) if mask.any() else _NONE


def _as_long_as(least: int, mask: Image) -> Image:
    if not mask.any():
        return _NONE
    boxes = boxes_of(highest(mask.astype(np.uint8), 2))
    long: Image = boxes[boxes[:, 2:].max(axis=1) > least]
    return long
