"""Passes the header of a table's column, such as "HS code", down to all the numbers in it."""

from collections.abc import Sequence

from awbflow.domain.decisions import Caption
from awbflow_match.extract.facts.sheets import Row, Sheet
from awbflow_match.extract.field_labels import Label
from awbflow_match.extract.merge_readings import Place
from awbflow_match.thresholds import ALIGNED_ROW_PITCH

_FEWEST_COLUMNS = 3


def mark_columns(places: Sequence[Place], labels: Sequence[Label], sheets: Sequence[Sheet]) -> None:
    """Gives CONTRARY to the numbers with no caption that stand in a column of something else."""
    if not (bare := [place for place in places if not (place.caption or place.runs[0].line.hidden)]):
        return
    for sheet in sheets:
        own = [label for label in labels if label.line.turn == sheet.turn]
        headers = {sheet.row_at(label.frame) for label in own if label.is_contrary}
        headers -= {sheet.row_at(label.frame) for label in own if not label.is_contrary}
        cells = {cell for header in headers if header for cell in _cells_under(sheet, header)}
        for place in bare if cells else ():
            if place.runs[0].line.turn == sheet.turn and sheet.row_at(place.runs[0].frame) in cells:
                place.caption = Caption.CONTRARY


def _cells_under(sheet: Sheet, header: Row) -> list[Row]:
    if any(map(str.isdigit, header.plain)) or len(sheet.level_with(header)) < _FEWEST_COLUMNS - 1:
        return []
    cells = [header]
    while (cell := sheet.under(cells[-1].frame, ALIGNED_ROW_PITCH)) and _is_code(cell) and sheet.level_with(cell):
        cells.append(cell)
    return cells[1:]


def _is_code(cell: Row) -> bool:
    return 3 * sum(map(str.isalpha, cell.plain)) < len(cell.plain)
