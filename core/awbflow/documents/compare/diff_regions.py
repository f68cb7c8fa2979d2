"""The glyph-sized places where two pages differ by enough to hide a changed character."""

from dataclasses import dataclass, replace
from operator import itemgetter

import cv2
import numpy as np

from awbflow.documents.compare.filters import Image, dilate
from awbflow.documents.compare.residual import Residual
from awbflow.documents.compare.text_lines import Lines

_LEAST_CLARITY, _LEAST_LONE_CLARITY = 5, 4.5
_CELL = 16
_CHARACTER = (6.5, 40)
_SMALL_LETTER = 0.17
_COMMA = 0.26  # its tail is a hairline, even in large type
_STROKE = 0.62  # no device's noise explains this much
_UNUSUAL, _OUTLANDISH_IN_FIGURES, _OUTLANDISH = 1.35, 2.0, 2.6  # times the pair's noise
_FAINTEST_UNUSUAL, _RUNNERS_UP = 0.18, 5
_FAINTEST, _FAINTEST_OUTLIER = 0.12, 0.24


@dataclass(frozen=True, slots=True)
class Place:
    x: int
    y: int
    strength: float
    least: float = 0
    """The strength of the most alike letters here, such as a t and an l."""
    is_small: bool = False


@dataclass(frozen=True, slots=True)
class DiffRegions:
    suspects: list[Place]
    """Strong enough for a changed digit, the strongest first."""
    runners_up: list[Place]
    """Too weak for a changed digit, but the most unusual of the rest."""
    slight: list[Place]
    """Every place that differs by as much as a letter or a punctuation mark can."""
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


def subtlest_letter(clarity: Image, noise: float) -> Image:
    """The same for letters, such as a bold b and h. Noise adds to it."""
    strength: Image = np.clip(0.028 * (clarity - 2) + 0.2 * noise, _FAINTEST, 0.33)
    return strength


def diff_regions(residue: Residual, lines: Lines, small: float = 0) -> DiffRegions:
    """In lines lower than `small`, far weaker places are among the slight ones."""
    noise = _noise(residue.strength, lines.strokes)
    tolerance = min(_STROKE, max(_OUTLANDISH * noise, _FAINTEST_OUTLIER))
    unusual = max(_UNUSUAL * noise, _FAINTEST_UNUSUAL)
    clarities, is_lone = _clarities(lines)
    levels = np.minimum(subtlest_change(clarities), np.where(is_lone, min(unusual, tolerance), tolerance))
    letter_levels = np.minimum(subtlest_letter(clarities, noise), levels)
    is_small = np.append(False, np.isfinite(lines.clarities) & (lines.heights < small))
    gates = np.minimum(letter_levels, np.where(is_small, _SMALL_LETTER, _COMMA))
    suspects: list[Place] = []
    others: list[Place] = []
    slight: list[Place] = []
    for place in sorted(_peaks(residue.strength, min(gates.min(), unusual)), key=lambda place: -place.strength):
        if place.strength <= tolerance and lines.rules[place.y, place.x]:
            continue  # devices thin and fray a rule, which holds no character
        label = _line_at(place, lines)
        if place.strength > gates[label]:
            slight.append(replace(place, least=float(letter_levels[label]), is_small=bool(is_small[label])))
        if place.strength > levels[label]:
            suspects.append(place)
        elif label and place.strength > unusual:
            others.append(place)
    is_legible = bool(np.isfinite(lines.clarities).any() and not (lines.clarities < _LEAST_CLARITY).any())
    is_legible = is_legible and not (clarities[is_lone] < _LEAST_LONE_CLARITY).any()
    return DiffRegions(suspects, others[:_RUNNERS_UP], slight, noise, tolerance, is_legible)


def _clarities(lines: Lines) -> tuple[Image, Image]:
    """For each label, its clarity, and whether it is a lone character."""
    is_line = np.isfinite(lines.clarities)
    if not is_line.any():
        return np.zeros(len(is_line) + 1), np.zeros(len(is_line) + 1, bool)
    # What is no line is taken to be as poor as the page's poorer lines.
    poor = np.percentile(lines.clarities[is_line], 20)
    # Lone characters and those of a sideways line have no measured blur, and may be the smallest on the page.
    is_lone = ~is_line & (lines.heights >= _CHARACTER[0]) & (lines.widths <= _CHARACTER[1]) & (lines.widths > 2)
    blur = np.median(lines.heights[is_line] / lines.clarities[is_line])
    own = np.select([is_line, is_lone], [lines.clarities, np.minimum(poor, lines.heights / blur)], poor)
    return np.append(poor, own), np.append(False, is_lone)


def _noise(strength: Image, strokes: Image) -> float:
    """What one glyph in twenty shows on this pair."""
    middles = slice(_CELL // 2, None, _CELL)
    printed = dilate(strength, _CELL)[middles, middles][dilate(strokes, _CELL)[middles, middles] > 0]
    return float(np.percentile(printed, 95)) if len(printed) else 0


def _peaks(strength: Image, least: float) -> list[Place]:
    levels = cv2.convertScaleAbs(strength, alpha=125)
    ys, xs = np.divmod(np.flatnonzero((levels >= int(125 * least)) & (levels == dilate(levels, 11))), levels.shape[1])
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
