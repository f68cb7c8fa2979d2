"""References, such as invoice and order numbers, in the form in which pages and the list are compared."""

import unicodedata
from dataclasses import dataclass

_LOOKALIKES = str.maketrans("OILSB", "01158")
_ASCII_KEYS = bytes(range(256)).upper().translate(bytes.maketrans(b"OILSB", b"01158"))
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


@dataclass(frozen=True, slots=True)
class ListedReference:
    """A row of the list that has some reference."""

    awb: str
    column: str
    other_cells: tuple[str, ...]
    """What the row's other columns say, such as the shipper's name."""


def reference_key(text: str) -> str:
    """Its letters and digits in capitals, with the letters that scans confuse with digits taken as those digits."""
    if text.isascii():  # the same, several times quicker: a list may have a million
        return text.encode().translate(_ASCII_KEYS, _ASCII_MARKS).decode()
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).upper())).translate(_LOOKALIKES)
