"""Tells a change on a black-and-white scan from the rounding of its pixels.

Rounding alters small type as much as a t differs from an l. But it is no accident: a pixel is black just where the
page under it is darker than the scanner's threshold. So each pixel is checked against the other page at that very spot.
"""

import cv2
import numpy as np

from awbflow.documents.compare.align import Overlay
from awbflow.documents.compare.filters import Image, above, blurred, dilate, size_of
from awbflow.documents.compare.layers import Pair

_COARSEST = 1.15
_INKED = 50
_AROUND, _FEWEST = 81, 200  # the scanner is judged by the pixels around the places
_BLURS = (0.7, 1.4)
_SOFTNESS = (0.25, 0.15, 0.1, 0.08)  # of the threshold, in each round of fitting
_CELL, _MOST_STEP = 4, 0.5
_GLYPH, _WORD = 1.1, 4  # cells that share a shift along the line, and across it, so that a comma can't rise to a point
_SLACK = 0.3  # pixels
_SAMPLES = 20_000
_ROW = 1024
_STEPS = np.eye(2, dtype=np.float32) / 2


def unexplained_ink(pair: Pair, xs: Image, ys: Image, is_sideways: bool) -> Image:
    """At each of these places in the frame, the ink that the moved page has or lacks and that no rounding explains.

    It is in pixels of black, and infinite unless that page is a fine black-and-white scan. A second row has what is
    left if any edge may be a little off, which excuses nothing in a gap or on a hairline.
    """
    page, scan, unexplained = pair.fixed.ink, pair.moved, np.full((2, len(xs)), np.inf)
    if (bits := scan.plate.bits) is None or scan.grain > _COARSEST:
        return unexplained
    near = np.zeros_like(page)
    near[ys, xs] = 1
    inked = dilate(above(cv2.max(page, scan.ink), _INKED), 3)
    cells = np.column_stack(np.nonzero(inked & dilate(near, _AROUND))[::-1])
    density = np.divide(size_of(bits), size_of(scan.plate.ink))
    cells, spots, is_black = _pixels_in(cells, bits, pair.overlay, density)
    if len(spots) < _FEWEST:
        return unexplained
    ink = page.astype(np.float32) / max(float(np.percentile(page[cells[:, 1], cells[:, 0]], 99)), 1)
    planes = cv2.merge([ink, *(blurred(ink, sigma) for sigma in _BLURS)])
    shares, threshold = np.array([0.0, 1, 0]), 0.35
    for softness in _SOFTNESS:
        seen = cv2.transform(planes, shares[None])
        spots += _shifts((seen - threshold) / softness, cells, spots, is_black, is_sideways)
        some = slice(None, None, len(spots) // _SAMPLES + 1)
        shares, threshold = _fitted(_at(planes, spots[some]), is_black[some], np.append(shares, threshold) / softness)
    seen = cv2.transform(planes, shares[None])
    slope = np.hypot(*(_slope(seen, spots, step) for step in _STEPS))
    wrong = (threshold - _at(seen, spots)[:, 0]) * (2 * is_black - 1)
    for row, slack in enumerate((0, _SLACK)):
        found = np.zeros(page.shape, np.float32)
        np.add.at(found, (cells[:, 1], cells[:, 0]), np.maximum(wrong - slack * slope, 0))
        unexplained[row] = dilate(blurred(found, 1), 7)[ys, xs] * 2 * np.pi / density.prod()
    return unexplained


def _pixels_in(cells: Image, bits: Image, overlay: Overlay, density: Image) -> tuple[Image, Image, Image]:
    """For each of the scan's pixels whose middle lies in one of the frame's: that one, the exact spot, and its ink."""
    x, y = (side // 2 for side in size_of(overlay.sources))
    sources = overlay.sources
    steps = np.array([sources[y, x + 50] - sources[y, x - 50], sources[y + 50, x] - sources[y - 50, x]]) / 100
    to_frame = np.linalg.inv(steps * density)
    places = (sources[cells[:, 1], cells[:, 0]] + 0.5) * density - 0.5
    found = []
    for corner in (0, 0), (0, 1), (1, 0), (1, 1):
        pixels = (np.floor(places) + corner).clip(0, np.subtract(size_of(bits), 1)).astype(int)
        offsets = (pixels - places) @ to_frame
        inside = (abs(offsets[:, 0]) <= 0.5) & (abs(offsets[:, 1]) <= 0.5)
        found.append((cells[inside], (cells + offsets)[inside], bits[pixels[inside, 1], pixels[inside, 0]] < 128))
    cells, spots, is_black = map(np.concatenate, zip(*found, strict=True))
    return cells, spots.astype(np.float32), is_black.astype(np.float32)


def _shifts(odds: Image, cells: Image, spots: Image, is_black: Image, is_sideways: bool) -> Image:
    """One step of each glyph towards the place that best explains its pixels."""
    chance = _chance(_at(odds, spots)[:, 0])
    columns, rows = (side // _CELL + 1 for side in size_of(odds))
    index = cells[:, 1] // _CELL * columns + cells[:, 0] // _CELL
    reaches = ((_GLYPH, _WORD), (_GLYPH, _GLYPH)) if is_sideways else ((_GLYPH, _GLYPH), (_WORD, _GLYPH))
    shifts = []
    for step, (across, down) in zip(_STEPS, reaches, strict=True):
        slope = _slope(odds, spots, step)
        terms = (is_black - chance) * slope, chance * (1 - chance) * slope**2
        sums = (np.bincount(index, term, rows * columns).reshape(rows, -1).astype(np.float32) for term in terms)
        pull, hold = (cv2.GaussianBlur(each, (0, 0), sigmaX=across, sigmaY=down) for each in sums)
        shifts.append((pull / (1.1 * hold + 0.1)).clip(-_MOST_STEP, _MOST_STEP))
    return _at(cv2.merge(shifts), (cells + 0.5) / _CELL - 0.5)


def _fitted(tones: Image, is_black: Image, start: Image) -> tuple[Image, float]:
    """The scanner's blur, as shares of the planes, and its threshold: a logistic regression."""
    known, fit = np.column_stack([tones, -np.ones(len(tones))]), start
    for _ in range(3):
        chance = _chance(known @ fit)
        curvature = (known.T * chance * (1 - chance)) @ known + 0.1 * np.eye(len(fit))
        fit = fit + np.linalg.solve(curvature, known.T @ (is_black - chance))
    fit /= max(fit[:-1].sum(), 1e-3)
    return fit[:-1], float(fit[-1])


def _slope(image: Image, spots: Image, step: Image) -> Image:
    return (_at(image, spots + step) - _at(image, spots - step))[:, 0]


def _chance(odds: Image) -> Image:
    chance: Image = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    return chance


def _at(image: Image, spots: Image) -> Image:
    """A row for each spot. OpenCV wants them as a picture, of fewer than 32,768 rows."""
    grid = np.zeros((-(-len(spots) // _ROW) * _ROW, 2), np.float32)
    grid[: len(spots)] = spots
    return cv2.remap(image, grid.reshape(-1, _ROW, 2), None, cv2.INTER_CUBIC).reshape(len(grid), -1)[: len(spots)]
