"""Widens a sheet's columns and wraps its text, so that no cell is cut off or shown as ###."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import ceil
from textwrap import wrap
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element, SubElement

from awbflow_render.office import odf
from awbflow_render.office.sheet_cells import CELL, COLUMNS_SPANNED, ROWS_SPANNED, STYLE, Grid, Track, merge

WRAPPED = {"fo:wrap-option": "wrap", "style:shrink-to-fit": "false"}
_PADDED = {"fo:padding-left": "4pt", "fo:padding-right": "4pt"}  # or a number would touch the next cell's text
_PADDING, _LINE_SPACING = 11.0, 1.2
_WIDEST_UNWRAPPED, _NARROW_PROSE, _LONGEST_WORD = 220.0, 120.0, 300.0
_MOST_LINES, _MOST_CHARACTERS = 30, 1500  # a row that is higher than a page loses the rest
_EMPTY_COLUMN = 4.0
_WORD = re.compile(r"\S+\s*|\s+")


@dataclass(frozen=True, slots=True)
class Text:
    """A cell's text, measured in points."""

    lines: list[list[float]]
    """Each line's words, with the space after each."""
    margin: float
    least: float
    """The narrowest column in which no word or number is broken."""
    size: float
    wraps: bool
    is_number: bool
    align: str

    @property
    def width(self) -> float:
        return self.margin + max(map(sum, self.lines))

    def height_in(self, width: float) -> float:
        count, room = len(self.lines), max(width - self.margin, self.size)
        for words in self.lines if self.wraps else ():
            used = 0.0
            for word in words:
                if used and used + word > room + self.size / 4:  # a space may hang over
                    count, used = count + 1, 0
                count, used = count + int(word // (room + self.size / 2)), used + word % (room + self.size / 2)
        return self.size * _LINE_SPACING * count


def measure(cell: Element, styles: odf.Styles) -> Text | None:
    """None if it has no text, or turns it."""
    look = styles.of("table-cell", cell.get(STYLE))
    lines = "\n".join(map(odf.text_of, cell.findall("text:p"))).split("\n")
    if not any(map(str.strip, lines)) or look.get("style:rotation-angle", "0") != "0":
        return None
    size = odf.points(look.get("fo:font-size"), 10)
    em = size * (1.1 if look.get("fo:font-weight", "normal") != "normal" else 1)
    margin = _PADDING + odf.points(look.get("fo:margin-left"))
    widths = [margin + em * sum(map(_ems, line)) for line in lines]
    is_number = cell.get("office:value-type", "string") != "string"
    # A number that is written in groups stays on one line too.
    words = [word for line in lines for word in ([line] if len(line) <= 24 and _is_figure(line) else line.split())]
    least = max(widths) if is_number else min(margin + em * max(sum(map(_ems, one)) for one in words), _LONGEST_WORD)
    least = max(least, min(sum(widths) / _MOST_LINES, 2 * _LONGEST_WORD))
    align = look.get("fo:text-align", "start") if look.get("style:text-align-source") != "value-type" else "start"
    measured = [[em * sum(map(_ems, word)) for word in _WORD.findall(line)] for line in lines]
    return Text(measured, margin, least, size, look.get("fo:wrap-option") == "wrap" and not is_number, is_number, align)


def split_long_cells(grid: Grid) -> None:
    """Carries very long text on in new rows below, since Calc cannot break a row between pages."""
    for y, x, cell in reversed(list(grid.filled())):
        paragraphs = cell.findall("text:p")
        text = "\n".join(map(odf.text_of, paragraphs))
        is_long = len(text) > _MOST_CHARACTERS or text.count("\n") >= _MOST_LINES
        is_plain = all(one.find("text:span") is None for one in paragraphs)  # a part may be white, or struck
        if not (is_long and is_plain and cell.get(ROWS_SPANNED, "1") == "1"):
            continue
        cell[:] = [one for one in cell if one.tag != "text:p"]
        for number, part in enumerate(_parts_of(text)):
            if number:
                grid.rows.insert(y + number, replace(grid.rows[y], style=None, is_title=False))
                grid.cells.insert(y + number, row := [Element(CELL) for _ in grid.columns])
                row[x].attrib |= cell.attrib
                merge(row, x, int(cell.get(COLUMNS_SPANNED, 1)))
            for line in part:
                SubElement(grid.cells[y + number][x], "text:p").text = line
        grid.is_rearranged = True


def _parts_of(text: str) -> Iterator[list[str]]:
    part: list[str] = []
    for line in (one for whole in text.split("\n") for one in wrap(whole, _MOST_CHARACTERS) or [""]):
        if part and (len(part) == _MOST_LINES // 2 or sum(map(len, part)) + len(line) > _MOST_CHARACTERS):
            yield part
            part = []
        part.append(line)
    yield part


def fit_cells(grid: Grid, styles: odf.Styles, page_width: float) -> None:
    """Makes room for what does not fit, and changes nothing else."""
    for y, x, cell, text in _texts(grid, styles):
        cell.set(STYLE, styles.variant("table-cell", cell.get(STYLE), _PADDED))
        columns = grid.spanned(y, x)[1]
        if text.is_number or text.wraps:
            _widen(columns, text.least)
        elif columns[-1] is grid.columns[-1] and text.width <= columns[-1].size + page_width - grid.width:
            _widen(columns, text.width)  # or it would run over the table's edge
        elif _room(grid, y, x, text, page_width) < text.width:
            beside = sum(one.size for one in _free(grid, y, x, 1) if text.align == "start" and not one.is_hidden)
            _widen(columns, max(text.least, min(text.width, _WIDEST_UNWRAPPED)) - beside)
    wrap_cells(grid, styles, page_width)


def narrow_columns(grid: Grid, styles: odf.Styles, width: float) -> None:
    """Narrows the columns towards that width in all, but none below its longest word."""
    least, wanted = [_EMPTY_COLUMN] * len(grid.columns), [_EMPTY_COLUMN] * len(grid.columns)
    for y, x, cell, text in _texts(grid, styles):
        if text.align == "start" and not (text.wraps or text.is_number) and len(_free(grid, y, x, 1)) > 2:
            continue  # a title, which runs on over the empty cells
        count = len(grid.spanned(y, x)[1])
        for at in range(x, min(x + int(cell.get(COLUMNS_SPANNED, 1)), len(least))):
            least[at] = max(least[at], text.least / count, min(text.width / 2, _NARROW_PROSE) / count)
            wanted[at] = max(wanted[at], least[at], min(text.width / count, _WIDEST_UNWRAPPED))
    for at in _under_drawings(grid):  # or a logo or text box would come to lie on the cells beside it
        least[at] = max(least[at], grid.columns[at].size)
        wanted[at] = max(wanted[at], least[at])
    share = min(1, max(0, width - sum(least)) / max(1, sum(wanted) - sum(least)))
    for column, low, high in zip(grid.columns, least, wanted, strict=True):
        column.size = ceil(low + share * (high - low))


def wrap_cells(grid: Grid, styles: odf.Styles, page_width: float) -> None:
    """Wraps the text that has too little room, and makes its row high enough."""
    for y, x, cell, text in _texts(grid, styles):
        if not (text.wraps or text.is_number) and _room(grid, y, x, text, page_width) < text.width:
            if text.align == "start" and (free := _free(grid, y, x, 1)):
                merge(grid.cells[y], x, 1 + len(free))
            cell.set(STYLE, styles.variant("table-cell", cell.get(STYLE), WRAPPED))
            text = replace(text, wraps=True)
        rows, columns = grid.spanned(y, x)
        lacking = text.height_in(sum(one.size for one in columns)) - sum(one.size for one in rows)
        if lacking > text.size / 3:
            rows[-1].size += lacking
            rows[-1].is_automatic = len(rows) == 1  # LibreOffice does not measure a cell that spans rows


def _texts(grid: Grid, styles: odf.Styles) -> Iterator[tuple[int, int, Element, Text]]:
    for y, x, cell in grid.filled():
        if all(grid.spanned(y, x)) and (text := measure(cell, styles)):
            yield y, x, cell, text


def _under_drawings(grid: Grid) -> Iterator[int]:
    """The visible columns that a picture or shape lies on."""
    for _, x, cell in grid.filled():
        for drawing in (one for one in cell if one.tag.startswith("draw:")):
            reach = odf.points(drawing.get("svg:x")) + odf.points(drawing.get("svg:width"))
            for at in range(x, len(grid.columns)):
                if reach > 0 and not grid.columns[at].is_hidden:
                    reach -= grid.columns[at].size
                    yield at


def _widen(columns: list[Track], width: float) -> None:
    lacking = max(0, width - sum(one.size for one in columns))
    for one in columns:
        one.size = ceil(one.size + lacking / len(columns))


def _room(grid: Grid, y: int, x: int, text: Text, page_width: float) -> float:
    """How wide a line may be, given that it runs on over empty cells."""
    own = sum(one.size for one in grid.spanned(y, x)[1])
    if own >= text.width or _is_merged(grid.cells[y][x]):
        return own
    to_the_left, to_the_right = _free(grid, y, x, -1), _free(grid, y, x, 1)
    left, right = (sum(one.size for one in side if not one.is_hidden) for side in (to_the_left, to_the_right))
    if x + 1 + len(to_the_right) == len(grid.columns):
        right += max(0, page_width - grid.width)
    return own + {"center": 2 * min(left, right), "end": left}.get(text.align, right)


def _free(grid: Grid, y: int, x: int, step: int) -> list[Track]:
    """The columns on one side of a cell that are empty in its row."""
    row, free = grid.cells[y], list[Track]()
    while not _is_merged(row[x]) and 0 <= (x := x + step) < len(row) and _is_vacant(row[x]):
        free.append(grid.columns[x])
    return free


def _is_vacant(cell: Element) -> bool:
    """A hidden value stops its neighbour's text too."""
    return not (len(cell) or cell.get("office:value-type") or _is_merged(cell))


def _is_merged(cell: Element) -> bool:
    return cell.tag != CELL or cell.get(COLUMNS_SPANNED, "1") != "1" or cell.get(ROWS_SPANNED, "1") != "1"


def _is_figure(line: str) -> bool:
    return 2 * sum(map(str.isdigit, line)) > len(line)


@cache
def _ems(character: str) -> float:
    """No less than its width in the usual fonts, since the one that will stand in for the sender's is not known."""
    if east_asian_width(character) in "WF" or character in "MW@%m":
        return 1.0
    if character.isdigit():
        return 0.64
    return 0.36 if character in " .,:;'-/()|!ijlftrI" else 0.62 if character.islower() else 0.74
