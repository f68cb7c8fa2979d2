"""A page's writing as a person sees it: each printed line once, upright, level and in one piece."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median

from awbflow.domain.layout import Frame, frame
from awbflow.domain.reading import BARCODE, SPOTTER, TEXT, Line
from awbflow_match.extract import layout
from awbflow_match.extract.phrases import capitals
from awbflow_match.thresholds import CLEAR_CONFIDENCE, MOST_NEIGHBOURS

_FAX_MARGIN = 34
"""Points from the top edge, within which a fax machine prints its own line."""
_FAX_HEADER = re.compile(r"\b[0-2]?\d:[0-5]\d\b|\bP\. ?\d\d|\bFAX\b.*\d ?(?:/|OF) ?\d{1,3}$", re.IGNORECASE)
_AMOUNT = re.compile(r"[\d ,.]*\d[.,](?:\d\d(?<!\.\d\d\.\d\d)|\d ?KG)")
_STEEPEST, _SLOPE_STEP, _SLOPE_SAMPLE = 0.14, 0.005, 48
_SMALLEST_PRINT = 5
_SPECK_CONFIDENCE, _SPECK_CHARACTERS, _READ_WELL = 0.5, 9, 0.8
_READ_SURELY, _BONUS = 0.96, 1.05
_WORD_GAP = 0.8
"""In heights of the writing."""


@dataclass(eq=False, slots=True)
class Row:
    line: Line
    """Its box is as it was read."""
    frame: Frame
    """On the level page, and as high as the writing."""
    plain: str
    """Its text in capitals without accents."""
    other_readings: tuple[Line, ...] = ()

    @property
    def text(self) -> str:
        return self.line.text

    @property
    def size(self) -> float:
        return self.frame.height

    def x_of(self, position: int) -> float:
        return self.frame.left + self.frame.width * position / len(self.plain)


class Sheet:
    """The rows of a page that are written in one direction, from the top down."""

    def __init__(self, lines: Sequence[Line], page: Frame) -> None:
        self.turn = lines[0].turn
        self._page = page
        placed = _without_fax_header([(frame(line.box, line.turn), line) for line in lines], page)
        scanned = [(where, line) for where, line in placed if line.reader != TEXT]
        clear = [where for where, line in scanned if line.confidence >= _READ_WELL]
        self._slope = _slope(clear) if clear and 2 * len(scanned) > len(placed) else 0
        rows = [Row(line, self.level(where), capitals(line.text)) for where, line in placed]
        rows = [row for row in rows if not _is_speck(row)]
        if scanned and 2 * len(scanned) <= len(placed):
            self._keep(rows)
            rows = [row for row in rows if not self._is_text_misread(row)]
        self._keep(_each_once(rows) if scanned else rows)
        if scanned:
            self._keep(list(self._joined()))
        worded = [row.size for row in self.rows if len(row.plain) > 3]
        self.usual_size = median(worded) if worded else 0

    @property
    def height(self) -> float:
        return self._page.height

    def level(self, where: Frame) -> Frame:
        """Where an upright box lies once the page's skew is taken out, measured from the page's corner."""
        left, top, right, bottom = where
        page, slope = self._page, self._slope
        middle = (top + bottom) / 2 - page.top - slope * (left + right - page.left - page.right) / 2
        shift = slope * (top + bottom - page.top - page.bottom) / 2 - page.left
        half = max(bottom - top - abs(slope) * (right - left), min(bottom - top, _SMALLEST_PRINT), 0.1) / 2
        return Frame(left + shift, middle - half, right + shift, middle + half)

    def between(self, top: float, bottom: float) -> list[Row]:
        first = bisect_left(self._middles, top)
        return self.rows[first : min(bisect_right(self._middles, bottom), first + MOST_NEIGHBOURS)]

    def row_at(self, upright: Frame) -> Row | None:
        """The row that holds what some reader saw in this box."""
        here = self.level(upright)
        near = (one for one in self.between(here.top, here.bottom) if here.along(one.frame) > 0)
        return min(near, key=lambda one: abs(one.frame.middle - here.middle) - here.along(one.frame) / 10, default=None)

    def level_with(self, row: Row) -> list[Row]:
        """The others on its line, from left to right."""
        here = row.frame
        near = self.between(here.top - here.height / 2, here.bottom + here.height / 2)
        return sorted((one for one in near if one is not row and here.shares_row(one.frame)), key=_left)

    def is_in_table(self, row: Row) -> bool:
        """Whether it has figures beside it, as a line of goods does."""
        figures = sum(not any(map(str.isalpha, one.plain)) and len(one.plain) > 1 for one in self.level_with(row))
        return figures > 1 or self.is_beside_amount(row)

    def is_beside_amount(self, row: Row) -> bool:
        return any(_AMOUNT.fullmatch(one.plain) for one in self.level_with(row))

    def after(self, row: Row, reach: float) -> Row | None:
        """The next on its line. Every reach is in heights of the row's own writing."""
        here = row.frame
        ahead = next((one for one in self.level_with(row) if one.frame.left > here.right - here.height), None)
        return ahead if ahead and ahead.frame.left - here.right <= reach * here.height else None

    def before(self, row: Row, reach: float) -> Row | None:
        here = row.frame
        behind = [one for one in self.level_with(row) if one.frame.right < here.left + here.height]
        return behind[-1] if behind and here.left - behind[-1].frame.right <= reach * here.height else None

    def under(self, here: Frame, reach: float) -> Row | None:
        """The first row below. Of cells on one line, it is the one that starts nearest."""
        near = self.between(here.middle + here.height / 2, here.bottom + (reach + 1) * here.height)
        near = [one for one in near if here.along(one.frame) > 0]
        if not near or near[0].frame.top - here.bottom > reach * here.height:
            return None
        cells = (one for one in near if one.frame.middle - near[0].frame.middle < 0.6 * near[0].size)
        return min(cells, key=lambda one: abs(one.frame.left - here.left))

    def above(self, here: Frame, reach: float) -> Row | None:
        near = self.between(here.top - (reach + 1) * here.height, here.middle - here.height / 2)
        over = next((one for one in reversed(near) if here.along(one.frame) > 0), None)
        return over if over and here.top - over.frame.bottom <= reach * here.height else None

    def _keep(self, rows: list[Row]) -> None:
        self.rows = sorted(rows, key=lambda row: row.frame.top + row.frame.bottom)
        self._middles = [row.frame.middle for row in self.rows]

    def _is_text_misread(self, row: Row) -> bool:
        """Whether it is a poor reading of the file's own text, as under a stamp."""
        if row.line.reader == TEXT or row.line.confidence >= CLEAR_CONFIDENCE:
            return False
        here = row.frame
        return any(one.line.reader == TEXT and here.along(one.frame) > 0 for one in self.between(here.top, here.bottom))

    def _joined(self) -> Iterator[Row]:
        """The rows, with those that OCR broke at a space made one again."""
        taken: set[Row] = set()
        for row in sorted(self.rows, key=_left):
            pieces = [] if row in taken else [row]
            while pieces and (piece := self._next_piece(pieces[-1])) and piece not in taken:
                taken.add(piece)
                pieces.append(piece)
            if pieces:
                yield row if len(pieces) == 1 else _as_one(pieces)

    def _next_piece(self, row: Row) -> Row | None:
        left, top, right, bottom = row.frame
        size = bottom - top
        gap = _WORD_GAP * size * (2 if row.plain[-1] in ",." else 1)  # a comma is often left outside its box
        for one in self.between(top + size / 8, bottom - size / 8):
            is_next = max(left, right - 1.5 * size) < one.frame.left < right + gap
            if is_next and 0.7 < one.size / size < 1.4 and TEXT not in (row.line.reader, one.line.reader):
                return one
        return None


