"""Invents one arrival's shipments and draws their papers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

from benchmarks.desk.papers import Paper
from benchmarks.paper import enclosures, layouts, ornaments, trade, words
from benchmarks.paper.commercial import Shown, commercial
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.label import Addressed, label
from benchmarks.paper.languages import any_language
from benchmarks.paper.trade import Firm, Shipment


@dataclass
class Draft:
    """`awbs` are unrelated listed numbers, and `run` consecutive ones. `rows` gathers the list's other columns."""

    index: int
    rng: Random
    limits: Limits
    broker: Firm
    awbs: Iterator[str]
    run: Iterator[str]
    unlisted: list[str]
    rows: dict[str, list[str]] = field(default_factory=dict)

    def shipment(self, consignee: Firm | None = None, awb: str | None = None) -> Shipment:
        rng = self.rng
        language, consignee = any_language(rng), consignee or trade.importer(rng)
        buyer = consignee if rng.random() < 0.85 else trade.importer(rng)
        shipper, serial = trade.exporter(rng, language), rng.randrange(10**3, 10 ** rng.choice([4, 5, 6]))
        parties = shipper, consignee, buyer, self.broker
        return self.put_on_list(
            Shipment(awb or next(self.awbs), language, *parties, serial, trade.order_number(rng), words.date(rng))
        )

    def following(self, last: Shipment, consignee: Firm | None = None) -> Shipment:
        """The shipper's next: the same template and day, and the next numbers."""
        parties = replace(last, consignee=consignee, buyer=consignee) if consignee else last
        order = trade.order_number(self.rng)
        return self.put_on_list(replace(parties, awb=next(self.run), serial=last.serial + 1, order=order))

    def put_on_list(self, shipment: Shipment, reference: str = "") -> Shipment:
        self.rows[shipment.awb] = [shipment.shipper.name.upper(), shipment.consignee.name.upper(), reference]
        return shipment

    def invoice(self, shipment: Shipment, awb: bool = False, sentence: str = "") -> Paper:
        shown, pages = Shown(awb, sentence=sentence), self._pages(70, 20, 10)
        forms = commercial(self.rng, self.limits, shipment, "invoice", shown, pages)
        if self.rng.random() < 0.2:
            ornaments.stamp(forms[-1])
        return Paper("invoice", forms, shipment, shown)

    def packing_list(self, shipment: Shipment) -> Paper:
        shown = self.rng.choices([Shown(), Shown(invoice=False), Shown(parties=False), Shown(True)], [50, 25, 12, 13])[
            0
        ]
        forms = commercial(self.rng, self.limits, shipment, "packing", shown, self._pages(85, 15, 0))
        return Paper("packing list", forms, shipment, shown)

    def label(self, shipment: Shipment, invoice: bool = False, piece: str = "", number: str | None = None) -> Paper:
        """With a `number`, that of a later piece."""
        rng, form = self.rng, Form(self.rng, self.limits)
        other = rng.choice(["", f"PO: {shipment.order}", "REF: SPARES", "DEPT: EXPORT"])
        references = f"{rng.choice(['INV:', 'INV:', 'REF:'])} {shipment.invoice}" if invoice else other
        addressed = Addressed(shipment.shipper.on_label(rng), shipment.consignee.on_label(rng), references, piece)
        label(form, number or shipment.awb, shipment.awb if number else None, addressed)
        return Paper("label", [form], shipment, Shown(True, invoice))

    def waybill(self, shipment: Shipment, invoice: bool = False) -> Paper:
        form = self._form(shipment)
        layouts.waybill(form, [shipment.awb], shipment, f"Invoice {shipment.invoice}" if invoice else "")
        return Paper("waybill", [form], shipment, Shown(True, invoice))

    def customs_form(self, shipment: Shipment) -> Paper:
        form = self._form(shipment)
        layouts.cargo_control(form, [shipment.awb], shipment)
        return Paper("customs form", [form], shipment, Shown(True, False))

    def carriers_paper(self, shipment: Shipment, quoting: float = 0.4) -> Paper:
        """A label or a waybill. `quoting` is the chance that it gives the invoice's number."""
        draw = self.label if self.rng.random() < 0.65 else self.waybill
        return draw(shipment, self.rng.random() < quoting)

    def packet(self, shipment: Shipment, quoting: float = 0.4) -> list[Paper]:
        """A shipment's own papers, of which at least one shows its number."""
        rng = self.rng
        papers = [self.carriers_paper(shipment, quoting)] if rng.random() < 0.75 else []
        papers.append(self.invoice(shipment, awb=not papers or rng.random() < 0.25))
        if rng.random() < 0.5:
            papers.append(self.packing_list(shipment))
        if rng.random() < 0.1:
            papers.append(self.customs_form(shipment))
        if rng.random() < 0.3:
            rng.shuffle(papers)
        return papers

    def unnumbered(self, shipment: Shipment) -> list[Paper]:
        papers = [self.invoice(shipment)]
        if self.rng.random() < 0.4:
            shown = Shown(invoice=self.rng.random() < 0.7)
            forms = commercial(self.rng, self.limits, shipment, "packing", shown, 1)
            papers.append(Paper("packing list", forms, shipment, shown))
        return papers

    def enclosure(self, shipment: Shipment) -> Paper:
        rng, limits = self.rng, self.limits
        match rng.choices(["certificate", "safety sheet", "conditions", "origin", "second invoice"], [6, 4, 4, 2, 4])[
            0
        ]:
            case "certificate" as kind:
                return Paper(kind, enclosures.certificate(rng, limits, shipment), shipment, role="third party")
            case "safety sheet" as kind:
                return Paper(kind, enclosures.safety_sheet(rng, limits, shipment), shipment, role="third party")
            case "conditions" as kind:
                return Paper(kind, enclosures.conditions(rng, limits, shipment), shipment, role="names nobody")
            case "origin":
                return Paper("certificate of origin", enclosures.origin(rng, limits, shipment), shipment, Shown())
        second = replace(shipment, serial=shipment.serial + rng.randint(20, 60), order=trade.order_number(rng))
        return replace(self.invoice(second), kind="second invoice")

    def _form(self, shipment: Shipment) -> Form:
        form = Form(self.rng, self.limits, letters=shipment.language.letters)
        form.size = max(form.size, round(self.limits.smallest))
        return form

    def _pages(self, *weights: int) -> int:
        return self.rng.choices([1, 2, 3], weights)[0]
