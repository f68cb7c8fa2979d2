"""Compares the shading and the colours of two pages, which the comparison of their print leaves out.

All of it is at half size. Differences are rows of left, top, width and height in the pair's frame.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from awbflow.documents.compare.filters import Image, above, blurred, dilate, erode, grey_of, long_boxes, shrunk, size_of

_AREA = 9  # what is narrower is print
_PALEST, _DEEPEST = 7, 170
_DEEPER = 1.35  # devices differ in how dark they make one shade
_DENSE = 110
_HEADROOM = 12  # for paper that is lighter than it was taken to be
_STEP = 15
_FAINTEST_HUE, _OTHER_HUE = 6, 0.3  # the second is a share of the stronger colour
_OTHER_PAPER = 16
_SAMPLE = 12


@dataclass(frozen=True)
class Shading:
    darkness: Image
    """`_HEADROOM` for the paper, however it is lit, and 255 for black."""
    hues: Image | None
    """How much more red, green and blue there is than in grey or in the paper, at a quarter size."""
    paper: Image
    """The same three for the paper itself."""


def shading_of(picture: Image, where: Image) -> Shading:
    grey = blurred(grey_of(picture), 0.8)
    light, is_paper = _lighting(grey, where)
    darkness = cv2.divide(cv2.subtract(light, cv2.subtract(grey, np.full_like(grey, _HEADROOM))), light, scale=255)
    if picture.ndim == 2 or not is_paper.any():
        return Shading(darkness, None, np.zeros(3))
    paper = np.maximum(np.median(picture[::_SAMPLE, ::_SAMPLE][is_paper], axis=0), 1)
    to_hues = (np.eye(3) - 1 / 3) * (255 / paper)
    hues = cv2.transform(blurred(shrunk(picture, 2).astype(np.float32), 0.8), to_hues)
    return Shading(darkness, hues, 255 * (paper - paper.mean()) / paper.max())


def other_shading(one: Shading, other: Shading, where: Image) -> Iterator[Image]:
    """Where either page is shaded, or coloured, as the other is not."""
    paper = np.full_like(where, _HEADROOM)
    for mine, theirs in (one.darkness, other.darkness), (other.darkness, one.darkness):
        shade = dilate(erode(mine, _AREA), _AREA)
        mean = cv2.blur(theirs, (_AREA, _AREA))  # a blurred barcode is a shade
        like = cv2.max(dilate(erode(blurred(theirs, 0.8), _AREA - 2), _AREA - 2), mean * above(mean, _DENSE))
        # A very wide shade is partly taken for poor light, but its edge is a step.
        for floor, their_floor in (paper, paper), (erode(shade, _STEP), erode(like, _STEP + 6)):
            depth = np.minimum(cv2.subtract(shade, floor), _DEEPEST)
            allowed = cv2.convertScaleAbs(cv2.subtract(dilate(like, 5), their_floor), alpha=_DEEPER, beta=_PALEST)
            yield 2 * long_boxes(erode((depth > allowed).view(np.uint8) & where, 3), 4)
    hues = [each.hues for each in (one, other) if each.hues is not None]
    if hues:
        apart = _length(hues[0] - hues[1] if len(hues) == 2 else hues[0])
        strongest = dilate(np.maximum.reduce([_length(each) for each in hues]), 5)
        yield 4 * long_boxes((apart > _FAINTEST_HUE + _OTHER_HUE * strongest) & shrunk(where, 2), 2)
    if np.ptp(one.paper - other.paper) > _OTHER_PAPER + _OTHER_HUE * min(np.ptp(one.paper), np.ptp(other.paper)):
        yield 2 * np.array([cv2.boundingRect(where)])


def is_unshaded(picture: Image, where: Image) -> bool:
    """Whether it has no more shading or colour than white paper."""
    white = Shading(np.full_like(where, _HEADROOM), None, np.zeros(3))
    return not any(map(len, other_shading(shading_of(picture, where), white, where)))


def _length(hues: Image) -> Image:
    return cv2.sqrt(cv2.transform(hues * hues, np.ones((1, 3))))


def _lighting(grey: Image, where: Image) -> tuple[Image, Image]:
    """The tone of bare paper at each pixel, and which samples are bare.

    It is one gentle curve for the whole page, so that no shaded area can pass for poor light.
    """
    tones = erode(dilate(grey, _AREA), _AREA)[::_SAMPLE, ::_SAMPLE]
    ys, xs = np.meshgrid(*(np.linspace(-1, 1, side) for side in tones.shape), indexing="ij")
    terms = np.dstack([np.ones_like(xs), xs, ys, xs * ys, xs * xs, ys * ys])
    inside = where[::_SAMPLE, ::_SAMPLE] > 0
    light = np.full(tones.shape, np.percentile(tones[inside], 95) if inside.any() else 255)
    is_paper = inside
    for slack in 6, 6, 6, 5, 4, 4:  # from the lightest paper outwards
        if (is_paper := inside & (tones >= light - slack)).sum() > terms.shape[2]:
            light = terms @ np.linalg.lstsq(terms[is_paper], tones[is_paper].astype(float), rcond=0.02)[0]
    return cv2.resize(light.clip(64, 255).round().astype(np.uint8), size_of(grey)), is_paper
