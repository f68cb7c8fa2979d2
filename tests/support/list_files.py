"""Lists as files, and reading them through one sandbox."""

import atexit
import zipfile
from datetime import datetime

import xlwt

from awbflow.domain.formats import DEFAULT_FORMATS
from awbflow.domain.limits import Limits
from awbflow.domain.shipment_list import Layout
from awbflow.lists.parse import ListReader, as_list, opened

_READER = ListReader(Limits())
atexit.register(_READER.close)
_ODF = "urn:oasis:names:tc:opendocument:xmlns"


def read_list(path, column=None, formats=DEFAULT_FORMATS, zone=None, **layout):
    with opened(path) as content:
        return as_list(_READER.read(content, path.name, Layout(column, **layout), formats), zone)


def write_xls(path, rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Live")
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            style = "yyyy-mm-dd hh:mm" if isinstance(cell, datetime) else "General"
            sheet.write(down, across, cell, xlwt.easyxf(num_format_str=style))
    book.save(path)
    return path


def write_ods(path, rows, repeats=(1, 1)):
    def cell(value):
        start = f'<table:table-cell table:number-columns-repeated="{repeats[1]}" office:value-type='
        if isinstance(value, datetime):
            return f'{start}"date" office:date-value="{value.isoformat()}"/>'
        if isinstance(value, str):
            return f'{start}"string"><text:p>{value}</text:p></table:table-cell>'
        return f'{start}"float" office:value="{value}"/>'

    body = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats[0]}">{"".join(map(cell, row))}</table:table-row>'
        for row in rows
    )
    names = " ".join(f'xmlns:{name}="{_ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{_ODF}:manifest:1.0"/>')
        archive.writestr(
            "content.xml",
            f'<office:document-content {names}><office:body><office:spreadsheet><table:table table:name="Live">'
            f"{body}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path
