"""Reads the rows of a web page that is a plain table, as an export under the name .xls is."""

import re
from html.parser import HTMLParser

_BLOCKS = {"p", "div", "br", "li", "dt", "dd", "caption", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}
_NEEDS_A_PAGE = {"img", "s"}  # rows of text could not show these
_LONGEST_SPAN = 100


def rows_of(html: str) -> list[list[str]] | None:
    """None if it has no table, or is laid out as a page. Text outside the tables takes a row for each line."""
    reader = _Rows()
    reader.feed(html)
    reader.close()
    rows = [[re.sub(r"\s*\n\s*", "\n", cell) for cell in row] for row in reader.rows]
    return [row for row in rows if any(map(str.strip, row))] if reader.has_table and not reader.is_page else None


class _Rows(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows = [[""]]
        self.has_table = self.is_page = self._is_in_table = self._is_in_cell = False
        self._taken: dict[int, int] = {}  # by column, the last row that a cell above reaches down to
        self._next_column = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.is_page |= tag in _NEEDS_A_PAGE or (tag == "table" and self._is_in_table)
        if tag == "table":
            self.has_table = self._is_in_table = True
        elif tag == "tr":
            self._new_row()
        elif tag in ("td", "th"):
            self._new_cell(dict(attrs))
        elif tag in _BLOCKS:
            self._new_line()

    def handle_endtag(self, tag: str) -> None:
        if tag == "table":
            self._is_in_table = False
            self._taken.clear()
            self._new_row()
        elif tag in _BLOCKS:
            self._new_line()

    def handle_data(self, data: str) -> None:
        self.rows[-1][-1] += re.sub(r"\s+", " ", data)

    def _new_row(self) -> None:
        self.rows.append([""])
        self._next_column, self._is_in_cell = 0, False

    def _new_line(self) -> None:
        if self._is_in_cell:
            self.rows[-1][-1] += "\n"
        else:
            self._new_row()

    def _new_cell(self, given: dict[str, str | None]) -> None:
        column = self._next_column
        while self._taken.get(column, 0) >= len(self.rows):
            column += 1
        columns, rows = (_span(given.get(name) or "") for name in ("colspan", "rowspan"))
        self._taken |= dict.fromkeys(range(column, column + columns), len(self.rows) + rows - 1)
        self.rows[-1] += [""] * (column + 1 - len(self.rows[-1]))
        self._next_column, self._is_in_cell = column + columns, True


def _span(given: str) -> int:
    return min(max(1, int(given[:6])), _LONGEST_SPAN) if given.isdecimal() else 1
