"""A sheet of flat OpenDocument XML as rows, columns and cells, cut to the part that is in use."""

import itertools
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason
from awbflow_render.office import odf

STYLE, COLUMNS_SPANNED, ROWS_SPANNED = "table:style-name", "table:number-columns-spanned", "table:number-rows-spanned"
CELL, COVERED_CELL = "table:table-cell", "table:covered-table-cell"
_ROW, _COLUMN, _TITLE_ROWS = "table:table-row", "table:table-column", "table:table-header-rows"
_ROWS_REPEATED, _COLUMNS_REPEATED = "table:number-rows-repeated", "table:number-columns-repeated"
_DEFAULT_STYLE = "table:default-cell-style-name"
_USUAL_WIDTH, _USUAL_HEIGHT = 64.0, 12.8
TOO_SMALL_TO_SEE = 3.0
_MOST_CELLS = 2_000_000
_LONGEST_GAP, _WIDEST_GAP = 200, 40  # of empty rows and columns. A pasted picture may lie over them.
_BORDER_COLUMNS = 12  # how far a form's frame may reach beyond its last text


@dataclass(slots=True)
class Track:
    """A row or a column."""

    size: float
    is_hidden: bool = False
    style: str | None = None
    cell_style: str | None = None
    is_title: bool = False
    """A row that is printed again on each page."""
    is_automatic: bool = False
    """A row that is as high as its cells need."""


@dataclass(slots=True)
class Grid:
    columns: list[Track]
    rows: list[Track]
    cells: list[list[Element]]
    is_rearranged: bool = False
    """Its cells no longer have the addresses that they had."""

    def filled(self) -> Iterator[tuple[int, int, Element]]:
        """The cells that hold anything, each after its row and column."""
        return ((y, x, cell) for y, row in enumerate(self.cells) for x, cell in enumerate(row) if len(cell))

    def spanned(self, y: int, x: int) -> tuple[list[Track], list[Track]]:
        """The visible rows and columns that a cell takes."""
        rows, columns = (int(self.cells[y][x].get(name, 1)) for name in (ROWS_SPANNED, COLUMNS_SPANNED))
        return _visible(self.rows[y : y + rows]), _visible(self.columns[x : x + columns])

    @property
    def width(self) -> float:
        return sum(one.size for one in _visible(self.columns))

    @property
    def height(self) -> float:
        return sum(one.size for one in _visible(self.rows))


def read_grid(table: Element, styles: odf.Styles) -> Grid:
    """Every cell becomes an element of its own, with its own style."""
    runs = list(_parts(table, _ROW))
    while runs and not any(map(len, runs[-1][0])) and not (len(runs) > 1 and any(map(len, runs[-2][0]))):
        runs.pop()  # one empty row stays, for a form's bottom line
    counts = [_rows_in(row, is_last=at == len(runs) - 1) for at, (row, _) in enumerate(runs)]
    kept = _columns_in_use([row for row, _ in runs], styles)
    if len(kept) * sum(counts) > _MOST_CELLS:
        raise BadDocument(Reason.UNPACKS_TOO_LARGE)
    declared = _pick((one for one, _ in _parts(table, _COLUMN)), kept, Element(_COLUMN))
    grid = Grid([_track(one, "column", styles) for one in declared], [], [])
    for (row, is_title), count in zip(runs, counts, strict=True):
        for _ in range(count):
            grid.rows.append(track := _track(row, "row", styles))
            track.is_title = is_title
            cells = zip(grid.columns, _pick(row, kept, Element(CELL)), strict=True)
            grid.cells.append([_own(cell, track.cell_style or column.cell_style) for column, cell in cells])
    has_long_gap = any(int(row.get(_ROWS_REPEATED, 1)) > _LONGEST_GAP for row, _ in runs[:-1])
    grid.is_rearranged = has_long_gap or kept != list(range(len(kept)))
    if any(grid.filled()):
        _anchor_drawings(grid, table)
    return grid


def _anchor_drawings(grid: Grid, table: Element) -> None:
    """Ties what is fixed on the sheet to the cell under it, or widened columns would push text beneath it."""
    for shapes in table.findall("table:shapes"):
        for drawing in [one for one in shapes if odf.points(one.get("svg:x"), -1) >= 0]:
            x, left = _place(grid.columns, odf.points(drawing.get("svg:x")))
            y, top = _place(grid.rows, odf.points(drawing.get("svg:y")))
            grid.cells += [[] for _ in grid.rows[len(grid.cells) :]]
            for row in grid.cells:
                row += [Element(CELL) for _ in grid.columns[len(row) :]]
            drawing.attrib |= {"svg:x": f"{left:.1f}pt", "svg:y": f"{top:.1f}pt"}
            shapes.remove(drawing)
            grid.cells[y][x].append(drawing)


