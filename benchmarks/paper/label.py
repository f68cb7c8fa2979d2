"""A 4 by 6 inch courier label, on its own stock or printed on a sheet of paper."""

from dataclasses import dataclass
from random import Random

from zxingcpp import BarcodeFormat

from benchmarks.paper import ornaments, words
from benchmarks.paper.form import Form
from benchmarks.paper.sheet import LABEL, Box, Text

GS, RS, EOT = "\x1d", "\x1e", "\x04"


@dataclass(frozen=True)
class Addressed:
    """What the sender keyed in. `piece` is such as "2 of 3"."""

    sender: list[str]
    recipient: list[str]
    references: str = ""
    piece: str = ""


def label(form: Form, awb: str, master: str | None = None, addressed: Addressed | None = None) -> None:
    """With a `master`, the label of a later piece of that shipment. Unless `addressed`, its parties are random."""
    rng, sheet = form.rng, form.sheet
    on_paper = sheet.width > LABEL[0]
    x, y = (rng.uniform(45, 260), rng.uniform(45, 120)) if on_paper else (0, 0)
    if on_paper:
        sheet.frame(x, y, *LABEL)
        form.paragraph(y + 470, f"Fold along the line and place in the pouch. {words.prose(rng, 6)}", 8)
    if addressed:
        form.lines(x + 12, y + 18, addressed.sender, max(7, form.limits.smallest - 1), room=146)
    else:
        form.lines(x + 12, y + 18, [line.upper() for line in words.party(rng)], 6, room=140)
    form.lines(x + 168, y + 18, [f"SHIP DATE {words.date(rng)}", words.weight(rng), f"CAD {words.decoy(rng)}"], 6)
    sheet.add(Box(x + 160, y + 10, 0.8, 46), Box(x + 8, y + 56, 272, 0.8), Box(x + 8, y + 132, 272, 1.5))
    form.heading(x + 10, y + 68, "TO", 7)
    recipient = addressed.recipient if addressed else [line.upper() for line in words.party(rng)]
    form.lines(x + 26, y + 71, recipient, 10, room=250)
    if addressed:
        form.line(x + 12, y + 127, addressed.references, max(8, form.limits.smallest), room=266)
    sheet.add(Box(x + 236, y + 146, 42, 46), Text(x + 246, y + 182, rng.choice("EPX"), form.printed.bold, 36, True))
    form.line(x + 200, y + 212, f"J{words.digits(rng, 12)}{rng.choice(['uv', 'kx'])}", 6)

    codes = rng.choices(["pdf417 code128", "code128", "pdf417", "no barcode"], [45, 25, 15, 15])[0]
    if "pdf417" in codes:
        ornaments.barcode(form, Box(x + 14, y + 140, 212, 64), _shipment_record(rng, awb, master), BarcodeFormat.PDF417)
    if "code128" in codes:
        old = rng.random() < 0.2
        payload = f"3{words.digits(rng, 15)}{awb}0430" if old else f"1{words.digits(rng, 19)}00{awb}"
        ornaments.barcode(form, Box(x + 20, y + 342, 248, 72), payload, BarcodeFormat.Code128)
        if not old and rng.random() < 0.5:
            form.line(
                x + 20, y + 336, f"{payload[:4]} {payload[4:8]} {payload[8:20]} 00 {words.in_fours(awb)}", 8, bold=True
            )

    form.heading(x + 12, y + 236, "MPS#" if master else "TRK#", 7)
    sheet.frame(x + 12, y + 240, 24, 10)
    form.line(x + 14, y + 248, "0430", 7)
    form.number(x + 44, y + 244, words.in_fours(awb), form.typed.bold, rng.choice([12, 14, 16]))
    form.notes.append(codes)
    if addressed:
        form.line(x + 70, y + 224, addressed.piece, 9, bold=True)
    elif master:
        form.line(x + 70, y + 224, f"{rng.randint(2, 4)} of {rng.randint(4, 9)}", 9, bold=True)
    if master:
        form.line(x + 12, y + 265, f"Mstr# {words.in_fours(master)}", max(9, form.limits.smallest), bold=True)
    form.lines(x + 206, y + 240, ["INTL PRIORITY", "10:30A", words.digits(rng, 5)], 9, room=76)
    form.heading(x + 12, y + 312, f"X{rng.choice('AHQW')} {rng.choice(words.AIRPORTS)}A", 38, room=190)


def _shipment_record(rng: Random, awb: str, master: str | None) -> str:
    """ANSI MH10.8.3: the number is the fifth field, and a master follows 28Z."""
    route = [f"[)>{RS}01", f"02{words.digits(rng, 5)}", "840", "01", awb + rng.choice(["", "0430"]), "FDE"]
    parcel = [words.digits(rng, 9), "214", "", "2/4" if master else "1/1", "4.50KG", "N", rng.choice(words.STREETS)]
    extras = [f"{RS}06", "10ZEI001", f"12Z{words.digits(rng, 10)}", *([f"28Z{master}0430"] if master else [])]
    return GS.join([*route, *parcel, *extras, RS + EOT])
