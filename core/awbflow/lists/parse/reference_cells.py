"""Tells the references and names in a list's cells from its dates, amounts and remarks, without the headers."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal

from awbflow.domain.reference_entries import SHORTEST_KEY
from awbflow.lists.parse.cells import BLANKS, folded, text_of
from awbflow.lists.parse.dates import readings

_LONGEST_REFERENCE, _LONGEST_NAME, _LONGEST_CELL, _LONGEST_HEADER = 40, 100, 1000, 40
_LARGEST_EXACT = 10**15  # a spreadsheet keeps 15 digits
_RECENT = timedelta(days=2 * 365)

_CURRENCY = r"(?:[$€£¥₹₩]|US\$|(?:USD|EUR|GBP|CAD|CHF|JPY|CNY|RMB|AUD|HKD|SGD|INR|MXN|BRL|KRW|AED|SEK|PLN|TRY)\ ?)"
_UNIT = r"(?:(?:kgs?|lbs?|pcs|pieces|cbm|m3|cm|%)\.?|(?<=\ )[gkl])"
_FIGURE = r"(?: \d{1,3} (?:[,.'\u2019]\d{3})+ (?:[.,]\d{1,3})? | \d+ (?:\ \d{3})* [.,]\d{1,4} | \d{1,3}[.,]\d+ )"
_AMOUNT = re.compile(
    rf"""[-+(]? (?: {_FIGURE} | {_CURRENCY} [-\d\ .,']+ | \d[\d\ .,']* (?:{_UNIT}|{_CURRENCY}) ) \)?
    | \d+ (?:\ ?[x*\u00d7]\ ?\d+){{2}} \ ?[a-z]*""",
    re.VERBOSE | re.IGNORECASE,
)
_LIKE_A_DATE = re.compile(r"\d{1,4}[-/.:年] ?\d\d?(?!\d)|\d\d?[-/. ]?[^\W\d]{3}|[^\W\d]{3,9}\.? \d\d?\b")
_USUAL = re.compile(r"\d+|[A-Z]+[-/]?\d+(?:-\d+)*")
_AS_FLOAT = re.compile(r"(\d+)[.,]0")
_IN_MILLIONS = re.compile(r"\d{1,3}([,.'\u2019])\d{3}(?:\1\d{3})+")  # 12.500 could as well be a weight
_AS_TEXT = re.compile(r"""="(.*)"|'(.*)""")  # two ways to make Excel keep digits as text
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?E\+\d\d", re.IGNORECASE)
_BETWEEN_REFERENCES = re.compile(r"[,;|\r\n、]|\s[/&+]\s")
_PERHAPS_BETWEEN = re.compile(r"[/\s]+")
_CAPTION = re.compile(
    r"(?:p\.?o|s\.?o|inv|invoice|order|ref|reference|factura|facture|fattura|rechnung)\b\.?"
    r"(?: ?(?:no|nr|number)\b\.?)?[ #:]+",
    re.IGNORECASE,
)
_PROSE = re.compile(r"(?:^|\s)[^\W\d]{5,}(?:[\s:.]|$)|@")
_DIGIT = re.compile(r"\d")
_LETTERS = re.compile(r"[^\W\d_]{2}|^\d[A-Z]\b")
_CONTROLS = re.compile(r"[\s\0-\x1f\ud800-\udfff]+")


def references_in(cell: object) -> Sequence[str]:
    """The references that a cell may hold. Where it can be read as one or as several, both are given."""
    if isinstance(cell, str) and len(cell) <= _LONGEST_REFERENCE and _USUAL.fullmatch(cell):  # nearly every one
        return (cell,) if cell.isdigit() or not _AMOUNT.fullmatch(cell) else ()
    if isinstance(cell, int | float):
        return (str(int(cell)),) if 0 < cell < _LARGEST_EXACT and cell == int(cell) else ()
    if not isinstance(cell, str) or is_rounded(cell):
        return ()
    text = _unformatted(cell)
    if not _DIGIT.search(text) or len(text) > _LONGEST_CELL or _is_measure(text):
        return ()
    parts = [_one_line(part) for part in _BETWEEN_REFERENCES.split(text)]
    if any(_PROSE.search(_without_caption(part)) for part in parts):  # "replaces 20417" is another shipment's
        return ()
    return [one for part in parts for one in _readings(part) if _is_reference(one)]


def name_in(cell: object) -> str:
    """The name that a cell may give, without any address after it. Empty if it gives none."""
    if not isinstance(cell, str) or not _LETTERS.search(cell):
        return ""
    name = _one_line(next(iter(text_of(cell).splitlines()), ""))
    first, _, rest = name.partition(",")
    name = first if _DIGIT.search(rest) else name
    is_name = len(name) <= _LONGEST_NAME and "@" not in name and folded(name) not in BLANKS
    return name if is_name and not _is_measure(name) else ""


def is_rounded(cell: object) -> bool:
    """Whether it is a number that has lost its last digits to a spreadsheet."""
    if isinstance(cell, int | float):
        return cell >= _LARGEST_EXACT
    return isinstance(cell, str) and bool(_SCIENTIFIC.fullmatch(_unformatted(cell)))


def holds_measures(sample: Sequence[object], today: date) -> bool:
    """Whether a column is one of amounts or dates. Some of those, such as 12500 and 20310131, look like references."""
    texts = [text for cell in sample if (text := _unformatted(cell))]
    if not (figures := [text for text in texts if _DIGIT.search(text)]):
        return False
    return 2 * sum(map(_is_measure, figures)) > len(texts) or all(_is_recent_day(text, today) for text in figures)


def as_header(text: str) -> str:
    return _one_line(text)[:_LONGEST_HEADER]


def _one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text).strip()


def _unformatted(cell: object) -> str:
    text = text_of(cell)
    if found := _AS_TEXT.fullmatch(text) or _AS_FLOAT.fullmatch(text):
        return found[found.lastindex or 0]
    if found := _IN_MILLIONS.fullmatch(text):
        return text.replace(found[1], "")
    if _SCIENTIFIC.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        if number == int(number) and number.adjusted() < len(number.as_tuple().digits):  # every digit is there
            return str(int(number))
    return text


def _readings(text: str) -> list[str]:
    bare = _without_caption(text)
    pieces = _PERHAPS_BETWEEN.split(bare)
    return list(dict.fromkeys([text, bare, *(pieces if all(map(_is_reference, pieces)) else ())]))


def _without_caption(text: str) -> str:
    return text[found.end() :] if (found := _CAPTION.match(text)) else text


def _is_reference(text: str) -> bool:
    fewest_digits = 3 if " " in text else 1  # "21 Air LLC" is a name
    is_long = SHORTEST_KEY <= len(text) <= _LONGEST_REFERENCE
    return is_long and len(_DIGIT.findall(text)) >= fewest_digits and not _is_measure(text)


def _is_measure(text: str) -> bool:
    """Whether it is plainly an amount, a weight, a size, a date or a time."""
    return bool(_AMOUNT.fullmatch(" ".join(text.split())) or (_LIKE_A_DATE.match(text) and readings(text)))


def _is_recent_day(text: str, today: date) -> bool:
    return any(one.day and abs(one.day - today) < _RECENT for one in readings(text).values())
