"""Joins a number that was found in pieces, having wide gaps or a row of boxes, so that it is read again as one line."""

import math
import re
from collections.abc import Iterator, Sequence

from awbflow.documents.readers.recognition import Recognition
from awbflow.documents.readers.regions import Region
from awbflow.domain.long_forms import iata_numbers

_PIECE = re.compile(r"(?:[0-9][ .-]{0,2}){1,11}")
_ENDS_IN_PIECE = re.compile(r"(?<![0-9])(?:[0-9][ .-]{0,2}){1,11}$")
_WIDEST_GAP, _LEVEL = 3.2, 0.45  # letter heights
_DIGITS = range(10, 17)
_MOST_PIECES = 600
_PREFIX_BOX = re.compile(r"[0-9]{3}(?:[ *-]{0,3}[A-Z]{3})?[ *-]{0,2}")
_MOST_PREFIXES, _MOST_BOXES, _LONGEST_BOX = 20, 3, 16


def joined_regions(spotted: Sequence[Recognition]) -> Iterator[Region]:
    """Each row of neighbouring pieces whose digits add up to about one number."""
    yield from _with_airports(spotted)
    pieces = [seen for seen in spotted if _PIECE.fullmatch(seen.text)][:_MOST_PIECES]
    after = {}
    for seen in spotted:
        if _ENDS_IN_PIECE.search(seen.text):
            near = [
                (gap, at) for at, piece in enumerate(pieces) if (gap := _gap(seen.region, piece.region)) is not None
            ]
            if near:
                after[seen.region] = pieces[min(near)[1]]
    followers = {piece.region for piece in after.values()}
    for first in spotted:
        if first.region in after and first.region not in followers:
            row = [first]
            while row[-1].region in after and len(row) < _DIGITS.stop:
                row.append(after[row[-1].region])
            written = _ENDS_IN_PIECE.findall(first.text)[0] + "".join(piece.text for piece in row[1:])
            if sum(map(str.isdigit, written)) in _DIGITS:
                yield _spanning(first.region, row[-1].region)


def _with_airports(spotted: Sequence[Recognition]) -> Iterator[Region]:
    """Each row of boxes that has an air waybill's prefix, airport and serial."""
    short = [seen for seen in spotted if len(seen.text) <= _LONGEST_BOX][:_MOST_PIECES]
    for first in [seen for seen in short if _PREFIX_BOX.fullmatch(seen.text)][:_MOST_PREFIXES]:
        last, text = first, first.text
        for _ in range(_MOST_BOXES):
            near = [(gap, at) for at, one in enumerate(short) if (gap := _gap(last.region, one.region)) is not None]
            if not near:
                break
            last = short[min(near)[1]]
            if any(iata_numbers(text := f"{text} {last.text}")):
                yield _spanning(first.region, last.region)
                break


def _gap(one: Region, other: Region) -> float | None:
    """From the end of one to the start of the other, if that is next to it on the same row."""
    dx, dy = other.x - one.x, other.y - one.y
    if math.hypot(dx, dy) > (one.length + other.length) / 2 + (_WIDEST_GAP + _LEVEL) * one.height:  # as nearly all are
        return None
    if other is one or one.turn != other.turn or not 0.75 < one.height / other.height < 1.33:
        return None
    cos, sin = one.direction
    gap = dx * cos + dy * sin - (one.length + other.length) / 2
    is_next = -one.height / 2 < gap < _WIDEST_GAP * one.height and abs(dy * cos - dx * sin) < _LEVEL * one.height
    return gap if is_next else None


def _spanning(first: Region, last: Region) -> Region:
    dx, dy = last.x - first.x, last.y - first.y
    through = Region(first.x, first.y, 0, (first.height + last.height) / 2, math.degrees(math.atan2(dy, dx)) % 360)
    return through.part(-first.length / 2, math.hypot(dx, dy) + last.length / 2)
