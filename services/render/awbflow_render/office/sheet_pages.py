"""Makes a workbook fit to print: all that its sheets show and nothing that they hide, with every row on one page."""

import re
from collections.abc import Iterator
from copy import deepcopy
from xml.etree.ElementTree import Element, SubElement

from awbflow.domain.containers import Skip, Skipped
from awbflow.domain.limits import Limits
from awbflow_render.office import odf
from awbflow_render.office.cell_fit import fit_cells, narrow_columns, split_long_cells, wrap_cells
from awbflow_render.office.folding import fold
from awbflow_render.office.formats import check_length
from awbflow_render.office.sheet_cells import COVERED_CELL, STYLE, TOO_SMALL_TO_SEE, Grid, read_grid, write_grid

_PAPER, _MARGIN = (612.0, 792.0), 30.0
_SHORT, _LONG = (side - 2 * _MARGIN for side in _PAPER)
_HEADER_AND_FOOTER = 50.0
_EASY_SCALE, _FOLDED_SCALE, _LEAST_SCALE = 0.7, 0.65, 0.55
_MOST_LISTED = 100
_ONE_LINE = 16.0
_FORMULA = ("table:formula", "table:number-matrix-columns-spanned", "table:number-matrix-rows-spanned")
_VALUE = ("office:value", "office:value-type", "calcext:value-type", "office:string-value")
_SCIENTIFIC = re.compile(r"\d[.,]?\d*E\+?\d+")


def lay_out_sheets(document: Element, body: Element, styles: odf.Styles, limits: Limits) -> list[Skipped]:
    skipped: list[Skipped] = []
    printed, pages = [], 0.0
    for number, table in enumerate(body.findall("table:table"), 1):
        if table.find("table:table-source") is not None and table.get("table:name", "").startswith("'"):
            continue  # LibreOffice's copy of the cells that formulas take from another file
        if styles.of("table", table.get(STYLE)).get("table:display") == "false":
            if any(one.tag in ("text:p", "draw:frame") for one in table.iter()):
                skipped.append(Skipped(f"sheet {number}", Skip.HIDDEN))
            continue
        grid = read_grid(table, styles)
        skipped += (
            Skipped(f"{part} of sheet {number}", Skip.HIDDEN) for part in sorted(set(_clear_hidden(grid, styles)))
        )
        check_length(limits, lines=sum(any(map(len, row)) for row in grid.cells))
        pages += _lay_out(document, table, grid, styles)
        check_length(limits, pages=pages / 2)  # which is only an estimate
        printed.append(table)
    body[:] = [*body.findall("table:calculation-settings"), *printed]
    return skipped[:_MOST_LISTED]


def _clear_hidden(grid: Grid, styles: odf.Styles) -> Iterator[str]:
    """Takes the text out of the cells that do not show, and yields what hides each.

    Their values stay, unprinted, since charts and other cells' colours may depend on them.
    """
    for y, x, cell in grid.filled():
        rows, columns = grid.spanned(y, x)
        look, text = styles.of("table-cell", cell.get(STYLE)), "".join(map(odf.text_of, cell.findall("text:p")))
        for name in _FORMULA:
            cell.attrib.pop(name, None)
        for shape in cell.findall("draw:custom-shape"):
            if (
                rows
                and columns
                and any(map(odf.text_of, shape.findall("text:p")))
                and _is_pushed_out(shape, grid, y, x)
            ):
                cell.remove(shape)
                yield "text boxes"
        if not (rows and columns):
            if text.strip() or cell.find("office:annotation") is not None:
                yield "columns" if rows else "rows"
            if cell.get("office:value-type") == "string":
                cell.set("office:string-value", text)
            cell[:] = [one for one in cell if one.tag.startswith("draw:") and not _is_folded_away(one)]
        elif cell.tag == COVERED_CELL or look.get("style:cell-protect") == "hidden-and-protected" or not text.strip():
            if text.strip() or cell.get("office:value", "0") != "0" or cell.get("office:string-value", "").strip():
                yield "cells"  # by a merged cell, their protection or their number format
            cell[:] = [one for one in cell if one.tag != "text:p"]
            cell.attrib.pop("office:string-value", None)
            if cell.find("office:annotation") is not None:  # Calc prints no comment beyond the last cell with text
                cell.attrib = {name: one for name, one in cell.items() if name not in _VALUE}
                SubElement(cell, "text:p").text = "\N{NO-BREAK SPACE}"
        else:
            _write_out(cell)
            if look.get("style:print-content") == "false":
                cell.set(STYLE, styles.variant("table-cell", cell.get(STYLE), {"style:print-content": "true"}))


def _is_folded_away(drawing: Element) -> bool:
    """Whether it has shrunk with the hidden rows or columns that it lies on."""
    return (
        min(odf.points(drawing.get(side), TOO_SMALL_TO_SEE) for side in ("svg:width", "svg:height")) < TOO_SMALL_TO_SEE
    )


