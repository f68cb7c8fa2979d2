"""Draws a forwarder's waybills, manifests, labels and invoices."""

from dataclasses import dataclass
from random import Random

from zxingcpp import BarcodeFormat

from benchmarks.paper import ornaments, words
from benchmarks.paper.fonts import measure
from benchmarks.paper.form import Form, Limits
from benchmarks.paper.sheet import LABEL, Box, Sheet, Text
from benchmarks.paper.trade import Firm

_LETTERS = "íéèäúº"


@dataclass(frozen=True)
class Wording:
    house: tuple[str, ...]
    master: tuple[str, ...]
    house_titles: tuple[str, ...]
    waybill: str
    manifest: str
    as_per_manifest: str
    invoice: str
    invoice_no: str
    shipper: str
    consignee: str


_ENGLISH = Wording(
    ("HAWB", "HAWB No.", "H/AWB", "House AWB", "House Air Waybill No.", "H.A.W.B. #", "House No.", "HBL"),
    ("MAWB", "MAWB No.", "M/AWB", "Master AWB", "Master Air Waybill No.", "Master"),
    ("HOUSE AIR WAYBILL", "House Air Waybill", "Air Waybill"),
    *("Air Waybill", "AIR CARGO MANIFEST", "Consolidation as per attached manifest"),
    *("COMMERCIAL INVOICE", "Invoice No.", "Shipper", "Consignee"),
)
WORDINGS = (
    *[_ENGLISH] * 4,
    Wording(
        *(("Guía hija", "HAWB"), ("Guía madre", "MAWB"), ("GUÍA AÉREA HIJA",)),
        *("Guía aérea", "MANIFIESTO DE CARGA", "Consolidado según manifiesto adjunto"),
        *("FACTURA COMERCIAL", "Factura nº", "Remitente", "Destinatario"),
    ),
    Wording(
        *(("HAWB-Nr.", "Haus-AWB"), ("MAWB-Nr.",), ("Hausfrachtbrief", "Luftfrachtbrief")),
        *("Luftfrachtbrief", "Ladeliste", "Sammelladung laut Manifest"),
        *("Handelsrechnung", "Rechnungsnummer", "Absender", "Empfänger"),
    ),
    Wording(
        *(("LTA fille", "HAWB"), ("LTA mère", "MAWB"), ("Lettre de transport aérien",)),
        *("Lettre de transport aérien", "MANIFESTE DE GROUPAGE", "Groupage selon manifeste joint"),
        *("FACTURE", "Facture nº", "Expéditeur", "Destinataire"),
    ),
)


@dataclass(frozen=True)
class House:
    number: str
    """As it is printed."""
    shipper: Firm
    consignee: Firm
    invoice: str


