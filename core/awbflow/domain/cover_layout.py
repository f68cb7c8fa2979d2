"""Recognises one of our own batch covers among a page's lines, and says which part of it each line is.

Places are points from the top left corner of what batch draws. Printed covers last for years, so a new design needs
a layout of its own beside this one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from awbflow.domain.reading import BARCODE, Box, Line

WIDTH, HEIGHT = 486, 792
SEQ: Box = (-4, 46, 296, 94)
PAGE_OF: Box = (340, 66, 490, 89)
URGENT: Box = (-4, 97, 490, 142)
NUMBER: Box = (-4, 176, 490, 238)
BARS: Box = (-4, 250, 490, 366)
NOTES: Box = (-4, 380, 490, 528)
RULES = (100, 542, 574, 606, 638, 670, 702, 734)
ROWS = {name: 558 + 32 * row for row, name in enumerate(("BATCH", "DOCUMENTS", "PAGES", "TIER", "SITE", "TIME"))}
"""The middle of each row of details."""
VALUES_AT = 130

CAPTIONS: dict[str, Box] = {
    name: (0, ROWS[name] - 5, width, ROWS[name] + 5) for name, width in zip(ROWS, (33, 66, 37, 23, 22, 29), strict=True)
} | {"AIRWAYBILL": (202, 157, 284, 166)}

_NOTE = re.compile(r"REPRINT|CORRECT|WASUNDER|SUPPLEMENT|CONTINUED|UNDERMASTER|H[O0]USES")
_OWN_WORDS = re.compile(r"^SEQ\d|^PAGE\d+[O0]F\d|BYAPERSON|READBY|RESCUED")
_FEWEST_CAPTIONS = 4
_ASTRAY = 5


@dataclass(frozen=True, slots=True)
class CoverLayout:
    """How a cover lies on its page. A point is a complex number, so one product both turns and scales it."""

    turn: complex
    shift: complex

    def on_page(self, x: float, y: float) -> complex:
        return self.turn * complex(x, y) + self.shift

    def place_of(self, line: Line) -> complex:
        """Where a line's middle is on the cover."""
        return (_middle(line.box) - self.shift) / self.turn

    def holds(self, part: Box, box: Box) -> bool:
        """Whether a part of the cover holds the middle of a box on the page."""
        at = (_middle(box) - self.shift) / self.turn
        return part[0] <= at.real <= part[2] and part[1] <= at.imag <= part[3]

    def within(self, part: Box, lines: Sequence[Line]) -> list[Line]:
        return [line for line in lines if self.holds(part, line.box)]

    def value_of(self, name: str, lines: Sequence[Line]) -> list[Line]:
        """The lines that stand beside a caption in the details."""
        return self.within((VALUES_AT, ROWS[name] - _ASTRAY, WIDTH, ROWS[name] + _ASTRAY), lines)

    def notes(self, lines: Sequence[Line]) -> list[Line]:
        """The notes on earlier batches and on masters and houses, with every other reading of their rows."""
        near = self.within(NOTES, lines)
        rows = [self.place_of(line).imag for line in near if _NOTE.search(squeezed(line))]
        return [line for line in near if any(abs(self.place_of(line).imag - row) <= _ASTRAY for row in rows)]


def find_cover(lines: Sequence[Line]) -> CoverLayout | None:
    """The layout, if the cover's captions stand where we print them and it has some of our wording."""
    shown = [line for line in lines if not line.hidden and line.reader != BARCODE]
    texts = ((squeezed(line), line) for line in shown if len(line.text) <= len("AIR WAYBILL."))
    found = {(text, _middle(line.box)) for text, line in texts if text in CAPTIONS}
    if len({text for text, _ in found}) < _FEWEST_CAPTIONS or len(found) > 6 * len(CAPTIONS):
        return None
    pairs = [(_middle(CAPTIONS[text]), at) for text, at in sorted(found, key=lambda one: (one[0], abs(one[1])))]
    guesses = (_fitted(two) for two in combinations(pairs, 2) if two[0][0] != two[1][0] and two[0][1] != two[1][1])
    best = max((_explained(guess, pairs) for guess in guesses), key=len, default=[])
    if len(dict(best)) < _FEWEST_CAPTIONS or not any(_OWN_WORDS.search(squeezed(line)) for line in shown):
        return None
    return _fitted(best)


def squeezed(line: Line) -> str:
    return "".join(filter(str.isalnum, line.text)).upper()


def _fitted(pairs: Sequence[tuple[complex, complex]]) -> CoverLayout:
    """The least-squares fit of places on the cover to places on the page."""
    own_mean, mean = (sum(some) / len(pairs) for some in zip(*pairs, strict=True))
    spread = sum(abs(own - own_mean) ** 2 for own, _ in pairs)
    turn = sum((own - own_mean).conjugate() * (at - mean) for own, at in pairs) / spread
    return CoverLayout(turn, mean - turn * own_mean)


def _explained(layout: CoverLayout, pairs: Sequence[tuple[complex, complex]]) -> list[tuple[complex, complex]]:
    return [(own, at) for own, at in pairs if abs(layout.turn * own + layout.shift - at) <= _ASTRAY * abs(layout.turn)]


def _middle(box: Box) -> complex:
    return complex(box[0] + box[2], box[1] + box[3]) / 2
