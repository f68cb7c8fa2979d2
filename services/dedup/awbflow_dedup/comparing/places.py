"""The glyph-sized places where two pages differ by enough to hide a changed character."""

from dataclasses import dataclass
from operator import itemgetter

import cv2
import numpy as np

from awbflow_dedup.comparing.imaging import Image, highest
from awbflow_dedup.comparing.lines import Lines
from awbflow_dedup.comparing.small_print import SmallPrint

_LEAST_CLARITY, _LEAST_PROSE_CLARITY = 5, 3.5
_PROSE = 0.48
_CELL = 16
_STROKE = 0.62  # no device's noise explains this much
_UNUSUAL, _OUTLANDISH = 1.35, 2.6  # times the pair's noise
_FAINTEST_UNUSUAL, _RUNNERS_UP = 0.18, 5
_FAINTEST, _FAINTEST_OUTLIER = 0.12, 0.24


@dataclass(frozen=True, slots=True)
class Place:
    x: int
    y: int
    strength: float


@dataclass(frozen=True, slots=True)
class Survey:
    suspects: list[Place]
    """The strongest first. The pages are the same only if each of them reads alike on both."""
    runners_up: list[Place]
    """Too weak for a changed digit, but the most unusual of the rest. A t for an l may be among them."""
    noise: float
    tolerance: float
    """A place that is stronger than this is a difference, however it reads."""
    is_legible: bool


def subtlest_change(clarity: Image) -> Image:
    """The strength of the most alike digits, such as a bold 6 and 8, at this clarity."""
    strength: Image = np.clip(0.055 * (clarity - 2), _FAINTEST, 0.37)
    return strength


def survey(strength: Image, lines: Lines, small_print: SmallPrint) -> Survey:
    noise = _noise(strength, lines.strokes)
    known = lines.clarities[np.isfinite(lines.clarities)]
    # Lone characters and lines that run the other way are taken to be as poor as the page's poorer lines.
    usual = float(np.percentile(known, 20)) if len(known) else 0
    levels = subtlest_change(np.nan_to_num(np.concatenate([[usual], lines.clarities]), nan=usual))
    tolerance = min(_STROKE, max(_OUTLANDISH * noise, _FAINTEST_OUTLIER))
    levels = np.minimum(levels, tolerance)
    unusual = max(_UNUSUAL * noise, _FAINTEST_UNUSUAL)
    suspects, others = [], []
    for place in sorted(_peaks(strength, min(levels.min(), unusual)), key=lambda place: -place.strength):
        label = _line_at(place, lines)
        if place.strength > (min(_PROSE, tolerance) if small_print.is_prose(label, place.x) else levels[label]):
            suspects.append(place)
        elif label and place.strength > unusual and not small_print.is_prose(label, place.x):
            others.append(place)
    least = np.full(len(lines.clarities), float(_LEAST_CLARITY))
    least[[label - 1 for label, figures in small_print.figures.items() if not figures]] = _LEAST_PROSE_CLARITY
    is_legible = bool(len(known)) and not (lines.clarities < least).any()
    return Survey(suspects, others[:_RUNNERS_UP], noise, tolerance, is_legible)


def _noise(strength: Image, strokes: Image) -> float:
    """What one glyph in twenty shows on this pair."""
    middles = slice(_CELL // 2, None, _CELL)
    printed = highest(strength, _CELL)[middles, middles][highest(strokes, _CELL)[middles, middles] > 0]
    return float(np.percentile(printed, 95)) if len(printed) else 0


def _peaks(strength: Image, least: float) -> list[Place]:
    levels = cv2.convertScaleAbs(strength, alpha=125)
    ys, xs = np.divmod(np.flatnonzero((levels >= int(125 * least)) & (levels == highest(levels, 11))), levels.shape[1])
    if len(xs) > 5000:  # plateaus, or pages that have little in common
        strongest = np.argsort(-strength[ys, xs])[:5000]
        ys, xs = ys[strongest], xs[strongest]
    peaks: dict[tuple[int, int], Place] = {}
    for x, y, height in sorted(
        zip(xs.tolist(), ys.tolist(), strength[ys, xs].tolist(), strict=True), key=itemgetter(2)
    ):
        peaks[x // 8, y // 8] = Place(x, y, height)  # one for a plateau
    return list(peaks.values())


def _line_at(place: Place, lines: Lines) -> int:
    return int(lines.labels[max(place.y - 2, 0) : place.y + 3, place.x].max())
