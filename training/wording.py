"""Invented lines of the kinds that freight paperwork has. Digits are uniformly random, so no number can be learnt."""

import string
from random import Random

WORDS = """
air waybill awb mawb hawb master house tracking track trk number no nr num ref reference shipment shipping shipper
consignee sender recipient receiver carrier courier express ground freight cargo control document customs declaration
invoice commercial proforma packing list label manifest bill lading consignment note origin destination airport flight
date time weight gross net volume pieces packages cartons pallets quantity unit price value amount total subtotal tax
vat duty currency account customer order purchase phone tel fax mobile mail contact address street avenue road suite
city state province postal code country description goods commodity tariff harmonized item part model serial batch lot
terms conditions payment insurance charges prepaid collect service priority economy international domestic overnight
signature authorized name title company limited inc ltd gmbh page of the and to for by in on with from is are this that
not all any be or as at shall may subject liability export import licence permit certify hereby please attached via
copy original received delivery handling information special instructions bank iban swift eori id fedex ups dhl mps mstr
aci ccn pars lettre de transport aérien numéro suivi facture expéditeur destinataire poids colis lta n° nº guía aérea
número rastreo seguimiento factura envío remitente peso luftfrachtbrief frachtbrief sendungsnummer nummer rechnung
absender empfänger gewicht lieferschein lettera vettura aerea spedizione fattura conhecimento aéreo rastreamento fatura
luchtvrachtbrief zending factuur
""".split()  # noqa: SIM905
MARKS = "#+-./:,()&'\"$%@;=€"


def line(chance: Random) -> str:
    kind = chance.random()
    if kind < 0.27:
        return _number(chance)
    if kind < 0.55:
        joint = chance.choice([" ", " ", ": ", ": ", " # ", "# ", ". ", ":", "#", ".: ", "  "])
        after = f" {_words(chance, 1)}" if chance.random() < 0.15 else ""
        return _words(chance, chance.randint(1, 3)) + joint + _number(chance) + after
    if kind < 0.65:
        return _figure(chance)
    if kind < 0.73:
        return " ".join(chance.choice([_code, _code, _figure])(chance) for _ in range(chance.randint(1, 2)))
    return _words(chance, chance.choice([1, 1, 2, 2, 3, 4, 6, 8])) + chance.choice(["", "", "", ":", "."])


def _digits(chance: Random, count: int) -> str:
    digits = chance.choices(string.digits, k=count)
    for place in range(1, count):
        if chance.random() < 0.08:  # doubled digits are where a CTC reader drops one
            digits[place] = digits[place - 1]
    return "".join(digits)


def _number(chance: Random) -> str:
    digits = _digits(chance, chance.choice([12] * 8 + [7, 8, 9, 10, 10, 11, 11, 13, 14, 15, 16]))
    kind = chance.random()
    if kind < 0.45:
        return chance.choice(["", "", "", "", "", "+"]) + digits
    gap = chance.choice([" ", " ", " ", " ", "-", "-", "  ", ".", "/"])
    if kind < 0.85:
        return gap.join(digits[start : start + 4] for start in range(0, len(digits), 4))
    return digits[:3] + chance.choice([gap, "-"]) + digits[3:7] + chance.choice([gap, ""]) + digits[7:]


def _figure(chance: Random) -> str:
    year, month, day = chance.randint(1990, 2040), chance.randint(1, 12), chance.randint(1, 31)
    return chance.choice(
        [
            f"{year}-{month:02}-{day:02}",
            f"{day:02}/{month:02}/{year}",
            f"{10 ** chance.uniform(0, 6):,.2f}",
            _digits(chance, chance.randint(1, 5)),
            f"({_digits(chance, 3)}) {_digits(chance, 3)}-{_digits(chance, 4)}",
        ]
    )


def _code(chance: Random) -> str:
    pieces = (
        _digits(chance, chance.randint(1, 9)) if chance.random() < 0.5 else _letters(chance, 3).upper()
        for _ in range(chance.randint(2, 4))
    )
    return chance.choice(["", "", "", "-", " ", "/"]).join(pieces)


def _letters(chance: Random, most: int) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(1, most)))


def _words(chance: Random, count: int) -> str:
    case = chance.choice([str.upper, str.upper, str.title, str.title, str.lower])
    words = (chance.choice(WORDS) if chance.random() < 0.7 else _letters(chance, 9) for _ in range(count))
    return " ".join(case(word) + (chance.choice(MARKS) if chance.random() < 0.06 else "") for word in words)
