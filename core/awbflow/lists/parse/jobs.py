"""In the sandbox: from a list's file to its numbers, and what its owner should hear about the rest."""

import gc
import hashlib
from collections.abc import Sequence
from dataclasses import astuple
from datetime import date

import msgspec

from awbflow.domain.errors import Refused
from awbflow.domain.formats import NumberFormat, named
from awbflow.domain.ids import derived_id
from awbflow.domain.reference_entries import NO_SHIPMENT
from awbflow.domain.shipment_list import FileOutline, Layout
from awbflow.infra.sandbox.job import Job
from awbflow.lists.parse.cells import parse_cell, text_of
from awbflow.lists.parse.columns import SAMPLE_ROWS, Column, by_name, columns_of, describe, likeliest
from awbflow.lists.parse.cut_offs import cut_off_columns, cut_offs
from awbflow.lists.parse.grid import Sheet
from awbflow.lists.parse.priorities import priorities, priority_columns
from awbflow.lists.parse.reference_cells import as_header
from awbflow.lists.parse.references import References
from awbflow.lists.parse.report import AmbiguousColumn, ParseReport, RowWarnings
from awbflow.lists.parse.sheets import read_sheets


def read(job: Job, layout: Layout, formats: tuple[str, ...], today: date, with_references: bool) -> ParseReport:
    gc.disable()  # rows hold no cycles, and looking for some takes a third of the time
    try:
        sheets = read_sheets(content := job.source.read())
        found = _read(sheets, layout, named(formats), today, with_references)
        job.output.write(msgspec.msgpack.encode(found.references))
        found.references = []
    except Refused as cause:
        return ParseReport(refusal=str(cause), choices=cause.choices if isinstance(cause, AmbiguousColumn) else [])
    finally:
        gc.enable()
    fingerprint = derived_id(hashlib.sha256(content).hexdigest(), *astuple(layout))
    found.file = FileOutline(fingerprint, len(found.numbers), found.numbers[-1], sheets[0].has_line_end)
    return found


def _read(
    sheets: list[Sheet], layout: Layout, formats: Sequence[NumberFormat], today: date, with_references: bool
) -> ParseReport:
    if not any(text_of(cell) for sheet in sheets for row in sheet.rows for cell in filter(None, row)):
        raise Refused("it is empty")
    columns = [column for sheet in sheets for column in columns_of(sheet, formats)]
    chosen = by_name(layout.column, columns, "--column") if layout.column else [likeliest(columns, formats)]
    found, troubles = ParseReport(), RowWarnings()
    references = References(today)
    for column in chosen:
        numbers = _numbers(column, troubles)
        beside = [other for other in columns if other.sheet is column.sheet and other is not column]
        found.numbers += numbers.values()
        if numbers:
            marking, timing = priority_columns(beside, layout), cut_off_columns(beside, layout)
            found.priorities += priorities(numbers, marking, troubles)
            found.cut_offs += cut_offs(numbers, timing, layout, today, troubles)
            taken = set(map(id, [*marking, *timing, *chosen]))
            if with_references and (rest := [other for other in beside if id(other) not in taken]):
                _add_references(references, column, numbers, rest, troubles)
    found.references = references.entries()
    found.warnings = troubles.warnings()
    if not found.numbers:
        rest = [
            other for other in columns if (other.header or other.numbers) and all(other is not one for one in chosen)
        ]
        rest.sort(key=lambda other: not other.numbers)  # only the first few are named
        advice = [f"it also has {describe(rest)}, which --column can choose"] if rest else []
        raise Refused("; ".join([f"no usable number is in column {describe(chosen)}", *found.warnings, *advice]))
    others = [other for other in columns if other is not chosen[0] and other.mostly_passes_check]
    if others and not layout.column:
        found.warnings.append(
            f"read column {chosen[0]} only, though AWBs are also in {describe(others)}; --column chooses"
        )
    return found


def _add_references(
    references: References, numbered: Column, numbers: dict[int, str], beside: list[Column], troubles: RowWarnings
) -> None:
    first, rows = numbered.rows_above + 1, numbered.sheet.rows[numbered.rows_above :]
    columns: dict[str, list[object]] = {}
    for column in beside:
        at = column.index
        cells = [row[at] if at < len(row) else "" for row in rows]
        # A second column of AWBs has masters, or shipments that these replace.
        if not (column.mostly_passes_check and 2 * len(column.numbers) > min(sum(map(bool, cells)), SAMPLE_ROWS)):
            header = as_header(column.header)
            columns[header if header and header not in columns else f"column {column.letter}"] = cells
    awbs = [numbers.get(row, NO_SHIPMENT) for row in range(first, first + len(rows))]
    for header, at in references.add(awbs, columns):
        trouble = f'kept without its "{header}", which a spreadsheet has rounded (format the column as text)'
        troubles.note(trouble, numbered.sheet.name, first + at)


def _numbers(column: Column, troubles: RowWarnings) -> dict[int, str]:
    """A column's AWBs, by row number."""
    numbers, usual = {}, column.formats[0]
    for row, text in column.entries():
        if usual.passes(text):  # nearly every row
            numbers[row] = text
            continue
        number, trouble, quote = parse_cell(text, column.formats)
        if number:
            numbers[row] = number
        if trouble:
            troubles.note(trouble, column.sheet.name, row, quote)
    return numbers
