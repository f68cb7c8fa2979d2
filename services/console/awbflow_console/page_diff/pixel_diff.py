"""Finds where two aligned page images differ, by the measures that prove a repeat."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import cv2
import numpy as np

from awbflow.documents.compare import marks
from awbflow.documents.compare.diff_regions import Place, diff_regions
from awbflow.documents.compare.filters import Image, boxes_of, dilate
from awbflow.documents.compare.layers import Pair
from awbflow.documents.compare.punctuation import doubtful_dots
from awbflow.documents.compare.reread import PlaceReader, Readers
from awbflow.documents.compare.residual import residual_of
from awbflow.documents.compare.text_lines import lines_of, runs_across

_MOST_READ, _MOST_READ_IN_NOISE, _STRONGEST = 24, 40, 4
_SURE, _FAIRLY_SURE = 0.9, 0.7
_NEAR, _INKED = 5, 60
_GLYPH = 13  # half of a small one's side
_CELL, _GAP = 4, 9  # marks within this many cells of each other are one

Area = tuple[int, int, int, int]
"""Left, top, right and bottom, in the pair's frame."""


@dataclass(frozen=True)
class Spot:
    area: Area
    is_sure: bool
    weight: float
    """The greater, the likelier a change."""


class PixelDiff:
    def __init__(self, pair: Pair, readers: Readers) -> None:
        self._pair = pair
        images = [pair.fixed.print, pair.moved.print, pair.fixed.ink, pair.moved.ink]
        self._is_sideways = not runs_across(images[0])
        if self._is_sideways:
            images = [cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE) for image in images]
        self._lines = lines_of(images[0], images[1], max(pair.fixed.grain, pair.moved.grain))
        self._residue = residual_of(images[0], images[1])
        self._survey = diff_regions(self._residue, self._lines)
        self._reader = PlaceReader(readers.recogniser, (images[2], images[3]), self._lines)

    @cached_property
    def turn(self) -> int:
        """The clockwise degrees that bring the frame upright."""
        return 90 * self._is_sideways + 180 * self._reader.is_upside_down()

    @property
    def is_thorough(self) -> bool:
        """Whether any changed figure would have shown, and been read."""
        is_clear = self._survey.is_legible and len(self._survey.suspects) <= _MOST_READ
        return is_clear and not self._pair.is_obscured and not self._pair.has_faint_print

    def of_marks(self) -> list[Spot]:
        """Marks and colours that differ between the pages."""
        pair = self._pair
        sure = self._joined([*marks.plain_marks(pair), *marks.other_colours(pair)])
        pale = self._joined(marks.stray_marks(pair))
        return [Spot(area, True, 2) for area in sure] + [Spot(area, False, 0.5) for area in pale]

    def in_print(self) -> list[Spot]:
        """Where the printed text differs. A place within the pair's noise that reads alike on both is left out."""
        found, spots = self._survey, []
        dots = doubtful_dots(self._lines.strokes, self._residue, found.noise)[:_MOST_READ]
        weak = [*found.runners_up, *(Place(dot.x, dot.y, 0) for dot in dots)]
        is_quiet = len(found.suspects) <= _MOST_READ  # among many places, some are confidently misread
        for place in _one_per_character([*self._worth_reading(), *weak]):
            readings, is_strong = self._reader.read(place.x, place.y), place.strength > found.tolerance
            sureness = readings.confidence if readings and not readings.agree_here else 0
            is_in_figure = bool(readings and readings.has_digits)
            is_suspect = is_strong or (is_in_figure and place.strength > found.figure_tolerance)
            if is_suspect or sureness >= _FAIRLY_SURE or (readings and readings.dispute_a_figure):
                is_sure = bool(is_quiet and is_strong and readings and readings.differ_plainly and sureness >= _SURE)
                weight = min(place.strength, 1) / 2 + sureness * (1 + is_in_figure)
                spots.append(Spot(self._around(place), is_sure, weight))
        return spots

    def _worth_reading(self) -> list[Place]:
        """The places to read. On a poor copy the strongest are specks, so those with type on both go first."""
        if len(suspects := self._survey.suspects) <= _MOST_READ:
            return suspects
        in_type = (place for place in suspects if self._is_in_type(place))
        return [*islice(_one_per_character(in_type), _MOST_READ_IN_NOISE), *suspects[:_STRONGEST]]

    def _is_in_type(self, place: Place) -> bool:
        near = tuple(slice(max(at - _NEAR, 0), at + _NEAR + 1) for at in (place.y, place.x))
        is_on_both = all(ink[near].max() > _INKED for ink in self._residue.inks)
        return bool(is_on_both and self._lines.strokes[near].any() and self._reader.box_at(place.x, place.y))

    def _around(self, place: Place) -> Area:
        x, y = (place.y, len(self._pair.clear) - 1 - place.x) if self._is_sideways else (place.x, place.y)
        return x - _GLYPH, y - _GLYPH, x + _GLYPH, y + _GLYPH

    def _joined(self, kinds: Iterable[Image]) -> list[Area]:
        """Joins nearby boxes, such as the strokes of one signature or word."""
        mask = np.zeros([side // _CELL + 1 for side in self._pair.clear.shape], np.uint8)
        for left, top, width, height in (box for boxes in kinds for box in (boxes // _CELL).tolist()):
            mask[top : top + height + 1, left : left + width + 1] = 1
        rim = _CELL * (_GAP // 2 - 1)
        boxes = _CELL * boxes_of(dilate(mask, _GAP)) if mask.any() else np.zeros((0, 4), int)
        return [(x + rim, y + rim, x + width - rim, y + height - rim) for x, y, width, height in boxes.tolist()]


def _one_per_character(places: Iterable[Place]) -> Iterator[Place]:
    """Keeps only the first place in each character."""
    seen: list[Place] = []
    for place in places:
        if all(max(abs(place.x - other.x), abs(place.y - other.y)) > 2 * _NEAR for other in seen):
            seen.append(place)
            yield place