def _place(tracks: list[Track], distance: float) -> tuple[int, float]:
    """The row or column that lies that far from the edge, and how far into it. Adds empty ones to reach it."""
    for at in itertools.count():
        if at == len(tracks):
            tracks.append(Track(_USUAL_WIDTH, is_automatic=False))
        if not tracks[at].is_hidden:
            if distance < tracks[at].size:
                break
            distance -= tracks[at].size
    return at, distance


def write_grid(grid: Grid, table: Element, styles: odf.Styles) -> None:
    table[:] = [one for one in table if not one.tag.startswith("table:table-") and one.tag != "table:named-expressions"]
    formats = table.findall("calcext:conditional-formats")
    table[:] = [one for one in table if one not in formats]
    for column in grid.columns:
        look = {"style:column-width": f"{column.size:.0f}pt", "fo:break-before": "auto"}
        table.append(_element(_COLUMN, column, styles.variant("table-column", None, look)))
    titles = Element(_TITLE_ROWS)
    for row, cells in zip(grid.rows, grid.cells, strict=True):
        look = {"style:row-height": f"{row.size:.1f}pt", "style:use-optimal-row-height": str(row.is_automatic).lower()}
        element = _element(_ROW, row, styles.variant("table-row", row.style, look))
        element.extend(cells or [Element(CELL)])
        if row.is_title and not len(titles):
            table.append(titles)
        (titles if row.is_title else table).append(element)
    table.extend(() if grid.is_rearranged else formats)
    for one in table.iter():
        one.attrib.pop("table:end-cell-address", None)  # or a picture would stretch with the cells under it


def merge(row: list[Element], first: int, count: int) -> None:
    row[first].attrib |= {COLUMNS_SPANNED: str(count), ROWS_SPANNED: "1"}
    for cell in row[first + 1 : first + count]:
        cell.tag = COVERED_CELL


def _visible(tracks: list[Track]) -> list[Track]:
    return [one for one in tracks if not one.is_hidden]


def _parts(group: Element, tag: str) -> Iterator[tuple[Element, bool]]:
    """The rows or columns within any groups, and whether each is a title row."""
    for one in group:
        if one.tag == tag:
            yield one, group.tag == _TITLE_ROWS
        elif one.tag.startswith("table:table-") and one.tag.endswith(("-group", "rows", "columns")):
            yield from _parts(one, tag)


def _pick(runs: Iterable[Element], wanted: list[int], default: Element) -> list[Element]:
    """The cells or columns at those places, given that one element may stand for many."""
    picked, end = list[Element](), 0
    for one in runs:
        end += int(one.get(_COLUMNS_REPEATED, 1))
        picked += [one] * (bisect_left(wanted, end) - len(picked))
    return picked + [default] * (len(wanted) - len(picked))


def _rows_in(run: Element, *, is_last: bool) -> int:
    count = int(run.get(_ROWS_REPEATED, 1))
    return count if any(map(len, run)) else min(count, 1 if is_last else _LONGEST_GAP)


def _columns_in_use(rows: list[Element], styles: odf.Styles) -> list[int]:
    """Up to the last that has content, or a form's border just beyond it, but without long empty stretches."""
    filled, border_ends = {0}, set[int]()
    for row in rows:
        end = 0
        for cell in row:
            start, end = end, end + int(cell.get(_COLUMNS_REPEATED, 1))
            if len(cell):
                filled.update(range(start, end - 1 + min(int(cell.get(COLUMNS_SPANNED, 1)), _LONGEST_GAP)))
            elif _has_border(styles.of("table-cell", cell.get(STYLE))):
                border_ends.add(end - 1)
    last = max(filled)
    last = max([last, *(one for one in border_ends if one <= last + _BORDER_COLUMNS)])
    return sorted({near for one in filled for near in range(one, min(one + _WIDEST_GAP, last) + 1)})


def _has_border(look: dict[str, str]) -> bool:
    return any(look.get(f"fo:border{side}", "none") != "none" for side in ("", "-right", "-bottom"))


def _track(element: Element, kind: str, styles: odf.Styles) -> Track:
    look = styles.of(f"table-{kind}", element.get(STYLE))
    if kind == "row":
        size = odf.points(look.get("style:row-height"), _USUAL_HEIGHT)
    else:
        size = odf.points(look.get("style:column-width"), _USUAL_WIDTH)
    is_hidden = element.get("table:visibility", "visible") != "visible" or size < TOO_SMALL_TO_SEE
    is_automatic = look.get("style:use-optimal-row-height", "true") == "true"
    return Track(size, is_hidden, element.get(STYLE), element.get(_DEFAULT_STYLE), is_automatic=is_automatic)


def _own(cell: Element, style: str | None) -> Element:
    own = Element(cell.tag, cell.attrib)
    own.extend(cell)
    own.attrib.pop(_COLUMNS_REPEATED, None)
    if style:
        own.attrib.setdefault(STYLE, style)
    return own


def _element(tag: str, track: Track, style: str) -> Element:
    return Element(tag, {STYLE: style} | ({"table:visibility": "collapse"} if track.is_hidden else {}))
