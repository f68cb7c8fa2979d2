"""From a list's file to its numbers, and what its owner should hear about the rest."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from awbflow.domain.errors import Refused
from awbflow.domain.numbers import AWB_LENGTH, passes_check
from awbflow.listfile.cells import Ruin, looks_rounded, number_in, ruin_of, text_of
from awbflow.listfile.columns import Column, called, columns_of, likeliest, listed
from awbflow.listfile.sheets import Sheet, read_sheets

EXAMPLES = 5

_NOT_A_NUMBER = f"left out, not a {AWB_LENGTH}-digit number"
_FAILS_CHECK = "kept, but the check digit is wrong"
_MAYBE_ROUNDED = "kept, but may have been rounded by a spreadsheet"
_RUINED = {ruin: f"left out, {ruin.value} (format the column as text and enter it again)" for ruin in Ruin}


@dataclass(frozen=True, slots=True)
class AwbList:
    numbers: frozenset[str]
    warnings: tuple[str, ...]
    """One line for each kind of trouble, however many rows have it."""


def read_list(path: Path, column: str | None = None) -> AwbList:
    """Raises `Refused` rather than return an empty list. `column` is a header or a letter, or `Sheet!` and either."""
    try:
        return _read(read_sheets(path), column)
    except Refused as cause:
        raise Refused(" ".join(f"Cannot use the list {path}: {cause}.".splitlines())) from cause


def _read(sheets: list[Sheet], name: str | None) -> AwbList:
    if not any(text_of(cell) for sheet in sheets for row in sheet.rows for cell in row):
        raise Refused("it is empty")
    columns = [column for sheet in sheets for column in columns_of(sheet)]
    chosen = called(name, columns) if name else [likeliest(columns)]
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
            number, trouble = _judge(text)
            if number:
                numbers.add(number)
            if trouble:
                troubles[trouble].append((column, row, text))
    return numbers, [_summary(trouble, places) for trouble, places in troubles.items()]


def _judge(text: str) -> tuple[str | None, str | None]:
    """The number to keep, if any, and the trouble to report, if any."""
    number = number_in(text)
    if number is None:
        ruin = ruin_of(text)
        return None, _RUINED[ruin] if ruin else _NOT_A_NUMBER
    if looks_rounded(number):
        return (number, _MAYBE_ROUNDED) if passes_check(number) else (None, _RUINED[Ruin.ROUNDED])
    return number, None if passes_check(number) else _FAILS_CHECK


def _summary(trouble: str, places: list[tuple[Column, int, str]]) -> str:
    examples = []
    for column, row, text in places[:EXAMPLES]:
        # Free text may be a name or an address, and warnings reach logs.
        value = "" if trouble == _NOT_A_NUMBER else f" ({' '.join(text.split())[:30]})"
        examples.append(f"{column.sheet.name} row {row}{value}".lstrip())
    count = "1 entry" if len(places) == 1 else f"{len(places):,} entries"
    more = f" and {len(places) - EXAMPLES:,} more" if len(places) > EXAMPLES else ""
    return f"{count} {trouble}: {', '.join(examples)}{more}"
