"""Where things are on a page, as seen by someone who has turned it to read them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Generic, TypeVar

from awbflow.domain.layout import Frame, frame
from awbflow.domain.long_forms import is_iata_number
from awbflow.domain.reading import TEXT, Box, Line
from awbflow_match.thresholds import MOST_NEIGHBOURS, PIECE_GAP, SPREAD_GAP

Item = TypeVar("Item")

_WIDTHS_AN_EM = 2.2
_PIECE = re.compile(r"[0-9][0-9 ]{0,8}")
_PREFIX_BOX = re.compile(r"[0-9]{3}(?:[ |-]{1,3}[A-Z]{3})?[ |-]{0,2}")
_MOST_PREFIXES, _MOST_BOXES = 20, 5
_ENDS_IN_PIECE = re.compile(r"[^0-9]*[0-9][0-9 ]{0,8}")


class TooManyNumbers(Exception):
    """A page holds more numbers than any real one, and comparing them all would take for ever."""


def box_of(upright: Frame, turn: int) -> Box:
    left, top, right, bottom = frame(upright, -turn)
    return round(left, 2), round(top, 2), round(right, 2), round(bottom, 2)


def part(line: Line, start: int, end: int) -> Frame:
    """The frame of some of a line's characters, taking all to be of one width."""
    left, top, right, bottom = frame(line.box, line.turn)
    step = (right - left) / len(line.text)
    return Frame(left + start * step, top, left + end * step, bottom)


def em(line: Line) -> float:
    """The height of the writing. That of its box would do, but a long skewed line has a tall box."""
    whole = frame(line.box, line.turn)
    return max(min(whole.height, _WIDTHS_AN_EM * whole.width / len(line.text)), 0.1)


class Rows(Generic[Item]):
    """Finds what lies at some height without looking at the whole page."""

    def __init__(self, items: Iterable[tuple[Frame, Item]]) -> None:
        self._items = sorted(items, key=lambda item: item[0].middle)
        self._middles = [where.middle for where, _ in self._items]

    def between(self, top: float, bottom: float) -> list[tuple[Frame, Item]]:
        first, last = bisect_left(self._middles, top), bisect_right(self._middles, bottom)
        if last - first > MOST_NEIGHBOURS:
            raise TooManyNumbers
        return self._items[first:last]


def joined(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines, with the pieces of a number that is written in a row of boxes made one line again."""
    pieces: list[Line] = []
    for line in _with_airports(list(lines)):
        if pieces and not (_PIECE.fullmatch(line.text) and _follows(pieces[-1], line)):
            yield pieces[0] if len(pieces) == 1 else as_one(pieces)
            pieces = []
        pieces.append(line)
    if pieces:
        yield as_one(pieces)


def _with_airports(lines: list[Line]) -> list[Line]:
    """The lines, with an air waybill's typed boxes for prefix, airport and serial made one. OCR joins a scan's."""
    for first in [line for line in lines if line.reader == TEXT and _PREFIX_BOX.fullmatch(line.text)][:_MOST_PREFIXES]:
        here = frame(first.box, first.turn)
        level = ((frame(line.box, line.turn), line) for line in lines if (line.reader, line.turn) == (TEXT, first.turn))
        ahead = [(there, line) for there, line in level if there.left > here.left and here.shares_row(there)]
        row = [first]
        for there, line in sorted(ahead, key=itemgetter(0))[:_MOST_BOXES]:
            if there.left - here.right > SPREAD_GAP * here.height:
                break
            here, row = there, [*row, line]
            if is_iata_number((whole := as_one(row)).text):
                lines = [whole if one is first else one for one in lines if one not in row[1:]]
                break
    return lines


def _follows(one: Line, other: Line) -> bool:
    if (one.reader, one.look, one.turn) != (other.reader, other.look, other.turn):
        return False
    first, second = frame(one.box, one.turn), frame(other.box, other.turn)
    is_level = first.across(second) > 0.75 * max(first.height, second.height)
    is_next = 0 <= second.left - first.right <= PIECE_GAP * first.height
    return is_level and is_next and _ENDS_IN_PIECE.fullmatch(one.text) is not None


def as_one(pieces: Sequence[Line]) -> Line:
    lefts, tops, rights, bottoms = zip(*(piece.box for piece in pieces), strict=True)
    doubts, offset = [], 0
    for piece in pieces:
        doubts += [replace(doubt, index=doubt.index + offset) for doubt in piece.doubts]
        offset += len(piece.text) + 1
    return replace(
        pieces[0],
        text=" ".join(piece.text for piece in pieces),
        box=(min(lefts), min(tops), max(rights), max(bottoms)),
        confidence=min(piece.confidence for piece in pieces),
        doubts=tuple(doubts),
    )
