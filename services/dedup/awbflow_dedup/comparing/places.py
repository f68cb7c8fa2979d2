"""The glyph-sized places where two pages differ by enough to hide a changed character."""

from dataclasses import dataclass

import numpy as np

from awbflow_dedup.comparing.imaging import Image, above, blobs, highest
from awbflow_dedup.comparing.lines import Lines
from awbflow_dedup.comparing.small_print import SmallPrint

_LEAST_CLARITY, _LEAST_PROSE_CLARITY = 5, 3.5
_PROSE = 0.48
_CELL = 16
_STROKE = 0.62  # no device's noise explains this much
_OUTLANDISH = 2.6  # times the pair's noise
_FAINTEST, _FAINTEST_OUTLIER = 0.12, 0.24
_DOT = (8, 11)
_DOTS_READ = 5


@dataclass(frozen=True, slots=True)
class Place:
    x: int
    y: int
    strength: float


@dataclass(frozen=True, slots=True)
class Survey:
    suspects: list[Place]
    """The strongest first. The pages are the same only if each of them reads alike on both."""
    dots: list[Place]
    """Points and commas, which must read alike where they stand among figures."""
    tolerance: float
    """A place that is stronger than this is a difference, however it reads."""
    is_legible: bool


def subtlest_change(clarity: Image) -> Image:
    """The strength of the most alike digits, such as a bold 6 and 8, at this clarity."""
    strength: Image = np.clip(0.06 * (clarity - 2), _FAINTEST, 0.4)
    return strength


def survey(strength: Image, lines: Lines, small_print: SmallPrint) -> Survey:
    noise = _noise(strength, lines.strokes)
    known = lines.clarities[np.isfinite(lines.clarities)]
    # Lone characters and lines that run the other way are taken to be as poor as the page's poorer lines.
    usual = float(np.percentile(known, 20)) if len(known) else 0
    levels = subtlest_change(np.nan_to_num(np.concatenate([[usual], lines.clarities]), nan=usual))
    tolerance = min(_STROKE, max(_OUTLANDISH * noise, _FAINTEST_OUTLIER))
    levels = np.minimum(levels, tolerance)
    suspects = []
    for place in _peaks(strength, levels.min()):
        label = _line_at(place, lines)
        if place.strength > (min(_PROSE, tolerance) if small_print.is_prose(label, place.x) else levels[label]):
            suspects.append(place)
    least = np.full(len(lines.clarities), float(_LEAST_CLARITY))
    least[[label - 1 for label, figures in small_print.figures.items() if not figures]] = _LEAST_PROSE_CLARITY
    is_legible = bool(len(known)) and not (lines.clarities < least).any()
    return Survey(
        sorted(suspects, key=lambda place: -place.strength), _dots(strength, lines, noise), tolerance, is_legible
    )


def _noise(strength: Image, strokes: Image) -> float:
    """What one glyph in twenty shows on this pair."""
    middles = slice(_CELL // 2, None, _CELL)
    printed = highest(strength, _CELL)[middles, middles][highest(strokes, _CELL)[middles, middles] > 0]
    return float(np.percentile(printed, 95)) if len(printed) else 0


def _peaks(strength: Image, least: float) -> list[Place]:
    ys, xs = np.nonzero((strength > least) & (strength == highest(strength, 11)))
    if len(xs) > 5000:  # plateaus, or pages that have little in common
        strongest = np.argsort(-strength[ys, xs])[:5000]
        ys, xs = ys[strongest], xs[strongest]
    return [Place(*found) for found in zip(xs.tolist(), ys.tolist(), strength[ys, xs].tolist(), strict=True)]


def _line_at(place: Place, lines: Lines) -> int:
    return int(lines.labels[max(place.y - 2, 0) : place.y + 3, place.x].max())


def _dots(strength: Image, lines: Lines, noise: float) -> list[Place]:
    """A comma differs from a point by less than any two digits do, so those that differ most are always read."""
    _, boxes = blobs(above(lines.strokes, 0))
    found = []
    for left, top, width, height, _ in boxes[(boxes[:, 2] <= _DOT[0]) & (boxes[:, 3] <= _DOT[1])].tolist():
        x, bottom = left + width // 2, top + height
        is_clear = not (lines.strokes[max(top - 5, 0) : top, x].any() or lines.strokes[bottom : bottom + 5, x].any())
        if is_clear:  # and so not the dot of an i
            most = float(strength[max(top - 3, 0) : bottom + 3, max(left - 1, 0) : left + width + 1].max())
            found.append(Place(x, top + height // 2, most))
    found = [dot for dot in found if dot.strength > max(noise, _FAINTEST)]
    return sorted(found, key=lambda dot: -dot.strength)[:_DOTS_READ]
