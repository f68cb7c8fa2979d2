"""Marks that one page has and the other lacks: signatures, stamps, notes and highlighting, however pale.

Each kind is given as rows of left, top, width and height, in the pair's frame.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from awbflow.documents.compare.filters import Image, above, blurred, boxes_of, dilate, erode, long_boxes, shrunk
from awbflow.documents.compare.layers import Layer, Pair
from awbflow.documents.compare.shading import other_shading, shading_of

_PALEST = 7
_SMALLEST = 7  # half pixels
_PLAIN, _PLAIN_SIZE = 70, 15
_ROUNDING = 2
_HAIRLINE, _HAIRLINE_RUN, _HAIRLINE_SEEN = 14, 81, 15  # its ink, and how much of a run must show between the letters
_NONE = np.zeros((0, 4), int)


def plain_marks(pair: Pair) -> Iterator[Image]:
    """The marks that one page has beyond any doubt, and the other lacks."""
    for ink, other in (pair.fixed.print, pair.moved.print), (pair.moved.print, pair.fixed.print):
        mine, theirs = shrunk(ink, 2), dilate(shrunk(other, 2), 7)
        yield 2 * long_boxes(above(mine, _PLAIN) & (theirs < 12) & shrunk(pair.clear, 2), _PLAIN_SIZE)


def stray_marks(pair: Pair) -> Iterator[Image]:
    """The marks that may be a device's doing: pale ones, and other shading or colours."""
    one, other = pair.fixed, pair.moved
    steps = cv2.max(one.steps, other.steps)
    for mine, theirs in (one, other), (other, one):
        yield pale(mine.colour_print, theirs.colour_print, _traces_of(theirs.colour, steps))
        yield _hairlines(mine, theirs, pair.clear)
    yield from other_shading(shading_of(one.picture, pair.shared), shading_of(other.picture, pair.shared), pair.shared)


def other_colours(pair: Pair) -> Iterator[Image]:
    """For born-digital pages, which have no grain: where one departs from a flat colour or an ink of the other."""
    if pair.fixed.plate.drawn is None or pair.moved.plate.drawn is None:
        return
    both = pair.overlay.fixed(~pair.fixed.plate.drawn), pair.overlay.moved(~pair.moved.plate.drawn)
    for drawn, other in both, both[::-1]:
        is_flat = cv2.subtract(dilate(other, 7), erode(other, 7)) <= _ROUNDING
        yield _in_any_colour(is_flat & (cv2.absdiff(drawn, other) > _ROUNDING))
    hues = [cv2.blur(cv2.absdiff(image, image[..., [1, 2, 0]]), (9, 9)) for image in both]
    for at in 0, 1:  # a figure that has turned red means something
        yield _in_any_colour(cv2.subtract(hues[at], dilate(hues[1 - at], 5)) > 12)


def _traces_of(shaded: Image, steps: Image) -> Image:
    """At half size, how much taking away the shading may have left: at its edges, and inside solid ink."""
    behind = shrunk(shaded, 2)
    most = dilate(behind, 5)
    edges, inside = (most - erode(behind, 5)) // 2, np.where(most > 64, most, most // 6)
    return cv2.max(cv2.max(edges, inside), shrunk(steps, 2))


def pale(ink: Image, other: Image, traces: Image) -> Image:
    """Anything bigger than dust that stands out of the paper's grain where the other page has nothing."""
    mine, theirs = blurred(shrunk(ink, 2), 0.8), cv2.max(dilate(shrunk(other, 2), 5), traces)
    bare = mine[::3, ::3][theirs[::3, ::3] < 12]
    usual, high = np.percentile(bare, (50, 90)) if len(bare) else (0, 0)
    return 2 * long_boxes(above(mine, max(_PALEST, usual + 5.5 * (high - usual))) & (theirs < mine // 2), _SMALLEST)


def _hairlines(mine: Layer, theirs: Layer, where: Image) -> Image:
    """Pale lines under or through type, as a pencil draws them. A black-and-white scan has nothing pale."""
    if mine.plate.bits is not None:
        return _NONE
    ours, near = dilate(mine.ink, 3), dilate(theirs.ink, 3)
    printed = above(ours, _PLAIN)
    faded = max(cv2.mean(ours, printed)[0] / max(cv2.mean(near, printed)[0], 1), 1)
    extra = above(cv2.addWeighted(mine.ink, 1, near, -2 * faded**1.5, 0), _HAIRLINE) & where
    found = [_NONE]
    for across, down in (1, 0), (0, 1):
        thickness = 1 + 4 * down, 1 + 4 * across
        is_thin = above(cv2.subtract(mine.ink, dilate(erode(mine.ink, *thickness), *thickness)), _HAIRLINE)
        bits = dilate(erode(extra & is_thin, 1 + across, 1 + down), 2)
        run = _HAIRLINE_RUN**across, _HAIRLINE_RUN**down
        if (is_line := above(cv2.boxFilter(bits, -1, run, normalize=False), _HAIRLINE_SEEN)).any():
            found.append(boxes_of(dilate(is_line, *run) & bits))
    return np.vstack(found)


def _in_any_colour(mask: Image) -> Image:
    return boxes_of(np.asarray(mask.any(axis=2), np.uint8)) if mask.any() else _NONE
