"""One sheet of a list's file, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass

from awbflow.domain.errors import Refused
from awbflow.lists.parse.report import MAX_ROWS

MAX_COLUMNS = 16_384
MAX_CELLS = 30_000_000
TOO_MANY_CELLS = f"it spans over the limit of {MAX_CELLS:,} cells, empty ones included"

Row = Sequence[object]


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    """Empty for a text file."""
    rows: Sequence[Row]
    """From row 1 and column A, with empty rows in place, so that positions are those the owner sees."""
    hidden: bool = False
    has_line_end: bool | None = None
    """After a text file's last line. False too for a web page whose table is not closed."""


def check_size(rows: int, columns: int, cells: int) -> None:
    if cells > MAX_CELLS:
        raise Refused(TOO_MANY_CELLS)
    if rows > MAX_ROWS:
        raise Refused(f"it is over the limit of {MAX_ROWS:,} rows")
    if columns > MAX_COLUMNS:
        raise Refused(f"it is over the limit of {MAX_COLUMNS:,} columns")
