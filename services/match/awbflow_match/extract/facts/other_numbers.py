"""Finds the waybill numbers that a page gives as its own, in formats that the site does not handle."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from awbflow.domain.barcodes import GS1_128
from awbflow.domain.decisions import Caption
from awbflow.domain.formats import DHL, FEDEX_GROUND, FORMATS, IATA, UPS, NumberFormat, format_of, is_valid, valid_ends
from awbflow.domain.house_numbers import carriers_among
from awbflow.domain.long_forms import ground_numbers, iata_numbers, numbers_alone
from awbflow.domain.reading import BARCODE, SPOTTER, TEXT, Line
from awbflow_match.evidence import is_placeholder
from awbflow_match.extract.digit_runs import Run
from awbflow_match.extract.facts.sheets import Row, Sheet
from awbflow_match.extract.merge_readings import Place
from awbflow_match.extract.phrases import capitals
from awbflow_match.extract.sentences import whose_number
from awbflow_match.thresholds import CLEAR_CONFIDENCE, NEAR_LENGTH, REACH_BELOW, REACH_BESIDE

_SHAPES = {
    UPS: re.compile(r"(?<![A-Z0-9])[1IL][Z2](?: ?[A-Z0-9]){15} ?\d(?![A-Z0-9])"),
    IATA: re.compile(r"(?<![\w+-])(?<!\d )\d{3} ?- ?\d{4} ?\d{4}(?![-./ ]?\d)"),
    DHL: re.compile(r"(?<![\w+-])(?<!\d )\d\d ?\d{4} ?\d{4}(?![-./ ]?\d)"),
}
_CARRIER = re.compile(r"\b(?:DHL|UPS|TNT|DPD|GLS|USPS|EMS|PUROLATOR|ARAMEX|SF EXPRESS|CANADA POST|ROYAL MAIL)\b")
_TRACKING = re.compile(r"WAYBILL|AWB|TRACKING")
_BY_CARRIER = re.compile(
    rf"{_CARRIER.pattern}(?: EXPRESS)?(?:(?: AIR)?[ -]?(?:{_TRACKING.pattern}))?(?: N[OR]\b)?[ .:#]*"
    r"([A-Z]{0,4}\d[\d ]{7,28}[A-Z]{0,2})\b"
)
_OTHER_PAPER = r"CONSIGNMENT(?: NOTE)?|CONNOTE|\bB/L|\bBOL|(?<!AIR )BILL OF LADING|SEA ?WAYBILL|\bCMR|\bPRO"
_BY_PAPER = re.compile(
    rf"(?:{_OTHER_PAPER})(?: ?(?:N[OR°]|NUMBER)\b[ .:#]*| ?[:#][ :#]*)"
    r"((?:[A-Z]{2,4} ?)?[A-Z]{0,4}\d[\dA-Z-]{6,24})(?![\w./]?\w| \d)"
)
_CELL = re.compile(r"[A-Z]{0,8} ?\d[\dA-Z -]{6,30}")
_CELLS_CAPTION = re.compile(rf"\D{{0,20}}(?:{_CARRIER.pattern}|{_TRACKING.pattern}|{_OTHER_PAPER})\D{{0,24}}")
_SOMETHING_ELSE = re.compile(r"\b(?:TEL|PHONE|FAX|MOB|ACC|KONTO|VAT|TAX|INV|ORDER|PO\b|PART|ITEM)")
_ENOUGH_DIGITS = re.compile(r"\d(?:\D{0,5}\d){6}")
_FEWEST_DIGITS, _MOST = 7, 50


def other_numbers(
    sheets: Sequence[Sheet], lines: Sequence[Line], places: Sequence[Place], formats: Sequence[NumberFormat]
) -> tuple[str, ...]:
    carriers = carriers_among(formats)
    found = [value for place in places if (value := _captioned(place, carriers))]
    rows = [(sheet, row) for sheet in sheets for row in sheet.rows]
    for sheet, row in rows:
        if _ENOUGH_DIGITS.search(row.plain):
            found += _in_row(sheet, row, carriers)
    barcodes = [line.text for line in lines if line.reader == BARCODE and line.text]
    found += (line.text for line in lines if line.look == GS1_128 and line.text)  # only FedEx's give a number
    if any(not format_of(value, formats) for value in barcodes):
        # One in seven of any ten digits passes DHL's check, so a bare barcode may as well be an order's.
        is_waybill = any(_TRACKING.search(row.plain) or _CARRIER.search(row.plain) for _, row in rows)
        found += (value for value in barcodes if is_waybill or UPS.fits(value))
    own = {*barcodes, *(run.value for place in places for run in place.runs if run.fits)}
    own = {value for value in own if is_valid(value, formats)}
    kept: list[str] = []
    for value in sorted(list(dict.fromkeys(found))[:_MOST], key=lambda value: not is_valid(value, FORMATS.values())):
        is_again = any(value in one or Levenshtein.distance(value, one) <= NEAR_LENGTH for one in (*own, *kept))
        if not (is_again or format_of(value, formats) or is_placeholder(value) or any(one in value for one in own)):
            kept.append(value)
    return tuple(kept)


def _in_row(sheet: Sheet, row: Row, formats: Sequence[NumberFormat]) -> Iterator[str]:
    """A row's numbers, by their shape and by a carrier or a waybill that it names, or that its cell's caption does."""
    near = (sheet.before(row, REACH_BESIDE), sheet.above(row.frame, REACH_BELOW)) if _CELL.fullmatch(row.plain) else ()
    captions = [one.plain for one in near if one and _CELLS_CAPTION.fullmatch(one.plain)]
    is_goods = sheet.is_in_table(row)
    for text in [f"{caption.rstrip(' :')}: {row.plain}" for caption in captions] + [row.text] * (not is_goods):
        line, plain = replace(row.line, text=text), capitals(text)
        for value, start, end in (*by_shape(plain), *_by_paper(plain, formats)):
            if not whose_number(line, start, end):
                yield value


def _by_paper(plain: str, formats: Sequence[NumberFormat]) -> Iterator[tuple[str, int, int]]:
    """The number of a bill of lading or a consignment note, in any format that is not nearly one of the site's."""
    for found in _BY_PAPER.finditer(plain):
        value = re.sub(r"\W", "", found[1])
        digits = sum(map(str.isdigit, value))
        if value[:2].isalpha() or all(abs(digits - one.length) > NEAR_LENGTH + 1 for one in formats):
            yield value, *found.span(1)


