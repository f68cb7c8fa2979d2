"""A firm's own template. All its papers share their typefaces, letterhead, captions and arrangement."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from benchmarks.paper import ornaments, words
from benchmarks.paper.fonts import measure
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.languages import Language
from benchmarks.paper.sheet import Box, Text
from benchmarks.paper.trade import Firm

T = TypeVar("T")


class Stationery(Form):
    def __init__(self, rng: Random, limits: Limits, firm: Firm, language: Language) -> None:
        super().__init__(Random(firm.name), limits, letters=language.letters)
        self.rng, self.firm, self.speech = rng, firm, language
        self.size = max(self.habit("size", [8, 9, 9, 10]), round(limits.smallest))
        self.pitch = self.size * 1.3
        self.captions = (self.caption("awb"),)

    def habit(self, name: str, choices: Sequence[T]) -> T:
        """The choice that this firm always makes."""
        return Random(f"{self.firm.name} {name}").choice(choices)

    def caption(self, key: str) -> str:
        return self.habit(key, self.speech.phrases[key])

    def fit(self, x: float, y: float, text: str, room: float, *, size: float = 0, bold: bool = False) -> float:
        """Set text, shrunk if it would overflow its room. Returns its width."""
        face = self.printed.bold if bold else self.typed.regular
        size = min(size or self.size, room / max(1, measure(text, face, 1)))
        self.sheet.add(Text(x, y, text, face, size))
        return measure(text, face, size)

    def block(self, x: float, y: float, texts: Sequence[str], room: float) -> float:
        for text in texts:
            self.fit(x, y, text, room)
            y += self.pitch
        return y

    def pairs(self, x: float, y: float, fields: dict[str, str], room: float) -> float:
        """Captions with their values beside them, in a column or run on."""
        for caption, value in fields.items():
            width = self.fit(x, y, caption + self.habit("colon", [":", ":", ""]), room * 0.52, bold=True)
            self.fit(x + self.habit("tab", [room * 0.55, width + 5]), y, value, room * 0.45)
            y += self.pitch + 1
        return y

    def letterhead(self) -> float:
        """The firm's name and address, with no caption. Returns where the page may go on."""
        firm, small = self.firm, self.size - 1
        style = self.habit("letterhead", ["logo", "centred", "right", "band", "footer"])
        name = self.habit("capitals", [firm.name, firm.name, firm.name.upper()])
        address = ", ".join(firm.address[1:])
        contacts = f"Tel. {firm.phone}   www.{firm.stem.lower()}.example"
        self.notes.append(f"{style} letterhead")
        if style == "logo":
            ornaments.logo(self, Random(firm.name), firm.name)
            self.heading(self.left + 42, 50, name, 14, room=400, spot=True)
            self.lines(self.left + 42, 62, [address, contacts], small)
        elif style == "centred":
            for y, text, size in ((48, name, 15), (62, address, small), (73, contacts, small)):
                face = self.printed.bold if size == 15 else self.printed.regular
                self.sheet.add(Text(self.middle - measure(text, face, size) / 2, y, text, face, size))
            self.sheet.add(Box(self.left, 80, self.width, 1, spot=True))
        elif style == "right":
            self.heading(self.left, 62, firm.stem.upper(), 24, spot=True)
            self.block(self.right - 200, 40, firm.address, 200)
        elif style == "band":
            self.sheet.add(Box(self.left, 32, self.width, 28, spot=True))
            self.sheet.add(Text(self.left + 8, 52, name, self.printed.bold, 15, white=True, spot=True))
            self.fit(self.left, 73, address, self.width, size=small)
        else:
            self.heading(self.left, 62, f"{firm.stem} {firm.trade}", 20, room=380, spot=True)
            self.sheet.add(Box(self.left, self.bottom - 24, self.width, self.rule))
            self.fit(self.left, self.bottom - 13, ", ".join(firm.address), self.width, size=small)
            bank = f"{contacts}   IBAN {words.digits(Random(firm.name), 18)}"
            self.fit(self.left, self.bottom - 2, bank, self.width, size=small)
        return 106

    def parties(self, y: float, parties: dict[str, Firm]) -> float:
        """Up to four captioned addresses, two to a row or one under another."""
        style, half = self.habit("parties", ["boxed", "columns", "beside", "run on"]), self.width / 2
        self.notes.append(f"parties {style}")
        if style == "run on":
            for caption, firm in parties.items():
                self.fit(self.left, y + 10, f"{caption}:", 115, bold=True)
                y = self.block(self.left + 122, y + 10, [firm.name, ", ".join(firm.address[1:])], self.width - 122) - 5
            return y + 8
        height = self.pitch * (4 if style == "beside" else 5) + 10
        for place, (caption, firm) in enumerate(parties.items()):
            x, top = self.left + place % 2 * half, y + place // 2 * height
            if style == "beside":
                self.fit(x, top + 12, f"{caption}:", 78, bold=True)
                self.block(x + 84, top + 12, firm.address, half - 92)
            else:
                if style == "boxed":
                    self.sheet.frame(x, top, half, height, self.rule)
                self.fit(x + 4, top + 11, caption, half - 8, size=self.size - 1, bold=True)
                self.block(x + 4, top + 12 + self.pitch, firm.address, half - 12)
        return y + (len(parties) + 1) // 2 * height + 6

    def fields(self, y: float, fields: dict[str, str]) -> float:
        """References, under their captions in a header table, or beside them."""
        style = self.habit("fields", ["table", "open table", "left", "two columns"])
        self.notes.append(f"fields {style}")
        items = list(fields.items())
        if style == "left":
            return self.pairs(self.left, y + 10, fields, 260)
        if style == "two columns":
            self.pairs(self.middle, y + 10, dict(items[1::2]), 250)
            return self.pairs(self.left, y + 10, dict(items[::2]), 250)
        width = self.width / len(items)
        self.sheet.add(Box(self.left, y, self.width, 14, self.shade * (style == "table"), spot=True))
        for place, (caption, value) in enumerate(items):
            x = self.left + place * width
            if style == "table":
                self.sheet.frame(x, y, width, 31, self.rule)
            self.fit(x + 4, y + 10, caption, width - 8, size=self.size - 1, bold=True)
            self.fit(x + 4, y + 26, value, width - 8)
        return y + 40

    def paging(self, page: int, pages: int) -> None:
        worded = self.caption("page")
        style = self.habit("paging", [worded, worded, worded, "{}/{}", "- {} -", ""])
        x, y = self.habit("paging place", [(self.right - 80, 24), (self.middle - 30, self.bottom + 12)])
        if style and (pages > 1 or self.habit("pages one of one", [True, False])):
            self.fit(x, y, style.format(page, pages), 90)

    def clauses(self, y: float, count: int) -> float:
        return self.paragraph(y, " ".join(self.rng.sample(self.speech.phrases["clause"], count)), self.size - 1)
