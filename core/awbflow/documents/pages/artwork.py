"""What a born-digital page shows besides its text. Barcodes are read here; possible numbers are left to OCR."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from awbflow.documents.pages import boxes
from awbflow.documents.pages.barcodes import read_bars
from awbflow.documents.pages.display_list import Kind, Mark
from awbflow.documents.pages.drawing import Drawing, Glyph, Pixels
from awbflow.documents.pages.raster import LEAST_PHOTO_PIXELS
from awbflow.documents.pages.rows import Row
from awbflow.documents.pages.sizes import POINTS_PER_INCH
from awbflow.documents.pages.text_likeness import InkBlobs
from awbflow.documents.pages.words import Word
from awbflow.domain.formats import FORMATS, is_valid
from awbflow.domain.reading import Box, Line

# Pictures that go to OCR unseen: more than a letterhead takes, less than a 4 x 6 inch label does.
_LARGE = 20 * POINTS_PER_INCH**2
_LARGE_SHARE = 0.4  # of a page too small for that
_MOST_PIECES, _MOST_PLACES = 1000, 40  # likewise, a page with more

# In points.
_SHORTEST, _THINNEST = 20, 3  # the least room for a number
_TALLEST_CHARACTER = 80
_WIDEST_BAR, _WIDEST_SPACE = 10, 12
_SMALLEST_PHOTO = 100  # more than a logo takes
_PRINTED_BESIDE = 16  # a barcode's own digits

_LEAST_BARS, _GUARD_BARS = 15, 4  # a PDF417's only long bars are its guards
_SQUARE_CODE_INK = 0.18  # a QR code is about half dark, less its margin
_LEAST_POINTS, _MANY_POINTS = 60, 100  # on the outlines of a number; on a path that may be several characters
_LETTERING_SCALE, _BARCODE_SCALE = 2.5, 4  # pixels a point
_MOST_PIXELS = 4_000_000


@dataclass(slots=True)
class Artwork:
    barcodes: list[Line] = field(default_factory=list)
    unread: list[Box] = field(default_factory=list)
    pieces: list[Box] = field(default_factory=list)
    """Every picture, and every curve that may be a character."""


@dataclass(frozen=True, slots=True)
class _Place:
    drawing: Drawing
    box: Box
    text: list[Glyph]

    def paint(self, scale: float) -> tuple[Pixels, float]:
        """Paints the place without its text, and at a lesser scale if it is huge."""
        left, top, right, bottom = self.box
        scale = min(scale, math.sqrt(_MOST_PIXELS / boxes.area(self.box)))
        size = math.ceil((right - left) * scale), math.ceil((bottom - top) * scale)
        return self.drawing.paint((scale, 0, 0, scale, -left * scale, -top * scale), *size, self.text), scale


def read_artwork(drawing: Drawing, text: list[Row], bars: list[Word]) -> Artwork:
    """Reads a page's barcodes, and finds the pictures and curves that OCR must see.

    `text` is left out of the pixels, having been read. `bars` are the words set in a barcode font.
    """
    pictures = [mark.box for mark in drawing.marks if mark.kind is Kind.PICTURE]
    pictures = [
        box for box in (boxes.intersection(box, drawing.box) for box in dict.fromkeys(pictures)) if boxes.area(box)
    ]
    curves = [mark for mark in drawing.marks if _may_be_character(mark)]
    if max(len(pictures), len(curves), len(bars)) > _MOST_PIECES:
        return Artwork(unread=[drawing.box])

    findings = Artwork(pieces=pictures + [mark.box for mark in curves])
    large = min(_LARGE, _LARGE_SHARE * boxes.area(drawing.box))
    pictures = boxes.merged(pictures, 3)  # some programs store a picture in strips
    if any(boxes.area(box) >= large for box in pictures):
        findings.unread.append(drawing.box)
    else:
        findings.unread += [mark.box for mark in drawing.marks if _may_be_photo(mark)]
    striped = boxes.merged([*_striped(drawing.marks), *(word.box for word in bars)], 4)
    places = [(boxes.grown(box, 2), True) for box in striped]
    places += [(box, False) for box in [*_outlined(curves), *(box for box in pictures if boxes.area(box) < large)]]
    places = [(boxes.intersection(box, drawing.box), is_bars) for box, is_bars in places]
    places = [(box, is_bars) for box, is_bars in places if _has_room(box)]
    if len(places) > _MOST_PLACES:
        findings.unread.append(drawing.box)
        del places[_MOST_PLACES:]

    written = boxes.overlaps([box for box, _ in places], [row.box for row in text])
    for (box, is_bars), hits in zip(places, written, strict=True):
        words = [word for hit in hits for word in text[hit].words if word.span.painted]
        place = _Place(drawing, box, [glyph for word in words for glyph in word.glyphs])
        if is_bars:
            _read(place, findings, bars_first=True)
        elif _needs_ocr(place, findings):
            findings.unread.append(box)
    return findings


def _needs_ocr(place: _Place, findings: Artwork) -> bool:
    pixels, scale = place.paint(_LETTERING_SCALE)
    lettering = InkBlobs(pixels, scale)
    if lettering.count_bars() < _GUARD_BARS:
        short, long = sorted(boxes.sides(place.box))
        wordy = lettering.may_hold_number()
        if not wordy or long > 1.5 * short or lettering.dark_share < _SQUARE_CODE_INK:
            return wordy
    for bars_first in (True, False):  # what is left beside the bars may be only a QR code
        explained = _read(place, findings, bars_first=bars_first)
        for box in explained:
            left, top, right, bottom = (max(0, round((at - place.box[i % 2]) * scale)) for i, at in enumerate(box))
            pixels[top:bottom, left:right] = pixels.max()
        rest = InkBlobs(pixels, scale) if explained else lettering
        left_over = rest.count_bars() >= _LEAST_BARS or rest.may_hold_number()
        if not (explained and left_over):
            break
    return left_over


def _read(place: _Place, findings: Artwork, *, bars_first: bool) -> list[Box]:
    """Notes the barcodes in this place, and returns the boxes that they account for."""
    found = read_bars(*place.paint(_BARCODE_SCALE), place.box[:2], bars_first=bars_first)
    for line in found.lines:  # places may overlap
        if not any(line.text == old.text and not boxes.distance(line.box, old.box) for old in findings.barcodes):
            findings.barcodes.append(line)
    return [boxes.grown(box, 3) for box in found.decoded] + [
        boxes.grown(line.box, _PRINTED_BESIDE) for line in found.lines if is_valid(line.text, FORMATS.values())
    ]


def _may_be_photo(mark: Mark) -> bool:
    """Whether a picture can hold print that is far too small to be seen at the page's scale."""
    return mark.pixels >= LEAST_PHOTO_PIXELS and min(boxes.sides(mark.box)) >= _SMALLEST_PHOTO


