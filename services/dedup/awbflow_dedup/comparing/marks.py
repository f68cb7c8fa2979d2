"""Marks that one page has and the other lacks: signatures, stamps, notes and highlighting, however pale."""

import cv2
import numpy as np

from awbflow_dedup.comparing.imaging import Image, above, blurred, boxes_of, highest, lowest, shrunk

_PALEST, _PALEST_TINT = 7, 12
_SMALLEST = 7  # half pixels
_PLAIN, _PLAIN_SIZE = 70, 15
_ROUNDING = 2


def traces_of(shaded: Image, steps: Image) -> Image:
    """At half size, how much taking away the shading may have left: at its edges, and inside solid ink."""
    behind = shrunk(shaded, 2)
    most = highest(behind, 5)
    edges, inside = (most - lowest(behind, 5)) // 2, np.where(most > 64, most, most // 6)
    return cv2.max(cv2.max(edges, inside), shrunk(steps, 2))


def has_pale_mark(ink: Image, other: Image, traces: Image) -> bool:
    """Whether anything bigger than dust stands out of the paper's grain where the other page has nothing."""
    mine, theirs = blurred(shrunk(ink, 2), 0.8), cv2.max(highest(shrunk(other, 2), 5), traces)
    bare = mine[::3, ::3][theirs[::3, ::3] < 12]
    usual, high = np.percentile(bare, (50, 90)) if len(bare) else (0, 0)
    return _longest(above(mine, max(_PALEST, usual + 5.5 * (high - usual))) & (theirs < mine // 2)) >= _SMALLEST


def has_plain_mark(ink: Image, other: Image, where: Image) -> bool:
    """The same, beyond any doubt."""
    mine, theirs = shrunk(ink, 2), highest(shrunk(other, 2), 7)
    return _longest(above(mine, _PLAIN) & (theirs < 12) & shrunk(where, 2)) >= _PLAIN_SIZE


def has_tint(ink: Image, other: Image, where: Image) -> bool:
    """Whether an area is shaded or highlighted on this page only."""
    mine, theirs = lowest(shrunk(ink, 4), 5), highest(lowest(blurred(shrunk(other, 4), 1), 3), 3)
    return _longest(above(mine, _PALEST_TINT) & (theirs < mine // 3) & lowest(shrunk(where, 4), 9)) >= 3


def has_other_colours(drawn: Image, other: Image) -> bool:
    """For born-digital pages, which have no grain: whether one departs from any flat colour of the other."""
    is_flat = cv2.subtract(highest(other, 7), lowest(other, 7)) <= _ROUNDING
    return bool((is_flat & (cv2.absdiff(drawn, other) > _ROUNDING)).any())


def _longest(mask: Image) -> int:
    if not mask.any():
        return 0
    return int(boxes_of(highest(mask.astype(np.uint8), 2))[:, 2:].max()) - 1
