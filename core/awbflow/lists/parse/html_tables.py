"""Reads a web page's tables as one sheet, as Excel opens an export that is HTML under the name .xls."""

import re
from collections.abc import Mapping

from lxml import etree

from awbflow.domain.errors import Refused
from awbflow.lists.parse.grid import Sheet, check_size

_BREAKS = {"br", "p", "div", "li"}
_UNSEEN = {"script", "style"}
_ROUNDED = re.compile(r"#+|[0-9][0-9.,]*E\+[0-9]+")
_TABLE_END = re.compile(r"</table", re.IGNORECASE)


def read(text: str, name: str = "") -> Sheet:
    tables = _Tables()
    etree.fromstring(text.encode(), etree.HTMLParser(target=tables, encoding="utf-8", huge_tree=True))
    if not tables.rows:
        raise Refused("it is a web page or XML with no table: save it as xlsx or CSV")
    # The parser closes what a stalled writer left open, so only the text shows that.
    is_closed = len(_TABLE_END.findall(text)) >= tables.count
    return Sheet(name, tables.rows, has_line_end=None if is_closed else False)


class _Tables:
    """Collects the rows of all tables from a parser's events. A merged cell's value is in its first row and column."""

    def __init__(self) -> None:
        self.rows: list[list[str]] = []
        self.count = self._size = 0
        self._open_cells: list[tuple[list[str], int, str | None, list[str]]] = []
        """Each one's row, column, exact number and text, outermost first."""
        self._open_rows: list[list[str]] = []
        self._merged_until: list[dict[int, int]] = [{}]
        """For each open table, the last row of each column that lies under a merged cell."""
        self._is_unseen = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in ("td", "th"):
            self._start_cell(attributes)
        elif tag == "tr":
            self._start_row()
        elif tag == "table":
            self.count += 1
            self._merged_until.append({})
        elif tag in _BREAKS:
            self.data(" ")
        self._is_unseen = tag in _UNSEEN

    def end(self, tag: str) -> None:
        self._is_unseen = False
        if tag in ("td", "th"):
            row, column, exact, pieces = self._open_cells.pop()
            shown = " ".join("".join(pieces).split())
            row[column] = exact if exact and _ROUNDED.fullmatch(shown) else shown
        elif tag == "tr":
            self._open_rows.pop()
        elif tag == "table":
            self._merged_until.pop()

    def data(self, text: str) -> None:
        if self._open_cells and not self._is_unseen:
            self._open_cells[-1][3].append(text)

    def close(self) -> None:
        pass

    def _start_row(self) -> None:
        self.rows.append([])
        self._open_rows.append(self.rows[-1])
        check_size(len(self.rows), 0, self._size)

    def _start_cell(self, attributes: Mapping[str, str]) -> None:
        if not self._open_rows:
            self._start_row()
        row, merged = self._open_rows[-1], self._merged_until[-1]
        column = len(row)
        while merged and merged.get(column, 0) >= len(self.rows):
            column += 1
        end = column + 1
        if attributes:
            end = column + _span(attributes, "colspan")
            check_size(0, end, 0)
            if (down := _span(attributes, "rowspan")) > 1:
                merged.update(dict.fromkeys(range(column, end), len(self.rows) + down - 1))
        self._size += end - len(row)
        row += [""] * (end - len(row))
        self._open_cells.append((row, column, attributes.get("x:num") or attributes.get("sdval"), []))


def _span(attributes: Mapping[str, str], name: str) -> int:
    span = attributes.get(name, "").strip()
    return max(int(span[:9]), 1) if span.isdecimal() else 1
