"""The words of freight paperwork. Case, accents, spaces and punctuation in them do not matter."""

from enum import Enum, auto


class Term(Enum):
    ABBREVIATION = auto()
    """Announces a number even when it stands alone."""
    NAME = auto()
    """Alone it may be a title. With "no." or a colon it announces a number."""
    SHIPMENT = auto()
    """Only with "no." does it announce a number: "date of shipment:" does not."""
    CARRIER = auto()
    PIECE = auto()
    """Announces a number, and is printed only on labels."""
    PIECE_MASTER = auto()
    MASTER = auto()
    """As PIECE_MASTER on a label. On other papers the master number is the shipment's."""
    CONTRARY = auto()
    DOCUMENT = auto()
    """Alone it is a title. With "no." or a colon it is contrary."""


def each(*lists: str) -> tuple[str, ...]:
    return tuple(phrase for phrases in lists for phrase in phrases.split(", "))


TERMS = {
    Term.ABBREVIATION: each(
        "AWB, AWBs, MAWB, HAWB, eAWB, CCN, cargo control, contrôle du fret, Sendungsnummer, Frachtbriefnummer",
        "Trackingnummer, Zendingsnummer, Vrachtbriefnummer",
        "运单号, 運單號, 提单号, 提單號, 追踪号, 追蹤號, 跟踪号, 快递单号",
        "追跡番号, 運送状番号, 送り状番号, 운송장번호",
    ),
    Term.NAME: each(
        "air waybill, waybill, airbill, air bill of lading, tracking, ACI, LTA, lettre de transport, suivi",
        "Frachtbrief, Luftfrachtbrief, Sendungsverfolgung, vrachtbrief, luchtvrachtbrief",
        "guía aérea, guía, seguimiento, rastreo, conocimiento aéreo",
        "conhecimento aéreo, rastreio, rastreamento, lettera di vettura, tracciamento",
        "connaissement aérien, lettre de transport aérien, carta de porte, carta de porte aéreo, Paketnummer",
        "lettera di trasporto aereo, lettera di vettura aerea",
        "list przewozowy, numer przesyłki, konşimento, takip, vận đơn, авианакладная, трек-номер",
        "运单, 運單, 運送状, 운송장, بوليصة",
    ),
    Term.SHIPMENT: each("shipment, consignment, envoi, Sendungs, zending, envío, spedizione, remessa"),
    Term.PIECE: each("TRK, MPS"),
    Term.PIECE_MASTER: each("Mstr, Mstr TRK"),
    Term.MASTER: each("master, master tracking, master TRK, master no, master number, master ID, master#"),
    Term.CONTRARY: each(
        "tel, telephone, phone, ph, mobile, mob, cell, fax, WhatsApp, Telefon, Telefax, teléfono, telefone, telefoon",
        "account, acct, a/c, compte, Konto, Kontonummer, cuenta, conta, conto, IBAN, SWIFT, routing, sort code",
        "VAT, TVA, USt, USt-IdNr, MwSt, IVA, BTW, GST, GSTIN, tax ID, EIN, EORI, SIRET, CNPJ, NIF, RUC, DUNS",
        "HS, HS code, HTS, HTSUS, tariff, harmonized code, commodity code, Zolltarif, code SH, NCM",
        "PO, purchase order, SKU, EAN, UPC, GTIN, S/N, P/N, IMEI, Rechnungsnummer, Bestellnummer, Kundennummer",
        "Auftragsnummer, Factuurnummer, Artikelnummer, Seriennummer, Warennummer, Tarifnummer, nomenclature douanière",
        "arancelario, arancelaria, voce doganale, codice doganale, goederencode, kod CN, GTIP, tullkod, tullinimike",
        "müşteri no, 电话, 電話, 传真, 傳真, 账号, 发票号, 订单号, 税号, 전화, 팩스, телефон, факс",
    ),
    Term.DOCUMENT: each(
        "invoice, inv, order, customer, client, contract, part, item, serial, lot, batch, permit, licence, license",
        "registration, seal, tax, date, facture, commande, Rechnung, Rechnungs, Bestell, Auftrags, Kunden, factura",
        "pedido, fatura, fattura, ordine, factuur, consignee, consignor",
    ),
}

NUMBER_WORDS = each(
    "number, numbers, numero, nummer, num, nbr, nos, no, nr, n°, id, code, ref, номер, 号码, 号, 番号, 번호"
)
