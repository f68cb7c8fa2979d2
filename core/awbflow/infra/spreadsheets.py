"""Workbooks in which text stays text, whatever it starts with."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

Value = str | int | float | datetime | None
Sheet = tuple[Mapping[str, int], Iterable[Sequence[Value]]]
"""Each column's heading and width, and the rows. A time is shown as it stands, without its zone."""

_BOLD = Font(bold=True)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # one would spoil the whole file


def write_workbook(sheets: Mapping[str, Sheet], output: BinaryIO) -> None:
    book = Workbook(write_only=True)
    for title, (columns, rows) in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        headings = [_cell(sheet, heading) for heading in columns]
        for number, (heading, width) in enumerate(zip(headings, columns.values(), strict=True), 1):
            heading.font, sheet.column_dimensions[get_column_letter(number)].width = _BOLD, width
        sheet.append(headings)
        last = 1
        for row in rows:
            sheet.append([_cell(sheet, value) for value in row])
            last += 1
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last}"
    book.save(output)


def _cell(sheet: Any, value: Value) -> Any:
    if isinstance(value, str):
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\ufffd", value))
        cell.data_type, cell.number_format = "s", "@"  # openpyxl takes a leading = for a formula
        return cell
    return value.replace(tzinfo=None, microsecond=0) if isinstance(value, datetime) else value