class Papers:
    """Draws one arrival's papers, within what its device can show."""

    def __init__(self, rng: Random, limits: Limits) -> None:
        self._rng, self._limits, self._say = rng, limits, rng.choice(WORDINGS)
        self._size = max(limits.smallest, rng.choice([8, 9, 10]))

    def house_waybill(self, house: House, master: str, *, is_blotted: bool = False) -> Sheet:
        rng, form = self._rng, self._form()
        is_in_corner = rng.random() < 0.6
        form.heading(form.middle + 10, 84, rng.choice(self._say.house_titles), 14)
        if is_in_corner:
            self._in_corners(form, master, house.number)
        y = self._boxes(form, house.shipper, house.consignee, words.GOODS[:2])
        if not is_in_corner:
            self._fields(
                form, y + 20, {rng.choice(self._say.master): master, rng.choice(self._say.house): house.number}
            )
        elif rng.random() < 0.4:
            form.line(form.right - 150, form.bottom - 50, house.number, 12, bold=True)
        for mark in list(form.sheet.marks) if is_blotted else ():
            if isinstance(mark, Text) and mark.text.endswith(house.number):
                end = mark.x + measure(mark.text, mark.face, mark.size)
                form.sheet.add(Box(end - 1.7 * mark.size, mark.baseline - mark.size, 2 * mark.size, 1.3 * mark.size))
        return form.sheet

    def master_waybill(self, master: str, shipper: Firm, consignee: Firm, *, is_direct: bool = False) -> Sheet:
        form = self._form()
        form.heading(form.middle + 10, 84, self._say.waybill, 14)
        self._in_corners(form, master, master)
        self._boxes(form, shipper, consignee, words.GOODS[:1] if is_direct else [self._say.as_per_manifest])
        return form.sheet

    def manifest(self, master: str, houses: list[House], a_page: int) -> list[Sheet]:
        rng, sheets = self._rng, []
        pages = [houses[at : at + a_page] for at in range(0, len(houses), a_page)]
        repeats_head, has_paging = rng.random() < 0.5, rng.random() < 0.7
        house_caption, master_caption = rng.choice(self._say.house), rng.choice(self._say.master)
        for number, some in enumerate(pages, 1):
            form = self._form()
            form.size = round(self._size)
            if number == 1 or repeats_head:
                form.heading(form.left, 62, self._say.manifest, 15)
                self._fields(form, 86, {master_caption: master, "Flight": f"EK{rng.randint(100, 999)}"})
            columns = {house_caption: 3, "Pcs": 1, "Weight": 1.5, self._say.shipper: 4, self._say.consignee: 4}
            rows = [
                [one.number, str(rng.randint(1, 40)), words.weight(rng), one.shipper.name, one.consignee.name]
                for one in some
            ]
            form.table(140, columns, rows)
            if has_paging:
                form.line(form.middle - 20, form.bottom, f"Page {number} of {len(pages)}")
            sheets.append(form.sheet)
        return sheets

    def label(self, house: House, master: str) -> Sheet:
        rng, form = self._rng, Form(self._rng, self._limits, LABEL, _LETTERS)
        form.heading(20, 34, words.firm(rng), 13)
        for y, caption, value in ((62, self._say.master, master), (200, self._say.house, house.number)):
            form.heading(20, y, rng.choice(caption), 9)
            form.line(24, y + 22, value, 18, bold=True)
            if rng.random() < 0.7:
                bare = "".join(filter(str.isalnum, value))
                payload = f"{bare}00001" if value == master else bare
                ornaments.barcode(form, Box(30, y + 34, 220, 60), payload, BarcodeFormat.Code128)
        form.lines(24, 350, [rng.choice(words.AIRPORTS), "Piece 1 of 1", words.weight(rng)], 11)
        return form.sheet

    def invoice(
        self, house: House, *, number: str = "", master: str = "", other: dict[str, str] | None = None
    ) -> Sheet:
        rng, form, say = self._rng, self._form(), self._say
        form.heading(form.left, 62, say.invoice, 16)
        form.cell(form.left, 76, form.width / 2, 66, say.shipper, house.shipper.address)
        form.cell(form.middle, 76, form.width / 2, 66, say.consignee, house.consignee.address)
        fields = {say.invoice_no: house.invoice, "Date": words.date(rng), **(other or {})}
        fields |= {rng.choice(say.master): master} if master else {}
        fields |= {rng.choice(say.house): number} if number else {}
        y = self._fields(form, 166, fields)
        rows = [[goods, words.tariff(rng), str(rng.randint(1, 90)), words.money(rng)] for goods in words.GOODS[:4]]
        form.table(y + 10, {"Description": 5, "HS code": 2, "Qty": 1, "Amount": 2}, rows)
        return form.sheet

    def _form(self) -> Form:
        return Form(self._rng, self._limits, letters=_LETTERS)

    def _in_corners(self, form: Form, master: str, own: str) -> None:
        size = self._rng.choice([12, 13, 14])
        left = master.replace("-", f" {self._rng.choice(words.AIRPORTS)} ") if self._rng.random() < 0.5 else master
        form.line(form.left, 56, left, size, bold=True)
        form.line(form.right - measure(own, form.typed.bold, size), 56, own, size, bold=True)

    def _boxes(self, form: Form, shipper: Firm, consignee: Firm, goods: list[str] | tuple[str, ...]) -> float:
        rng, half = self._rng, form.width / 2
        form.cell(form.left, 66, half - 95, 70, self._say.shipper, shipper.address)
        form.cell(form.middle - 95, 66, 95, 26, "Shipper's Account Number", [words.digits(rng, 8)])
        form.cell(form.left, 136, half, 76, self._say.consignee, [*consignee.address, f"Tel {consignee.phone}"])
        form.cell(form.middle, 100, half, 50, "Issued by", [words.firm(rng), rng.choice(words.PLACES)])
        airports = rng.sample(words.AIRPORTS, 2)
        y = form.cells(212, {"Airport of Departure": airports[0], "To": airports[1], "Date": words.date(rng)})
        y = form.cells(y, {"No. of Pieces": str(rng.randint(1, 40)), "Gross Weight": words.weight(rng)})
        form.cell(form.left, y, form.width, 60, "Nature and Quantity of Goods", [])
        form.lines(form.left + 5, y + 24, goods, self._size)
        form.small_print()
        return y + 60

    def _fields(self, form: Form, y: float, fields: dict[str, str]) -> float:
        """Captions with their values beside them, or in a row of boxes."""
        size = self._size
        if self._rng.random() < 0.3 and len(fields) < 5:
            form.size, usual = round(size), form.size
            y, form.size = form.cells(y - 10, fields) + 10, usual
            return y
        is_one_line = self._rng.random() < 0.5
        for caption, value in fields.items():
            form.line(form.left, y, f"{caption}: {value}" if is_one_line else f"{caption}:", size)
            if not is_one_line:
                form.line(form.left + 150, y, value, size)
            y += 1.7 * size
        return y
