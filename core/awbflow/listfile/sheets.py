"""A workbook or a text file, as sheets of rows."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from awbflow.domain.errors import Refused
from awbflow.domain.formats import FORMATS
from awbflow.domain.limits import MEGABYTE
from awbflow.listfile.cells import number_in, ruin_of, text_of

MAX_BYTES = 100 * MEGABYTE
MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_ROWS = 2_000_000
MAX_CELLS = 30_000_000

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ANY = tuple(FORMATS.values())  # to tell how cells are divided, any carrier's number will do
_DELIMITERS = ",;\t|"
_TRIAL_CHARACTERS = 20_000
_TOO_MANY_CELLS = f"a sheet spans over the limit of {MAX_CELLS:,} cells, empty ones included"

Row = Sequence[object]


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    """Empty for a text file."""
    rows: Sequence[Row]
    """From row 1 and column A, with empty rows in place, so that positions are those the owner sees."""
    hidden: bool = False


def read_sheets(path: Path) -> list[Sheet]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise Refused("there is no such file") from None
    except OSError as error:
        raise Refused("it is a folder" if path.is_dir() else f"it cannot be read ({error.strerror})") from error
    if len(content) > MAX_BYTES:
        raise Refused(f"it is over the limit of {MAX_BYTES // MEGABYTE} MB")
    # By content, because many systems export text under the name .xls.
    return _workbook(content) if content.startswith((_ZIP, _OLE)) else [Sheet("", _text_rows(content))]


def _workbook(content: bytes) -> list[Sheet]:
    try:
        if content.startswith(_ZIP):
            _check_unpacked_size(content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            return [
                Sheet(
                    sheet.name,
                    _sheet_rows(workbook.get_sheet_by_name(sheet.name)),
                    hidden=sheet.visible != SheetVisibleEnum.Visible,
                )
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
            ]
    except PasswordError as error:
        raise Refused("it needs a password to open") from error
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        if "Cell limit exceeded" in str(error):  # calamine's own, higher limit has no exception of its own
            raise Refused(_TOO_MANY_CELLS) from error
        raise Refused("it is damaged, half saved, locked or not a spreadsheet") from error


def _sheet_rows(sheet: CalamineSheet) -> Sequence[Row]:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > MAX_CELLS:
        raise Refused(_TOO_MANY_CELLS)
    return sheet.to_python(skip_empty_area=False)


def _check_unpacked_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refused(f"it unpacks to over the limit of {MAX_UNPACKED_BYTES // MEGABYTE} MB")


def _text_rows(content: bytes) -> list[list[str]]:
    # Only digits matter, so Latin-1 serves for every one-byte code page, and no text is too odd to accept.
    text = str(from_bytes(content, cp_isolation=["utf_8", "utf_16", "latin_1"], threshold=inf).best() or "")
    if "\0" in text:
        raise Refused("it holds NUL bytes, so it is half saved or not a spreadsheet, CSV or plain text")
    # Strict, or one stray quotation mark would silently swallow every row after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=_delimiter(text), skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, MAX_ROWS + 1))
    except csv.Error as error:
        raise Refused(f"row {len(rows) + 1} has a stray quotation mark or an overlong cell ({error})") from error
    if len(rows) > MAX_ROWS:
        raise Refused(f"it is over the limit of {MAX_ROWS:,} rows")
    if len(filled := list(islice(filter(None, rows), 2))) == 1 and all(
        number_in(text_of(cell), _ANY) for cell in filled[0]
    ):
        return [[cell] for cell in filled[0]]  # the whole list on one line
    return rows


def _delimiter(text: str) -> str:
    """The one that sets a number apart in most rows. csv.Sniffer is misled by titles and by spaced numbers."""

    def merit(delimiter: str) -> tuple[int, int]:
        trial = io.StringIO(text[:_TRIAL_CHARACTERS], newline="")
        rows = [
            [text_of(cell) for cell in row] for row in csv.reader(trial, delimiter=delimiter, skipinitialspace=True)
        ]
        with_number = sum(any(number_in(cell, _ANY) or ruin_of(cell, _ANY) for cell in row) for row in rows)
        of_one_width = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        return with_number, of_one_width

    merits = {delimiter: merit(delimiter) for delimiter in _DELIMITERS}
    best = max(merits, key=merits.__getitem__)
    return " " if not merits[best][0] and merit(" ")[0] else best
