"""In the sandbox: from a list's file to its numbers, and what its owner should hear about the rest."""

import gc
import hashlib
from collections.abc import Iterator
from dataclasses import astuple
from datetime import date
from itertools import groupby

import msgspec

from awbflow.domain.errors import Refused
from awbflow.domain.formats import IATA, in_order, named
from awbflow.domain.ids import derived_id
from awbflow.domain.reference_entries import NO_SHIPMENT
from awbflow.domain.shipment_list import FileOutline, Layout
from awbflow.infra.sandbox.job import Job
from awbflow.lists.parse.cells import text_of
from awbflow.lists.parse.columns import (
    SAMPLE_ROWS,
    Column,
    by_name,
    columns_of,
    describe,
    house_column,
    likeliest,
    master_column,
)
from awbflow.lists.parse.cut_offs import cut_off_columns, cut_offs
from awbflow.lists.parse.grid import Sheet
from awbflow.lists.parse.house_headers import Role
from awbflow.lists.parse.houses import Rows
from awbflow.lists.parse.numbers import NumberReader
from awbflow.lists.parse.priorities import priorities, priority_columns
from awbflow.lists.parse.reference_cells import as_header
from awbflow.lists.parse.references import References
from awbflow.lists.parse.report import AmbiguousColumn, ParseReport, RowWarnings
from awbflow.lists.parse.sheets import read_sheets
from awbflow.lists.parse.unnamed_houses import could_hold_houses, refuse_consolidations


def read(
    job: Job, layout: Layout, formats: tuple[str, ...], finds: bool, today: date, with_references: bool
) -> ParseReport:
    gc.disable()  # rows hold no cycles, and looking for some takes a third of the time
    try:
        sheets = read_sheets(content := job.source.read())
        reader = NumberReader(named(formats) if formats else (), finds=finds)
        found = _read(sheets, layout, reader, today, with_references)
        job.output.write(msgspec.msgpack.encode((found.references, found.houses)))
        found.references, found.houses = [], []
    except Refused as cause:
        return ParseReport(refusal=str(cause), choices=cause.choices if isinstance(cause, AmbiguousColumn) else [])
    finally:
        gc.enable()
    fingerprint = derived_id(hashlib.sha256(content).hexdigest(), *astuple(layout))
    found.file = FileOutline(fingerprint, len(found.numbers), found.numbers[-1], sheets[0].has_line_end)
    return found


def _read(sheets: list[Sheet], layout: Layout, reader: NumberReader, today: date, with_references: bool) -> ParseReport:
    if not any(text_of(cell) for sheet in sheets for row in sheet.rows for cell in filter(None, row)):
        raise Refused("it is empty")
    columns = [column for sheet in sheets for column in columns_of(sheet, reader.declared, finds=reader.finds)]
    found, troubles, references = ParseReport(), reader.troubles, References(today)
    tables = list(_tables(columns, layout, reader, today))
    chosen = [column for its_columns, _ in tables for column in its_columns]
    for (column, *_), rows in tables:
        beside = _beside(column, columns)
        found.numbers += rows.numbers
        found.houses += rows.links
        if rows.numbers:
            marking, timing = priority_columns(beside, layout), cut_off_columns(beside, layout)
            found.priorities += rows.with_priority(priorities(rows.subjects, marking, troubles))
            found.cut_offs += rows.with_cut_offs(cut_offs(rows.subjects, timing, layout, today, troubles))
            taken = set(map(id, [*marking, *timing, *chosen]))
            if with_references and (rest := [other for other in beside if id(other) not in taken]):
                _add_references(references, column, rows.owners, rest, troubles)
    found.references = references.entries()
    found.formats, found.warnings = list(in_order(reader.used)), troubles.warnings() + reader.advice
    unread = [other for other in columns if all(other is not one for one in chosen)]
    if not found.numbers:
        rest = [other for other in unread if other.header or other.numbers]
        rest.sort(key=lambda other: not other.numbers)  # only the first few are named
        advice = [f"it also has {describe(rest)}, which --column can choose"] if rest else []
        if masters := [one for its_columns, _ in tables for one in its_columns[1:] if one.numbers]:
            advice = [f"to file all papers under the masters, give --column '{masters[0].address}'"]
        raise Refused("; ".join([f"no usable number is in column {describe(chosen)}", *found.warnings, *advice]))
    others = [other for other in unread if other.mostly_passes_check]
    if others and not layout.column:
        found.warnings.append(
            f"read column {describe(chosen)} only, though AWBs are also in {describe(others)}; --column chooses"
        )
    return found


def _tables(
    columns: list[Column], layout: Layout, reader: NumberReader, today: date
) -> Iterator[tuple[list[Column], Rows]]:
    """The columns to read, a house's together with its master's, and what their rows list."""
    asked = by_name(layout.column, columns, "--column") if layout.column else []
    shown = [one for one in columns if not one.sheet.hidden]
    houses = [
        one
        for one in asked
        if one.role in (Role.HOUSE, Role.PERHAPS_HOUSE)
        or (reader.takes_houses and could_hold_houses(one, today) and _has_masters(_beside(one, columns)))
    ]
    if not asked:
        houses = [one for _, its in groupby(shown, lambda one: id(one.sheet)) if (one := house_column(list(its)))]
    read = list[Column]()
    for house in houses:
        beside = _beside(house, columns)
        if rows := reader.consolidations(house, master := master_column(beside), beside):
            read.append(house)
            yield [house, master] if master else [house], rows
    if asked:
        plain = [one for one in asked if all(one is not house for house in read)]
    elif read:  # direct shipments, or the masters' own details, may have a sheet of their own
        plain = [
            one for one in shown if one.role is Role.MASTER and all(one.sheet is not house.sheet for house in read)
        ]
    else:
        if not any(one.numbers or one.has_ruins for one in columns):
            raise Refused(reader.why_none(columns))
        plain = [likeliest(columns)]
        if reader.takes_houses:
            refuse_consolidations(plain[0], _beside(plain[0], columns), today)
    yield from (([column], reader.shipments(column)) for column in plain)


def _has_masters(columns: list[Column]) -> bool:
    return (master := master_column(columns)) is not None and (master.role is Role.MASTER or IATA in master.formats)


def _beside(column: Column, columns: list[Column]) -> list[Column]:
    return [other for other in columns if other.sheet is column.sheet and other is not column]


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
