"""Fonts whose text can't be taken at its word: barcode fonts, and those with a missing or false Unicode map."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

import numpy as np
from pymupdf import mupdf

from awbflow.documents.pages.display_list import Span
from awbflow.documents.pages.drawing import Pixels
from awbflow.documents.pages.glyph_shapes import LIKE_DIGITS, glyph_images, is_built_in, likeness
from awbflow.documents.pages.rows import Row
from awbflow.documents.pages.words import UNMAPPED, Word

_BARCODE_NAME = re.compile(r"(?i)bar-?code|codabar|pdf-?417|code-?(128|39)|3-?of-?9")
_SAMPLE = 8  # glyphs of a font
_LEAST_LIKENESS, _CLOSE_LIKENESS, _MARGIN = 0.35, 0.8, 0.2

_LOST_DIGIT = re.compile(rf"\d{UNMAPPED}|{UNMAPPED}\d")
_NUMBER_SIZED = re.compile(rf"[\d{UNMAPPED}](?:[ -]?[\d{UNMAPPED}]){{9}}")

_Sample = dict[int, tuple[str, Word]]
"""By glyph number: the text that it claims to be, and a word that uses it."""


def check_fonts(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """Splits words into text and barcode bars. Where a font's map is nonsense, its words lose their text."""
    text, bars = [], []
    for some in _by_font(words).values():
        name, font = some[0].span.font, some[0].span.face
        if _BARCODE_NAME.search(name) or (not is_built_in(name, font) and _draws_bars(_sample(some, 3))):
            bars += some
        elif _is_nonsense(_sample(some, _SAMPLE)):
            text += [word.part([(UNMAPPED, *letter[1:]) for letter in word.letters], None) for word in some]
        else:
            text += some
    return text + [word for word in words if not word.span.painted], bars


def has_unmapped_text(rows: list[Row]) -> bool:
    """Whether glyphs without a meaning could be a number, or are most of the page. A bullet or a tick is neither."""
    unmapped = [row for row in rows if UNMAPPED in row.text]
    if 2 * sum(row.text.count(UNMAPPED) for row in unmapped) > sum(len(row.text) for row in rows):
        return True
    return any(
        _NUMBER_SIZED.search(row.text) and (_LOST_DIGIT.search(row.text) or len(_sample(row.words, 3, UNMAPPED)) == 3)
        for row in unmapped
    )


def misdrawn(rows: list[Row]) -> list[Row]:
    """The rows with a number in which some digit is drawn as another, or as none."""
    numbers = [row for row in rows if row.has_number]
    false: set[tuple[int, int]] = set()
    for font, words in _by_font(word for row in numbers for word in row.words).items():
        sample, span = _sample(words, 40, string.digits), words[0].span
        if sample := _mismapped(sample) if is_built_in(span.font, span.face) else sample:
            scores = likeness(_glyph_images(sample), string.digits)
            for (number, (digit, _)), row in zip(sample.items(), scores, strict=True):
                claimed = row[int(digit)]
                if claimed <= 0 or (row.max() >= _CLOSE_LIKENESS and row.max() - claimed > _MARGIN):
                    false.add((font, number))
    return [
        row
        for row in (numbers if false else ())
        if any((_font(span), span.characters[index][1]) in false for word in row.words for span, index in word.glyphs)
    ]


def _font(span: Span) -> int:
    return int(span.raw.font.this)


def _by_font(words: Iterable[Word]) -> dict[int, list[Word]]:
    fonts: dict[int, list[Word]] = defaultdict(list)
    for span, some in groupby(words, attrgetter("span")):
        if span.painted:
            fonts[_font(span)] += some
    return fonts


def _sample(words: Iterable[Word], most: int, only: str = "") -> _Sample:
    sample: _Sample = {}
    for word in words:
        for text, index, _, _ in word.letters:
            if len(text) == 1 and (not only or text in only):
                sample.setdefault(word.span.characters[index][1], (text, word))
                if len(sample) == most:
                    return sample
    return sample


def _glyph_images(sample: _Sample) -> list[Pixels]:
    if not sample:
        return []
    _, word = next(iter(sample.values()))
    (cos, sin), (a, b, c, d) = word.span.direction, word.span.matrix
    size = word.size or 1
    upright = (
        (a * cos + b * sin) / size,
        (b * cos - a * sin) / size,
        (c * cos + d * sin) / size,
        (d * cos - c * sin) / size,
    )
    return glyph_images(word.span.face, list(sample), upright)


def _draws_bars(sample: _Sample) -> bool:
    return 2 * sum(map(_is_bars, _glyph_images(sample))) > len(sample)


def _is_bars(blot: Pixels) -> bool:
    """Whether a glyph is bars. Only its upper part counts, since some barcode fonts print the character beneath."""
    upper = blot[1 : len(blot) // 2] > 127
    return len(upper) > 2 and bool((upper == upper[0]).all() and np.count_nonzero(np.diff(upper[0])) >= 4)


def _mismapped(sample: _Sample) -> _Sample:
    """The glyphs for which the font's own character map does not agree with the PDF's."""
    return {
        number: (text, word)
        for number, (text, word) in sample.items()
        if text != UNMAPPED and mupdf.ll_fz_encode_character(word.span.raw.font, ord(text)) != number
    }


def _is_nonsense(sample: _Sample) -> bool:
    """Whether most glyphs look unlike what they claim to be."""
    if len(sample) < 4:  # symbols
        return False
    unvouched = _mismapped(sample)
    if 2 * len(unvouched) < len(sample):
        return False
    claims = [text if text.isascii() and text.isalnum() else " " for text, _ in unvouched.values()]
    scores = likeness(_glyph_images(unvouched), string.digits + "".join(claims))
    wrong = 0
    for claim, digit, claimed in zip(claims, scores[:, :10].max(axis=1), scores[:, 10:].diagonal(), strict=True):
        like_digit = claim not in LIKE_DIGITS and digit >= max(_CLOSE_LIKENESS, claimed + _MARGIN)
        wrong += bool(like_digit or (claim != " " and claimed < _LEAST_LIKENESS))
    return 2 * wrong >= len(sample)
