"""A photograph of a page on a desk."""

from random import Random

import cv2
import numpy as np

from benchmarks.devices import effects
from benchmarks.devices.files import Scan
from benchmarks.paper import raster
from benchmarks.paper.sheet import Pixels, Sheet

LONG_SIDE, SHORT_SIDE = 2304, 1728


def photo(sheet: Sheet, rng: Random, turn: int) -> Scan:
    dpi = round(72 * 0.88 * min(LONG_SIDE / sheet.height, SHORT_SIDE / sheet.width))
    page = raster.grey(sheet, dpi)
    height, width = page.shape
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    centred = corners + np.array([SHORT_SIDE - width, LONG_SIDE - height]) / 2
    seen = centred + np.array([[rng.uniform(-85, 85), rng.uniform(-85, 85)] for _ in corners])
    perspective = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    # Wood grain: many rows of brightness, stretched across the frame.
    desk = cv2.resize(effects.unevenness(rng, 0.7, (90, 3)) // rng.choice([2, 3, 5]), (SHORT_SIDE, LONG_SIDE))
    cv2.warpPerspective(page, perspective, (SHORT_SIDE, LONG_SIDE), desk, borderMode=cv2.BORDER_TRANSPARENT)
    pixels = effects.lit(effects.blur(effects.as_pixels(desk), rng.uniform(0.6, 1.1)), _light(rng))
    pixels = effects.turned(effects.noisy(pixels, rng, 4, black=rng.uniform(15, 45), white=245), turn)
    cast = rng.choice([(0.8, 0.93, 1), (0.92, 0.97, 1), (1, 0.97, 0.92)])  # a bulb, daylight, a tube
    colour = cv2.merge([cv2.convertScaleAbs(pixels, alpha=gain) for gain in cast])
    return Scan(effects.as_pixels(colour), (dpi, dpi), rng.randint(55, 85))


def _light(rng: Random) -> Pixels:
    """Uneven room light, with the soft shadow of the hand that holds the phone."""
    shadow = np.full((96, 72), 255, np.uint8)
    centre, axes = (rng.randrange(72), rng.randrange(96)), (rng.randint(12, 22), rng.randint(30, 70))
    cv2.ellipse(shadow, centre, axes, rng.uniform(0, 180), 0, 360, (rng.uniform(140, 210),), -1)
    return effects.lit(effects.blur(shadow, 1.6), effects.unevenness(rng, 0.78, (3, 3)))
