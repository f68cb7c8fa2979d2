"""Papers that travel with a shipment and never show its number, and a statement that shows many."""

from collections.abc import Sequence
from random import Random

from benchmarks.paper import ornaments, trade, words
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.languages import ENGLISH, Language
from benchmarks.paper.stationery import Stationery
from benchmarks.paper.trade import Firm, Shipment

PROPERTIES = ("Rm, MPa", "Rp0.2, MPa", "HV10", "pH", "C, %", "Mn, %", "Cr, %", "Ra, um")


def _makers_paper(rng: Random, limits: Limits, shipment: Shipment, pages: int) -> list[Stationery]:
    language: Language = rng.choice([ENGLISH, shipment.language])
    maker = trade.exporter(rng, language)
    return [Stationery(rng, limits, maker, language) for _ in range(pages)]


def certificate(rng: Random, limits: Limits, shipment: Shipment) -> list[Form]:
    """A maker's. Half name the shipper as their customer, with an order number of their own."""
    (form,) = _makers_paper(rng, limits, shipment, 1)
    y = form.letterhead() + 14
    form.heading(form.middle - 120, y, form.caption("certificate"), 16, room=300)
    fields = {"No.": f"QC-{words.digits(rng, 6)}", form.caption("date"): words.date(rng), "Lot": words.digits(rng, 8)}
    y += 16
    if rng.random() < 0.5:
        y = form.parties(y, {form.caption("customer"): shipment.shipper})
        fields[form.caption("order_no")] = trade.order_number(rng)
    y = form.block(form.left, form.fields(y, fields) + 10, [form.speech.say(rng, "goods")], 300)
    rows = [[name, *(f"{rng.uniform(0, 600):.2f}" for _ in range(3))] for name in rng.sample(PROPERTIES, 6)]
    ornaments.signature(form, form.middle, form.table(y, {"Test": 3, "Min.": 2, "Max.": 2, "Result": 2}, rows) + 60)
    return [form]


def safety_sheet(rng: Random, limits: Limits, shipment: Shipment) -> list[Form]:
    forms = _makers_paper(rng, limits, shipment, rng.randint(1, 3))
    product = f"{trade.stem(rng)} {rng.randint(10, 900)}"
    for page, form in enumerate(forms, 1):
        form.heading(form.left, 54, form.caption("safety"), 16 if page == 1 else 10)
        y = form.block(form.left, 72, [f"{product}   (EC) 1907/2006   Rev. 4"], form.width)
        sections = form.speech.phrases["sections"]
        for place in range((page - 1) * 5 // len(forms), page * 5 // len(forms)):
            form.heading(form.left, y + 16, f"{place + 1}. {sections[place]}", 11)
            cas = f"CAS {rng.randint(50, 9999)}-{words.digits(rng, 2)}-{words.digits(rng, 1)}"
            codes = [f"{product}: {cas}", f"H{rng.randint(300, 336)}, P{rng.randint(260, 305)}, UN 1993"]
            details = [*form.firm.address, f"Tel. (24 h) {form.firm.phone}"] if place == 0 else codes
            y = form.paragraph(form.block(form.left + 12, y + 32, details, 400) + 4, words.advice(rng), form.size)
        form.paging(page, len(forms))
    return [*forms]


def conditions(rng: Random, limits: Limits, shipment: Shipment) -> list[Form]:
    """Small print that names nobody."""
    form = Stationery(rng, limits, shipment.shipper, shipment.language)
    form.heading(form.left, 56, form.caption("conditions"), 13, room=400)
    y = 80.0
    for number in range(1, rng.randint(8, 13)):
        form.line(form.left, y, f"{number}.", bold=True)
        y = form.clauses(y + form.pitch, 3)
    return [form]


def origin(rng: Random, limits: Limits, shipment: Shipment) -> list[Form]:
    """A chamber of commerce's form, with both parties and the invoice's number."""
    chamber = trade.exporter(rng, shipment.language)
    form = Stationery(rng, limits, chamber, shipment.language)
    form.heading(form.middle - 40, 60, form.caption("origin"), 15, room=290)
    form.line(form.left, 60, f"No. {rng.choice('ALT')} {words.digits(rng, 7)}   ORIGINAL")
    parties = {f"1 {form.caption('seller')}": shipment.shipper, f"2 {form.caption('ship_to')}": shipment.consignee}
    y = form.fields(form.parties(80, parties), {form.caption("invoice_no"): shipment.invoice, "Transport": "AIR"})
    _, description, _, quantity, _, weight = form.speech.phrases["columns"]
    rows = [[form.speech.say(rng, "goods"), str(rng.randint(1, 90)), words.weight(rng)] for _ in range(3)]
    y = form.table(y, {description: 5, quantity: 1, weight: 2}, rows)
    ornaments.signature(form, form.middle, form.block(form.left, y + 200, ["Chamber of Commerce", chamber.town], 250))
    return [form]


def statement(rng: Random, limits: Limits, broker: Firm, awbs: Sequence[str]) -> list[Form]:
    form = Stationery(rng, limits, broker, ENGLISH)
    y = form.letterhead()
    form.heading(form.left, y, rng.choice(["STATEMENT OF ACCOUNT", "Daily release report"]), 15)
    rows = [[words.date(rng), awb, trade.importer(rng).name, words.money(rng)] for awb in awbs]
    form.table(y + 16, {"Date": 2, "AWB": 3, "Importer": 6, "Duty and tax": 2}, rows)
    return [form]
