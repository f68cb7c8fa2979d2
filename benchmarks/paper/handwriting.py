"""What people add by hand: strikes, corrections, sticky notes and pencilled remarks."""

import math
from itertools import pairwise
from random import Random

from benchmarks.paper import raster, words
from benchmarks.paper.sheet import Box, Picture, Sheet, Stroke

Point = tuple[float, float]
# Pen strokes on a grid 4 wide and 8 high. A pair of figures is a point, and a comma lifts the pen.
STROKES = {
    "0": "20 01 07 28 47 41 20", "1": "12 30, 30 28", "2": "02 10 40 43 08, 08 48", "3": "01 30 42 24, 24 45 47 28 07",
    "4": "20 05, 05 45, 32 38", "5": "40 10, 10 04, 04 33 46 38 07", "6": "30 12 06 28 47 44 05",
    "7": "00 40, 40 18, 14 44", "8": "41 20 01 13 45 47 28 07 05 33 41", "9": "41 20 01 04 34 41, 41 45 28",
    "A": "08 20, 20 48, 15 45", "W": "00 18, 18 23, 23 38, 38 50", "B": "00 08, 00 40 43 14, 14 45 48 08", " ": "",
}  # fmt: skip


def write(sheet: Sheet, rng: Random, x: float, baseline: float, text: str, height: float) -> None:
    unit, slant = height / 8, rng.uniform(0, 0.25)
    for character in text:
        drop = rng.uniform(-0.5, 0.5)
        for stroke in filter(None, STROKES[character].split(",")):
            grid = [(int(a) + rng.uniform(-0.2, 0.2), int(b) - 8 + drop) for a, b in map(tuple, stroke.split())]
            points = [(x + (across - slant * down) * unit, baseline + down * unit) for across, down in grid]
            sheet.add(Stroke(_rounded(_rounded(points)), 0.9, spot=True))
        x += unit * rng.uniform(5.4, 6.2)


def strike(sheet: Sheet, rng: Random, box: Box, by_hand: bool) -> None:
    middle = box.y + box.height * 0.52
    if not by_hand:
        sheet.add(Box(box.x + 3, middle - 0.4, box.width - 6, 0.8))
        return
    for _ in range(rng.choice([1, 1, 2])):
        rise = rng.uniform(-0.22, 0.22) * box.height
        points = [
            (box.x + box.width * step / 6, middle + rise * (step / 3 - 1) + rng.uniform(-0.5, 0.5)) for step in range(7)
        ]
        sheet.add(Stroke(points, rng.uniform(0.8, 1.3), spot=True))


def sticky_note(sheet: Sheet, rng: Random, awb: str) -> None:
    x, y = rng.uniform(60, sheet.width - 220), rng.uniform(0.6, 0.72) * sheet.height
    sheet.add(Box(x, y, 170, 110, 0, spot=True), Box(x + 2, y + 2, 170, 110, 0.3), Box(x, y, 170, 110, 0.12))
    write(sheet, rng, x + 12, y + 36, "AWB", 16)
    write(sheet, rng, x + 10, y + 70, words.in_fours(awb), 14)


def pencil(sheet: Sheet, rng: Random) -> None:
    """A few joined-up words, too hasty to read."""
    note = Sheet(230, 60)
    for baseline in (22, 48)[: rng.randint(1, 2)]:
        x = 6.0
        while x < rng.uniform(90, 170):
            points = []
            for _ in range(rng.randint(3, 7)):
                height = rng.choice([5, 5, 6, 6, 14, -9])
                for turn in (step * math.pi / 5 for step in range(10)):
                    points.append((x + turn + 2 * math.sin(turn), baseline - height * (1 - math.cos(turn)) / 2))
                x += 2 * math.pi
            note.add(Stroke(points, 0.8))
            x += 9
    box = Box(rng.uniform(40, sheet.width - 270), rng.uniform(40, sheet.height - 120), 230, 60, rng.uniform(0.4, 0.65))
    sheet.add(Picture(box, raster.ink(note, 216)))


def _rounded(points: list[Point]) -> list[Point]:
    """Cut each corner, as a moving pen does."""
    cuts = [(ax + (bx - ax) * t, ay + (by - ay) * t) for (ax, ay), (bx, by) in pairwise(points) for t in (0.25, 0.75)]
    return [points[0], *cuts, points[-1]]
