"""Full-page paperwork. Each layout draws a page with no, one or two air waybill numbers on it."""

from collections.abc import Callable, Sequence
from random import Random

from zxingcpp import BarcodeFormat

from benchmarks.paper import ornaments, words
from benchmarks.paper.fonts import measure
from benchmarks.paper.form import Form
from benchmarks.paper.sheet import Box
from benchmarks.paper.trade import Firm, Shipment

Layout = Callable[[Form, Sequence[str]], None]


def invoice(form: Form, awbs: Sequence[str]) -> None:
    rng, half = form.rng, form.width / 2
    ornaments.letterhead(form)
    form.heading(form.middle + 10, 52, words.INVOICE_TITLES[form.language], 16)
    form.cell(form.left, 98, half, 74, "Sold to", words.party(rng))
    form.cell(form.middle, 98, half, 74, "Deliver to", words.party(rng))
    details = {
        "Invoice No.": words.digits(rng, 8),
        "Date": words.date(rng),
        rng.choice(words.REFERENCES): words.decoy(rng),
        "Incoterms": rng.choice(["DAP", "FCA", "CPT", "EXW"]),
        "Currency": rng.choice(["USD", "EUR", "CAD"]),
    }
    form.cells(172, details)
    rows = [
        [words.digits(rng, 6), rng.choice(words.GOODS), words.tariff(rng), str(rng.randint(1, 500)), words.money(rng)]
        for _ in range(rng.randint(8, 22))
    ]
    y = form.table(240, {"Part": 2, "Description of goods": 6, "HS tariff": 4, "Qty": 1.5, "Value": 2.5}, rows)
    form.cells(y, {"Freight": words.money(rng), "Insurance": words.money(rng), "Total": words.money(rng)}, form.middle)
    form.lines(form.left, y + 58, [f"IBAN DE{words.digits(rng, 20)}", words.reference(rng)])
    ornaments.signature(form, form.middle + 70, y + 76)
    _place(form, awbs, [(form.middle + 10, 59), (form.left, 202), (form.middle + 6, 202), (form.left, y + 5)])
    form.small_print()


def packing_list(form: Form, awbs: Sequence[str]) -> None:
    rng = form.rng
    ornaments.letterhead(form)
    form.sheet.add(Box(form.left, 80, form.width, 22, form.shade, spot=True))
    form.heading(form.left + 6, 96, rng.choice(["PACKING LIST", "Packing Slip", "LISTE DE COLISAGE"]), 14)
    form.lines(form.left, 118, ["Ship to:", *words.party(rng)], room=240)
    form.lines(form.middle, 118, [f"Packed {words.date(rng)}", words.reference(rng), words.reference(rng)])
    rows = [
        [
            str(carton),
            words.digits(rng, rng.choice([12, 13, 14])),
            rng.choice(words.GOODS),
            words.weight(rng),
            words.dimensions(rng),
        ]
        for carton in range(1, rng.randint(10, 29))
    ]
    y = form.table(196, {"Ctn": 1, "GTIN / UPC": 4, "Contents": 6, "Gross": 2, "Size, cm": 3}, rows)
    ornaments.signature(form, form.middle + 70, y + 44)
    if rng.random() < 0.3:
        ornaments.barcode(form, Box(form.left, y + 46, 150, 22), f"PL{words.digits(rng, 10)}", BarcodeFormat.Code128)
    _place(form, awbs, [(form.middle + 10, 40), (form.middle, 154), (form.left, y + 6)])
    form.small_print()


def waybill(form: Form, awbs: Sequence[str], shipment: Shipment | None = None, reference: str = "") -> None:
    rng, half = form.rng, form.width / 2
    firms = (shipment.shipper, shipment.consignee, None) if shipment else (None,) * 3
    for row, title in enumerate(["Shipper's name and address", "Consignee's name and address", "Issuing agent"]):
        form.cell(form.left, 40 + 74 * row, half, 74, title, _party(rng, firms[row]))
    form.sheet.frame(form.middle, 40, half, 38, form.rule)
    form.sheet.frame(form.middle, 78, half, 36, form.rule)
    form.heading(form.middle + 6, 94, "Air Waybill", 14)
    form.line(form.middle + 6, 107, "Not negotiable. Copies 1, 2 and 3 are originals.", 6)
    form.cell(form.middle, 114, half, 74, "Also notify", _party(rng, shipment.broker if shipment else None))
    form.cell(
        form.middle, 188, half, 74, "Accounting information", ["FREIGHT PREPAID", reference or words.reference(rng)]
    )
    route = {title: rng.choice(words.AIRPORTS) for title in ("Airport of departure", "Via", "Destination")}
    y = form.cells(262, {**route, "Flight date": words.date(rng), "Agent's code": words.digits(rng, 11)})
    y = form.cells(y, {"Currency": "USD", "Value for carriage": "NVD", "Value for customs": words.money(rng)})
    form.sheet.frame(form.left, y, form.width, 40, form.rule)
    form.line(form.left + 5, y + 22, "Handling: keep dry, do not stack")
    rows = [
        [str(rng.randint(1, 9)), words.weight(rng), words.money(rng), rng.choice(words.GOODS), words.tariff(rng)]
        for _ in range(rng.randint(3, 9))
    ]
    y = form.table(y + 40, {"Pieces": 1, "Gross weight": 2, "Charge": 2, "Nature of goods": 5, "Commodity": 3}, rows)
    for titles in (("Weight charge", "Valuation charge", "Tax"), ("Due agent", "Due carrier", "Total prepaid")):
        y = form.cells(y, {title: words.money(rng) for title in titles})
    y = form.paragraph(y + 14, words.prose(rng, 7), 6)
    ornaments.signature(form, form.left + 20, y + 34)
    # The form repeats its number at the foot, unless a second shipment takes that place.
    foot = awbs[1:] or (awbs if rng.random() < 0.4 else [])
    _place(form, awbs[:1], [(form.middle + 6, 42)])
    _place(form, foot, [(form.middle + 6, y + 14)])
    form.small_print()


