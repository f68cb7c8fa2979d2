"""Replaces a workbook's formulas with their saved values, so that TODAY() stays the sender's day.

A formula that was saved without a value, as programs other than Excel write them, stays to be worked out.
"""

import re
import struct
from collections.abc import Iterator

_XLSX_FORMULA = rb"<(?:\w+:)?f\b[^<>]*?(?:/>|>[^<]*</(?:\w+:)?f>)\s*"
_XLSX_WITH_VALUE = re.compile(_XLSX_FORMULA + rb"(?=<(?:\w+:)?v\b[^<>/]*>[^<])")
_XLSX_WITH_TEXT = re.compile(rb'(\bt="str"[^<>]*>)\s*' + _XLSX_FORMULA + rb"(?=<(?:\w+:)?v\b)")
_XLSX_WITH_ZERO = re.compile(rb"(" + _XLSX_FORMULA + rb")<v>0</v>")
_ODF_WITH_VALUE = re.compile(rb'\stable:formula="[^"]*"(?=[^<>]*\soffice:value-type=)')
_XML_2003_WITH_VALUE = re.compile(rb'\s(?:ss:)?Formula="[^"]*"(?=[^<>/]*>\s*<(?:ss:)?Data\b[^<>/]*>[^<])')

_FORMULA, _STRING, _NUMBER, _LABEL, _BLANK, _BOOLEAN_OR_ERROR = 0x06, 0x207, 0x203, 0x204, 0x201, 0x205
_AFTER_A_FORMULA = (0x221, 0x236, 0x4BC)  # an array, a table or a shared formula
_IS_TEXT, _IS_ERROR, _IS_EMPTY = 0, 2, 3
_CELL_BYTES, _FORMULA_BYTES, _LONGEST_RECORD = 6, 14, 8224
_XLSB_CONSTANTS = {8: 6, 9: 5, 10: 4, 11: 3}  # the record that starts as each kind of formula's does


def freeze_xlsx(sheet: bytes, *, zeros_are_placeholders: bool) -> bytes:
    if zeros_are_placeholders:
        sheet = _XLSX_WITH_ZERO.sub(rb"\1", sheet)
    return _XLSX_WITH_TEXT.sub(rb"\1", _XLSX_WITH_VALUE.sub(b"", sheet))


def freeze_odf(xml: bytes) -> bytes:
    return _ODF_WITH_VALUE.sub(b"", xml)


def freeze_xml_2003(xml: bytes) -> bytes:
    return _XML_2003_WITH_VALUE.sub(b"", xml)


def freeze_xlsb(sheet: bytes) -> bytes:
    frozen, at = bytearray(sheet), 0
    while at < len(sheet):
        kind, after = _xlsb_number(sheet, at)
        if kind in _XLSB_CONSTANTS:
            frozen[at] = _XLSB_CONSTANTS[kind]
        size, after = _xlsb_number(sheet, after)
        at = after + size
    return bytes(frozen)


def freeze_xls(stream: bytes) -> bytes:
    """Keeps every record's place, since others point at them. A reader ignores what trails in a record (MS-XLS)."""
    frozen, records = bytearray(stream), list(xls_records(stream))
    formulas = [
        (index, at, stream[at + 4 + _CELL_BYTES : at + 4 + _FORMULA_BYTES])
        for index, (kind, at, end) in enumerate(records)
        if kind == _FORMULA and end - at >= 4 + _FORMULA_BYTES
    ]
    if all(value.endswith(b"\xff\xff") and value[0] == _IS_EMPTY for _, _, value in formulas):
        return stream
    for index, at, value in formulas:
        kind, content = _NUMBER, value
        if value.endswith(b"\xff\xff") and value[0] == _IS_TEXT:
            following = (one for one in records[index + 1 : index + 3] if one[0] not in _AFTER_A_FORMULA)
            string, start, end = next(following, (0, 0, 0))
            if string != _STRING or end - at - 4 > _LONGEST_RECORD:
                continue
            kind, content = _LABEL, stream[start + 4 : end]
            struct.pack_into("<H", frozen, at + 2, end - at - 4)
        elif value.endswith(b"\xff\xff"):
            kind = _BLANK if value[0] == _IS_EMPTY else _BOOLEAN_OR_ERROR
            content = bytes((value[2], value[0] == _IS_ERROR))
        struct.pack_into(f"<H{2 + _CELL_BYTES}s{len(content)}s", frozen, at, kind, frozen[at + 2 : at + 10], content)
    return bytes(frozen)


def xls_records(stream: bytes) -> Iterator[tuple[int, int, int]]:
    """Each record's kind, start and end."""
    at = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if (end := at + 4 + size) > len(stream):
            return
        yield kind, at, end
        at = end


def _xlsb_number(data: bytes, at: int) -> tuple[int, int]:
    """A number of seven bits a byte, and where it ends."""
    number = 0
    for place, byte in enumerate(data[at : at + 4]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, at + place + 1
    return 0, len(data)
