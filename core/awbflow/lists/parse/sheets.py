"""Reads a workbook, a web page or a text file as sheets of rows."""

import codecs
import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from email.message import Message  # the parser could not import it in the sandbox
from email.parser import BytesParser
from itertools import islice
from math import inf
from typing import cast

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from awbflow.domain.errors import Refused
from awbflow.domain.file_kinds import OLE, PDF, PICTURES, ZIP, kind_of
from awbflow.domain.formats import FORMATS
from awbflow.domain.limits import MEGABYTE
from awbflow.infra.sandbox.parser_errors import is_refusal
from awbflow.lists.parse import excel_xml, html_tables
from awbflow.lists.parse.cells import damage_of, number_in, text_of
from awbflow.lists.parse.grid import TOO_MANY_CELLS, Sheet, check_size
from awbflow.lists.parse.house_headers import Role, role_of
from awbflow.lists.parse.reader import DAMAGED
from awbflow.lists.parse.report import MAX_ROWS

MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_PACKING = 100
"""A real list unpacks to about ten times its size."""

_ANY = tuple(FORMATS.values())  # to tell how cells are divided, any carrier's number will do
_DELIMITERS = ",;\t|"
_TRIAL_CHARACTERS = 20_000
_ALWAYS_UNPACKED_BYTES = 20 * MEGABYTE
_MARKUP = re.compile(r"\s*<(?:[?!]|(?:html|head|meta|style|body|table|div|h\d|p|b|br|font|\w*:?workbook)\b)", re.I)
_TABLE_AFTER_TITLE = re.compile(r"[^<,;\t|]*(?=<).*?<table\b", re.I | re.DOTALL)  # and not in a CSV file's cell
_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*["{0-9])')
_WEB_ARCHIVE = re.compile(rb"\s*MIME-Version:", re.IGNORECASE)
_EXCEL_XML = re.compile(r"<(\w+:)?Workbook\b")
# Latin-1 serves for every one-byte code page. A name that it garbles only fails to confirm a reference.
_ENCODINGS = ["utf_8", "utf_16", "latin_1"]

# The sandbox can load no codec later. ZIP files name their members in cp437.
for _codec in (*_ENCODINGS, "utf_8_sig", "utf_16_le", "utf_16_be", "cp437"):
    codecs.lookup(_codec)


def read_sheets(content: bytes, delimiter_of: Callable[[str], str] | None = None) -> list[Sheet]:
    # By content, because many systems export text under the name .xls.
    kind = kind_of(content)
    if kind in (ZIP, OLE):
        return _workbook(content)
    if kind in (PDF, *PICTURES):
        raise Refused("it is a PDF or an image, and no list: give a spreadsheet or CSV file")
    if _WEB_ARCHIVE.match(content):
        return _web_archive(content)
    text = _decoded(content)
    if _MARKUP.match(text) or _TABLE_AFTER_TITLE.match(text, 0, _TRIAL_CHARACTERS):
        return excel_xml.read(text) if _EXCEL_XML.search(text, 0, _TRIAL_CHARACTERS) else [html_tables.read(text)]
    return [Sheet("", _text_rows(text, delimiter_of or _delimiter), has_line_end=text.endswith(("\n", "\r")))]


def _decoded(content: bytes) -> str:
    return str(from_bytes(content, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False).best())


def _web_archive(content: bytes) -> list[Sheet]:
    """The sheets of a single-file web page, as SAP and Excel save one."""
    archive: Message = BytesParser().parsebytes(content)
    parts = (part for part in archive.walk() if part.get_content_type() == "text/html")
    pages = (_decoded(cast("bytes", part.get_payload(decode=True))) for part in parts)
    # Excel's first page only draws the sheets' tabs.
    with_tables = [page for page in pages if "<table" in page.lower() and "<frameset" not in page.lower()]
    return [html_tables.read(page, f"Sheet{number}") for number, page in enumerate(with_tables or ["<p>"], 1)]


def _workbook(content: bytes) -> list[Sheet]:
    try:
        if ZIP.starts(content):
            _check_unpacked_size(content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            return list(_sheets(workbook))
    except PasswordError as error:
        raise Refused("it needs a password to open") from error
    except BaseException as error:
        is_calamines = isinstance(error, CalamineError) or type(error).__name__ == "PanicException"
        if not (is_calamines or is_refusal(error, "zipfile", NotImplementedError)):
            raise
        if "Cell limit exceeded" in str(error):  # calamine's own, higher limit has no exception of its own
            raise Refused(TOO_MANY_CELLS) from error
        raise Refused(DAMAGED) from error


def _sheets(workbook: CalamineWorkbook) -> Iterator[Sheet]:
    cells = 0
    for about in workbook.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name)
            last_row, last_column = sheet.end or (0, 0)
            cells += (last_row + 1) * (last_column + 1)
            check_size(last_row + 1, last_column + 1, cells)
            yield Sheet(about.name, sheet.to_python(skip_empty_area=False), about.visible != SheetVisibleEnum.Visible)


def _check_unpacked_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise Refused(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB")
    if size > max(_ALWAYS_UNPACKED_BYTES, MAX_PACKING * len(content)):
        raise Refused(f"it unpacks to over the limit of {MAX_PACKING} times its size")


def _text_rows(text: str, delimiter_of: Callable[[str], str]) -> list[list[str]]:
    if _JSON.match(text):
        raise Refused("it is JSON: save it as xlsx or CSV")
    # A field may be padded with NULs, but a file that was given its size and not its content has them anywhere.
    if text.startswith("\0") or text.endswith("\0") or "\n\0" in text or "\0" * 512 in text:
        raise Refused("it holds NUL bytes, so it is half saved or not a spreadsheet, CSV or plain text")
    delimiter = delimiter_of(text)
    check_size(0, 0, text.count(delimiter))
    # Strict, or one stray quotation mark would silently swallow every row after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, MAX_ROWS + 1))
    except csv.Error as error:
        raise Refused(f"row {len(rows) + 1} has a stray quotation mark or an overlong cell ({error})") from error
    check_size(len(rows), 0, 0)
    if len(filled := list(islice(filter(None, rows), 2))) == 1 and all(
        number_in(text_of(cell), _ANY) for cell in filled[0]
    ):
        rows = [[cell] for cell in filled[0]]  # the whole list on one line
    check_size(len(rows), max(map(len, rows), default=0), 0)
    return rows


def _delimiter(text: str) -> str:
    """The delimiter that sets a number apart in most rows. csv.Sniffer is misled by titles and by spaced numbers."""

    def merit(delimiter: str) -> tuple[int, int]:
        trial = io.StringIO(text[:_TRIAL_CHARACTERS], newline="")
        rows = [
            [text_of(cell) for cell in row] for row in csv.reader(trial, delimiter=delimiter, skipinitialspace=True)
        ]
        with_number = sum(any(number_in(cell, _ANY) or damage_of(cell, _ANY) for cell in row) for row in rows)
        # Houses have no shape to go by, so their header stands for them.
        if delimiter != " " and any(role_of(cell) is Role.HOUSE for row in rows[:10] if len(row) > 1 for cell in row):
            with_number += 1
        of_one_width = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        return with_number, of_one_width

    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS}
    best = max(merits, key=merits.__getitem__)
    return " " if not merits[best][0] and merit(" ")[0] else best
