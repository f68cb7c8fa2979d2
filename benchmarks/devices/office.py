"""Scanners, copiers, fax machines and label printers."""

from random import Random

import cv2
import numpy as np

from benchmarks.devices import effects
from benchmarks.devices.files import Scan
from benchmarks.paper import raster, words
from benchmarks.paper.fonts import FAMILIES
from benchmarks.paper.sheet import Sheet, Text

FAX_WIDTHS = (1728, 2432)  # the standard's A4 and A3 scan lines


def flatbed_grey(sheet: Sheet, rng: Random, turn: int) -> Scan:
    dpi = rng.choice([150, 200, 200, 300])
    pixels = effects.blur(effects.fed(sheet, rng, dpi, turn, 2), rng.uniform(0.4, 0.8))
    pixels = effects.noisy(pixels, rng, 3, black=rng.uniform(10, 80), white=rng.uniform(225, 252))
    pixels[:, : rng.randint(1, 14)] = 70  # the lid's shadow
    return Scan(pixels, (dpi, dpi), rng.randint(45, 80))


def flatbed_colour(sheet: Sheet, rng: Random, turn: int) -> Scan:
    dpi, tilt = rng.choice([150, 200]), rng.uniform(-2, 2)
    black, spot = (effects.turned(effects.skew(~plate, tilt), turn) for plate in raster.plates(sheet, dpi))
    black = effects.noisy(effects.blur(black, 0.6), rng, 3, black=rng.uniform(20, 60))
    # White, cream, and the yellow, pink and blue of carbonless sets.
    paper = rng.choice([(250, 250, 248), (248, 242, 225), (250, 240, 170), (248, 208, 215), (205, 225, 245)])
    channels = [
        cv2.multiply(black, cv2.convertScaleAbs(spot, alpha=1 - ink / 255, beta=ink), scale=white / 255**2)
        for white, ink in zip(paper, sheet.spot_colour, strict=True)
    ]
    return Scan(effects.as_pixels(cv2.merge(channels[::-1])), (dpi, dpi), rng.randint(45, 75))


def copier(sheet: Sheet, rng: Random, turn: int) -> Scan:
    """Scan-to-mail in black and white: shading becomes dots, and edges fray."""
    dpi = rng.choice([200, 200, 300])
    pixels = effects.halftone(effects.noisy(effects.fed(sheet, rng, dpi, turn, 1.5), rng, 5))
    effects.dust(pixels, rng, 60)
    return Scan(pixels, (dpi, dpi))


def photocopy(sheet: Sheet, rng: Random, turn: int) -> Scan:
    """A copy of a copy: each pass rounds the corners, and thickens or starves the strokes."""
    pixels = effects.skew(raster.grey(sheet, 200), rng.uniform(-3.5, 3.5), rng.uniform(0.94, 1))
    level = rng.uniform(138, 154)
    for _ in range(rng.randint(2, 4)):
        pixels = effects.threshold(effects.noisy(effects.blur(pixels, 0.8), rng, 15), level)
    effects.dust(pixels, rng, rng.randint(200, 900))
    pixels[:, -rng.randint(1, 30) :] = 0
    if rng.random() < 0.5:
        for share in (0.36, 0.64):
            cv2.circle(pixels, (50, int(share * len(pixels))), 22, (0,), -1)  # punched holes
    return Scan(effects.turned(pixels, turn), (200, 200))


def fax_standard(sheet: Sheet, rng: Random, turn: int) -> Scan:
    return _fax(sheet, rng, turn, 98)


def fax_fine(sheet: Sheet, rng: Random, turn: int) -> Scan:
    return _fax(sheet, rng, turn, 196)


def _fax(sheet: Sheet, rng: Random, turn: int, lines_per_inch: int) -> Scan:
    page = effects.fed(sheet, rng, 204, turn, 1.8)
    width = FAX_WIDTHS[turn % 180 != 0]
    # The sender adds its header after scanning, so that is upright whichever way the page went in.
    header = Sheet(width * 72 / 204, 18)
    text = f"{words.date(rng)} {rng.randrange(24):02}:{rng.randrange(60):02}  {words.phone(rng)}  {words.firm(rng)}"
    header.add(Text(14, 13, (sheet.fax_header or text).upper(), rng.choice(FAMILIES).bold, 9))
    page = np.pad(page[:, :width], ((0, 0), (0, max(0, width - page.shape[1]))), constant_values=255)
    page = np.vstack([raster.grey(header, 204), page])
    lines = effects.as_pixels(cv2.resize(page, None, fx=1, fy=196 / 204))
    if lines_per_inch == 98:
        lines = effects.as_pixels(cv2.resize(lines[: len(lines) // 2 * 2], None, fx=1, fy=0.5))
    pixels = effects.threshold(effects.noisy(lines, rng, 12), rng.uniform(140, 175))
    for _ in range(rng.randint(0, 6)):
        row = rng.randrange(1, len(pixels))
        pixels[row] = pixels[row - 1]  # a line lost in transmission is replaced by the one before
    if rng.random() < 0.3:
        pixels[:, rng.randrange(width)] = 0  # dirt on the glass
    effects.dust(pixels, rng, rng.randint(20, 200))
    return Scan(pixels, (204, lines_per_inch))


def thermal(sheet: Sheet, rng: Random, turn: int) -> Scan:
    """A worn 203 dpi print head, with dead dots and cool patches; then the label is scanned."""
    ink = effects.threshold(raster.ink(sheet, 203), 110)
    for _ in range(rng.randint(1, 5)):
        column = rng.randrange(ink.shape[1])
        ink[:, column : column + rng.choice([1, 2, 2])] = 0
    ink[effects.grain(rng, ink) > rng.randint(185, 215)] = 0
    ink = effects.lit(ink, effects.unevenness(rng, 0.85, (12, 5)))
    pixels = effects.skew(np.pad(~ink, 40, constant_values=255), rng.uniform(-3, 3))
    pixels = effects.threshold(effects.noisy(pixels, rng, 8), 132)
    return Scan(effects.turned(pixels, turn), (203, 203))
