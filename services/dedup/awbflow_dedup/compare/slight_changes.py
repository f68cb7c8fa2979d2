"""Rules out the slightest changes: a t for an l, a comma for a point, a decimal point that was not there.

Pixels decide. A reader mends what it takes for a slip, so it may add a doubt but never remove one.
"""

import numpy as np

from awbflow.documents.compare.bilevel import unexplained_ink
from awbflow.documents.compare.diff_regions import Place
from awbflow.documents.compare.filters import Image
from awbflow.documents.compare.layers import Layer, Pair
from awbflow.documents.compare.punctuation import Dot, joins_a_dot
from awbflow.documents.compare.reread import PlaceReader
from awbflow.documents.compare.text_lines import Lines

_SMALL = 15.2  # the height of about 7-point type
_GRAINS, _SMALLEST = (0.67, 1), (10, 11.4)  # at 300 and 200 dpi, the height of the smallest type that keeps its shape
_BESIDE = (6, 20)  # rows and columns from a line of type
_MOST_DOTS = 40
# How much ink the rounding of a black-and-white scan may leave unexplained.
_OVER_A_LETTER, _AT_A_DOT, _AT_A_TAIL = 0.07, 0.15, 0.1
_IN_SMALL_TYPE = 0.17
_ANYWHERE, _ORDINARY, _SPACING = 0.12, 18, 5  # with slack, in lines up to about 9 points, at places this far apart
_UNREAD_SHARE, _UNREAD = 0.4, 0.1  # above this share of that, and this much, a place must also read alike
_SURE = 0.7


def small_height(scan: Layer) -> float:
    """The height under which type is small for a black-and-white scan. No type is small for another."""
    return 0 if scan.plate.bits is None else _SMALL * scan.grain


def is_too_coarse(pair: Pair, sharp: Image, ink: Image, lines: Lines) -> bool:
    """Whether a black-and-white scan has type that loses its hairlines, or bold type in which an i is an l."""
    if (scan := pair.moved).plate.bits is None:
        return False
    # Another scan is too soft to say which pixels of small type should be black.
    least = max(np.interp(scan.grain, _GRAINS, _SMALLEST), small_height(scan) if pair.fixed.plate.drawn is None else 0)
    return bool((np.isfinite(lines.clarities) & (lines.heights < least)).any()) or joins_a_dot(sharp, ink)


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


def is_only_rounding(
    pair: Pair, lines: Lines, slight: list[Place], dots: list[Dot], is_sideways: bool, reader: PlaceReader
) -> bool:
    """Whether the pixels of a black-and-white scan explain these places, and its small type. On others, none is."""
    is_bilevel = pair.moved.plate.bits is not None
    places = [
        (place.x, place.y, _IN_SMALL_TYPE if place.is_small else place.least + _OVER_A_LETTER) for place in slight
    ]
    places += [(dot.x, dot.y, _AT_A_TAIL if dot.has_tail else _AT_A_DOT) for dot in dots if dot.has_tail or is_bilevel]
    if not is_bilevel:
        return not places
    xs, ys, allowed = np.array(places).reshape(-1, 3).T
    is_checked = np.append(False, np.isfinite(lines.clarities) & (lines.heights < _ORDINARY))
    in_type = np.nonzero(is_checked[lines.labels[::_SPACING, ::_SPACING]])
    ys, xs = (np.append(own, _SPACING * more).astype(int) for own, more in zip((ys, xs), in_type, strict=True))
    if not len(xs):
        return True
    across, down = (ys, len(pair.clear) - 1 - xs) if is_sideways else (xs, ys)
    exactly, with_slack = unexplained_ink(pair, across, down, is_sideways)
    unexplained = exactly[: len(places)]
    if (unexplained > allowed).any() or (with_slack[len(places) :] > _ANYWHERE).any():
        return False
    doubtful = np.flatnonzero(unexplained > np.maximum(_UNREAD_SHARE * allowed, _UNREAD))
    readings = (reader.read(int(xs[at]), int(ys[at])) for at in doubtful)
    return all(one is None or (one.agree and one.confidence >= _SURE) for one in readings)
