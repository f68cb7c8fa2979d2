"""Rules out the slightest changes: a t for an l, a comma for a point, a decimal point that was not there.

Pixels decide. A reader mends what it takes for a slip, so it may add a doubt but never remove one.
"""

import numpy as np

from awbflow.documents.compare.bilevel import unexplained_ink
from awbflow.documents.compare.diff_regions import Place
from awbflow.documents.compare.filters import Image
from awbflow.documents.compare.layers import Layer, Pair
from awbflow.documents.compare.punctuation import Dot
from awbflow.documents.compare.reread import PlaceReader
from awbflow.documents.compare.text_lines import Lines

_SMALLEST, _SMALL = 11.4, 15.2  # the heights of about 6 and 7-point type
_BOLD, _WORDS = 0.45, 60  # the share of a line that is ink, and the shortest line that this can be said of
_BESIDE = (6, 20)  # rows and columns from a line of type
_MOST_DOTS = 40
# How much ink the rounding of a black-and-white scan may leave unexplained.
_OVER_A_LETTER, _AT_A_DOT, _AT_A_TAIL = 0.07, 0.15, 0.1
_IN_SMALL_TYPE = 0.17
_UNREAD_SHARE, _UNREAD = 0.4, 0.1  # above this share of that, and this much, a place must also read alike
_SURE = 0.7


def small_height(scan: Layer) -> float:
    """The height under which type is small for a black-and-white scan. No type is small for another."""
    return 0 if scan.plate.bits is None else _SMALL * scan.grain


def is_too_coarse(scan: Layer, ink: Image, lines: Lines) -> bool:
    """Whether a black-and-white scan has type that loses its hairlines, or small bold type in which an i is an l."""
    if scan.plate.bits is None:
        return False
    cover = np.bincount(lines.labels[ink > 128], minlength=len(lines.boxes) + 1)[1:] / (lines.widths * lines.heights)
    is_clogged = (lines.heights < small_height(scan)) & (cover > _BOLD) & (lines.widths > _WORDS)
    return bool((np.isfinite(lines.clarities) & ((lines.heights < _SMALLEST) | is_clogged)).any())


def may_be_a_point(speck: Place, lines: Lines) -> bool:
    """Whether a speck lies beside a line of type, where it could be a decimal point."""
    rows, columns = _BESIDE
    around = slice(max(speck.y - rows, 0), speck.y + rows + 1), slice(max(speck.x - columns, 0), speck.x + columns + 1)
    return bool(lines.labels[around].any())


def may_be_other_punctuation(dots: list[Dot], reader: PlaceReader) -> bool:
    """Whether a dot may differ. A scan can drop most of a comma's tail, and so agree with a point."""
    return len(dots) > _MOST_DOTS or any(
        readings and (not readings.agree_here or (dot.has_tail and readings.is_in_figure))
        for dot in dots
        for readings in [reader.read(dot.x, dot.y)]
    )


def is_only_rounding(pair: Pair, slight: list[Place], dots: list[Dot], is_sideways: bool, reader: PlaceReader) -> bool:
    """Whether each of these places is explained by the pixels of a black-and-white scan. On others, none is."""
    is_bilevel = pair.moved.plate.bits is not None
    places = [
        (place.x, place.y, _IN_SMALL_TYPE if place.is_small else place.least + _OVER_A_LETTER) for place in slight
    ]
    places += [(dot.x, dot.y, _AT_A_TAIL if dot.has_tail else _AT_A_DOT) for dot in dots if dot.has_tail or is_bilevel]
    if not places:
        return True
    xs, ys, allowed = map(np.array, zip(*places, strict=True))
    across, down = (ys, len(pair.clear) - 1 - xs) if is_sideways else (xs, ys)
    unexplained = unexplained_ink(pair, across, down, is_sideways)
    if (unexplained > allowed).any():
        return False
    doubtful = np.flatnonzero(unexplained > np.maximum(_UNREAD_SHARE * allowed, _UNREAD))
    readings = (reader.read(int(xs[at]), int(ys[at])) for at in doubtful)
    return all(one is None or (one.agree and one.confidence >= _SURE) for one in readings)