def _has_room(box: Box) -> bool:
    short, long = sorted(boxes.sides(box))
    return short >= _THINNEST and long >= _SHORTEST


def _may_be_character(mark: Mark) -> bool:
    if mark.kind not in (Kind.SHAPE, Kind.STROKE):
        return False
    short, long = sorted(boxes.sides(mark.box))
    if mark.points >= _MANY_POINTS:  # a table's grid may be one stroke, but is larger than a line of text
        return mark.kind is Kind.SHAPE or short <= _TALLEST_CHARACTER
    return long <= _TALLEST_CHARACTER and mark.points > 4


def _outlined(curves: list[Mark]) -> Iterator[Box]:
    """Places with enough small curves together to spell a number."""
    reaches = [min(max(boxes.sides(mark.box)), 16) for mark in curves]
    for group in boxes.clusters([boxes.grown(mark.box, reach) for mark, reach in zip(curves, reaches, strict=True)]):
        if sum(curves[index].points for index in group) >= _LEAST_POINTS:
            yield boxes.grown(boxes.union(curves[index].box for index in group), 1)


def _striped(marks: list[Mark]) -> Iterator[Box]:
    """Places with many narrow marks of one length side by side: a barcode, or a row of one."""
    for across, along in ((0, 1), (1, 0)):
        level = defaultdict(list)
        for mark in marks:
            box = mark.box
            if mark.kind is not Kind.PICTURE and box[across + 2] - box[across] <= _WIDEST_BAR:
                level[round(box[along] + box[along + 2])].append(box)
        for bars in level.values():
            bars.sort(key=lambda box: box[across])
            breaks = [at for at in range(1, len(bars)) if bars[at][across] - bars[at - 1][across + 2] > _WIDEST_SPACE]
            for start, end in zip([0, *breaks], [*breaks, len(bars)], strict=True):
                # Ruled lines and a comb's teeth are evenly spaced.
                steps = [bars[at][across] - bars[at - 1][across] for at in range(start + 1, end)]
                if end - start >= _LEAST_BARS and max(steps) > 1.4 * min(steps):
                    yield boxes.union(bars[start:end])
