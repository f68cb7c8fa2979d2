"""Compares two pages, and gives the boxes where they differ. It shows a person where to look, and decides nothing."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from awbflow.documents.compare.fax_headers import header_box, read_header, say_the_same
from awbflow.documents.compare.filters import Image, size_of
from awbflow.documents.compare.layers import Pair, pair_of, without
from awbflow.documents.compare.normalize import PageInk, normalize_page
from awbflow.documents.compare.reread import Readers
from awbflow.documents.pages.appearance import words_of
from awbflow.documents.pages.pdf import Document
from awbflow.documents.pages.raster import page_size
from awbflow.domain.differences import Difference, Differences, Side
from awbflow.domain.reading import Box
from awbflow_console.page_diff import text_diff
from awbflow_console.page_diff.pixel_diff import Area, PixelDiff
from awbflow_console.page_diff.text_diff import gaps, union

MOST_SURE, MOST_DOUBTFUL = 30, 6
_OVERHANG, _HEADER = 8, 23.0  # points
_INKED = 40

Page = tuple[Document, int]


@dataclass(frozen=True)
class _Placement:
    """Maps the aligned pair's pixels to points on one of its pages."""

    plate: PageInk
    size: tuple[float, float]
    pixels_of: Callable[[Image, Image], Image]

    def points(self, xs: Iterable[int], ys: Iterable[int]) -> Image:
        points: Image = self.pixels_of(np.array(xs), np.array(ys)) * np.divide(self.size, size_of(self.plate.ink))
        return points

    def box(self, area: Area) -> Box:
        corners = self.points(area[::2] * 2, (area[1], area[1], area[3], area[3])).clip(0, self.size)
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        return left, top, right, bottom

    def side(self, turn_of_frame: int) -> Side:
        start, end = self.points((200, 500), (200, 200))
        lean = math.degrees(math.atan2(*(end - start)[::-1]))
        return Side(*self.size, (turn_of_frame - 90 * round(lean / 90)) % 360)

    def shows(self, box: Box) -> bool:
        left, top, right, bottom = (max(0, round(one * self.plate.ink.shape[1] / self.size[0])) for one in box)
        return bool((self.plate.ink[top:bottom, left:right] > _INKED).any())


def between(new: Page, earlier: Page, readers: Readers, most_pixels: int) -> Differences:
    sizes = page_size(*new), page_size(*earlier)
    plates, in_headers = _without_headers(
        [normalize_page(*page, most_pixels) for page in (new, earlier)], sizes, readers
    )
    if (pair := pair_of(*plates)) is None:
        return Differences((Side(*sizes[0]), Side(*sizes[1])), [])
    ours, theirs = (_placement(pair, plate, size) for plate, size in zip(plates, sizes, strict=True))
    spots = PixelDiff(pair, readers)
    in_order = sorted(spots.of_marks() + spots.in_print(), key=lambda one: (not one.is_sure, -one.weight))
    found = [Difference((ours.box(one.area), theirs.box(one.area)), one.is_sure) for one in in_order]
    is_digital = all(plate.drawn is not None for plate in plates)
    sides = ours.side(spots.turn), theirs.side(spots.turn)
    if is_digital and sides[0] == sides[1]:
        found = _with_words(found, words_of(*new), words_of(*earlier), ours, theirs)
    found = _merged(in_headers + found)
    sure = sorted((one for one in found if one.is_sure), key=lambda one: one.boxes[0][1::-1])
    shown = sure[:MOST_SURE] + [one for one in found if not one.is_sure][:MOST_DOUBTFUL]
    return Differences(sides, shown, len(found) - len(shown), True, is_digital or spots.is_thorough)


def _without_headers(
    plates: list[PageInk], sizes: Sequence[tuple[float, float]], readers: Readers
) -> tuple[list[PageInk], list[Difference]]:
    """Fax headers do not lie as their pages do, so they are compared apart. One that only one page has is a doubt."""
    boxes = [header_box(plate) for plate in plates]
    headers = [read_header(readers.recogniser, plate, box) for plate, box in zip(plates, boxes, strict=True)]
    bare = [without(plate, box) if header else plate for plate, box, header in zip(plates, boxes, headers, strict=True)]
    if say_the_same(*headers):
        return bare, []
    new, earlier = ((0.0, 0.0, width, _HEADER) for width, _ in sizes)
    one, other = headers
    return bare, [Difference((new, earlier), bool(one and other and one.words != other.words))]


def _placement(pair: Pair, plate: PageInk, size: tuple[float, float]) -> _Placement:
    return _Placement(plate, size, pair.overlay.on_fixed if plate is pair.fixed.plate else pair.overlay.on_moving)


def _with_words(
    found: list[Difference], new: text_diff.Words, earlier: text_diff.Words, ours: _Placement, theirs: _Placement
) -> list[Difference]:
    """Adds the changed words as sure differences, and drops what differs only where words have moved."""
    changed, moved = text_diff.changed(
        [word for word in new if ours.shows(word[1])], [word for word in earlier if theirs.shows(word[1])]
    )
    words = [np.array([both[side] for both in changed + moved]).reshape(-1, 4) for side in (0, 1)]
    others = [one for one in found if not any(map(_lies_on, one.boxes, words))]
    return [Difference(both, True) for both in changed] + others


def _lies_on(box: Box, words: Image) -> bool:
    """Whether a box goes no further than the words that it touches."""
    if not len(touched := words[(words[:, :2] < box[2:]).all(axis=1) & (words[:, 2:] > box[:2]).all(axis=1)]):
        return False
    (left, top), (right, bottom) = np.min(touched, axis=0)[:2], np.max(touched, axis=0)[2:]
    return bool(max(left - box[0], top - box[1], box[2] - right, box[3] - bottom) < _OVERHANG)


def _merged(found: list[Difference]) -> list[Difference]:
    """Merges overlapping differences, given the sure ones first. A doubtful one does not widen a sure one."""
    kept: list[Difference] = []
    for one in found:
        at = next((at for at, other in enumerate(kept) if max(gaps(one.boxes[0], other.boxes[0])) < 0), None)
        if at is None:
            kept.append(one)
        elif one.is_sure == (other := kept[at]).is_sure:
            new, earlier = map(union, one.boxes, other.boxes)
            kept[at] = Difference((new, earlier), one.is_sure)
    return kept