def _captioned(place: Place, formats: Sequence[NumberFormat]) -> str | None:
    """The value of a field such as "AWB no.", if it is clearly whole and no misreading of one of the site's."""
    if place.caption is not Caption.NUMBER or any(run.fits for run in place.runs):
        return None
    for run in place.runs:
        value, written = run.value, run.line.text[run.start : run.end]
        if run.line.hidden or not value.isdigit() or len(value) < _FEWEST_DIGITS or any(valid_ends(value, formats)):
            continue
        if _SHAPES[IATA].fullmatch(written) or any(iata_numbers(written)) or FEDEX_GROUND.passes(value):
            return value
        is_in_fours = re.match(r"\d{4}[ -]\d{3}", written) and all(len(value) < one.length for one in formats)
        if is_in_fours or run.is_lookalike or not is_read_clearly(run):
            continue
        if is_valid(value, FORMATS.values()):
            return value
        slips = 1 if run.line.reader == TEXT else NEAR_LENGTH
        if run.lead or all(abs(len(value) - one.length) > slips for one in formats):
            return re.sub(r"[\W_]", "", run.lead + value + run.trail).upper()
    return None


def is_read_clearly(run: Run) -> bool:
    return run.line.reader != SPOTTER and run.line.confidence >= CLEAR_CONFIDENCE and not run.doubts


def by_shape(plain: str) -> Iterator[tuple[str, int, int]]:
    """Numbers that need no caption, with where they start and end."""
    for found in _SHAPES[UPS].finditer(plain):
        value = "1Z" + found[0].replace(" ", "")[2:]
        if UPS.passes(value) or ((found[0].startswith("1Z") or _TRACKING.search(plain)) and not found[0].isdigit()):
            yield value, *found.span()
    yield from ((value, *found.span()) for value, found in ground_numbers(plain))
    if _SOMETHING_ELSE.search(plain):
        return
    yield from ((value, *found.span()) for value, found in iata_numbers(plain) if IATA.passes(value))
    for found in _SHAPES[IATA].finditer(plain):
        if IATA.passes(value := re.sub(r"\D", "", found[0])):
            yield value, *found.span()
    for found in _SHAPES[DHL].finditer(numbers_alone(plain)) if "DHL" in plain or _TRACKING.search(plain) else ():
        if DHL.passes(value := found[0].replace(" ", "")):
            yield value, *found.span()
    for found in _BY_CARRIER.finditer(numbers_alone(plain)):
        yield found[1].replace(" ", ""), *found.span(1)
