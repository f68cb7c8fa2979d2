"""Finds the numbers in a page's own text that are crossed out, and those that may have digits written beside them.

The page's list of marks says which numbers to look at. They are then painted without any text.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from awbflow.documents.marks.handwriting import handwriting_beside
from awbflow.documents.marks.strikes import is_struck
from awbflow.documents.marks.surroundings import HEIGHT, runs_of
from awbflow.documents.pages import boxes
from awbflow.documents.pages.display_list import Kind, Mark
from awbflow.documents.pages.drawing import Drawing
from awbflow.documents.pages.rows import CODE, NUMBER, Row
from awbflow.documents.pages.words import on_page
from awbflow.documents.readers.regions import PageImage, Region
from awbflow.domain.reading import Box, Hidden

_TYPED_OVER = re.compile(r"[-=xX/\\#*~\u2010-\u2015\u2212\u2500 ]{2,}")
_COMBINING_STROKE = re.compile("[\u0335-\u0338]")
_MAY_SHOW = None, Hidden.OBSCURED, Hidden.NO_CONTRAST  # a scribble is clutter enough to mark a number so
_DIGIT_HEIGHT = 0.72  # ems
_LONGEST = 100  # ems
_MOST_NUMBERS, _MOST_CODES = 400, 40
_WIDEST = 4000  # pixels
_GRID_POINTS = 24

# In the digits' heights.
_ABOVE, _BESIDE = 5.5, 9
_TALLEST_STROKE, _TALLEST_SCRIBBLE, _LONGEST_SLASH, _SHORTEST_RULE = 5, 3.4, 1.6, 2


@dataclass(slots=True)
class Corrections:
    struck: list[Box] = field(default_factory=list)
    unread: list[Box] = field(default_factory=list)
    """Numbers with something beside them that OCR must read."""


@dataclass(frozen=True, slots=True)
class _Number:
    row: Row
    start: float
    end: float
    """Along its baseline."""

    @property
    def height(self) -> float:
        return _DIGIT_HEIGHT * self.row.size

    @property
    def box(self) -> Box:
        word = self.row.words[0]
        return on_page(word.span, self.start, self.end, word.baseline, self.row.size)

    @property
    def core(self) -> Box:
        return boxes.grown(self.box, -0.3 * self.row.size)

    def extent(self, box: Box) -> Box:
        """A box on the page, along and down from the middle of the number's start, in the digits' heights."""
        word = self.row.words[0]
        cos, sin = word.span.direction
        corners = [(x, y) for x in box[::2] for y in box[1::2]]
        along = [(x * cos + y * sin - self.start) / self.height for x, y in corners]
        down = [(y * cos - x * sin - word.baseline) / self.height + 0.5 for x, y in corners]
        return min(along), min(down), max(along), max(down)


def find_corrections(drawing: Drawing, rows: Sequence[Row]) -> Corrections:
    found = Corrections()
    shown = [row for row in rows if row.words[0].hidden in _MAY_SHOW]
    numbers = list(
        islice((number for row in shown if row.has_number for number in _numbers(row, NUMBER)), _MOST_NUMBERS)
    )
    codes = (code for row in shown if row.has_code and not row.has_number for code in _numbers(row, CODE))
    numbers += islice(codes, _MOST_CODES)
    zones = [boxes.grown(number.box, _ABOVE * number.height) for number in numbers]
    marks_near = boxes.overlaps(zones, [mark.box for mark in drawing.marks])
    rows_near = boxes.overlaps(zones, [row.box for row in rows])
    for number, zone, hits, others in zip(numbers, zones, marks_near, rows_near, strict=True):
        marks, text = [drawing.marks[hit] for hit in hits], [rows[other] for other in others]
        if _is_typed_over(number, text) or any(_is_ruled_through(number, mark) for mark in marks):
            found.struck.append(boxes.rounded(number.box))
            continue
        marks = [mark for mark in marks if _may_be_by_hand(number, mark)]
        is_crossed = any(boxes.area(boxes.intersection(number.core, mark.box)) for mark in marks)
        has_curves = number.row.has_number and any(min(boxes.sides(mark.box)) > number.height / 3 for mark in marks)
        if is_crossed or has_curves:
            sheet, region, line = _painted(drawing, number, text)
            if is_crossed and (is_struck(sheet, region, line) or _is_scribbled(number, marks, sheet, region)):
                found.struck.append(boxes.rounded(number.box))
            elif has_curves and handwriting_beside(sheet, region):
                found.unread.append(boxes.intersection(drawing.box, zone))
    return found


def _numbers(row: Row, shape: re.Pattern[str]) -> Iterator[_Number]:
    letters = [letter for word in row.words for letter in word.letters]
    for found in shape.finditer("".join(letter[0][0] for letter in letters)):
        start, end = letters[found.start()][2], letters[found.end() - 1][3]
        if row.size < end - start < _LONGEST * row.size:
            yield _Number(row, start, end)


def _is_typed_over(number: _Number, text: Sequence[Row]) -> bool:
    """Whether dashes or crosses are typed over its digits."""
    over = (row.box for row in text if _TYPED_OVER.fullmatch(row.text) and row.words[0].span.painted)
    shared = (boxes.intersection(number.core, box) for box in over)
    is_covered = any(boxes.area(box) and max(boxes.sides(box)) > number.height for box in shared)
    return is_covered or _COMBINING_STROKE.search(number.row.text) is not None


def _is_ruled_through(number: _Number, mark: Mark) -> bool:
    """Whether it is a level line through the digits that ends with them. On a dark band, painting would not show it."""
    left, top, right, bottom = number.extent(mark.box)
    length = (number.end - number.start) / number.height
    is_through = bottom - top < 0.5 and abs(top + bottom) < 0.5
    return mark.kind is not Kind.TINT and is_through and -1 < left < length - _SHORTEST_RULE and abs(right - length) < 1


def _may_be_by_hand(number: _Number, mark: Mark) -> bool:
    """False for shading, frames and grids."""
    _, top, _, bottom = number.extent(mark.box)
    if mark.kind in (Kind.RECTANGLE, Kind.TINT):
        return bottom - top < 0.5
    is_grid = mark.kind is Kind.STROKE and mark.points <= max(_GRID_POINTS, min(boxes.sides(mark.box)) / 2)
    return bottom - top <= _TALLEST_STROKE or not is_grid


def _painted(drawing: Drawing, number: _Number, text: Sequence[Row]) -> tuple[PageImage, Region, Region]:
    """The number's surroundings without their text, upright. And where it and its line are in them."""
    words, height = number.row.words, number.height
    (cos, sin), start, end = words[0].span.direction, words[0].start, max(word.end for word in words)
    left, top = min(start, number.start) - _BESIDE * height, words[0].baseline - (0.5 + _ABOVE) * height
    length = max(end, number.end) + _BESIDE * height - left
    scale = min(HEIGHT / height, _WIDEST / length)
    matrix = (cos * scale, -sin * scale, sin * scale, cos * scale, -left * scale, -top * scale)
    glyphs = [glyph for row in text for word in row.words if word.span.painted for glyph in word.glyphs]
    pixels = drawing.paint(matrix, math.ceil(length * scale), math.ceil(2 * _ABOVE * height * scale), glyphs)

    def between(first: float, last: float) -> Region:
        return Region(((first + last) / 2 - left) * scale, len(pixels) / 2, (last - first) * scale, height * scale, 0)

    return PageImage(pixels), between(number.start, number.end), between(start, end)


def _is_scribbled(number: _Number, marks: Sequence[Mark], sheet: PageImage, region: Region) -> bool:
    """Whether a drawing that fits the number crosses it again and again, or slashes one digit."""
    curves = [mark.box for mark in marks if mark.kind in (Kind.STROKE, Kind.SHAPE)][:_MOST_NUMBERS]
    curves = [box for box in curves if min(boxes.sides(box)) > number.height / 5]
    inked = np.asarray(sheet.pixels < 170).view(np.uint8)
    slanting = (inked & ~runs_of(inked, 0, 1))[len(inked) // 2]
    length, first = region.length / region.height, region.x - region.length / 2
    for left, top, right, bottom in map(number.extent, boxes.merged(curves)):
        start, end = max(left, 0), min(right, length)
        if bottom - top <= _TALLEST_SCRIBBLE and abs(top + bottom) < 0.8 and end - start >= 0.8 * (right - left):
            over = slanting[round(first + start * region.height) : round(first + end * region.height)]
            crossings = np.count_nonzero(np.diff(over.astype(int), prepend=0) > 0)
            if crossings >= (1 if right - left <= _LONGEST_SLASH else 3):
                return True
    return False
