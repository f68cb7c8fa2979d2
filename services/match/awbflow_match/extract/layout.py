"""Where things are on a page, as seen by someone who has turned it to read them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from awbflow.domain.layout import Frame, frame
from awbflow.domain.reading import Box, Line
from awbflow_match.thresholds import MOST_NEIGHBOURS, PIECE_GAP

Item = TypeVar("Item")

_WIDTHS_AN_EM = 2.2
_PIECE = re.compile(r"[0-9][0-9 ]{0,8}")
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
    for line in lines:
        if pieces and not (_PIECE.fullmatch(line.text) and _follows(pieces[-1], line)):
            yield pieces[0] if len(pieces) == 1 else as_one(pieces)
            pieces = []
        pieces.append(line)
    if pieces:
        yield as_one(pieces)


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
