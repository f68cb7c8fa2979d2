"""Cutting spans into words. "Along" and "down" are page points, in axes that are turned with the writing."""

import statistics
import unicodedata
from dataclasses import dataclass

from awbflow.documents.pages.display_list import Span
from awbflow.documents.pages.drawing import Glyph
from awbflow.domain.reading import Box, Hidden

UNMAPPED = "\ufffd"
TYPE_3 = "Type3"
ASCENT, DESCENT = 0.78, 0.2  # ems; what fonts say of their own is too often wrong

_WORD_GAP, _STEP_BACK, _OFF_BASELINE, _ECHO = 0.18, 0.3, 0.2, 0.12  # ems
_USUAL_ADVANCE = 0.55  # ems
_FARTHEST = 1e9  # points; keeps out infinities, which JSON lacks

Letter = tuple[str, int, float, float]
"""Its text, its index in the span, and where it starts and ends along the baseline."""


@dataclass(slots=True, eq=False)
class Word:
    span: Span
    letters: list[Letter]
    baseline: float
    size: float
    em: float
    """`size` is an em's height, and this its width: text may be squeezed."""
    text: str
    start: float
    end: float
    echoes: list[Glyph]
    """The same glyphs painted again on the spot, for a bold face, an outline or a shadow."""
    hidden: Hidden | None = None

    @property
    def box(self) -> Box:
        return on_page(self.span, self.start, self.end, self.baseline, self.size)

    @property
    def glyphs(self) -> list[Glyph]:
        return [(self.span, letter[1]) for letter in self.letters] + self.echoes

    def part(self, letters: list[Letter], hidden: Hidden | None) -> "Word":
        text, start, end = "".join([letter[0] for letter in letters]), letters[0][2], letters[-1][3]
        return Word(self.span, letters, self.baseline, self.size, self.em, text, start, end, self.echoes, hidden)


def on_page(span: Span, start: float, end: float, baseline: float, size: float) -> Box:
    cos, sin = span.direction
    top, bottom = baseline - ASCENT * size, baseline + DESCENT * size
    if cos == 1:
        return start, top, end, bottom
    xs = [along * cos - down * sin for along in (start, end) for down in (top, bottom)]
    ys = [along * sin + down * cos for along in (start, end) for down in (top, bottom)]
    return min(xs), min(ys), max(xs), max(ys)


def words_of(span: Span) -> list[Word]:
    cos, sin = span.direction
    # A character's box is upright on the page, and is around its turned advance and one em of height.
    near, far, lean, reach = (0, 2, abs(sin), abs(cos)) if abs(cos) >= abs(sin) else (1, 3, abs(cos), abs(sin))
    lean *= span.width
    em, size = span.width, span.height
    if span.font.startswith(TYPE_3) and span.characters:  # such a font may be drawn to any scale
        usual = statistics.median((box[far] - box[near] - lean) / reach for *_, box in span.characters) / _USUAL_ADVANCE
        if usual > 0 and not 1 / 3 < usual / em < 2.5:
            em, size = usual, size * usual / em

    words: list[Word] = []
    letters: list[Letter] = []
    echoes: list[Glyph] = []
    spelt = last = ""
    baseline = start = end = 0.0
    drift, echo, back, gap = _OFF_BASELINE * size, _ECHO * em, -_STEP_BACK * em, _WORD_GAP * em
    is_upright = cos == 1
    for index, (code, glyph, (along, down), box) in enumerate(span.characters):
        text = _LATIN[code] if 0 <= code < 256 else _text(code)
        if glyph < 0:  # the rest of a ligature
            if letters:
                spelt, last = spelt + text, last + text
                letters[-1] = (last, *letters[-1][1:])
            continue
        if not is_upright:
            along, down = along * cos + down * sin, down * cos - along * sin
        level = -drift < down - baseline < drift
        if text == last and letters and level and -echo < along - start < echo:
            echoes.append((span, index))
            continue
        if not (letters and text and level and back < along - end < gap):
            if letters:
                words.append(Word(span, letters, baseline, size, em, spelt, letters[0][2], end, echoes))
                letters, echoes, spelt = [], [], ""
            if not (text and -_FARTHEST < along < _FARTHEST and -_FARTHEST < down < _FARTHEST):
                continue
            baseline = down
        start, end, last = along, along + (box[far] - box[near] - lean) / reach, text
        spelt += text
        letters.append((text, index, start, end))
    if letters:
        words.append(Word(span, letters, baseline, size, em, spelt, letters[0][2], end, echoes))
    return words


def _text(code: int) -> str:
    """Nothing for a space. Control codes, lone surrogates and private use say nothing of the glyph."""
    character = chr(code) if 0 <= code <= 0x10FFFF else UNMAPPED
    if character in "\t\n\r" or unicodedata.category(character) == "Zs":
        return ""
    if character == "\xad":
        return "-"
    if "\ufb00" <= character <= "\ufb06":  # ligatures
        return unicodedata.normalize("NFKC", character)
    return character if character.isprintable() else UNMAPPED


_LATIN = [_text(code) for code in range(256)]
