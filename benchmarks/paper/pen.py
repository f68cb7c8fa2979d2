"""What a clerk's pen adds to a page: digits, ticks, and ways to cross a number out."""

import math
from collections.abc import Callable
from random import Random

import cv2
import numpy as np

from benchmarks.paper.sheet import Box, Stroke

Points = list[tuple[float, float]]

# Each digit's strokes, as points across and down a square of side 1.
_DIGITS: dict[str, list[Points]] = {
    "0": [[(0.55, 0), (0.1, 0.25), (0.05, 0.75), (0.45, 1), (0.9, 0.7), (0.9, 0.2), (0.45, 0.02)]],
    "1": [[(0.5, 0), (0.5, 0.5), (0.48, 1)]],
    "2": [[(0.1, 0.2), (0.5, 0), (0.9, 0.25), (0.5, 0.65), (0, 1), (0.05, 0.98), (1, 0.97)]],
    "3": [[(0.1, 0.08), (0.7, 0), (0.85, 0.25), (0.3, 0.48), (0.95, 0.65), (0.7, 1), (0, 0.92)]],
    "4": [[(0.3, 0), (0.05, 0.6), (0, 0.65), (1, 0.62)], [(0.75, 0.1), (0.72, 1)]],
    "5": [[(0.9, 0), (0.2, 0.02), (0.18, 0.03), (0.1, 0.45), (0.7, 0.38), (0.95, 0.75), (0.5, 1), (0, 0.9)]],
    "6": [[(0.75, 0), (0.15, 0.4), (0.1, 0.9), (0.6, 1), (0.95, 0.7), (0.55, 0.48), (0.12, 0.7)]],
    "7": [[(0, 0.03), (0.95, 0), (1, 0.02), (0.35, 1)]],
    "8": [[(0.8, 0.1), (0.3, 0), (0.15, 0.3), (0.9, 0.7), (0.5, 1), (0.05, 0.75), (0.85, 0.15)]],
    "9": [[(0.85, 0.15), (0.4, 0), (0.05, 0.3), (0.45, 0.52), (0.9, 0.15), (0.85, 0.5), (0.65, 1)]],
}


def stroke(points: Points, width: float) -> Stroke:
    """A line through the points, with its corners rounded."""
    line = np.array(points, float)
    for _ in range(2):
        cuts = np.stack([0.8 * line[:-1] + 0.2 * line[1:], 0.2 * line[:-1] + 0.8 * line[1:]], 1).reshape(-1, 2)
        line = np.vstack([line[0], cuts, line[-1]])
    return Stroke([(x, y) for x, y in line.tolist()], width, spot=True)


def _nib(rng: Random) -> float:
    return rng.uniform(0.5, 1)


def digits(text: str, x: float, baseline: float, height: float, rng: Random) -> list[Stroke]:
    strokes, lean, climb = [], rng.uniform(-0.05, 0.3), rng.uniform(-0.05, 0.03)
    nib = _nib(rng)
    for digit in text:
        tall = height * rng.uniform(0.85, 1.15)
        wide, bottom = tall * rng.uniform(0.45, 0.65), baseline + height * rng.gauss(0, 0.05)
        for points in _DIGITS[digit]:
            shaken = [(across + rng.gauss(0, 0.04), 1 - down + rng.gauss(0, 0.03)) for across, down in points]
            strokes.append(stroke([(x + wide * on + tall * lean * up, bottom - tall * up) for on, up in shaken], nib))
        step = wide + height * rng.uniform(0.12, 0.3)
        x, baseline = x + step, baseline + climb * step
    return strokes


def tick(x: float, y: float, rng: Random) -> list[Stroke]:
    size = rng.uniform(6, 14)
    return [stroke([(x, y - size / 3), (x + size / 4, y), (x + size / 3, y), (x + size, y - size)], _nib(rng))]


def ring(box: Box, rng: Random) -> list[Stroke]:
    centre = round(box.x + box.width / 2), round(box.y + box.height / 2)
    axes = round(0.6 * box.width), round(box.height * rng.uniform(1.3, 1.8))
    return [stroke([(x, y) for x, y in np.array(cv2.ellipse2Poly(centre, axes, 0, 0, 360, 20)).tolist()], _nib(rng))]


def _across(box: Box, rng: Random, rise: float, bow: float = 0.1) -> Stroke:
    """A line over the digits in a box. `rise` and `bow` are in the digits' heights."""
    left, right = box.x - rng.uniform(-1, 6), box.x + box.width + rng.uniform(-1, 6)
    middle, rise = box.y + box.height * rng.uniform(0.38, 0.62), rise * box.height / 2
    sag = box.height * rng.uniform(-bow, bow)
    return stroke([(left, middle + rise), ((left + right) / 2, middle + sag), (right, middle - rise)], _nib(rng))


def _last_digits(box: Box, rng: Random) -> Box:
    width = box.width * rng.choice([3, 4, 4, 6]) / 13
    return Box(box.x + box.width - width, box.y, width, box.height)


def _scribble(box: Box, rng: Random) -> list[Stroke]:
    step, reach = rng.uniform(0.5, 0.9) * box.height, rng.uniform(0.8, 1.3) * box.height
    turns = range(math.ceil(box.width / step) + 1)
    middle = box.y + box.height / 2
    return [
        stroke([(box.x + step * at, middle + (-1) ** at * reach * rng.uniform(0.8, 1.2)) for at in turns], _nib(rng))
    ]


def written_beside(box: Box, rng: Random) -> list[Stroke]:
    count, height = rng.choice([3, 4, 4, 12]), box.height * rng.uniform(1.1, 1.9)
    gap = box.height * rng.uniform(0.3, 1)
    baseline = box.y - gap if rng.random() < 0.7 else box.y + box.height + gap + height
    return digits(
        "".join(rng.choices("0123456789", k=count)), box.x + box.width * (1 - count / 12), baseline, height, rng
    )


CORRECTIONS: dict[str, Callable[[Box, Random], list[Stroke]]] = {
    "ruled through": lambda box, rng: [_across(box, rng, 0, 0)],
    "struck": lambda box, rng: [_across(box, rng, rng.uniform(-0.5, 0.5), 0.2)],
    "slanted": lambda box, rng: [_across(box, rng, rng.uniform(0.8, 2.2))],
    "last digits": lambda box, rng: [_across(_last_digits(box, rng), rng, rng.uniform(-0.3, 0.8))],
    "crossed": lambda box, rng: [_across(box, rng, sign * rng.uniform(1, 2)) for sign in (1, -1)],
    "scribbled": _scribble,
    "digits beside": written_beside,
}
"""Each is given the box of a number's digits."""