def sheets_of(lines: Iterable[Line], width: float, height: float) -> list[Sheet]:
    """One for each direction of visible writing, the fullest first."""
    by_turn = defaultdict(list)
    for line in lines:
        if line.reader != BARCODE and not line.hidden and line.text.strip():
            by_turn[line.turn].append(line)
    fullest = sorted(by_turn.values(), key=lambda some: -sum(len(line.text) for line in some))
    return [Sheet(some, frame((0, 0, width, height), some[0].turn)) for some in fullest]


def _left(row: Row) -> float:
    return row.frame.left


def _is_speck(row: Row) -> bool:
    """Whether it is a few dots of a shaded band or of dust, which were taken for writing."""
    is_tiny = row.size < 1.3 * _SMALLEST_PRINT and len(row.plain) <= _SPECK_CHARACTERS
    return is_tiny and row.line.confidence < _SPECK_CONFIDENCE


def _without_fax_header(placed: list[tuple[Frame, Line]], page: Frame) -> list[tuple[Frame, Line]]:
    """A fax machine's line counts the pages and names the sender of a whole transmission, not of this document."""
    edge = page.top + _FAX_MARGIN
    header = next((at for at, line in placed if page.top <= at.middle < edge and _FAX_HEADER.search(line.text)), None)
    return [one for one in placed if not header.shares_row(one[0])] if header else placed