def _is_pushed_out(shape: Element, grid: Grid, y: int, x: int) -> bool:
    """Whether it lies wholly on hidden rows or columns. LibreOffice draws a sliver after them, with all its text."""
    left, top, width, height = (odf.points(shape.get(f"svg:{name}")) for name in ("x", "y", "width", "height"))
    is_below = y > 0 and grid.rows[y - 1].is_hidden and top + height < min(grid.rows[y].size, _ONE_LINE)
    return is_below or (x > 0 and grid.columns[x - 1].is_hidden and not left and width < grid.columns[x].size)


def _write_out(cell: Element) -> None:
    """Makes text of an error, and of a long whole number that would show as 7.95E+11."""
    text, value = odf.child(cell, "text:p"), float(cell.get("office:value", 0))
    is_rounded = 1e6 <= value < 1e16 and value.is_integer() and _SCIENTIFIC.fullmatch(odf.text_of(text))
    if is_rounded:
        cell[:] = [one for one in cell if one is not text]
        SubElement(cell, "text:p").text = f"{value:.0f}"
    if is_rounded or cell.get("calcext:value-type") == "error":
        cell.attrib = {name: one for name, one in cell.items() if name not in _VALUE} | {"office:value-type": "string"}


def _lay_out(document: Element, table: Element, grid: Grid, styles: odf.Styles) -> float:
    """Sets the sheet on the page. Returns about how many pages it takes."""
    split_long_cells(grid)
    fit_cells(grid, styles, _SHORT)
    if grid.width > _LONG / _FOLDED_SCALE:
        narrow_columns(grid, styles, _LONG / _EASY_SCALE)
        if grid.width > _LONG / _LEAST_SCALE and any(grid.filled()):
            grid = fold(grid, styles, _LONG / _FOLDED_SCALE, (_SHORT - _HEADER_AND_FOOTER) / _FOLDED_SCALE)
        else:
            wrap_cells(grid, styles, _SHORT)
    is_landscape = grid.width > _SHORT / _EASY_SCALE
    width, height = (_LONG, _SHORT) if is_landscape else (_SHORT, _LONG)
    scale = min(1, width / max(1, grid.width))
    has_breaks = any(styles.of("table-row", row.style).get("fo:break-before") == "page" for row in grid.rows)
    is_one_page = not has_breaks and grid.height * min(scale, _EASY_SCALE) <= height - _HEADER_AND_FOOTER
    scaling = {"style:scale-to-X": "1", "style:scale-to-Y": str(int(is_one_page))}
    tallest = max((row.size for row in grid.rows if not row.is_hidden), default=0)
    if tallest * scale > height - _HEADER_AND_FOOTER:  # Calc would cut that row off
        scaling = {"style:scale-to": f"{max(10, int(100 * (height - _HEADER_AND_FOOTER) / tallest))}%"}
    write_grid(grid, table, styles)
    table.attrib = {name: value for name, value in table.items() if not name.startswith("table:print")}
    _set_page(document, table, styles, scaling, is_landscape=is_landscape)
    return (
        sum(row.size for row, cells in zip(grid.rows, grid.cells, strict=True) if any(map(len, cells))) * scale / height
    )


def _set_page(
    document: Element, table: Element, styles: odf.Styles, scaling: dict[str, str], *, is_landscape: bool
) -> None:
    """Gives the sheet a page of ours, with the sender's header and footer."""
    width, height = reversed(_PAPER) if is_landscape else _PAPER
    page = {f"fo:margin-{side}": f"{_MARGIN}pt" for side in ("top", "bottom", "left", "right")} | {
        "fo:page-width": f"{width}pt",
        "fo:page-height": f"{height}pt",
        "style:print-orientation": "landscape" if is_landscape else "portrait",
        **scaling,
        "style:print": "charts drawings objects zero-values",
    }
    masters = odf.child(document, "office:master-styles")
    name = f"page{len(masters)}-awbflow"
    layout = SubElement(styles.automatic, "style:page-layout", {"style:name": name})
    SubElement(layout, "style:page-layout-properties", page)
    master = SubElement(masters, "style:master-page", {"style:name": name, "style:page-layout-name": name})
    old = styles.element("table", table.get(STYLE)).get("style:master-page-name")
    master.extend(deepcopy(part) for one in masters if one.get("style:name") == old for part in one)
    for part in "header", "footer":
        SubElement(
            SubElement(layout, f"style:{part}-style"), "style:header-footer-properties", {"fo:min-height": "20pt"}
        )
        if master.find(f"style:{part}") is None:
            SubElement(master, f"style:{part}", {"style:display": "false"})
    style = {"style:name": name, "style:family": "table", "style:master-page-name": name}
    SubElement(SubElement(styles.automatic, "style:style", style), "style:table-properties", {"table:display": "true"})
    table.set(STYLE, name)
