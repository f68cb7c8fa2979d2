"""Proves that nobody has written or stamped on one of our covers: without what we printed, the page is blank."""

import re
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from awbflow.documents.marks.blank import is_blank
from awbflow.documents.pages.boxes import grown
from awbflow.documents.readers.regions import Grey, PageImage
from awbflow.domain import cover_layout as cover
from awbflow.domain.cover_layout import CoverLayout, squeezed
from awbflow.domain.reading import BARCODE, Box, Line

# In points.
_MARGIN = 80  # around what is printed, since the cover's own corner is not the page's
_SLACK = 3
_THINNEST_BOLD, _LEAST_LARGE = 3, 26
_HEADER = 30  # from the page's edge
_DIGIT, _SHORTEST_TIME = 8.4, 152  # widths

_LEGIBLE = 0.7
_CLOCK_OR_DATE = re.compile(r"\d\d? ?: ?\d\d|\d\d?[-/.]\d\d?[-/.]\d\d")
_NOTHING_PRINTED: tuple[Box, ...] = ((90, 287, 396, 314), (85, 329, 401, 344), (119, 347, 367, 362))


def is_bare(sheet: PageImage, scale: float, layout: CoverLayout, lines: Sequence[Line]) -> bool:
    """`sheet` is the whole page at `scale` pixels a point, and `lines` are those that were read on it."""
    half = sheet.halved(1)
    turn, shift = layout.turn * scale / 2, layout.on_page(-_MARGIN, -_MARGIN) * scale / 2
    to_page = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    size = cover.WIDTH + 2 * _MARGIN, cover.HEIGHT + 2 * _MARGIN
    upright = cv2.warpAffine(half, to_page, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=(255,))
    own = _printed(np.asarray(upright, np.uint8), layout, lines)
    printed = np.asarray(cv2.warpAffine(own, to_page, half.shape[::-1], flags=cv2.INTER_NEAREST), np.uint8)
    for left, top, right, bottom in _fax_headers(lines, half.shape[1] * 2 / scale, len(half) * 2 / scale):
        printed[
            round(top * scale / 2) : round(bottom * scale / 2), round(left * scale / 2) : round(right * scale / 2)
        ] = 255
    return is_blank(sheet, scale, printed)


def _printed(upright: Grey, layout: CoverLayout, lines: Sequence[Line]) -> Grey:
    """A mask of what we printed, a pixel to a point."""
    printed = np.zeros_like(upright)
    dark = np.asarray(upright < 0.6 * np.sort(upright[_at(cover.NOTES)], axis=None)[-2000]).view(np.uint8) * 255
    for part in (cover.SEQ, cover.NUMBER):
        printed[_at(part)] = _large_type(dark[_at(part)])
    parts = list(_small_print(layout, lines))
    if dark[_at(cover.URGENT)].mean() > 255 / 2:
        parts.append(cover.URGENT)
    if layout.notes(lines):
        frame = np.flatnonzero(cv2.blur(dark[_at(cover.NOTES)], (1, 5)).astype(bool).mean(axis=1) > 0.9)
        frame += round(cover.NOTES[1])
        parts += [(0, row, cover.WIDTH, row) for row in frame.tolist()]
        parts += [(side, frame[0], side, frame[-1]) for side in (0, cover.WIDTH) if len(frame)]
    for part in parts:
        printed[_at(grown(part, _SLACK))] = 255
    return printed


def _large_type(dark: Grey) -> Grey:
    """Large type is told by its weight and height, so that a pen's line across it is left over."""
    bold = cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((_THINNEST_BOLD,) * 2, np.uint8))
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(bold, np.ones((2 * _SLACK - 1,) * 2, np.uint8)))
    is_tall = np.asarray(boxes)[:, cv2.CC_STAT_HEIGHT] >= _LEAST_LARGE
    is_tall[0] = False
    return np.asarray(255 * is_tall[np.asarray(parts, int)], np.uint8)


def _small_print(layout: CoverLayout, lines: Sequence[Line]) -> Iterator[Box]:
    yield from cover.CAPTIONS.values()
    yield from ((0, row - 1, cover.WIDTH, row + 1) for row in cover.RULES)
    written = [line for line in lines if line.reader != BARCODE and not line.hidden and line.confidence >= _LEGIBLE]
    for line in layout.within(cover.PAGE_OF, written):
        yield _spanned(layout, line, 77, 6)
    for name, row in cover.ROWS.items():
        values = layout.value_of(name, written)
        if name in ("DOCUMENTS", "PAGES"):
            digits = min((len(squeezed(line)) for line in values if squeezed(line)), default=1)
            yield cover.VALUES_AT, row - 6, cover.VALUES_AT + _DIGIT * digits, row + 6
        else:
            end: float = cover.VALUES_AT + _SHORTEST_TIME * (name == "TIME")
            for left, _, right, _ in sorted(_spanned(layout, line, row, 0) for line in values):
                end = max(end, right) if left <= end + _DIGIT else end
            yield cover.VALUES_AT, row - 6, end, row + 8
    for line in layout.notes(written):
        if abs((at := layout.place_of(line)).real - cover.WIDTH / 2) <= 2 * _SLACK:  # or something was added to it
            yield _spanned(layout, line, at.imag + 1, 7)
    for line in layout.within(cover.BARS, lines):
        if line.reader == BARCODE:
            yield _spanned(layout, line, (cover.BARS[1] + cover.BARS[3]) / 2, 54)
        elif squeezed(line) == "NOTHINGPRINTED":
            yield from _NOTHING_PRINTED


def _spanned(layout: CoverLayout, line: Line, middle: float, reach: float) -> Box:
    """A line's box on the cover, with the height that we print it at."""
    left, top, right, bottom = line.box
    length = (right - left if abs(layout.turn.real) > abs(layout.turn.imag) else bottom - top) / abs(layout.turn)
    centre = layout.place_of(line).real
    return centre - length / 2, middle - reach, centre + length / 2, middle + reach


def _fax_headers(lines: Sequence[Line], width: float, height: float) -> Iterator[Box]:
    """The strip at the page's edge in which a fax machine has put the time. Every page of the fax has it."""
    for line in lines:
        left, top, right, bottom = grown(line.box, 2)
        if line.confidence >= _LEGIBLE and _CLOCK_OR_DATE.search(line.text):
            if line.turn % 180 == 0 and min(bottom, height - top) <= _HEADER:
                yield 0, max(top, 0), width, bottom
            elif line.turn % 180 and min(right, width - left) <= _HEADER:
                yield max(left, 0), 0, right, height


def _at(part: Box) -> tuple[slice, slice]:
    left, top, right, bottom = (max(round(edge) + _MARGIN, 0) for edge in part)
    return slice(top, bottom + 1), slice(left, right + 1)
