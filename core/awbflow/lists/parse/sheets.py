"""A workbook or a text file, as sheets of rows."""

import codecs
import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from awbflow.domain.errors import Refused
from awbflow.domain.formats import FORMATS
from awbflow.domain.limits import MEGABYTE
from awbflow.lists.parse.cells import damage_of, number_in, text_of
from awbflow.lists.parse.reader import DAMAGED
from awbflow.lists.parse.report import MAX_ROWS

MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_PACKING = 100
"""A real list unpacks to about ten times its size."""
MAX_COLUMNS = 16_384
MAX_CELLS = 30_000_000

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PAPERWORK = re.compile(
    rb"%PDF-|\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP|BM....\0{4}|\0...ftyp", re.DOTALL
)
_ANY = tuple(FORMATS.values())  # to tell how cells are divided, any carrier's number will do
_DELIMITERS = ",;\t|"
_TRIAL_CHARACTERS = 20_000
_TOO_MANY_CELLS = f"it spans over the limit of {MAX_CELLS:,} cells, empty ones included"
_ALWAYS_UNPACKED_BYTES = 20 * MEGABYTE
_MARKUP = re.compile(r'\s*(?:<(?:\?xml|!doctype|html|table)|\{\s*"|\[\s*["{0-9])', re.IGNORECASE)
# Latin-1 serves for every one-byte code page. A name that it garbles only fails to confirm a reference.
_ENCODINGS = ["utf_8", "utf_16", "latin_1"]

# The sandbox can load no codec later. ZIP files name their members in cp437.
for _codec in (*_ENCODINGS, "utf_8_sig", "utf_16_le", "utf_16_be", "cp437"):
    codecs.lookup(_codec)

Row = Sequence[object]


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    """Empty for a text file."""
    rows: Sequence[Row]
    """From row 1 and column A, with empty rows in place, so that positions are those the owner sees."""
    hidden: bool = False
    has_line_end: bool | None = None
    """After a text file's last line."""


def read_sheets(content: bytes, delimiter_of: Callable[[str], str] | None = None) -> list[Sheet]:
    # By content, because many systems export text under the name .xls.
    if content.startswith((_ZIP, _OLE)):
        return _workbook(content)
    if _PAPERWORK.match(content):
        raise Refused("it is a PDF or an image, and no list: give a spreadsheet or CSV file")
    text = str(from_bytes(content, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False).best())
    return [Sheet("", _text_rows(text, delimiter_of or _delimiter), has_line_end=text.endswith(("\n", "\r")))]


def _workbook(content: bytes) -> list[Sheet]:
    try:
        if content.startswith(_ZIP):
            _check_unpacked_size(content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            return list(_sheets(workbook))
    except PasswordError as error:
        raise Refused("it needs a password to open") from error
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        if "Cell limit exceeded" in str(error):  # calamine's own, higher limit has no exception of its own
            raise Refused(_TOO_MANY_CELLS) from error
        raise Refused(DAMAGED) from error


def _sheets(workbook: CalamineWorkbook) -> Iterator[Sheet]:
    cells = 0
    for about in workbook.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name)
            last_row, last_column = sheet.end or (0, 0)
            cells += (last_row + 1) * (last_column + 1)
            _check_size(last_row + 1, last_column + 1, cells)
            yield Sheet(about.name, sheet.to_python(skip_empty_area=False), about.visible != SheetVisibleEnum.Visible)


def _check_size(rows: int, columns: int, cells: int) -> None:
    if cells > MAX_CELLS:
        raise Refused(_TOO_MANY_CELLS)
    if rows > MAX_ROWS:
        raise Refused(f"it is over the limit of {MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise Refused(f"it is over the limit of {MAX_COLUMNS:,} columns")


def _check_unpacked_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise Refused(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB")
    if size > max(_ALWAYS_UNPACKED_BYTES, MAX_PACKING * len(content)):
        raise Refused(f"it unpacks to over the limit of {MAX_PACKING} times its size")


def _text_rows(text: str, delimiter_of: Callable[[str], str]) -> list[list[str]]:
    if _MARKUP.match(text):
        raise Refused("it is a web page, XML or JSON: save it as xlsx or CSV")
    # A field may be padded with NULs, but a file that was given its size and not its content has them anywhere.
    if text.startswith("\0") or text.endswith("\0") or "\n\0" in text or "\0" * 512 in text:
        raise Refused("it holds NUL bytes, so it is half saved or not a spreadsheet, CSV or plain text")
    delimiter = delimiter_of(text)
    _check_size(0, 0, text.count(delimiter))
    # Strict, or one stray quotation mark would silently swallow every row after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, MAX_ROWS + 1))
    except csv.Error as error:
        raise Refused(f"row {len(rows) + 1} has a stray quotation mark or an overlong cell ({error})") from error
    _check_size(len(rows), 0, 0)
    if len(filled := list(islice(filter(None, rows), 2))) == 1 and all(
        number_in(text_of(cell), _ANY) for cell in filled[0]
    ):
        rows = [[cell] for cell in filled[0]]  # the whole list on one line
    _check_size(len(rows), max(map(len, rows), default=0), 0)
    return rows


def _delimiter(text: str) -> str:
    """The delimiter that sets a number apart in most rows. csv.Sniffer is misled by titles and by spaced numbers."""

    def merit(delimiter: str) -> tuple[int, int]:
        trial = io.StringIO(text[:_TRIAL_CHARACTERS], newline="")
        rows = [
            [text_of(cell) for cell in row] for row in csv.reader(trial, delimiter=delimiter, skipinitialspace=True)
        ]
        with_number = sum(any(number_in(cell, _ANY) or damage_of(cell, _ANY) for cell in row) for row in rows)
        of_one_width = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        return with_number, of_one_width

    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS}
    best = max(merits, key=merits.__getitem__)
    return " " if not merits[best][0] and merit(" ")[0] else best
