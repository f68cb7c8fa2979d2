"""The glyph-sized places where two pages differ by enough to hide a changed character."""

from dataclasses import dataclass
from operator import itemgetter

import cv2
import numpy as np

from awbflow.comparing.imaging import Image, highest
from awbflow.comparing.lines import Lines
from awbflow.comparing.residue import Residue
from awbflow.comparing.small_print import SmallPrint

_LEAST_CLARITY, _LEAST_PROSE_CLARITY = 5, 3.5
_PROSE = 0.48
_CELL = 16
_PALE = (14, 40)  # above the paper's grain, and too faint to make a line
_CHARACTER = (9, 40)
_STROKE = 0.62  # no device's noise explains this much
_UNUSUAL, _OUTLANDISH_IN_FIGURES, _OUTLANDISH = 1.35, 2.0, 2.6  # times the pair's noise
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
    in_prose: list[Place]
    """The same for small print, where a lone digit may have been taken for a letter."""
    noise: float
    tolerance: float
    """A place that is stronger than this is a difference, however it reads."""
    is_legible: bool

    @property
    def figure_tolerance(self) -> float:
        """The tolerance in a figure. The reader may see one digit in two poor copies of different ones."""
        return max(_OUTLANDISH_IN_FIGURES * self.noise, _FAINTEST_OUTLIER)


def subtlest_change(clarity: Image) -> Image:
    """The strength of the most alike digits, such as a bold 6 and 8, at this clarity."""
    strength: Image = np.clip(0.055 * (clarity - 2), _FAINTEST, 0.37)
    return strength


def survey(residue: Residue, lines: Lines, small_print: SmallPrint) -> Survey:
    noise = _noise(residue.strength, lines.strokes)
    tolerance = min(_STROKE, max(_OUTLANDISH * noise, _FAINTEST_OUTLIER))
    unusual = max(_UNUSUAL * noise, _FAINTEST_UNUSUAL)
    levels = np.minimum(_levels(lines, unusual), tolerance)
    suspects: list[Place] = []
    others: list[Place] = []
    in_prose: list[Place] = []
    is_legible = bool(np.isfinite(lines.clarities).any())
    for place in sorted(_peaks(residue.strength, min(levels.min(), unusual)), key=lambda place: -place.strength):
        if place.strength <= tolerance and lines.rules[place.y, place.x]:
            continue  # devices thin and fray a rule, which holds no character
        label = _line_at(place, lines)
        if not label and place.strength > unusual and _is_in_pale_print(place, residue):
            is_legible = False
        is_prose = small_print.is_prose(label, place.x)
        if place.strength > (min(_PROSE, tolerance) if is_prose else levels[label]):
            suspects.append(place)
        elif label and place.strength > unusual:
            (in_prose if is_prose else others).append(place)
    least = np.full(len(lines.clarities), float(_LEAST_CLARITY))
    least[[label - 1 for label, figures in small_print.figures.items() if not figures]] = _LEAST_PROSE_CLARITY
    is_legible = is_legible and not (lines.clarities < least).any()
    return Survey(suspects, others[:_RUNNERS_UP], in_prose[:_RUNNERS_UP], noise, tolerance, is_legible)


def _levels(lines: Lines, unusual: float) -> Image:
    """How little a changed digit may show, for each label."""
    is_line = np.isfinite(lines.clarities)
    if not is_line.any():
        return np.full(len(is_line) + 1, _FAINTEST)
    # What is no line is taken to be as poor as the page's poorer lines.
    levels = np.repeat(subtlest_change(np.percentile(lines.clarities[is_line], [20])), len(is_line) + 1)
    own = levels[1:]
    own[is_line] = subtlest_change(lines.clarities[is_line])
    # Lone characters and those of a sideways line have no measured blur, and may be the smallest on the page.
    is_narrow = ~is_line & (lines.heights >= _CHARACTER[0]) & (lines.widths <= _CHARACTER[1])
    blur = np.median(lines.heights[is_line] / lines.clarities[is_line])
    own[is_narrow] = np.minimum(own, subtlest_change(lines.heights / blur))[is_narrow].clip(max=unusual)
    return levels


def _is_in_pale_print(place: Place, residue: Residue) -> bool:
    around = slice(max(place.y - 4, 0), place.y + 5), slice(max(place.x - 4, 0), place.x + 5)
    return all(_PALE[0] <= ink[around].max() <= _PALE[1] for ink in residue.inks)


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
