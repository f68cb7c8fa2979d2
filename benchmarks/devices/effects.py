"""What glass, paper feeds and sensors do to an image. Noise is cut from one shared field, as making it is slow."""

from functools import cache
from random import Random

import cv2
import numpy as np

from benchmarks.paper import raster
from benchmarks.paper.sheet import Pixels, Sheet

FIELD = 4096
GRAIN_SIGMA = 32


def as_pixels(image: cv2.typing.MatLike) -> Pixels:
    return np.asarray(image, np.uint8)


@cache
def _grain() -> Pixels:
    tile = np.random.default_rng(0).normal(128, GRAIN_SIGMA, (FIELD // 4, FIELD // 4))
    return np.tile(tile.clip(0, 255).astype(np.uint8), (4, 4))


@cache
def _screen() -> Pixels:
    """Thresholds of a clustered-dot halftone."""
    order = np.array([[12, 5, 6, 13], [4, 0, 1, 7], [11, 3, 2, 8], [15, 10, 9, 14]])
    return np.tile((238 - order * 11).astype(np.uint8), (FIELD // 4, FIELD // 4))


def grain(rng: Random, like: Pixels) -> Pixels:
    height, width = like.shape[:2]
    top, left = rng.randrange(FIELD - height), rng.randrange(FIELD - width)
    return _grain()[top : top + height, left : left + width]


def noisy(pixels: Pixels, rng: Random, sigma: float, black: float = 0, white: float = 255) -> Pixels:
    """Add noise and squeeze the tones between `black` and `white`, in one pass."""
    gain = sigma / GRAIN_SIGMA
    return as_pixels(cv2.addWeighted(pixels, (white - black) / 255, grain(rng, pixels), gain, black - 128 * gain))


def blur(pixels: Pixels, sigma: float) -> Pixels:
    side = 3 if sigma < 0.85 else 5
    return as_pixels(cv2.GaussianBlur(pixels, (side, side), sigma))


def skew(pixels: Pixels, degrees: float, scale: float = 1) -> Pixels:
    height, width = pixels.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, scale)
    return as_pixels(cv2.warpAffine(pixels, matrix, (width, height), borderValue=(255,)))


def turned(pixels: Pixels, clockwise: int) -> Pixels:
    codes = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
    return as_pixels(cv2.rotate(pixels, codes[clockwise])) if clockwise else pixels


def threshold(pixels: Pixels, level: float) -> Pixels:
    return as_pixels(cv2.threshold(pixels, level, 255, cv2.THRESH_BINARY)[1])


def halftone(pixels: Pixels) -> Pixels:
    return as_pixels(cv2.compare(pixels, _screen()[: pixels.shape[0], : pixels.shape[1]], cv2.CMP_GT))


def dust(pixels: Pixels, rng: Random, specks: int) -> None:
    height, width = pixels.shape
    for _ in range(specks):
        cv2.circle(pixels, (rng.randrange(width), rng.randrange(height)), rng.choice([0, 1, 1, 2]), (0,), -1)


def unevenness(rng: Random, least: float, shape: tuple[int, int] = (5, 4)) -> Pixels:
    """A few random brightnesses, to be stretched over a page."""
    return np.random.default_rng(rng.getrandbits(32)).uniform(255 * least, 255, shape).astype(np.uint8)


def lit(pixels: Pixels, light: Pixels) -> Pixels:
    return as_pixels(cv2.multiply(pixels, cv2.resize(light, pixels.shape[::-1]), scale=1 / 255))


def fed(sheet: Sheet, rng: Random, dpi: float, turn: int, most_skew: float) -> Pixels:
    """The sheet as it lies on the glass."""
    return turned(skew(raster.grey(sheet, dpi), rng.uniform(-most_skew, most_skew)), turn)
