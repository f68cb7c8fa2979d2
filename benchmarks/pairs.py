"""A page and a later arrival of it, changed or not, drawn from a seed and an index alone."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from benchmarks import slight_changes
from benchmarks.awbs import numbers
from benchmarks.devices import files
from benchmarks.devices.catalogue import DEVICES, DIGITAL, THERMAL, Device
from benchmarks.paper import layouts, ornaments, raster, vector
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.label import label
from benchmarks.paper.sheet import LABEL, Box, Mark, Picture, Sheet, Stroke, Text

FIGURE, UNCHANGED = "figure", "unchanged"
ADDITIONS = ("signature", "stamp", "note", "tick")
_LOOKALIKES = dict(zip("0123456789", "8778168138", strict=True))
_OFFICE = [device for device in DEVICES if device is not THERMAL]
_PRINTER_DPI = 600
_ORDINARY_POINTS = 9


@dataclass(frozen=True)
class Pair:
    first: bytes
    second: bytes
    devices: tuple[str, str]
    is_plain: bool
    note: str


def draw(seed: int, index: int, change: str) -> Pair:
    """The later arrival takes each device in turn, and every other round is of plain pages."""
    rng = Random(f"pair {seed} {index} {change}")
    if change in slight_changes.CHANGES:
        return _slightly_changed(rng, rng.choice(numbers(seed).listed), index, change)
    later, is_plain = DEVICES[index % len(DEVICES)], bool(index // len(DEVICES) % 2)
    earlier = DIGITAL if rng.random() < 0.5 else THERMAL if later is THERMAL else rng.choice(_OFFICE[1:])
    form = page(rng, rng.choice(numbers(seed).listed), is_label=later is THERMAL, is_plain=is_plain)
    original = replace(form.sheet, marks=list(form.sheet.marks))
    note = amend(form.sheet, rng) if change == FIGURE else change
    if change in ADDITIONS:
        _add(form, change)
    first, second = through(earlier, [original], rng), through(later, [form.sheet], rng)
    return Pair(first, second, (earlier.name, later.name), is_plain, note)


def _slightly_changed(rng: Random, awb: str, index: int, name: str) -> Pair:
    """On a plain black page and through good devices, where a proof is likeliest to pass it."""
    change, form = slight_changes.CHANGES[name], page(rng, awb, is_plain=True)
    by_name = {device.name: device for device in DEVICES}
    devices = rng.choice([DIGITAL.name, change.devices[0]]), change.devices[index % len(change.devices)]
    black = [mark if isinstance(mark, Picture) else replace(mark, spot=False) for mark in form.sheet.marks]
    black = [mark for mark in black if not (isinstance(mark, Picture) and mark.box.spot)]
    longer = replace(form.sheet, height=form.sheet.height + 2 * slight_changes.HEIGHT)
    line = Text(rng.uniform(60, 300), form.sheet.height + rng.random(), "Freight 385.00", form.typed.regular, 10)
    first, second = (
        through(by_name[device], [replace(longer, marks=black + marks)], rng)
        for device, marks in zip(devices, change.draw(line, rng), strict=True)
    )
    return Pair(first, second, devices, True, name)


def page(rng: Random, awb: str, *, is_label: bool = False, is_plain: bool = False) -> Form:
    """A plain page has no shading, and no type under 9 points."""
    form = Form(rng, Limits(embedded_fonts=True), LABEL if is_label else None)
    if is_plain:
        form.size = _ORDINARY_POINTS
    if is_label:
        label(form, awb, None)
    else:
        rng.choices(list(layouts.WEIGHTS), list(layouts.WEIGHTS.values()))[0](form, [awb])
    if is_plain:
        form.sheet.marks = [mark for mark in form.sheet.marks if _is_plain(mark)]
    return form


def through(device: Device, sheets: list[Sheet], rng: Random) -> bytes:
    """A PDF, as the clean copy of any file is."""
    if device.scan is None:
        return vector.pdf(sheets)
    turn = rng.choices([0, 90, 180, 270], [55, 15, 15, 15])[0]
    return files.pdf([device.scan(sheet if device is THERMAL else _printed(sheet), rng, turn) for sheet in sheets])


def _printed(sheet: Sheet) -> Sheet:
    """Else each device would set the type afresh on its own pixels, and no two would have seen the same paper."""
    spread = 1.5 * 72 / _PRINTER_DPI  # what the rasteriser's smoothing adds to a pen's width
    marks = [replace(mark, width=mark.width - spread) if isinstance(mark, Stroke) else mark for mark in sheet.marks]
    black, spot = raster.plates(replace(sheet, marks=marks), _PRINTER_DPI)
    whole = Box(0, 0, sheet.width, sheet.height)
    return replace(sheet, marks=[Picture(whole, black), Picture(replace(whole, spot=True), spot)])


def _is_plain(mark: Mark) -> bool:
    if isinstance(mark, Text):
        return mark.size >= _ORDINARY_POINTS
    return not isinstance(mark, Box) or mark.tone == 1


def amend(sheet: Sheet, rng: Random) -> str:
    """Change one digit that shows, half the time to the one most like it."""
    before = raster.ink(sheet, 72)
    while True:
        at = rng.randrange(len(sheet.marks))
        mark = sheet.marks[at]
        if not isinstance(mark, Text) or not (places := [n for n, c in enumerate(mark.text) if c in _LOOKALIKES]):
            continue
        place = rng.choice(places)
        old = mark.text[place]
        new = _LOOKALIKES[old] if rng.random() < 0.5 else rng.choice([digit for digit in _LOOKALIKES if digit != old])
        sheet.marks[at] = replace(mark, text=mark.text[:place] + new + mark.text[place + 1 :])
        if not np.array_equal(before, raster.ink(sheet, 72)):
            return f"{old} to {new} in {mark.text!r}, {mark.size:g} pt at {mark.x:.0f},{mark.baseline:.0f}"
        sheet.marks[at] = mark


def _add(form: Form, addition: str) -> None:
    rng, sheet = form.rng, form.sheet
    x, y = rng.uniform(form.left, form.right - 150), rng.uniform(60, form.bottom - 20)
    if addition == "signature":
        ornaments.signature(form, x, y)
        del sheet.marks[-2:]  # its line and caption
    elif addition == "stamp":
        count = len(sheet.marks)
        while len(sheet.marks) == count:
            ornaments.stamp(form)
        stamp = sheet.marks[-1]
        assert isinstance(stamp, Picture)
        sheet.marks[-1] = replace(stamp, box=replace(stamp.box, tone=rng.uniform(0.7, 1)))
    elif addition == "note":
        sheet.add(Text(x, y, rng.choice(["PAID", "2 short", "see over", "void"]), form.typed.regular, 9))
    else:
        sheet.add(Stroke([(x, y - 3), (x + 3, y), (x + 8, y - 8)], 0.8))
