"""Finds a list's references, each with the other cells of its row that could confirm it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import date
from itertools import islice

from awbflow.domain.reference_entries import BETWEEN_CELLS, NO_SHIPMENT, ReferenceEntry, reference_hash
from awbflow.lists.parse.reference_cells import holds_measures, is_rounded, name_in, references_in

MOST_SHIPMENTS = 10
"""A value that more of them share is an account, a flight or the like."""
_MOST_OTHER_CELLS = 24
_FEWEST_FOR_BOILERPLATE, _BOILERPLATE_SHARE = 20, 0.9
_LONGEST_CODE = 3  # of an airport, a country or a currency
_SAMPLE = 200

Hashed = tuple[tuple[int, str], ...]
"""A cell's references, each after its hash."""


class _Table:
    """The other columns of one sheet's rows."""

    def __init__(self, awbs: Sequence[str], cells: Mapping[str, Sequence[object]]) -> None:
        self.awbs, self._cells = awbs, cells
        self._meanings = {
            header: {cell: _hashed(cell) for cell in dict.fromkeys(column)} for header, column in cells.items()
        }
        self.references = {
            header: list(map(meaning.__getitem__, cells[header]))
            for header, meaning in self._meanings.items()
            if any(meaning.values())
        }
        """By row, for each column that has any."""

    def rounded(self) -> Iterator[tuple[str, int]]:
        """The column and the place of each number that has lost digits."""
        for header, meaning in self._meanings.items():
            if ruined := {cell for cell, found in meaning.items() if not found and is_rounded(cell)}:
                yield from ((header, at) for at, cell in enumerate(self._cells[header]) if cell in ruined)

    def entries(self, shared: set[int]) -> Iterator[ReferenceEntry]:
        names: list[str] = []
        for header, column in self.references.items():
            others = [found for other, found in self.references.items() if other != header]
            for at, (awb, found) in enumerate(zip(self.awbs, column, strict=True)):
                for hashed, text in found if awb else ():
                    if hashed not in shared and text != awb:
                        names = names or self._names()
                        cells = names[at]
                        if others:
                            rest = (pair for other in others for pair in other[at])
                            more = (cell for its, cell in rest if its != hashed and its not in shared and cell != awb)
                            cells = BETWEEN_CELLS.join(filter(None, [cells, *islice(more, _MOST_OTHER_CELLS)]))
                        yield ReferenceEntry(hashed, awb, header, cells)

    def _names(self) -> list[str]:
        """Each row's names, in one string."""
        columns = []
        for header, meaning in self._meanings.items():
            names = {cell: "" if found else name_in(cell) for cell, found in meaning.items()}
            if any(names.values()):
                columns.append(list(map(names.__getitem__, self._cells[header])))
        columns.sort(key=lambda column: not _has_words(column))
        if sum(map(_has_words, columns)) > 1:  # a station with one shipper may have no other column to confirm by
            columns = list(map(_without_boilerplate, columns))
        rows = zip(*columns[:_MOST_OTHER_CELLS], strict=True)
        return [BETWEEN_CELLS.join(filter(None, row)) for row in rows] or [""] * len(self.awbs)


class References:
    """Collects the references of a list's sheets."""

    def __init__(self, today: date) -> None:
        self._today = today
        self._tables: list[_Table] = []

    def add(self, awbs: Sequence[str], columns: Mapping[str, Sequence[object]]) -> Iterator[tuple[str, int]]:
        """Takes rows by header, those with NO_SHIPMENT too. Gives the header and row of each rounded reference."""
        table = _Table(awbs, {header: cells for header, cells in columns.items() if self._is_wanted(cells)})
        self._tables += [table] if table.references else []
        return table.rounded()

    def _is_wanted(self, cells: Sequence[object]) -> bool:
        filled = list(filter(None, cells))
        return bool(filled) and not holds_measures(filled[:: len(filled) // _SAMPLE + 1], self._today)

    def entries(self) -> list[ReferenceEntry]:
        """One for each reference and shipment, or a single one for a reference that is no one shipment's."""
        first: dict[int, str] = {}
        owners: defaultdict[int, set[str]] = defaultdict(set)  # of those that occur again
        for table in self._tables:
            for column in table.references.values():
                for awb, found in zip(table.awbs, column, strict=True):
                    for hashed, _ in found:
                        if hashed in first:
                            owners[hashed].update((first[hashed], awb))
                        else:
                            first[hashed] = awb
        shared = {hashed for hashed, awbs in owners.items() if len(awbs) > MOST_SHIPMENTS or awbs > {NO_SHIPMENT}}
        entries = [ReferenceEntry(hashed, NO_SHIPMENT) for hashed in shared]
        entries += (one for table in self._tables for one in table.entries(shared))
        return _merged(entries, owners) if owners else entries


def _hashed(cell: object) -> Hashed:
    return tuple([(hashed, text) for text in references_in(cell) if (hashed := reference_hash(text)) is not None])


def _has_words(names: Sequence[str]) -> bool:
    return any(len(name) > _LONGEST_CODE for name in names)


def _without_boilerplate(names: list[str]) -> list[str]:
    """Leaves out a name that nearly every row has, such as the broker's: it would confirm anything."""
    ((commonest, count),) = Counter(names).most_common(1)
    if count < max(_FEWEST_FOR_BOILERPLATE, _BOILERPLATE_SHARE * len(names)):
        return names
    return ["" if name == commonest else name for name in names]


def _merged(entries: list[ReferenceEntry], repeated: Container[int]) -> list[ReferenceEntry]:
    """Makes one entry of a shipment's rows and columns that have the same reference, whatever the rows' order."""
    merged = []
    groups: defaultdict[tuple[int, str], list[ReferenceEntry]] = defaultdict(list)
    for one in entries:
        if one.hash in repeated:
            groups[one.hash, one.awb].append(one)
        else:
            merged.append(one)
    for (hashed, awb), same in groups.items():
        rows = sorted(one.other_cells for one in same if one.other_cells)
        cells = list(dict.fromkeys(cell for row in rows for cell in row.split(BETWEEN_CELLS)))
        header = min(one.header for one in same)
        merged.append(ReferenceEntry(hashed, awb, header, BETWEEN_CELLS.join(cells[: 2 * _MOST_OTHER_CELLS])))
    return merged
