"""Folds the rows of a sheet that is too wide to be legible on one line.

A row takes several lines on one page, and each of its cells stands under its column's heading.
"""

import re
from collections.abc import Iterator
from math import ceil
from xml.etree.ElementTree import Element

from awbflow_render.office import odf
from awbflow_render.office.cell_fit import WRAPPED, wrap_cells
from awbflow_render.office.sheet_cells import CELL, STYLE, Grid, Track, merge

_UNITS = 48  # a line is this many narrow columns, which its cells share
_DATA = re.compile(r"\d{6}")
_LINE, _GAP = 15.0, 14.0
_SURE_SHARE = 0.9  # of a page, since the rows' heights are estimates
_BOXED = {"fo:border": "0.5pt solid #999999", "style:vertical-align": "top", **WRAPPED}
_Line = list[tuple[int, int]]
"""Each of its cells' column in the sheet, and how many units it takes."""


def fold(grid: Grid, styles: odf.Styles, width: float, page_height: float) -> Grid:
    shown = [cells for cells in grid.cells if any(map(len, cells))]
    folded, used = Grid([Track(width / _UNITS) for _ in range(_UNITS)], [], [], is_rearranged=True), 0.0
    for rows in _records(shown, list(_lines(grid, width / _UNITS)), styles):
        record = Grid(folded.columns, [Track(_LINE, is_automatic=True) for _ in rows], rows)
        wrap_cells(record, styles, width)
        if used and used + record.height > _SURE_SHARE * page_height:
            record.rows[0].style, used = styles.variant("table-row", None, {"fo:break-before": "page"}), 0
        used += record.height + _GAP
        folded.rows += [*record.rows, Track(_GAP)]
        folded.cells += [*rows, _empty_row()]
    for picture in (one for cells in shown for cell in cells for one in cell if _is_picture(one)):
        picture.attrib |= {"svg:x": "0pt", "svg:y": "0pt"}
        folded.rows.append(Track(odf.points(picture.get("svg:height")) + _GAP))
        folded.cells.append(_empty_row())
        folded.cells[-1][0].append(picture)
    return folded


def _lines(grid: Grid, unit: float) -> Iterator[_Line]:
    line: _Line = []
    for x in sorted({x for _, x, _ in grid.filled()}):
        units = min(_UNITS, ceil(grid.columns[x].size / unit))
        if sum(taken for _, taken in line) + units > _UNITS:
            yield line
            line = []
        line.append((x, units))
    yield line


def _records(shown: list[list[Element]], lines: list[_Line], styles: odf.Styles) -> Iterator[list[list[Element]]]:
    """The lines that each row becomes. The heading is the first full row, unless that looks like data."""
    counts = [sum(map(bool, map(len, cells))) for cells in shown]
    top = next(at for at, count in enumerate(counts) if 2 * count >= max(counts))
    is_words = not any(_DATA.search(odf.text_of(one)) for cell in shown[top] for one in cell.findall("text:p"))
    heading = shown[top] if is_words and top < len(shown) - 1 else None
    unseen = set(range(len(lines)))  # the lines of the heading that have yet to be printed
    for at, cells in enumerate(shown):
        rows = []
        for number, line in enumerate(lines) if cells is not heading else ():
            if heading and at > top and (number in unseen or any(len(cells[x]) for x, _ in line)):
                rows.append(_row(heading, line, styles, with_comments=number in unseen))
                unseen.discard(number)
                rows.append(_row(cells, line, styles))
            elif at < top and counts[at] == 1 and any(len(cells[x]) for x, _ in line):  # a title
                rows.append(_row(cells, [(x, _UNITS) for x, _ in line if len(cells[x])], styles))
            elif any(len(cells[x]) for x, _ in line):
                rows.append(_row(cells, line, styles))
        if rows:
            yield rows


def _row(cells: list[Element], line: _Line, styles: odf.Styles, *, with_comments: bool = True) -> list[Element]:
    row, at = _empty_row(), 0
    for x, units in line:
        row[at] = cell = Element(CELL, cells[x].attrib if len(cells[x]) else {})
        cell.extend(one for one in cells[x] if one.tag == "text:p" or (with_comments and not _is_picture(one)))
        cell.set(STYLE, styles.variant("table-cell", cell.get(STYLE), _BOXED))
        merge(row, at, units)
        at += units
    return row


def _empty_row() -> list[Element]:
    return [Element(CELL) for _ in range(_UNITS)]


def _is_picture(one: Element) -> bool:
    return one.tag.startswith("draw:")
