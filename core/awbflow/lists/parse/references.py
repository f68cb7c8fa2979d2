"""Finds a list's references, each with the other cells of its row that could confirm it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import islice, pairwise
from operator import attrgetter

from awbflow.domain.reference_entries import BETWEEN_CELLS, NO_SHIPMENT, ReferenceEntry, reference_hash
from awbflow.lists.parse.columns import SAMPLE_ROWS, Column
from awbflow.lists.parse.reference_cells import holds_measures, is_rounded, name_in, one_line, references_in
from awbflow.lists.parse.report import RowWarnings

MOST_SHIPMENTS = 10
"""A value that more of them share is an account, a flight or the like."""
_MOST_OTHER_CELLS = 24
_FEWEST_FOR_BOILERPLATE, _BOILERPLATE_SHARE = 20, 0.9
_LONGEST_CODE = 3  # of an airport, a country or a currency
_ROUNDED = "kept without the reference in column {}, which a spreadsheet has rounded (format the column as text)"

Hashed = tuple[tuple[int, str], ...]
"""A cell's references, each after its hash."""


class _Table:
    """The other columns of one sheet's rows."""

    def __init__(self, awbs: Sequence[str], cells: Mapping[str, Sequence[object]]) -> None:
        self.awbs, self._cells = awbs, cells
        self._meanings = {label: {cell: _hashed(cell) for cell in set(column)} for label, column in cells.items()}
        self.references = {
            label: list(map(meaning.__getitem__, cells[label]))
            for label, meaning in self._meanings.items()
            if any(meaning.values())
        }
        """By row, for each column that has any."""

    def rounded(self) -> Iterator[tuple[str, int]]:
        """The column and the place of each number that has lost digits."""
        for label, meaning in self._meanings.items():
            if ruined := {cell for cell, found in meaning.items() if not found and is_rounded(cell)}:
                yield from ((label, at) for at, cell in enumerate(self._cells[label]) if cell in ruined)

    def entries(self, shared: set[int]) -> Iterator[ReferenceEntry]:
        names: list[str] = []
        for label, column in self.references.items():
            others = [found for other, found in self.references.items() if other != label]
            for at, (awb, found) in enumerate(zip(self.awbs, column, strict=True)):
                for hashed, _ in found if awb else ():
                    if hashed not in shared:
                        names = names or self._names()
                        cells = names[at]
                        if others:
                            rest = (pair for other in others for pair in other[at])
                            more = (text for its_hash, text in rest if its_hash != hashed and its_hash not in shared)
                            cells = BETWEEN_CELLS.join(filter(None, [cells, *islice(more, _MOST_OTHER_CELLS)]))
                        yield ReferenceEntry(hashed, awb, label, cells)

    def _names(self) -> list[str]:
        """Each row's names, in one string."""
        columns = []
        for label, meaning in self._meanings.items():
            names = {cell: "" if found else name_in(cell) for cell, found in meaning.items()}
            if any(names.values()):
                columns.append(list(map(names.__getitem__, self._cells[label])))
        columns.sort(key=lambda column: not _has_words(column))
        if sum(map(_has_words, columns)) > 1:  # a station with one shipper may have no other column to confirm by
            columns = list(map(_without_boilerplate, columns))
        rows = zip(*columns[:_MOST_OTHER_CELLS], strict=True)
        return [BETWEEN_CELLS.join(filter(None, row)) for row in rows] or [""] * len(self.awbs)


class References:
    """Collects the references of a list's sheets."""

    def __init__(self, today: date, troubles: RowWarnings) -> None:
        self._today, self._troubles = today, troubles
        self._tables: list[_Table] = []

    def add(self, numbered: Column, numbers: Mapping[int, str], beside: Sequence[Column]) -> None:
        """Takes the columns `beside` one of AWBs, with the rows that lack a usable number."""
        first, cells = numbered.rows_above + 1, dict[str, list[object]]()
        rows = numbered.sheet.rows[numbered.rows_above :]
        for column in beside:
            at = column.index
            found = [row[at] if at < len(row) else "" for row in rows]
            filled = list(filter(None, found))
            sample = filled[:: len(filled) // SAMPLE_ROWS + 1]
            if filled and not _holds_awbs(column, filled) and not holds_measures(sample, self._today):
                header = one_line(column.header)[:40]
                cells[header if header and header not in cells else f"column {column.letter}"] = found
        if cells:
            table = _Table([numbers.get(row, NO_SHIPMENT) for row in range(first, first + len(rows))], cells)
            self._tables += [table] if table.references else []
            for label, at in table.rounded():
                self._troubles.note(_ROUNDED.format(f'"{label}"'), numbered.sheet.name, first + at)

    def entries(self) -> list[ReferenceEntry]:
        """One for each reference and shipment, or a single one for a reference that is no one shipment's."""
        first: dict[int, str] = {}
        owners: defaultdict[int, set[str]] = defaultdict(set)
        for table in self._tables:
            for column in table.references.values():
                for awb, found in zip(table.awbs, column, strict=True):
                    for hashed, _ in found:
                        if (owner := first.setdefault(hashed, awb)) is not awb:
                            owners[hashed].update((owner, awb))
        shared = {hashed for hashed, awbs in owners.items() if len(awbs) > MOST_SHIPMENTS or NO_SHIPMENT in awbs}
        entries = [ReferenceEntry(hashed, NO_SHIPMENT) for hashed in shared]
        entries += (one for table in self._tables for one in table.entries(shared))
        return _merged(entries)


def _hashed(cell: object) -> Hashed:
    return tuple([(hashed, text) for text in references_in(cell) if (hashed := reference_hash(text)) is not None])


def _holds_awbs(column: Column, filled: Sequence[object]) -> bool:
    """Whether it has more of them, such as masters' or those that the rows replace."""
    return column.mostly_passes_check and 2 * len(column.numbers) > min(len(filled), SAMPLE_ROWS)


def _has_words(names: Sequence[str]) -> bool:
    return any(len(name) > _LONGEST_CODE for name in names)


def _without_boilerplate(names: list[str]) -> list[str]:
    """Leaves out a name that nearly every row has, such as the broker's: it would confirm anything."""
    ((commonest, count),) = Counter(names).most_common(1)
    if count < max(_FEWEST_FOR_BOILERPLATE, _BOILERPLATE_SHARE * len(names)):
        return names
    return ["" if name == commonest else name for name in names]


def _merged(entries: list[ReferenceEntry]) -> list[ReferenceEntry]:
    """Makes one entry of a shipment's rows and columns that have the same reference, whatever the rows' order."""
    entries.sort(key=attrgetter("hash"))
    repeated = {one.hash for one, following in pairwise(entries) if one.hash == following.hash}
    groups: defaultdict[tuple[int, str], list[ReferenceEntry]] = defaultdict(list)
    for one in entries if repeated else ():
        if one.hash in repeated:
            groups[one.hash, one.awb].append(one)
    merged = [one for one in entries if one.hash not in repeated]
    for (hashed, awb), same in groups.items():
        rows = sorted(one.other_cells for one in same if one.other_cells)
        cells = list(dict.fromkeys(cell for row in rows for cell in row.split(BETWEEN_CELLS)))
        header = min(one.header for one in same)
        merged.append(ReferenceEntry(hashed, awb, header, BETWEEN_CELLS.join(cells[: 2 * _MOST_OTHER_CELLS])))
    return merged
