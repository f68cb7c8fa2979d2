"""A sheet with its titles and captions found."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from awbflow_match.extract.facts.form_words import FORM_WORDS, Meaning
from awbflow_match.extract.facts.sheets import Row, Sheet
from awbflow_match.extract.phrases import PageText, Phrases

# Scans often run "rn" together into an "m".
_PHRASES = Phrases(
    {meaning: {*some, *(one.replace("rn", "m") for one in some)} for meaning, some in FORM_WORDS.items()}
)
_WORDED = re.compile(r"[^\W\d]\W{0,2}[^\W\d]")
_HAS_VALUE = re.compile(r"[:#]|\d\d\d")
_PROSE, _OPENING = 70, 32
"""Of a row with more characters and no value, only so many at its start can be a caption."""
_LONGEST_ROW = 300
_NUMBERING = re.compile(r"[\W_]*(?:\d{1,2}[A-Z]?\W+)?")


class Known(NamedTuple):
    """A title or a caption, and where it is in its row."""

    start: int
    end: int
    meaning: Meaning


class Form:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.worded = [row for row in sheet.rows if len(row.plain) <= _LONGEST_ROW and _WORDED.search(row.plain)]
        lines = [
            replace(row.line, text=row.text[:_OPENING])
            if len(row.text) > _PROSE and not _HAS_VALUE.search(row.plain)
            else row.line
            for row in self.worded
        ]
        known = defaultdict(list)
        for found in _PHRASES.find(PageText(lines)):
            row = self.worded[found.line]
            known[row].append(Known(found.start, _word_end(row.plain, found.end), found.meaning))
        self.known: dict[Row, list[Known]] = dict(known)
        """From the top down, and from left to right."""

    def opening(self, row: Row) -> Known | None:
        """The title or caption that a row starts with, after any box number."""
        first = self.known[row][0] if row in self.known else None
        return first if first and _NUMBERING.fullmatch(row.plain, 0, first.start) else None

    def is_short_caption(self, row: Row, known: Known, most_words: int) -> bool:
        """Whether only a few words come before it, as in "Our invoice" and "Issuing agent"."""
        before = row.plain[: known.start]
        return known == self.opening(row) or (len(before.split()) <= most_words and not re.search(r"\d\d|:", before))


_ENDING = re.compile(r"['*]S\b|[A-Z]{1,2}\b(?<!NO)(?<!NR)(?![-/]?\d)")


def _word_end(plain: str, end: int) -> int:
    """Takes in a plural or a possessive."""
    found = _ENDING.match(plain, end) if plain[end - 1].isascii() else None
    return found.end() if found else end