def _slope(frames: Sequence[Frame]) -> float:
    """The skew at which most lines share rows and margins. No line can be steeper than its box allows."""
    allowed = sorted((one.height - _SMALLEST_PRINT) / max(one.width, 1) for one in frames)
    steepest = min(_STEEPEST, allowed[len(allowed) // 20])  # a stamp or a crop may lie at another angle
    sample = sorted(frames, key=lambda one: one.top)[:: len(frames) // _SLOPE_SAMPLE + 1]
    points = [(one.left, (one.left + one.right) / 2, one.middle) for one in sample]

    def in_line(slope: float) -> float:
        rows, margins = sorted([y - slope * x for _, x, y in points]), sorted([x + slope * y for x, _, y in points])
        return sum([1.5 - gap for some in (rows, margins) for a, b in pairwise(some) if (gap := b - a) < 1.5])

    steps = max(round(steepest / _SLOPE_STEP), 0)
    return max(sorted((step * _SLOPE_STEP for step in range(-steps, steps + 1)), key=abs), key=in_line)


def _each_once(rows: Sequence[Row]) -> list[Row]:
    """Of the readings of one printed line, the file's own text, or else the longest and surest."""
    kept: defaultdict[int, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.line.reader != TEXT, -row.frame.width * _trust(row.line) ** 4)):
        here = row.frame
        middle, reach = here.middle, here.height / 2
        near = (one for y in range(int(middle - reach) // 8, int(middle + reach) // 8 + 1) for one in kept.get(y, ()))
        level = (one for one in near if abs(one.frame.middle - middle) < min(reach, one.size / 2))
        over = [one for one in islice(level, MOST_NEIGHBOURS) if here.along(one.frame) > 0]
        if row.line.reader == TEXT or sum(here.along(one.frame) for one in over) <= here.width / 2:
            kept[int(middle) // 8].append(row)
        else:
            for one in over:
                one.other_readings += (row.line,)
    return [row for some in kept.values() for row in some]


def _trust(line: Line) -> float:
    """The spotter is often sure of a wrong letter, so a stronger reader that is nearly as sure goes first."""
    return line.confidence * (_BONUS if line.reader != SPOTTER and line.confidence >= _READ_SURELY else 1)


def _as_one(pieces: Sequence[Row]) -> Row:
    line = layout.as_one([piece.line for piece in pieces])
    widest = max(pieces, key=lambda piece: piece.frame.width).frame
    whole = widest._replace(left=pieces[0].frame.left, right=pieces[-1].frame.right)
    return Row(line, whole, capitals(line.text), tuple(one for piece in pieces for one in piece.other_readings))
