"""Joining words into lines by where they stand, whatever the order in which they were drawn."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from operator import attrgetter

from awbflow.documents.pages.boxes import rounded
from awbflow.documents.pages.words import Word, on_page
from awbflow.domain.formats import FORMATS
from awbflow.domain.reading import TEXT, Hidden, Line

# In ems.
_SAME_BASELINE, _OVERLAP, _TOUCHING, _ECHO = 0.3, 0.25, 0.15, 0.12
_SPACE, _BETWEEN_BOXES = 1.0, 2.6

SHORTEST_NUMBER = 10
_GROUP = re.compile(r"\d{1,4}|-")
NUMBER = re.compile(r"1Z(?: ?\w){16}|\d(?:\W{0,3}\d){9,}")
CODE = re.compile(r"(?<!\d)(?<!\d[.,])\d{5,9}(?![.,]?\d)")
"""Too short for a carrier's number, but it may be a house's serial."""
_COMB = re.compile(rb"\x01{4,}")  # among flags for the words that are single characters
_SEPARATOR = re.compile(r"\W")


class Row:
    """Words on one baseline that read as one line."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        first = words[0]
        self.size = max([word.size for word in words])
        self.box = on_page(first.span, first.start, words[-1].end, first.baseline, self.size)
        self.text = _spelt(words)
        self.has_number = NUMBER.search(self.text) is not None
        """Whether it has digits enough for a shipment's number."""
        self.has_code = CODE.search(self.text) is not None

    def longest_valid(self) -> int:
        """The length of its longest number that passes a check digit, perhaps after a carrier's prefix, or 0."""
        runs = [_SEPARATOR.sub("", run) for run in NUMBER.findall(self.text)]
        valid = (
            one
            for run in runs
            for one in FORMATS.values()
            if one.passes(run) or one.passes(run.removeprefix(one.prefix))
        )
        return max((one.length for one in valid), default=0)

    def line(self) -> Line:
        first = self.words[0]
        turn = round(_degrees(*first.span.direction) / 90) % 4 * 90
        return Line(self.text, rounded(self.box), TEXT, turn, hidden=first.hidden)


def rows_of(words: Iterable[Word]) -> list[Row]:
    """Joins words into rows, in drawing order. Words join only if they are hidden in the same way, or not at all."""
    alike: dict[tuple[Hidden | None, int], list[Word]] = defaultdict(list)
    for (hidden, direction), some in groupby(words, attrgetter("hidden", "span.direction")):
        alike[hidden, _degrees(*direction)] += some
    rows = [Row(run) for some in alike.values() for band in _bands(some) for run in _across_boxes(_runs(band))]
    return sorted(rows, key=lambda row: (row.words[0].span.order, row.words[0].letters[0][1]))


def _degrees(cos: float, sin: float) -> int:
    return 0 if cos == 1 else round(math.degrees(math.atan2(sin, cos))) % 360


def _bands(words: list[Word]) -> Iterator[list[Word]]:
    band: list[Word] = []
    for word in sorted(words, key=attrgetter("baseline")):
        drop = word.baseline - band[-1].baseline if band else 0
        if drop and drop > _SAME_BASELINE * min(word.size, band[-1].size):
            yield band
            band = []
        band.append(word)
    yield band


def _runs(band: list[Word]) -> list[list[Word]]:
    """Words with no more than a space between them. One that lies over another starts a run of its own."""
    runs: list[list[Word]] = []
    within_reach: list[list[Word]] = []
    for word in sorted(band, key=attrgetter("start")):
        if len(within_reach) == 1:  # nearly always, and then there is nothing to choose between
            last = within_reach[0][-1]
            if _follows(word, last, _SPACE) and not (word.text == last.text and _is_overprint(word, last)):
                within_reach[0].append(word)
                continue
        within_reach = [run for run in within_reach[-8:] if word.start - run[-1].end <= _SPACE * run[-1].em]
        if within_reach and (original := next((run[-1] for run in within_reach if _is_overprint(word, run[-1])), None)):
            original.echoes = list(dict.fromkeys(original.echoes + word.glyphs))
        elif fitting := [run for run in within_reach if _follows(word, run[-1], _SPACE)]:
            next((run for run in fitting if run[-1].span is word.span), fitting[0]).append(word)
        else:
            runs.append([word])
            within_reach.append(runs[-1])
    return runs


def _is_overprint(word: Word, other: Word) -> bool:
    if word.text != other.text:
        return False
    offsets = (word.start - other.start, word.end - other.end, word.baseline - other.baseline)
    return max(map(abs, offsets)) < _ECHO * word.em


def _follows(word: Word, last: Word, most: float) -> bool:
    if word.em == last.em and word.size == last.size and word.baseline == last.baseline:
        return -_OVERLAP * word.em < word.start - last.end <= most * word.em
    em, size = min(word.em, last.em), min(word.size, last.size)
    return (
        -_OVERLAP * em < word.start - last.end <= most * em
        and abs(word.baseline - last.baseline) <= _SAME_BASELINE * size
        and max(word.size, last.size) <= 2 * size
    )


def _across_boxes(runs: list[list[Word]]) -> Iterator[list[Word]]:
    """Joins a number that is set a digit or a group to a box. Table cells are further apart, or less alike."""
    chain: list[list[Word]] = []
    for run in runs:
        if chain and not _next_box(run, chain[-1]):
            yield from _joined(chain)
            chain = []
        chain.append(run)
    yield from _joined(chain)


def _next_box(run: list[Word], last: list[Word]) -> bool:
    one, other = last[-1], run[0]
    return (
        bool(_GROUP.fullmatch(one.text) and _GROUP.fullmatch(other.text))
        and (len(one.text) == len(other.text) == 1 or min(len(one.text), len(other.text)) > 2)
        and _follows(other, one, _BETWEEN_BOXES)
    )


def _joined(chain: list[list[Word]]) -> list[list[Word]]:
    if len(chain) == 1:
        return chain
    words = [word for run in chain for word in run]
    return [words] if sum(len(word.text) for word in words if word.text.isdigit()) >= SHORTEST_NUMBER else chain


def _spelt(words: list[Word]) -> str:
    if len(words) == 1:
        return words[0].text
    spaced = [other.start - one.end > _TOUCHING * one.em for one, other in pairwise(words)]
    # Between characters that all stand apart, in a comb or letter-spaced, only a wider gap is a space.
    for comb in _COMB.finditer(bytes([len(word.text) == 1 for word in words])):
        first, last = comb.start(), comb.end() - 1
        gaps = [other.start - one.end for one, other in pairwise(words[first : last + 1])]
        usual = sorted(gaps)[len(gaps) // 2]
        spaced[first:last] = [
            gap > usual + _OVERLAP * word.em for gap, word in zip(gaps, words[first:last], strict=True)
        ]
    return words[0].text + "".join([" " * space + word.text for space, word in zip(spaced, words[1:], strict=True)])
