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
    HOUSE = auto()
    """As ABBREVIATION, of a house waybill."""
    HOUSE_NAME = auto()
    """As NAME, of a house waybill."""
    HOUSE_WORD = auto()
    """Only with "no." or a colon does it announce a house's number."""
    CONTRARY = auto()
    DOCUMENT = auto()
    """Alone it is a title. With "no." or a colon it is contrary."""


HOUSE_TERMS = (Term.HOUSE, Term.HOUSE_NAME, Term.HOUSE_WORD)


class Wording(Enum):
    """What makes a forwarder's waybill or letter the master's."""

    CONSOLIDATION_AS_PER = auto()
    AS_PER_MANIFEST = auto()
    """Without a word for a consolidation, it may mean a shipper's own list of goods."""
    MASTER_TITLE = auto()
    """Only as a title: a house waybill has the same words for a caption."""
    CONSOLIDATED = auto()
    """Only where no house is shown, since a house's papers may say it too."""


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

FORWARDERS_TERMS = {
    Term.ABBREVIATION: each("MBL, MWB, MAWBs, 主单号, 主單號, 主运单号, 总单号, 總單號, 主提单号, マスター番号"),
    Term.NAME: each(
        "master bill, master bill of lading, master B/L, guía madre, guía máster, LTA mère, conhecimento master",
        "B/L, bill of lading, ana konşimento, 主单, 主單, 总运单",
    ),
    Term.HOUSE: each(
        "HAWB, HAWBs, HWB, HBL, HBOL, 分单号, 分單號, 分运单号, 分運單號, 分提单号, 分提單號, ハウス番号, 하우스번호"
    ),
    Term.HOUSE_NAME: each(
        "house air waybill, house waybill, house airbill, house AWB, house bill, house bill of lading, house B/L",
        "Hausfrachtbrief, Haus-Luftfrachtbrief, Haus-AWB, LTA fille, LTA maison, guía hija, guía aérea hija",
        "guía house, conhecimento filhote, conhecimento house, ara konşimento, 分单, 分單, 分运单, 分運單, 混載運送状",
    ),
    Term.HOUSE_WORD: each("house, hija, filhote"),
}
"""Known only where a site has house patterns."""

CONSOLIDATION_WORDS = {
    Wording.CONSOLIDATION_AS_PER: each("consolidation as per, consol as per, consolidated cargo as per"),
    Wording.AS_PER_MANIFEST: each(
        "attached manifest, attached cargo manifest, manifest attached, as per manifest",
        "laut Manifest, gemäß Manifest, beiliegendem Manifest, selon manifeste",
        "manifeste joint, manifeste ci-joint, según manifiesto, manifiesto adjunto, conforme manifesto",
        "manifesto anexo, manifesto allegato, volgens manifest, 详见舱单, 詳見艙單, 见附件舱单",
    ),
    Wording.MASTER_TITLE: each(
        "master air waybill, master waybill, master AWB, master bill of lading, guía madre, guía aérea madre",
        "LTA mère, 主运单, 总运单",
    ),
    Wording.CONSOLIDATED: each(
        "consol, consolidation, consolidated cargo, consolidated shipment, Sammelladung, Sammelsendung, groupage",
        "consolidado, carga consolidada, consolidato, 集运货物, 混載貨物, pre-alert, prealerta",
    ),
}

NUMBER_WORDS = each(
    "number, numbers, numero, nummer, num, nbr, nos, no, nr, n°, id, code, ref, номер, 号码, 号, 番号, 번호"
)
