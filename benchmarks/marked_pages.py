"""Pages with known answers for the benchmark of marks: backs of sheets, corrected numbers and our own covers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from random import Random

import numpy as np
import pymupdf

from awbflow.domain.printing import Note, Paper, Tier
from awbflow_batch.cover import Cover, draw_cover
from benchmarks.awbs import complete
from benchmarks.devices.catalogue import Device
from benchmarks.documents import Draft
from benchmarks.paper import ornaments, pen, raster
from benchmarks.paper.fonts import FAMILIES
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.sheet import A4, LETTER, Box, Mark, Picture, Pixels, Sheet, Stroke, Text

Marker = Callable[[float, float, Random], Sequence[Mark]]


def _in_tone(marks: Sequence[Mark], x: float, y: float, tone: float) -> list[Mark]:
    """Marks that were drawn on a slip of 120 by 40 points, as pale as `tone` says."""
    return [Picture(Box(x, y, 120, 40, tone), raster.ink(Sheet(120, 40, marks=list(marks)), 300))]


def _words(text: str, size: float, rng: Random) -> list[Mark]:
    return [Text(6, 26, text, rng.choice(FAMILIES).regular, size)]


def _photograph(x: float, y: float, rng: Random) -> list[Mark]:
    tones = np.random.default_rng(rng.getrandbits(32)).integers(40, 200, (9, 12), np.uint8)
    return [Picture(Box(x, y, 120, 90), tones)]


WRITING: dict[str, Marker] = {
    "pencilled word": lambda x, y, rng: _in_tone(_words("short", 12, rng), x, y, rng.uniform(0.5, 0.6)),
    "initials": lambda x, y, rng: _in_tone(_words("JK", 9, rng), x, y, 0.8),
    "tick": pen.tick,
    "digit": lambda x, y, rng: pen.digits(rng.choice("0123456789"), x, y, rng.uniform(7, 14), rng),
    "photograph": _photograph,
}
PALE_WRITING: dict[str, Marker] = {
    "faint pencil": lambda x, y, rng: _in_tone(pen.digits("27", 6, 30, 12, rng), x, y, rng.uniform(0.15, 0.3)),
    "pale stamp": lambda x, y, rng: _in_tone(_words("PAID", 24, rng), x, y, rng.uniform(0.06, 0.15)),
    "highlighter": lambda x, y, rng: [Box(x, y, rng.uniform(40, 120), 11, rng.uniform(0.05, 0.1))],
}
"""A device that scans in black and white leaves nothing of these."""


def back(rng: Random, writing: Marker | None) -> Sheet:
    """The back of a sheet, which may have been folded or punched."""
    sheet = Sheet(*rng.choice([LETTER, A4]))
    if rng.random() < 0.3:
        sheet.add(*(Box(0, sheet.height * third / 3, sheet.width, 0.8, rng.uniform(0.1, 0.7)) for third in (1, 2)))
    if rng.random() < 0.3:
        turns = [step * math.tau / 24 for step in range(25)]
        for y in (sheet.height / 2 - 113, sheet.height / 2 + 113):
            sheet.add(Stroke([(sheet.width - 34 + 8 * math.cos(at), y + 8 * math.sin(at)) for at in turns], 1))
    if writing:
        sheet.add(*writing(rng.uniform(15, sheet.width - 135), rng.uniform(25, sheet.height - 105), rng))
    return sheet


def _signed_over(box: Box, rng: Random) -> Sequence[Mark]:
    form = Form(rng, Limits())
    ornaments.signature(form, box.x + rng.uniform(-30, 30), box.y + box.height + rng.uniform(-3, 12))
    return form.sheet.marks[:1]


def _stamped_over(box: Box, rng: Random) -> Sequence[Mark]:
    form = Form(rng, Limits())
    ornaments.stamp(form)
    (stamp,) = (mark for mark in form.sheet.marks if isinstance(mark, Picture))
    x, y = box.x + rng.uniform(-70, 10), box.y - rng.uniform(25, 85)
    return [replace(stamp, box=replace(stamp.box, x=max(x, 0), y=max(y, 0), tone=0.6))]


HARMLESS: dict[str, Callable[[Box, Random], Sequence[Mark]]] = {
    "as printed": lambda box, rng: [],
    "underlined": lambda box, rng: [Box(box.x, box.y + box.height + rng.uniform(0, 2), box.width, 0.8)],
    "crossed by a rule": lambda box, rng: [Box(20, box.y + box.height * rng.random(), 560, 0.6)],
    "ringed": pen.ring,
    "ticked": lambda box, rng: pen.tick(box.x + box.width + 2, box.y + box.height, rng),
    "signed over": _signed_over,
    "stamped over": _stamped_over,
}


def numbered(rng: Random, device: Device, mark: Callable[[Box, Random], Sequence[Mark]]) -> tuple[Sheet, str]:
    """A page of the accuracy benchmark's, with something added at its number. And the number."""
    awb = complete(rng.randrange(10**10, 10**11))
    while True:
        form = Draft(rng, device, []).page(awb)
        added = [one for around in form.sheet.numbers for one in mark(_digits_in(around), rng)]
        is_on_black = any("reversed" in note for note in form.notes)
        if not added or not (is_on_black or (mark is pen.written_beside and _covers_text(form.sheet, added))):
            form.sheet.add(*added)
            return form.sheet, awb


