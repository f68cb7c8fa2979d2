"""Reads the sheets of Excel's 2003 XML format, in which many systems export under the name .xls."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from io import BytesIO

from lxml import etree

from awbflow.domain.errors import Refused
from awbflow.lists.parse.grid import Row, Sheet, check_size

NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
_NO_DAY = date(1899, 12, 31)  # of a cell that holds only a time


def read(text: str) -> list[Sheet]:
    try:
        return list(_sheets(text.lstrip().encode()))
    except etree.XMLSyntaxError as error:
        raise Refused(f"it is half saved or damaged: its XML breaks off in line {error.lineno}") from error


def _sheets(content: bytes) -> Iterator[Sheet]:
    rows: list[Row] = []
    size, wanted = 0, ("{*}Row", "{*}Worksheet")
    for _, element in etree.iterparse(BytesIO(content), tag=wanted, encoding="utf-8", resolve_entities=False):
        if element.tag.endswith("Row"):
            number = max(_whole(element, "Index"), len(rows) + 1)
            size += len(row := _cells(element))
            check_size(last := number + _whole(element, "Span"), 0, size)
            rows += [*[()] * (number - 1 - len(rows)), row, *[()] * (last - number)]
        else:
            is_hidden = "Hidden" in element.findtext("{*}WorksheetOptions/{*}Visible", "")
            yield Sheet(_attribute(element, "Name"), rows, is_hidden)
            rows = []
        element.clear()


def _cells(row: etree._Element) -> list[object]:
    cells: list[object] = []
    for cell in row.iterchildren("{*}Cell"):
        data = next(cell.iterchildren("{*}Data"), None)
        value = "" if data is None else _value("".join(data.itertext()), _attribute(data, "Type"))
        if cell.attrib:
            before, after = max(_whole(cell, "Index") - 1 - len(cells), 0), _whole(cell, "MergeAcross")
            check_size(0, len(cells) + before + after + 1, 0)
            cells += [*[""] * before, value, *[""] * after]
        else:
            cells.append(value)
    return cells


def _value(text: str, kind: str) -> object:
    """A cell as a workbook would give it. Whole numbers stay text, which keeps leading zeros and every digit."""
    with suppress(ValueError):
        if kind == "Number" and not text.isdecimal() and "E" not in text.upper():
            return float(text)
        if kind == "DateTime":
            moment = datetime.fromisoformat(text.strip())
            return moment.time() if moment.date() == _NO_DAY else moment
    return text.strip() == "1" if kind == "Boolean" else text


def _attribute(element: etree._Element, name: str) -> str:
    return str(element.get(f"{{{NAMESPACE}}}{name}") or element.get(name, ""))


def _whole(element: etree._Element, name: str) -> int:
    text = _attribute(element, name).strip()
    return int(text[:9]) if text.isdecimal() else 0
