"""The residual difference between two aligned pages, once one has been made to look like the other."""

from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.documents.compare.align import nudged
from awbflow.documents.compare.filters import Image, above, blurred, dilate, enlarged, erode, shrunk, size_of

_WEIGHT_CELL = 4
_SOFTEN = 1.0
_HEAVIER, _GRAIN = 0.17, 0.006  # a share of the heavier ink, and what bare paper has
_SHADE_CELLS, _DEEPEST_SHADE = 9, 100
_GLYPH = 13
_FAINTEST = 0.22  # contrast; paler marks are looked for separately
_SAMPLES = 20_000


@dataclass(frozen=True)
class Residual:
    strength: Image
    """How far the pages differ at each pixel, where 1 is a whole stroke of the print nearby."""
    inks: tuple[Image, Image]
    """The two pages, as alike as they could be made."""
    differ_in_weight: bool = False
    """A word or a rule is bolder or darker on one of them."""


def unshaded(ink: Image) -> Image:
    """Without the shading behind the print, which one device keeps, one turns to dots and one drops."""
    cells = blurred(shrunk(ink, 2), 1)
    shade = np.minimum(dilate(erode(cells, _SHADE_CELLS), _SHADE_CELLS), _DEEPEST_SHADE)
    behind = enlarged(shade, 2, size_of(ink))
    return cv2.divide(cv2.subtract(blurred(ink, _SOFTEN), behind), ~behind, scale=255)


def residual_of(one: Image, other: Image) -> Residual:
    """How far two unshaded inks differ, after matching their blur, stroke weight and tones."""
    inked = above(cv2.max(one, other).max(axis=1, keepdims=True), 30)
    inked[0] = 1
    rows = np.flatnonzero(dilate(inked, 1, 13))  # bare rows cost nothing
    first, second = (ink[rows].astype(np.float32) / 255 for ink in (one, other))
    near = np.flatnonzero(dilate(above(cv2.max(first, second), 0.15), 5))
    strength = np.zeros(one.shape, np.float32)
    if len(near) < 100:
        strength[rows] = abs(first - second) / _FAINTEST
        return Residual(strength, (one, other))
    sample = near[:: len(near) // _SAMPLES + 1]
    if _sharpness(first, sample) < _sharpness(second, sample):
        first, second = second, first
    model = nudged(_imitation(first, second, sample), second)
    model = nudged(_imitation(model, second, sample), second)
    differ_in_weight = _differ_in_weight(model, second)
    model *= _gain(model, second)
    mean = cv2.addWeighted(model, 0.5, second, 0.5, 0)
    peak = cv2.blur(dilate(mean, _GLYPH) - erode(mean, _GLYPH + 8), (5, 5))  # type on a dark band has less contrast
    strength[rows] = cv2.absdiff(model, second) / np.maximum(peak, _FAINTEST)
    inks = np.zeros_like(one), np.zeros_like(one)
    inks[0][rows], inks[1][rows] = (cv2.convertScaleAbs(ink, alpha=255) for ink in (model, second))
    return Residual(strength, inks, differ_in_weight)


def _sharpness(ink: Image, sample: Image) -> float:
    curvature = cv2.Laplacian(ink, cv2.CV_32F).ravel()[sample]
    return float(np.abs(curvature).sum() / (ink.ravel()[sample].sum() + 1e-6))


def _imitation(sharp: Image, soft: Image, sample: Image) -> Image:
    """`sharp` with the blur, stroke weight and tones of `soft`. The whole page shares a few numbers."""
    across, down = (cv2.GaussianBlur(sharp, side, 1.2) for side in ((7, 1), (1, 7)))
    wide = blurred(sharp, 2)
    terms = [sharp, across, down, wide, cv2.sqrt(np.maximum(sharp, 0)), sharp * sharp, sharp * wide]
    known = np.column_stack([term.ravel()[sample] for term in terms]).astype(np.float64)
    wanted, weights = soft.ravel()[sample], np.ones(len(sample))
    for _ in range(2):  # the second fit ignores the places that really differ
        weighted = known.T * weights
        shares = np.linalg.solve(weighted @ known + 1e-3 * np.eye(len(terms)), weighted @ wanted)
        errors = known @ shares - wanted
        weights = 1 / (1 + (errors / (4 * np.abs(errors).mean() + 1e-3)) ** 2)
    model = np.zeros_like(sharp)
    for share, term in zip(shares, terms, strict=True):
        cv2.scaleAdd(term, float(share), model, model)
    return np.maximum(model, 0, out=model)


def _differ_in_weight(model: Image, seen: Image) -> bool:
    expected, found = (blurred(shrunk(ink, _WEIGHT_CELL), 2.4) for ink in (model, seen))
    return bool((cv2.absdiff(expected, found) - _HEAVIER * cv2.max(expected, found)).max() > _GRAIN)


def _gain(model: Image, seen: Image) -> Image:
    """A brightness correction for each part of the page, since toner and light vary from word to word."""
    expected, found = (blurred(shrunk(ink, 4), 3) + 0.01 for ink in (model, seen))
    return enlarged(np.clip(found / expected, 0.75, 1.33), 4, size_of(model))
