"""Cutting spans into words. "Along" and "down" are page points, in axes that are turned with the writing."""

import statistics
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from awbflow.domain.reading import Box, Hidden
from awbflow.pages.drawing import Glyph
from awbflow.pages.marks import Span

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
    hidden: Hidden | None = None
    echoes: list[Glyph] = field(default_factory=list)
    """The same glyphs painted again on the spot, for a bold face, an outline or a shadow."""
    text: str = field(init=False)
    start: float = field(init=False)
    end: float = field(init=False)

    def __post_init__(self) -> None:
        self.text = "".join([letter[0] for letter in self.letters])
        self.start, self.end = self.letters[0][2], self.letters[-1][3]

    @property
    def box(self) -> Box:
        return on_page(self.span, self.start, self.end, self.baseline, self.size)

    @property
    def glyphs(self) -> list[Glyph]:
        return [(self.span, letter[1]) for letter in self.letters] + self.echoes

    def part(self, letters: list[Letter], hidden: Hidden | None) -> "Word":
        return Word(self.span, letters, self.baseline, self.size, self.em, hidden, self.echoes)


def on_page(span: Span, start: float, end: float, baseline: float, size: float) -> Box:
    cos, sin = span.direction
    top, bottom = baseline - ASCENT * size, baseline + DESCENT * size
    if cos == 1:
        return start, top, end, bottom
    xs = [along * cos - down * sin for along in (start, end) for down in (top, bottom)]
    ys = [along * sin + down * cos for along in (start, end) for down in (top, bottom)]
    return min(xs), min(ys), max(xs), max(ys)


def words_of(span: Span) -> Iterator[Word]:
    cos, sin = span.direction
    # A character's box is upright on the page, and is around its turned advance and one em of height.
    side = 0 if abs(cos) >= abs(sin) else 1
    lean, reach = span.width * min(abs(cos), abs(sin)), max(abs(cos), abs(sin))
    advances = [(box[side + 2] - box[side] - lean) / reach for *_, box in span.characters]
    em, size = span.width, span.height
    if span.font.startswith(TYPE_3) and advances:  # such a font may be drawn to any scale
        usual = statistics.median(advances) / _USUAL_ADVANCE
        if usual > 0 and not 1 / 3 < usual / em < 2.5:
            em, size = usual, size * usual / em

    letters: list[Letter] = []
    echoes: list[Glyph] = []
    baseline = start = end = 0.0
    drift, echo, back, gap = _OFF_BASELINE * size, _ECHO * em, -_STEP_BACK * em, _WORD_GAP * em
    for index, (code, glyph, (x, y), _) in enumerate(span.characters):
        text = _ASCII[code] if 0 <= code < 128 else _text(code)
        if glyph < 0:  # the rest of a ligature
            if letters:
                letters[-1] = (letters[-1][0] + text, *letters[-1][1:])
            continue
        along, down = x * cos + y * sin, y * cos - x * sin
        if letters:
            level = -drift < down - baseline < drift
            if level and -echo < along - start < echo and text == letters[-1][0]:
                echoes.append((span, index))
                continue
            if not (text and level and back < along - end < gap):
                yield Word(span, letters, baseline, size, em, echoes=echoes)
                letters, echoes = [], []
        if text and -_FARTHEST < along < _FARTHEST and -_FARTHEST < down < _FARTHEST:
            if not letters:
                baseline = down
            start, end = along, along + advances[index]
            letters.append((text, index, start, end))
    if letters:
        yield Word(span, letters, baseline, size, em, echoes=echoes)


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


_ASCII = [_text(code) for code in range(128)]