def _digits_in(around: Box) -> Box:
    size = around.height / 1.3
    return Box(around.x + 4, around.y + 0.3 * size, around.width - 8, 0.7 * size)


def _covers_text(sheet: Sheet, added: Sequence[Mark]) -> bool:
    """Whether a pen would write over print, which people avoid."""
    text = [mark for mark in sheet.marks if isinstance(mark, Text | Picture)]
    printed, written = (raster.ink(replace(sheet, marks=list(marks)), 72) for marks in (text, added))
    return bool(np.minimum(printed, written).any())


def cover(rng: Random, writing: Marker | None) -> tuple[Sheet, Cover]:
    """One of our covers as it comes off the printer."""
    kinds = rng.sample(list(Note.Kind), rng.choice([0, 0, 1, 3]))
    said = Cover(
        awb=complete(rng.randrange(10**10, 10**11)),
        seq=rng.randint(1, 3000),
        batch=f"PRINT_STACK_BATCH_{rng.randint(1, 999):03}",
        site=rng.choice(["default", "toronto", "yyz-2"]),
        documents=rng.randint(1, 3),
        pages=rng.choice([1, 2, 3, 4, 6, 7, 9, 11, 38]),
        batch_page=rng.randint(1, 20),
        batch_pages=rng.randint(20, 48),
        time=datetime.fromtimestamp(rng.uniform(1.7e9, 1.8e9), UTC),
        tier=rng.choice(list(Tier)),
        notes=tuple(Note(kind, "PRINT_STACK_BATCH_004", complete(rng.randrange(10**10, 10**11))) for kind in kinds),
        urgent=rng.random() < 0.2,
        paper=rng.choice(list(Paper)),
    )
    page = pymupdf.open(stream=draw_cover(said))[0]
    pixmap = page.get_pixmap(dpi=400, colorspace=pymupdf.csGRAY)
    ink = ~np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)
    sheet = Sheet(page.rect.width, page.rect.height, marks=[Picture(Box(0, 0, page.rect.width, page.rect.height), ink)])
    if writing:
        sheet.add(*writing(*_bare_spot(ink, sheet, rng), rng))
    return sheet, said


def _bare_spot(ink: Pixels, sheet: Sheet, rng: Random) -> tuple[float, float]:
    """Where a person could write: a small mark there would touch none of the print."""
    scale = len(ink) / sheet.height
    while True:
        x, y = rng.uniform(15, sheet.width - 135), rng.uniform(40, sheet.height - 105)
        if not ink[round((y - 8) * scale) : round((y + 26) * scale), round(x * scale) : round((x + 18) * scale)].any():
            return x, y
