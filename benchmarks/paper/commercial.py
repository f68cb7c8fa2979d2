"""A shipper's invoices and packing lists, of one page or several."""

from dataclasses import dataclass
from random import Random

from benchmarks.paper import ornaments, words
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.stationery import Stationery
from benchmarks.paper.trade import Shipment


@dataclass(frozen=True)
class Shown:
    """What a paper shows of its shipment. A `sentence` stands under the first page's references."""

    awb: bool = False
    invoice: bool = True
    parties: bool = True
    sentence: str = ""


def commercial(rng: Random, limits: Limits, shipment: Shipment, kind: str, shown: Shown, pages: int) -> list[Form]:
    """`kind` is `invoice` or `packing`."""
    forms: list[Form] = []
    for page in range(1, pages + 1):
        form = Stationery(rng, limits, shipment.shipper, shipment.language)
        y = _first_head(form, shipment, kind, shown) if page == 1 else _later_head(form, shipment, kind, shown)
        _items(form, y, kind, last=page == pages)
        form.paging(page, pages)
        forms.append(form)
    return forms


def _first_head(form: Stationery, shipment: Shipment, kind: str, shown: Shown) -> float:
    head = form.habit("head", ["letterhead", "letterhead", "window", "form"]) if shown.parties else "no parties"
    title, fields = form.caption(kind), _references(form, shipment, kind, shown)
    if kind == "invoice" and form.habit("number in title", [True, False, False, False]):
        title += f" {fields.pop(form.caption('invoice_no'))}"
    y = form.letterhead() if head in ("letterhead", "window") else 56
    form.notes.append(f"{head} head")
    if head == "window":
        # A letter for a window envelope: the address has no caption, and the references stand beside it.
        below = form.block(form.left + 14, y + 16, shipment.buyer.address, 230)
        y = max(below, form.pairs(form.middle + 20, y + 10, fields, 235)) + 24
        form.heading(form.left, y, title, 14, room=400)
        y += 8
        if shipment.buyer != shipment.consignee:
            y = form.parties(y, {form.caption("ship_to"): shipment.consignee})
    else:
        form.heading(form.habit("title", [form.left, form.middle - 70, form.middle + 10]), y, title, 16)
        if form.habit("references first", [True, False]) or not shown.parties:
            y = form.fields(y + 10, fields)
            y = _parties(form, y, shipment, head) if shown.parties else y
        else:
            y = form.fields(_parties(form, y + 10, shipment, head), fields)
    if shown.awb and shipment.carrier:
        y = form.pairs(form.left, y + 14, {shipment.carrier: shipment.awb}, 300)
    elif shown.awb:
        form.awb_field(form.habit("awb place", [form.left, form.middle]), y - 4, shipment.awb)
        y += 36
    if shown.sentence:
        y = form.paragraph(y + 12, shown.sentence, max(form.size, 9))
    return y + 4


def _references(form: Stationery, shipment: Shipment, kind: str, shown: Shown) -> dict[str, str]:
    fields = {form.caption("invoice_no"): shipment.invoice} if shown.invoice else {}
    fields[form.caption("date")] = shipment.date
    if form.habit(f"order on {kind}", [True, True, False]):
        fields[form.caption("order_no")] = shipment.order
    if shown.parties:
        account = Random(f"{shipment.shipper.name} {shipment.buyer.name}")
        fields[form.caption("customer_no")] = words.digits(account, 6)
    return fields | {"Incoterms": form.habit("terms", ["DAP", "FCA", "CPT", "EXW"])}


def _parties(form: Stationery, y: float, shipment: Shipment, head: str) -> float:
    parties = {form.caption("seller"): shipment.shipper} if head == "form" else {}
    if shipment.buyer != shipment.consignee or form.habit("both addresses", [True, False]):
        parties[form.caption("buyer")] = shipment.buyer
    parties[form.caption("ship_to")] = shipment.consignee
    if form.habit("names the broker", [True, False]):
        parties[form.caption("broker")] = shipment.broker
    return form.parties(y, parties)


def _later_head(form: Stationery, shipment: Shipment, kind: str, shown: Shown) -> float:
    style = form.habit("continuation", ["letterhead", "letterhead and title", "reference", "bare"])
    form.notes.append(f"continuation with {style}")
    y = form.letterhead() if style.startswith("letterhead") and shown.parties else 50
    if style == "letterhead and title":
        form.heading(form.left, y, form.caption(kind), 14)
        y += 18
    if style != "bare" and shown.invoice:
        y = form.pairs(form.left, y, {form.caption("invoice_no"): shipment.invoice}, 240)
    return y


def _items(form: Stationery, y: float, kind: str, last: bool) -> None:
    rng, priced = form.rng, kind == "invoice"
    item, description, tariff, quantity, amount, weight = form.speech.phrases["columns"]
    room = int((form.bottom - (150 if last else 60) - y) / (form.size + 6)) - 1
    rows = [
        [
            words.digits(rng, 6),
            f"{form.speech.say(rng, 'goods')} {rng.choice('DKMT')}{rng.randint(4, 120)}",
            words.tariff(rng)[:10],
            str(rng.randint(1, 500)),
            words.money(rng) if priced else words.weight(rng),
        ]
        for _ in range(rng.randint(1, max(1, min(room, 10))) if last else min(room, 24))
    ]
    y = form.table(y, {item: 2, description: 7, tariff: 3, quantity: 1.5, amount if priced else weight: 2.5}, rows)
    figure = f"{form.habit('currency', ['EUR', 'USD'])} {words.money(rng)}" if priced else words.weight(rng)
    total = form.caption("total") if priced else weight
    y = form.pairs(form.right - 200, y + 16, {total if last else form.caption("carried"): figure}, 200)
    if last and priced:
        ornaments.signature(form, form.middle + 70, form.clauses(y + 12, 3) + 24)