def cargo_control(form: Form, awbs: Sequence[str], shipment: Shipment | None = None) -> None:
    rng, half = form.rng, form.width / 2
    firms = (shipment.consignee, shipment.shipper, shipment.broker, None) if shipment else (None,) * 4
    title = rng.choice(["CARGO CONTROL DOCUMENT", "CUSTOMS ENTRY SUMMARY", "DOCUMENT DE CONTRÔLE DU FRET"])
    form.heading(form.left, 56, title, 15, room=380)
    form.line(form.right - 100, 56, f"Form K{rng.randint(10, 99)} (26/{rng.randint(1, 9)})", 7)
    entry = {
        "1 Port of exit / Bureau de sortie": rng.choice(words.AIRPORTS),
        "2 Transaction No.": words.digits(rng, 14),
        "3 Business No.": f"{words.digits(rng, 9)}RM0001",
        "4 Arrival / Arrivée": words.date(rng),
    }
    y = form.cells(66, entry)
    slots = [(form.left + 6, y + 2), (form.middle + 6, y + 2)]
    for x in (form.left, form.middle):
        form.sheet.frame(x, y, half, 38, form.rule)
    for place, name in enumerate(["5 Importer / Importateur", "6 Vendor / Vendeur", "7 Broker", "8 Warehouse"]):
        form.cell(form.left + place % 2 * half, y + 38 + place // 2 * 74, half, 74, name, _party(rng, firms[place]))
    y = form.cells(y + 186, {"9 Bond No.": words.decoy(rng), "10 Mode": "AIR", "11 Weight / Poids": words.weight(rng)})
    rows = [
        [str(line), rng.choice(words.GOODS), words.tariff(rng), words.money(rng), words.money(rng)]
        for line in range(1, rng.randint(6, 18))
    ]
    y = form.table(y, {"Line": 1, "Description and marks": 5, "Classification": 3.5, "Value": 2, "Duty": 2}, rows)
    y = form.paragraph(y + 16, words.prose(rng, 5), 7)
    ornaments.signature(form, form.middle + 70, y + 26)
    _place(form, awbs, slots, customs=True)
    form.small_print()


def letter(form: Form, awbs: Sequence[str]) -> None:
    rng, size = form.rng, max(form.rng.choice([9, 10, 11]), form.limits.smallest)
    ornaments.letterhead(form)
    form.sheet.add(Box(form.left, 80, form.width, 1.5, spot=True))
    y = form.lines(form.left, 112, [words.date(rng), "", *words.party(rng), "", "To the import desk,"], size)
    y = form.paragraph(y + 10, words.prose(rng, 4), size)
    for awb in awbs:
        lead = rng.choice(["The goods left on air waybill ", "Please release AWB ", "We refer to our shipment "])
        text, face = form.spell(awb), form.typed.regular
        form.line(form.left, y, lead, size)
        form.number(form.left + measure(lead, face, size), y, text, face, size)
        form.line(form.left + measure(lead + text, face, size), y, f", dated {words.date(rng)}.", size)
        form.notes.append(f"after {lead.strip()}")
        y += size * 1.25
    for _ in range(rng.randint(2, 3)):
        y = form.paragraph(y, f"{words.prose(rng, 3)} Kindly quote {words.reference(rng)} in any reply.", size)
    form.line(form.left, y + 6, "Yours faithfully,", size)
    ornaments.signature(form, form.left + 6, y + 46)
    form.small_print()


def fax_cover(form: Form, awbs: Sequence[str]) -> None:
    rng = form.rng
    ornaments.letterhead(form)
    form.heading(form.left, 130, rng.choice(["FAX", "FACSIMILE", "Telefax"]), 36)
    fields = {
        "To": words.firm(rng),
        "Fax": words.phone(rng),
        "From": "Export department",
        "Phone": words.phone(rng),
        "Date": words.date(rng),
        "Our ref.": words.decoy(rng),
    }
    for place, (title, text) in enumerate(fields.items()):
        x, y = form.left + place % 2 * form.width / 2, 170 + place // 2 * 28
        form.heading(x, y, f"{title}:", 10)
        form.line(x + 62, y, text, 10, room=190)
        form.sheet.add(Box(x + 58, y + 3, 190, form.rule))
    for place, choice in enumerate(["Urgent", "For clearance", "Please reply", "For your files"]):
        form.sheet.frame(form.left + 125 * place, 296, 8, 8)
        form.line(form.left + 125 * place + 13, 304, choice)
    form.paragraph(form.paragraph(340, words.prose(rng, 5), 10), words.prose(rng, 4), 10)
    _place(form, awbs, [(form.left, 246), (form.middle, 246)])
    form.small_print()


def _party(rng: Random, firm: Firm | None) -> list[str]:
    return firm.address if firm else words.party(rng)


def _place(form: Form, awbs: Sequence[str], slots: list[tuple[float, float]], customs: bool = False) -> None:
    for awb, (x, y) in zip(awbs, form.rng.sample(slots, len(awbs)), strict=True):
        form.awb_field(x, y, awb, customs)


WEIGHTS: dict[Layout, int] = {invoice: 32, packing_list: 16, waybill: 18, cargo_control: 16, letter: 10, fax_cover: 8}
