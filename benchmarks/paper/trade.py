"""Invented firms and their shipments, so that several papers can agree on parties and references."""

import unicodedata
from dataclasses import dataclass, replace
from random import Random

from benchmarks.paper import words
from benchmarks.paper.languages import Language

STARTS = (
    "Ald", "Bre", "Cal", "Dor", "Esk", "Fen", "Gal", "Hov", "Isk", "Jor", "Kel", "Lum", "Mar", "Nev", "Orl", "Pel",
    "Quen", "Ros", "Sal", "Tor", "Ulm", "Vey", "Wex", "Yar", "Zan", "Brin", "Cast", "Drum", "Thal", "Stav",
)  # fmt: skip
MIDDLES = ("", "", "a", "e", "i", "o", "en", "ar", "il")
ENDS = (
    "berg", "cott", "dale", "ford", "gate", "holm", "lund", "mont", "nova", "rix", "sund", "tec", "vane", "wick",
    "zano", "mere", "dor", "lis", "quist", "ton",
)  # fmt: skip
# Each with the short form that a label's narrow field gets.
TRADES = {
    "Hydraulics": "HYDR", "Instruments": "INSTR", "Engineering": "ENG", "Laboratories": "LABS", "Medical": "MED",
    "International": "INTL", "Manufacturing": "MFG", "Technologies": "TECH", "Industries": "IND", "Systems": "SYS",
    "Electronics": "ELEC", "Distribution": "DIST", "Equipment": "EQUIP", "Precision Tools": "PREC TOOLS",
    "Marine Supply": "MARINE SUP", "Aero Components": "AERO COMP", "Polymers": "POLYMERS", "Trading": "TRDG",
}  # fmt: skip
STREET_KINDS = {"Road": "RD", "Street": "ST", "Avenue": "AVE", "Drive": "DR", "Boulevard": "BLVD"}
IMPORT_TOWNS = {
    "Canada": ("Mississauga ON L4W 5K9", "Mississauga ON L5T 2H7", "Dorval QC H9P 1J3", "Calgary AB T2E 7M8"),
    "USA": ("Memphis TN 38118", "Elk Grove Village IL 60007", "Reno NV 89502", "Newark NJ 07114"),
}
INVOICE_FORMS = ("{}", "INV-{}", "2026/{}", "E{}", "26-{}", "FA{}", "90{}", "EX/{}/26")
ORDER_FORMS = ("45{}", "PO-{}", "{}", "P{}-01")


@dataclass(frozen=True)
class Firm:
    stem: str
    trade: str
    suffix: str
    street: str
    town: str
    country: str
    phone: str

    @property
    def name(self) -> str:
        return f"{self.stem} {self.trade} {self.suffix}"

    @property
    def address(self) -> list[str]:
        return [self.name, self.street, self.town, self.country]

    def on_label(self, rng: Random) -> list[str]:
        """As someone keyed it into the carrier's system: in plain capitals, cut short, and with a contact."""
        short = f"{self.stem} {TRADES.get(self.trade, self.trade)}"
        name = rng.choice([self.name, self.name, f"{self.stem} {self.trade}", short, f"{short} {self.suffix}"])
        street = " ".join(STREET_KINDS.get(word, word) for word in self.street.split())
        contact = rng.choice([f"{rng.choice(STARTS)[0]}. {stem(rng)}", f"{stem(rng)} {stem(rng)}", "Goods in"])
        top = rng.choice([[contact, name], [contact, name], [name, f"Attn {contact}"], [name]])
        return [_plain_capitals(line)[:35] for line in [*top, street, self.town]]


@dataclass(frozen=True)
class Shipment:
    """`buyer` is the consignee unless another firm pays. `awb` is another carrier's number if `carrier` names one."""

    awb: str
    language: Language
    shipper: Firm
    consignee: Firm
    buyer: Firm
    broker: Firm
    serial: int
    order: str
    date: str
    listed: bool = True
    carrier: str = ""

    @property
    def invoice(self) -> str:
        return Random(f"invoices of {self.shipper.name}").choice(INVOICE_FORMS).format(self.serial)


def stem(rng: Random) -> str:
    return rng.choice(STARTS) + rng.choice(MIDDLES) + rng.choice(ENDS)


def exporter(rng: Random, language: Language) -> Firm:
    street = language.say(rng, "street").format(stem(rng), n=rng.randint(1, 180))
    suffix, town, country = (language.say(rng, key) for key in ("suffix", "town", "country"))
    return Firm(stem(rng), rng.choice(list(TRADES)), suffix, street, town, country, words.phone(rng))


def importer(rng: Random) -> Firm:
    country, suffix = rng.choice(list(IMPORT_TOWNS)), rng.choice(["Inc.", "Ltd.", "Corp.", "LLC", "Co."])
    street = f"{rng.randint(10, 9800)} {stem(rng)} {rng.choice(list(STREET_KINDS))}"
    town = rng.choice(IMPORT_TOWNS[country])
    return Firm(stem(rng), rng.choice(list(TRADES)), suffix, street, town, country, words.phone(rng))


def similar(rng: Random, firm: Firm) -> Firm:
    """Another firm at another address, whose name differs in one word or one syllable."""
    other = importer(rng)
    if rng.random() < 0.6:
        trade = rng.choice([trade for trade in TRADES if trade != firm.trade])
        return replace(other, stem=firm.stem, trade=trade, suffix=firm.suffix)
    return replace(firm, stem=firm.stem[:4] + other.stem[-4:].lower(), street=other.street, phone=other.phone)


def order_number(rng: Random) -> str:
    return rng.choice(ORDER_FORMS).format(rng.randrange(10**5, 10**7))


def _plain_capitals(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.upper().replace("Ł", "L"))
    return "".join(letter for letter in letters if letter.isascii() and letter not in ".,")
