"""From a list's file to its numbers, and what its owner should hear about the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from awbflow.domain.errors import Refused
from awbflow.domain.formats import DEFAULT_FORMATS, NumberFormat, is_valid, named
from awbflow.listfile.cells import Ruin, lengths, looks_rounded, number_in, ruin_of, text_of
from awbflow.listfile.columns import Column, called, columns_of, likeliest, listed
from awbflow.listfile.sheets import Sheet, read_sheets

EXAMPLES = 5

_NOT_A_NUMBER = "left out, not a {length}-digit number"
_FAILS_CHECK = "kept, but the check digit is wrong"
_MAYBE_ROUNDED = "kept, but may have been rounded by a spreadsheet"
_RUINED = {ruin: f"left out, {ruin.value} (format the column as text and enter it again)" for ruin in Ruin}


@dataclass(frozen=True, slots=True)
class AwbList:
    numbers: frozenset[str]
    warnings: tuple[str, ...]
    """One line for each kind of trouble, however many rows have it."""


def read_list(path: Path, column: str | None = None, formats: Sequence[str] = DEFAULT_FORMATS) -> AwbList:
    """Raises `Refused` rather than return an empty list. `column` is a header or a letter, or `Sheet!` and either."""
    known = named(formats)
    try:
        return _read(read_sheets(path), column, known)
    except Refused as cause:
        raise Refused(" ".join(f"Cannot use the list {path}: {cause}.".splitlines())) from cause


def _read(sheets: list[Sheet], name: str | None, formats: Sequence[NumberFormat]) -> AwbList:
    if not any(text_of(cell) for sheet in sheets for row in sheet.rows for cell in row):
        raise Refused("it is empty")
    columns = [column for sheet in sheets for column in columns_of(sheet, formats)]
    chosen = called(name, columns) if name else [likeliest(columns, formats)]
    numbers, warnings = _collect(chosen)
    if not numbers:
        raise Refused("; ".join([f"no usable number is in column {listed(chosen)}", *warnings]))
    if not name and (others := [other for other in columns if other is not chosen[0] and other.mostly_passes_check]):
        warnings.append(f"read column {chosen[0]} only, though AWBs are also in {listed(others)}; --column chooses")
    return AwbList(frozenset(numbers), tuple(warnings))


def _collect(columns: list[Column]) -> tuple[set[str], list[str]]:
    numbers = set()
    troubles: defaultdict[str, list[tuple[Column, int, str]]] = defaultdict(list)
    for column in columns:
        for row, text in column.entries():
            number, trouble = _judge(text, column.formats)
            if number:
                numbers.add(number)
            if trouble:
                troubles[trouble].append((column, row, text))
    return numbers, [_summary(trouble, places) for trouble, places in troubles.items()]


def _judge(text: str, formats: Sequence[NumberFormat]) -> tuple[str | None, str | None]:
    """The number to keep, if any, and the trouble to report, if any."""
    number = number_in(text, formats)
    if number is None:
        ruin = ruin_of(text, formats)
        return None, _RUINED[ruin] if ruin else _NOT_A_NUMBER
    if looks_rounded(number):
        return (number, _MAYBE_ROUNDED) if is_valid(number, formats) else (None, _RUINED[Ruin.ROUNDED])
    return number, None if is_valid(number, formats) else _FAILS_CHECK


def _summary(trouble: str, places: list[tuple[Column, int, str]]) -> str:
    examples = []
    for column, row, text in places[:EXAMPLES]:
        # Free text may be a name or an address, and warnings reach logs.
        value = "" if trouble == _NOT_A_NUMBER else f" ({' '.join(text.split())[:30]})"
        examples.append(f"{column.sheet.name} row {row}{value}".lstrip())
    count = "1 entry" if len(places) == 1 else f"{len(places):,} entries"
    more = f" and {len(places) - EXAMPLES:,} more" if len(places) > EXAMPLES else ""
    trouble = trouble.format(length=lengths(places[0][0].formats))
    return f"{count} {trouble}: {', '.join(examples)}{more}"
