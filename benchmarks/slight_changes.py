"""Amendments that are easy to miss. Each gives the marks of the original and of the amended page, at a bare spot."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from benchmarks.paper import raster
from benchmarks.paper.sheet import Box, Mark, Picture, Sheet, Text

Versions = tuple[list[Mark], list[Mark]]

NONE = "none"
WIDTH, HEIGHT = 150, 20
_LETTERS = (("fail", "fall"), ("Bolton", "Botton"), ("cast", "east"), ("band", "hand"), ("bay C", "bay G"))


@dataclass(frozen=True)
class Change:
    draw: Callable[[Text, Random], Versions]
    devices: tuple[str, ...]
    """Those that can show it."""


def _letter(line: Text, rng: Random) -> Versions:
    size = rng.choice([6, 7, 8, 9])
    old, new = (replace(line, text=f"See {word} note", size=size) for word in rng.sample(rng.choice(_LETTERS), 2))
    return [old], [new]


def _comma(line: Text, rng: Random) -> Versions:
    size = rng.choice([6, 7, 8, 9])
    old, new = (replace(line, text=f"Net 1{mark}250 kg", size=size) for mark in rng.sample(",.", 2))
    return [old], [new]


def _dot(line: Text, rng: Random) -> Versions:
    return [line], [line, Box(line.x + rng.choice([-6, WIDTH - 20]), line.baseline - 3, 1.2, 1.2)]


def _shading(line: Text, rng: Random) -> Versions:
    return [line], [_band(line, rng.choice([0.08, 0.15, 0.25])), line]


def _ink_colour(line: Text, rng: Random) -> Versions:
    return [line], [replace(line, spot=True)]


def _pale_figure(line: Text, rng: Random) -> Versions:
    tone = rng.choice([0.1, 0.15, 0.25])
    return [_in_grey(line, tone)], [_in_grey(_amended(line), tone)]


def _figure_on_a_band(line: Text, rng: Random) -> Versions:
    band = _band(line, rng.choice([0.4, 0.6, 0.8]))
    return [band, _in_grey(line, band.tone + 0.2)], [band, _in_grey(_amended(line), band.tone + 0.2)]


def _pencil_strike(line: Text, rng: Random) -> Versions:
    return [line], [Box(line.x, line.baseline - 3, 70, 0.4, rng.choice([0.35, 0.5])), line]


def _amended(line: Text) -> Text:
    return replace(line, text=line.text.replace("5", "6"))


def _band(line: Text, tone: float) -> Box:
    return Box(line.x - 8, line.baseline - 14, WIDTH, HEIGHT, tone)


def _in_grey(line: Text, tone: float) -> Picture:
    return Picture(_band(line, tone), raster.ink(Sheet(WIDTH, HEIGHT, marks=[replace(line, x=8, baseline=14)]), 600))


_IN_COLOUR = ("born-digital", "flatbed-colour")
_IN_TONES = ("flatbed-grey", "born-digital", "flatbed-grey", "phone")
_ANY = (*_IN_TONES, "copier")
CHANGES = {
    "letter": Change(_letter, _ANY),
    "comma for a point": Change(_comma, _ANY),
    "lone dot": Change(_dot, _ANY),
    "shading": Change(_shading, _IN_TONES),
    "ink colour": Change(_ink_colour, _IN_COLOUR),
    "pale figure": Change(_pale_figure, _IN_TONES),
    "figure on a band": Change(_figure_on_a_band, _IN_TONES),
    "pencil strike": Change(_pencil_strike, _IN_TONES),
    NONE: Change(lambda line, _: ([line], [line]), _ANY),
}
"""The last shows how often such pages are proved the same at all."""
