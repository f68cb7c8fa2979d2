"""Writes workbooks in which text stays text, whatever it starts with.

The XML is written directly, since openpyxl's object for each cell takes ten times as long.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from io import TextIOWrapper
from string import ascii_uppercase
from typing import BinaryIO
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

Value = str | int | float | datetime | None
Sheet = tuple[Mapping[str, int], Iterable[Sequence[Value]]]
"""The heading and width of each of up to 26 columns, and the rows. A time is shown as it stands, without its zone."""

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # one would spoil the whole file
_LONGEST_TEXT = 32_767
_DAY_ZERO, _DAY = datetime.fromisoformat("1899-12-30"), timedelta(days=1)
_SCHEMAS, _TYPES = "http://schemas.openxmlformats.org", "application/vnd.openxmlformats"
_MAIN, _RELATIONS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_TEXT, _HEADING, _TIME = 1, 2, 3  # their places in cellXfs
_STYLES = f"""<styleSheet xmlns="{_MAIN}">
<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd h:mm:ss"/></numFmts>
<fonts count="2">
<font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="4"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>
<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""


def write_workbook(sheets: Mapping[str, Sheet], output: BinaryIO) -> None:
    paths = [f"xl/worksheets/sheet{number}.xml" for number in range(1, len(sheets) + 1)]
    within, book = dict.fromkeys(paths, "worksheet") | {"xl/styles.xml": "styles"}, "xl/workbook.xml"
    types = "".join(
        f'<Override PartName="/{path}" ContentType="{_TYPES}-officedocument.spreadsheetml.{kind}+xml"/>'
        for path, kind in {book: "sheet.main", **within}.items()
    )
    types = f'<Default Extension="rels" ContentType="{_TYPES}-package.relationships+xml"/>{types}'
    tabs = "".join(f'<sheet name={quoteattr(one)} sheetId="{n}" r:id="rId{n}"/>' for n, one in enumerate(sheets, 1))
    tabs = f"<bookViews><workbookView/></bookViews><sheets>{tabs}</sheets>"
    files: dict[str, Iterable[str]] = {
        "[Content_Types].xml": [f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">{types}</Types>'],
        "_rels/.rels": _relationships({book: "officeDocument"}),
        book: [f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">{tabs}</workbook>'],
        "xl/_rels/workbook.xml.rels": _relationships({path.removeprefix("xl/"): kind for path, kind in within.items()}),
        "xl/styles.xml": [_STYLES],
        **{path: _sheet(*sheet) for path, sheet in zip(paths, sheets.values(), strict=True)},
    }
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=3) as package:
        for path, pieces in files.items():
            with TextIOWrapper(package.open(path, "w"), "utf-8", newline="") as file:
                file.write(_DECLARATION)
                file.writelines(pieces)


def _relationships(kinds: Mapping[str, str]) -> Iterator[str]:
    yield f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
    for number, (path, kind) in enumerate(kinds.items(), 1):
        yield f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
    yield "</Relationships>"


def _sheet(columns: Mapping[str, int], rows: Iterable[Sequence[Value]]) -> Iterator[str]:
    yield f'<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    yield '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>'
    for number, width in enumerate(columns.values(), 1):
        yield f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
    yield f"</cols><sheetData>{_row(1, list(columns), _HEADING)}"
    last = 1
    for last, values in enumerate(rows, 2):
        yield _row(last, values, _TEXT)
    yield f'</sheetData><autoFilter ref="A1:{ascii_uppercase[len(columns) - 1]}{last}"/></worksheet>'


def _row(number: int, values: Sequence[Value], text_style: int) -> str:
    cells, row = [], str(number)
    for column, value in enumerate(values):
        cell = f'<c r="{ascii_uppercase[column]}{row}"'
        if isinstance(value, str):
            if text := escape(_NOT_IN_XML.sub("\ufffd", value[:_LONGEST_TEXT])):
                cells.append(f'{cell} s="{text_style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>')
        elif isinstance(value, datetime):
            days = (value.replace(tzinfo=None, microsecond=0) - _DAY_ZERO) / _DAY
            cells.append(f'{cell} s="{_TIME}"><v>{days}</v></c>')
        elif value is not None:
            cells.append(f"{cell}><v>{value}</v></c>")
    return f'<row r="{row}">{"".join(cells)}</row>'
