"""What the paperwork says: invented firms, goods, terms, and the numbers that aren't air waybills."""

from random import Random

CAPTIONS = {
    "en": (
        "AWB", "AWB#", "A.W.B. No.", "Air Waybill No.", "AIRWAY BILL", "Airbill Number", "MAWB", "Tracking ID",
        "Tracking number", "TRK#", "Int'l Air Waybill No.", "FedEx AWB", "Consignment No.", "Waybill",
    ),
    "fr": ("N° de LTA", "Lettre de transport aérien", "Numéro de suivi"),
    "de": ("Luftfrachtbrief-Nr.", "Sendungsnummer", "Frachtbriefnummer"),
    "es": ("Guía aérea", "No. de guía", "Número de seguimiento"),
    "it": ("Lettera di vettura aerea", "Numero di spedizione"),
    "pt": ("Conhecimento aéreo", "Número de rastreio"),
    "nl": ("Luchtvrachtbrief", "Zendingsnummer"),
}  # fmt: skip
CUSTOMS_CAPTIONS = ("Cargo Control No.", "CCN", "ACI", "N° de contrôle du fret", "Cargo control number / AWB")
INVOICE_TITLES = {
    "en": "COMMERCIAL INVOICE", "fr": "FACTURE COMMERCIALE", "de": "HANDELSRECHNUNG", "es": "FACTURA COMERCIAL",
    "it": "FATTURA COMMERCIALE", "pt": "FATURA COMERCIAL", "nl": "HANDELSFACTUUR",
}  # fmt: skip
STEMS = ("Varnholt", "Quillmere", "Ostrevan", "Tarnwick", "Belcastra", "Norrhavn", "Kestrava", "Ildermoor", "Zephrane")
TRADES = ("Hydraulics", "Polymers", "Instruments", "Orchards", "Fasteners", "Biolabs", "Ceramics", "Audio", "Tooling")
SUFFIXES = ("Ltd.", "GmbH", "S.A.", "Inc.", "B.V.", "S.r.l.", "Pty", "LLC")
STREETS = ("Foundry Lane", "Rue des Tanneurs", "Industriestrasse", "Calle del Puerto", "Airside Drive", "Via Molino")
PLACES = (
    "Winnipeg MB R3H 0V5 CA", "Dorval QC H9P 1J3 CA", "Reno NV 89502 US", "70629 Stuttgart DE", "08820 El Prat ES",
    "5657 EB Eindhoven NL", "40132 Bologna IT", "Osaka 549-0021 JP", "Campinas 13052-900 BR", "Penang 11900 MY",
)  # fmt: skip
AIRPORTS = ("YWG", "YUL", "RNO", "STR", "BCN", "EIN", "BLQ", "KIX", "VCP", "PEN")
GOODS = (
    "Gear pump, cast iron", "Nitrile O-ring set", "Pressure transducer", "Dried apricots, 5 kg", "Hex bolt M8 x 40",
    "Pipette tips, sterile", "Alumina crucible", "Speaker driver 8 ohm", "Carbide end mill", "Ribbon cable 2 m",
    "Servo drive 400 V", "PTFE sheet 3 mm", "Printed manuals", "Wool felt pads", "Brass hose coupling",
)  # fmt: skip
CLAUSES = (
    "The exporter of the products covered by this document declares that they are of the origin shown.",
    "Goods remain the property of the seller until paid for in full.",
    "Overdue accounts bear interest at 1.5% a month.",
    "The carrier's liability is limited to 26 SDR per kilogram unless a higher value is declared and paid for.",
    "Shortages and damage must be noted on delivery and reported in writing within 14 days.",
    "This consignment holds no dangerous goods, and its wooden packing is treated to ISPM 15.",
    "Duties, taxes and storage charges are for the account of the importer of record.",
    "Returns need an authorisation and are subject to a restocking fee of 15%.",
    "Les marchandises voyagent aux risques et périls du destinataire.",
    "Es gelten ausschliesslich unsere allgemeinen Lieferbedingungen.",
    "Records must be kept for six years and produced to an officer on request.",
)
SAFETY_ADVICE = (
    "Keep away from heat, sparks and open flames.", "Rinse cautiously with water for several minutes.",
    "Store in a well-ventilated place, with the container tightly closed.", "Wear gloves and eye protection.",
    "Do not let the product reach drains or soil.", "If irritation persists, get medical advice.",
    "The shipper must class and pack the goods by the rules of air transport.",
)  # fmt: skip
REFERENCES = ("Account No.", "Tax ID", "VAT Reg.", "Customer No.", "P.O. No.", "EORI", "Bank account", "Export licence")
STAMPS = ("RELEASED", "ORIGINAL", "CUSTOMS CLEARED", "PAID", "COPY", "SCREENED", "DÉDOUANÉ")


def digits(rng: Random, count: int) -> str:
    return f"{rng.randrange(10**count):0{count}d}"


def in_fours(awb: str) -> str:
    return f"{awb[:4]} {awb[4:8]} {awb[8:]}"


def decoy(rng: Random) -> str:
    """10 to 14 random digits, most often 12. A tenth of those pass the check digit."""
    run = digits(rng, rng.choice([10, 11, 12, 12, 12, 13, 14]))
    return " ".join(run[start : start + 4] for start in range(0, len(run), 4)) if rng.random() < 0.15 else run


def phone(rng: Random) -> str:
    parts = rng.choice(["1", "33", "44", "49", "81", "0049"]), digits(rng, 3), digits(rng, 3), digits(rng, 4)
    return rng.choice(["", "+"]) + rng.choice(["", " ", "-"]).join(parts)


def tariff(rng: Random) -> str:
    return rng.choice(["", "."]).join(
        [str(rng.randint(801, 9403)).zfill(4), digits(rng, 2), digits(rng, rng.choice([4, 6]))]
    )


def date(rng: Random) -> str:
    return rng.choice(["2026-{1:02}-{0:02}", "{0:02}/{1:02}/2026", "{0:02}.{1:02}.26"]).format(
        rng.randint(1, 28), rng.randint(1, 12)
    )


def money(rng: Random) -> str:
    return f"{rng.lognormvariate(5, 1.5):,.2f}"


def weight(rng: Random) -> str:
    return f"{rng.uniform(0.2, 90):.1f} kg"


def dimensions(rng: Random) -> str:
    return " x ".join(str(rng.randint(10, 80)) for _ in range(3))


def firm(rng: Random) -> str:
    return " ".join(rng.choice(part) for part in (STEMS, TRADES, SUFFIXES))


def reference(rng: Random) -> str:
    return f"{rng.choice(REFERENCES)} {decoy(rng)}"


def party(rng: Random) -> list[str]:
    street = f"{rng.randint(1, 2400)} {rng.choice(STREETS)}"
    return [firm(rng), street, rng.choice(PLACES), f"Tel. {phone(rng)}", reference(rng)]


def advice(rng: Random) -> str:
    return " ".join(rng.sample(SAFETY_ADVICE, 5))


def prose(rng: Random, sentences: int) -> str:
    return " ".join(rng.sample(CLAUSES, sentences))
