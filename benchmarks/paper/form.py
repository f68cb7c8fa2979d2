"""The parts that business pages are built from: lines, paragraphs, cells, tables and the air waybill field."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

from benchmarks.paper import words
from benchmarks.paper.fonts import FAMILIES, has_letters, measure
from benchmarks.paper.sheet import A4, LETTER, Box, Sheet, Text

MARGIN = 38
SPOT_COLOURS = ((25, 55, 150), (160, 30, 40), (20, 100, 70), (85, 40, 130))
SIZES = (7, 8, 8, 9, 9, 10, 10, 11, 12, 14, 16)
# Once a page is only black or white, rules and screens eat into small type, and white type fills in.
EXTRA_POINTS = {"plain": 0, "ruled": 1, "shaded": 1, "reversed": 3}


@dataclass(frozen=True)
class Limits:
    """What a page must keep to, so that its number is still legible after the device."""

    smallest: float = 7
    bilevel: bool = False
    embedded_fonts: bool = False


class Form:
    """One sheet with a house style of its own. `notes` describes how its numbers were set, to explain a miss."""

    def __init__(self, rng: Random, limits: Limits, size: tuple[float, float] | None = None, letters: str = "") -> None:
        self.rng, self.limits = rng, limits
        self.sheet = Sheet(*(size or rng.choice([LETTER, A4])), spot_colour=rng.choice(SPOT_COLOURS))
        families = [family for family in FAMILIES if family.embeddable or not limits.embedded_fonts]
        families = [family for family in families if has_letters(family, letters)]
        self.printed = rng.choice(families)
        # Preprinted forms are filled in with another typeface.
        self.typed = rng.choice(families) if rng.random() < 0.5 else self.printed
        self.size = rng.choice([7, 8, 8, 9])
        self.rule = rng.choice([0.5, 0.7, 1.0])
        self.shade = rng.choice([0.08, 0.13, 0.2])
        self.language = "en" if rng.random() < 0.7 else rng.choice(list(words.CAPTIONS))
        self.captions: Sequence[str] = words.CAPTIONS[self.language]
        self.left, self.right, self.bottom = MARGIN, self.sheet.width - MARGIN, self.sheet.height - MARGIN
        self.width = self.right - self.left
        self.middle = self.sheet.width / 2
        self.notes: list[str] = []

    def line(self, x: float, y: float, text: str, size: float = 0, *, room: float = 0, bold: bool = False) -> None:
        """Filled-in text, cut short if it would overflow its room."""
        face, size = self.typed.bold if bold else self.typed.regular, size or self.size
        while measure(text, face, size) > (room or self.sheet.width - x - 6):
            text = text[:-1]
        self.sheet.add(Text(x, y, text, face, size))

    def lines(self, x: float, y: float, texts: Sequence[str], size: float = 0, *, room: float = 0) -> float:
        for text in texts:
            self.line(x, y, text, size, room=room)
            y += (size or self.size) * 1.25
        return y

    def heading(self, x: float, y: float, text: str, size: float, *, room: float = 250, spot: bool = False) -> None:
        """Preprinted text, shrunk if it would overflow its room."""
        size = min(size, room / measure(text, self.printed.bold, 1))
        self.sheet.add(Text(x, y, text, self.printed.bold, size, spot=spot))

    def paragraph(self, y: float, text: str, size: float) -> float:
        face, x, row = self.printed.regular, 0.0, ""
        for word in text.split():
            width = measure(f"{word} ", face, size)
            if x + width > self.width:
                self.sheet.add(Text(self.left, y, row, face, size))
                x, y, row = 0, y + size * 1.25, ""
            x, row = x + width, f"{row}{word} "
        self.sheet.add(Text(self.left, y, row, face, size))
        return y + size * 2

    def small_print(self) -> None:
        self.paragraph(self.bottom - 30, words.prose(self.rng, self.rng.randint(3, 6)), self.rng.choice([5, 6]))

    def cell(self, x: float, y: float, width: float, height: float, title: str, texts: Sequence[str]) -> None:
        if self.rng.random() < 0.2:
            self.sheet.add(Box(x, y, width, height, self.shade, spot=True))
        self.sheet.frame(x, y, width, height, self.rule)
        self.heading(x + 3, y + 8, title, 6, room=width - 6)
        self.lines(x + 5, y + 11 + self.size, texts, room=width - 8)

    def cells(self, y: float, fields: dict[str, str], x: float = MARGIN) -> float:
        """A row of one-line cells, from `x` to the right margin."""
        width = (self.right - x) / len(fields)
        for place, (title, text) in enumerate(fields.items()):
            self.cell(x + place * width, y, width, 26, title, [text])
        return y + 26

    def table(self, y: float, columns: dict[str, float], rows: Sequence[Sequence[str]]) -> float:
        """`columns` maps each title to its share of the width."""
        unit, pitch = self.width / sum(columns.values()), self.size + 6
        edges = list(accumulate((share * unit for share in columns.values()), initial=float(self.left)))
        style, bottom = self.rng.choice(["grid", "columns", "stripes"]), y + pitch * (len(rows) + 1)
        self.sheet.add(Box(self.left, y, self.width, pitch, self.shade, spot=True))
        for x, (title, share) in zip(edges, columns.items(), strict=False):
            self.heading(x + 3, y + pitch - 4, title, 7, room=share * unit - 6)
        for place, row in enumerate(rows, 1):
            top = y + place * pitch
            if style == "grid":
                self.sheet.add(Box(self.left, top, self.width, self.rule))
            elif style == "stripes" and place % 2 == 0:
                self.sheet.add(Box(self.left, top, self.width, pitch, self.shade / 2))
            for x, share, text in zip(edges, columns.values(), row, strict=False):
                self.line(x + 3, top + pitch - 4, text, room=share * unit - 4)
        if style != "stripes":
            self.sheet.add(*(Box(x, y, self.rule, bottom - y) for x in edges))
        self.sheet.frame(self.left, y, self.width, bottom - y, self.rule)
        return bottom

    def spell(self, awb: str, prefixed: float = 0.06) -> str:
        gap = self.rng.choice(["", "", "", " ", " ", "-"])
        prefix = self.rng.choice(["400-", "400 ", "400" + gap]) if self.rng.random() < prefixed else ""
        return prefix + gap.join([awb[:4], awb[4:8], awb[8:]])

    def number(self, x: float, y: float, text: str, face: str, size: float, setting: str = "plain") -> None:
        """Set an air waybill number on its baseline, and record where and how."""
        box = Box(x - 4, y - size, measure(text, face, size) + 8, size * 1.3)
        if setting in ("reversed", "shaded"):
            self.sheet.add(Box(box.x, box.y, box.width, box.height, 1 if setting == "reversed" else self.shade))
        elif setting == "ruled":
            self.sheet.add(Box(box.x, y + self.rng.uniform(-0.8, 0.8), box.width + 10, min(self.rule, 0.7)))
        self.sheet.add(Text(x, y, text, face, size, white=setting == "reversed"))
        self.sheet.numbers.append(box)
        self.notes.append(f"{text} in {self.typed.name} {size:g} pt, {setting}")

    def awb_field(self, x: float, y: float, awb: str, customs: bool = False) -> None:
        """A caption and a number, within 250 by 34 points."""
        rng = self.rng
        caption = rng.choice(words.CUSTOMS_CAPTIONS if customs else self.captions)
        text = self.spell(awb, 0.7 if customs else 0.06)
        setting = rng.choices(["plain", "ruled", "reversed", "shaded"], [60, 16, 12, 12])[0]
        face = self.typed.bold if setting == "reversed" or rng.random() < 0.35 else self.typed.regular
        smallest = self.limits.smallest + self.limits.bilevel * EXTRA_POINTS[setting]
        size = rng.choice([size for size in SIZES if size >= smallest])
        place = rng.choices(["beside", "above", "none"], [48, 42, 10])[0]
        caption_size = min(size, 10)
        indent = measure(f"{caption}: ", self.printed.regular, caption_size) + rng.choice([1, 4, 18])
        indent += 4 * (setting != "plain")
        if place == "beside" and indent + measure(text, face, size) < 240:
            self.sheet.add(Text(x, y + 22, f"{caption}:", self.printed.regular, caption_size))
            self.number(x + indent, y + 22, text, face, size, setting)
        else:
            if place != "none":
                self.heading(x, y + 9, caption, max(self.limits.smallest - 1, 7))
            self.number(x + rng.choice([2, 6, 30]), y + 13 + size, text, face, size, setting)
        self.notes.append("no caption" if place == "none" else f"caption {caption}")
