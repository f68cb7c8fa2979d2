"""Where carriers put a shipment's number in their barcodes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from awbflow.domain.formats import FEDEX_GROUND, FORMATS, SHORTEST, canonical
from awbflow.domain.long_forms import ground_numbers

CODE_128, GS1_128, CODE_39, CODABAR, PDF417 = "code128", "gs1-128", "code39", "codabar", "pdf417"

_GROUP, _RECORD = "\x1d", "\x1e"
_TRANSPORT_HEADER = f"[)>{_RECORD}01"
_MASTER = re.compile(rf"{_GROUP}28Z(\d{{12}})(?:\d{{4}})?(?![^{_GROUP}{_RECORD}])", re.ASCII)
_FEDEX_GROUND = "96"  # the one GS1 application identifier under which FedEx prints its 34 digits

# A forwarder's label may add the piece, and an air cargo label's second barcode is fields that start with a letter.
_PIECE_COUNT = re.compile(r"(?<=[0-9]{4})\+[0-9]{1,4}\+?$")
_HOUSE_FIELD = re.compile(r"H([0-9A-Z-]+)\+(?:[A-Z]|$)")
_WORDS = re.compile(r"[0-9] [A-Za-z]|[A-Za-z] [A-Za-z]")  # as in an address

# Other people's barcodes of 32 or 34 digits, when their printer left out the mark that says GS1.
_USPS = re.compile(r"420(?:\d{5}|\d{9})(9[1-5](?:\d{20}|\d{24}))")
_TRADE_ITEM = re.compile(r"0[12](\d{14})(?:1[0-7]|21|3[0-7])\d+")


@dataclass(frozen=True, slots=True)
class BarcodeNumber:
    number: str
    is_master: bool = False


def numbers_in(symbology: str, payload: str) -> list[BarcodeNumber]:
    """The numbers that pass a known format's check digit, or else a short code that may be a house's number.

    Which formats and patterns count is for match to say.
    """
    if not payload.isascii() and symbology != PDF417:
        return []
    checked = [
        BarcodeNumber(number, is_master)
        for name, number, is_master in _places(symbology, payload)
        if len(number) == FORMATS[name].length and number.strip("0") and FORMATS[name].passes(number)
    ]
    return checked or [BarcodeNumber(code) for code in _house_numbers(symbology, payload)]


def _house_numbers(symbology: str, payload: str) -> Iterator[str]:
    if symbology in (CODE_128, CODE_39):
        field = _HOUSE_FIELD.match(payload)
        code = canonical(field[1] if field else _PIECE_COUNT.sub("", payload))
        if code and sum(map(str.isdigit, code)) >= SHORTEST and not _WORDS.search(payload):
            yield code


def _places(symbology: str, payload: str) -> Iterator[tuple[str, str, bool]]:
    """Each place where a number may be: its format, what stands there, and whether that is a master's."""
    if symbology in (CODE_128, GS1_128) and payload.isdigit():
        yield from ((FEDEX_GROUND.name, number, False) for number, _ in ground_numbers(payload))
    if symbology == PDF417:
        yield from _transport_message(payload)
    elif symbology == CODABAR:
        digits = payload.strip("ABCD")  # the start and stop characters
        if digits.isdigit():
            yield ("fedex", digits[:12], False) if len(digits) == 16 else ("iata", digits, False)
    elif symbology == GS1_128:
        if len(payload) == 34 and payload.isdigit() and payload.startswith(_FEDEX_GROUND):
            yield "fedex", payload[-12:], False
    elif symbology in (CODE_128, CODE_39):
        bare = payload.replace(" ", "").replace("-", "")
        yield from ((name, bare, False) for name in FORMATS if bare.isdigit() or name == "ups")
        if len(payload) == 16 and payload.isdigit():  # an air cargo label: the waybill, then the piece
            yield "iata", payload[:11], False
        if symbology == CODE_128 and len(payload) in (32, 34) and payload.isdigit() and not _is_gs1(payload):
            yield "fedex", payload[-12:] if len(payload) == 34 else payload[16:28], False


def _transport_message(payload: str) -> Iterator[tuple[str, str, bool]]:
    """Reads ANSI MH10.8.3: header, postal code, country, service, number, carrier, and much that we ignore."""
    header, *fields = payload.split(_GROUP)
    if header != _TRANSPORT_HEADER or len(fields) < 4:
        return
    number, carrier = fields[3], "".join(fields[4:5])
    if carrier[:1].isalpha() and not carrier.startswith("F"):  # FedEx's codes are FDE, FDEG, FXSP and the like
        return
    own = number[:12] if re.fullmatch(r"\d{12}(\d{4})?", number, re.ASCII) else ""
    yield "fedex", own, False
    yield FEDEX_GROUND.name, number, False
    yield from (("fedex", master, True) for master in _MASTER.findall(payload) if master != own)


def _is_gs1(digits: str) -> bool:
    found = _USPS.fullmatch(digits) or _TRADE_ITEM.fullmatch(digits)
    if not found:
        return False
    backwards = [int(digit) for digit in reversed(found[1])]
    return (sum(backwards[::2]) + 3 * sum(backwards[1::2])) % 10 == 0
