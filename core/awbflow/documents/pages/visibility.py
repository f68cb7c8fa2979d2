"""Which of a page's words a person can see. Pixels settle the lines that could matter, and drawing order the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from operator import attrgetter

from awbflow.documents.pages import boxes
from awbflow.documents.pages.contrast import Visibility, letter_visibility
from awbflow.documents.pages.display_list import Kind, Mark, Span
from awbflow.documents.pages.drawing import Drawing
from awbflow.documents.pages.rows import Row, rows_of
from awbflow.documents.pages.words import TYPE_3, Letter, Word, on_page
from awbflow.domain.reading import Box, Hidden

_SMALLEST = 2.5  # points
_LEAST_OPACITY = 0.05
_LEAST_CONTRAST, _SURE_CONTRAST = 0.1, 0.4
_LIGHT = 0.8
_HAIRLINE = 1.5  # points
_BOX_POINTS = 24  # with rounded corners
_SCAN_SHARE = 0.5  # of the page
_STAMP_CHARACTERS = 200  # any more that show on a picture, and it is stationery, not a scan

# How many lines of a page get the pixel test: numbers in doubt, valid numbers in none, and doubtful lines near them.
_DOUBTFUL_NUMBERS, _VALID_NUMBERS, _NEIGHBOURS = 200, 3, 6
_NEAR = 100  # points
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, slots=True)
class PageRows:
    rows: list[Row]
    is_scan: bool
    unsettled: list[Box]
    """The numbers that are marked hidden only because they could not be confirmed."""


@dataclass(frozen=True, slots=True, eq=False)
class _RowContext:
    """A line, and what else is painted on its spot."""

    row: Row
    marks: list[Mark]
    among_text: bool


def mark_hidden(drawing: Drawing, words: list[Word]) -> PageRows:
    """Marks the words that a person cannot see, and joins all into rows."""
    words = _mark_always_hidden(words, drawing.box)
    is_scan = _mark_scan(drawing, words)
    rows, hidden = rows_of(word for word in words if not word.hidden), rows_of(word for word in words if word.hidden)
    settings = list(_contexts(drawing, rows))
    doubtful = [setting for setting in settings if _in_doubt(setting)]
    chosen = [] if is_scan else _worth_pixels(settings, doubtful)  # a scan is costly to decode, and OCR will see it
    tested = {setting.row for setting in chosen}

    unsettled = []
    replaced: dict[Row, list[Word]] = {}
    for setting in chosen:
        found = letter_visibility(drawing, setting.row, among_text=setting.among_text)
        if set(found) != {Visibility.SHOWN}:
            replaced[setting.row], unclear = _by_pixels(setting.row, found)
            if unclear:
                unsettled.append(setting.row.box)
    for setting in doubtful:
        if (row := setting.row) not in tested:
            if row.has_number:
                unsettled.append(row.box)
            for word in row.words:
                word.hidden = _by_order(word, setting.marks)
                if row.has_number and not word.hidden:
                    word.hidden = Hidden.OCR_LAYER if is_scan else Hidden.NO_CONTRAST
            if any(word.hidden for word in row.words):
                replaced[row] = row.words

    if replaced:  # what was printed over a covered digit now takes its place
        rows = rows_of(word for row in rows for word in replaced.get(row, row.words))
    return PageRows(rows + hidden, is_scan, unsettled)


def _mark_always_hidden(words: list[Word], page: Box) -> list[Word]:
    """Marks what is hidden whatever else the page holds."""
    marked: list[Word] = []
    for span, group in groupby(words, attrgetter("span")):
        some = list(group)
        if hidden := _always_hidden(some[0]):
            for word in some:
                word.hidden = hidden
        elif _leaves(page, span, some):
            some = [part for word in some for part in _cut_at_edge(word, page)]
        marked += some
    return marked


def _always_hidden(word: Word) -> Hidden | None:
    """Why a word is hidden by its paint or size, if it is. The same holds for all the words of its span."""
    if not word.span.painted:
        return Hidden.INVISIBLE
    if word.span.opacity < _LEAST_OPACITY:
        return Hidden.TRANSPARENT
    return Hidden.MICROSCOPIC if min(word.size, 2 * word.em) < _SMALLEST else None


def _leaves(page: Box, span: Span, words: list[Word]) -> bool:
    start, end = min([word.start for word in words]), max([word.end for word in words])
    baselines = [word.baseline for word in words]
    outermost = {min(baselines), max(baselines)}
    return not all(boxes.contains(page, on_page(span, start, end, baseline, words[0].size)) for baseline in outermost)


def _cut_at_edge(word: Word, page: Box) -> Iterator[Word]:
    def is_inside(letter: Letter) -> bool:
        return boxes.contains(page, boxes.centre(on_page(word.span, letter[2], letter[3], word.baseline, word.size)))

    if boxes.contains(page, word.box):
        yield word
    else:
        for inside, letters in groupby(word.letters, is_inside):
            yield word.part(list(letters), None if inside else Hidden.OFF_PAGE)


def _mark_scan(drawing: Drawing, words: list[Word]) -> bool:
    """Whether the page is a scan. If so, the words that its picture stands in for are marked as its OCR layer."""
    pictures = [mark for mark in drawing.marks if mark.kind is Kind.PICTURE]
    covered = sum(boxes.area(boxes.intersection(box, drawing.box)) for box in {mark.box for mark in pictures})
    if covered < _SCAN_SHARE * boxes.area(drawing.box):
        return False
    layer, showing = [], 0
    centres = [boxes.centre(word.box) for word in words]
    for word, hits in zip(words, boxes.overlaps(centres, [mark.box for mark in pictures]), strict=True):
        beneath = any(pictures[hit].solid and pictures[hit].order > word.span.order for hit in hits)
        if beneath or (hits and word.hidden in (Hidden.INVISIBLE, Hidden.TRANSPARENT)):
            layer.append(word)
        elif hits and not word.hidden and word.span.grey < _LIGHT:
            showing += len(word.text)
    for word in layer:
        word.hidden = Hidden.OCR_LAYER
    return showing < _STAMP_CHARACTERS


def _contexts(drawing: Drawing, rows: list[Row]) -> Iterator[_RowContext]:
    cores = [boxes.grown(row.box, -0.2 * row.size) for row in rows]  # neighbours and underlines don't count
    rules = [_is_rule(mark) for mark in drawing.marks]
    under, among = boxes.overlaps(cores, [mark.box for mark in drawing.marks]), boxes.overlaps(cores, cores)
    for row, hits, others in zip(rows, under, among, strict=True):
        hatched = row.has_number and len(hits) > 2  # a rule hides nothing, but hatching can
        marks = [drawing.marks[hit] for hit in hits if hatched or not rules[hit]]
        among_text = len(others) > 1 and sum(0.4 < rows[other].size / row.size < 2.5 for other in others) > 1
        yield _RowContext(row, marks, among_text)


def _is_rule(mark: Mark) -> bool:
    """A fine line, or a box or a sparse grid drawn with one."""
    short = min(boxes.sides(mark.box))
    return short <= _HAIRLINE or (mark.pen <= _HAIRLINE and mark.points <= max(_BOX_POINTS, short / 2))


def _in_doubt(setting: _RowContext) -> bool:
    """Whether a row may be hidden. Dark text on bare or light paper, with nothing over it, is in no doubt."""
    row = setting.row
    spans = {word.span for word in row.words}
    core = boxes.grown(row.box, -0.1 * row.size)
    return (
        setting.among_text
        or (row.has_number and any(span.font.startswith(TYPE_3) for span in spans))  # its glyphs can paint anything
        or not all(
            span.plain and (1 - span.grey) * span.opacity >= _SURE_CONTRAST and boxes.contains(span.clip, core)
            for span in spans
        )
        or any(
            not _is_frame(mark, row)
            and (mark.grey is None or mark.grey < _LIGHT or any(mark.order > span.order for span in spans))
            for mark in setting.marks
        )
    )


def _is_frame(mark: Mark, row: Row) -> bool:
    return mark.kind is Kind.STROKE and not row.has_number and boxes.contains(mark.box, row.box)


def _worth_pixels(settings: list[_RowContext], doubtful: list[_RowContext]) -> list[_RowContext]:
    # A short number passes its check by chance more often, so the longest go first.
    valid = {
        setting: length for setting in settings if setting.row.has_number and (length := setting.row.longest_valid())
    }
    numbers = sorted(valid, key=lambda setting: -valid[setting])[:_VALID_NUMBERS]
    numbers += [setting for setting in doubtful if setting.row.has_number][:_DOUBTFUL_NUMBERS]
    others = [setting for setting in doubtful if not setting.row.has_number]
    overprints = [setting for setting in others if setting.among_text and _DIGIT.search(setting.row.text)]
    codes = [setting for setting in others if setting.row.has_code and _may_be_covered(setting)]

    places = [setting.row.box for setting in numbers[:_NEIGHBOURS]]
    away = {setting: min((boxes.distance(setting.row.box, box) for box in places), default=_NEAR) for setting in others}
    captions = sorted((setting for setting in others if away[setting] < _NEAR), key=away.__getitem__)
    return list(
        dict.fromkeys([*numbers, *overprints[:_DOUBTFUL_NUMBERS], *codes[:_DOUBTFUL_NUMBERS], *captions[:_NEIGHBOURS]])
    )


def _may_be_covered(setting: _RowContext) -> bool:
    first = min(word.span.order for word in setting.row.words)
    return any(mark.order > first and not _is_frame(mark, setting.row) for mark in setting.marks)


def _by_pixels(row: Row, found: list[Visibility]) -> tuple[list[Word], bool]:
    """The row's words, cut where they pass out of sight, and whether a number among them was left unsettled."""
    letters = [letter for word in row.words for letter in word.letters]
    digits = [verdict for letter, verdict in zip(letters, found, strict=True) if letter[0].isdigit()]
    unsettled = (row.has_number or row.has_code) and Visibility.UNCLEAR in digits
    # A letter that is crossed by a rule goes with its neighbours.
    mostly_shown = found.count(Visibility.SHOWN) > max(found.count(Visibility.HIDDEN), len(found) / 3)
    showing = {
        Visibility.SHOWN: not unsettled,
        Visibility.UNCLEAR: mostly_shown and not unsettled,
        Visibility.HIDDEN: False,
    }
    hidden = Hidden.OBSCURED if unsettled and Visibility.SHOWN in found else Hidden.NO_CONTRAST
    remaining = iter(found)
    parts = []
    for word in row.words:
        judged = zip(word.letters, islice(remaining, len(word.letters)), strict=True)
        for shows, group in groupby(judged, lambda pair: showing[pair[1]]):
            parts.append(word.part([letter for letter, _ in group], None if shows else hidden))
    return parts, unsettled


def _by_order(word: Word, marks: list[Mark]) -> Hidden | None:
    span, middle = word.span, boxes.centre(word.box)
    here = [mark for mark in marks if mark.kind is not Kind.STROKE and boxes.contains(mark.box, middle)]
    if not boxes.contains(span.clip, middle) or any(mark.solid and mark.order > span.order for mark in here):
        return Hidden.NO_CONTRAST
    grounds = [1, *(mark.grey for mark in here if mark.order < span.order)]
    ground = 1 if grounds[-1] is None else grounds[-1]  # a picture is taken for paper
    return Hidden.NO_CONTRAST if abs(ground - span.grey) * span.opacity < _LEAST_CONTRAST else None
