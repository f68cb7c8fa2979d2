"""Reads a forwarder's sheet: its houses, their masters, and which of them each row speaks of."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from awbflow.domain.formats import SHORTEST, NumberFormat, format_of
from awbflow.domain.shipment_list import HouseLink
from awbflow.lists.parse.cells import BLANKS, Damage, folded, house_in, is_rounded_number, text_of
from awbflow.lists.parse.columns import Column
from awbflow.lists.parse.house_headers import names_a_party
from awbflow.lists.parse.report import CutOff, RowWarnings

UNDECLARED = "left out, a house that fits none of the policy's formats"

_DIRECT = re.compile(r"0*|dire[ck]t[oa]?(?:awb|shipment)?|dir|dawb|diretto|direto|nohawb|nohouse|nil|直[单單]|无")
DITTO = frozenset({'"', "''", "\u201d", "\u3003", "同上"})
_BETWEEN_HOUSES = re.compile(
    r"(?<![0-9]),|,(?![0-9]{3}(?![0-9]))|[;|\r\n、]|\s[/&+]\s|(?<=[0-9]{5})[\s/]+(?=[A-Z]{2}.{5})"
)
_TO_FOLLOW = frozenset({"tba", "tbc", "tbd"})


@dataclass
class Rows:
    """What a sheet's rows list. In a sheet without houses, each number is simply its row's."""

    numbers: list[str] = field(default_factory=list)
    """In the rows' order."""
    owners: dict[int, str] = field(default_factory=dict)
    """By row number: the one shipment whose references and parties it has."""
    subjects: dict[int, str] = field(default_factory=dict)
    """By row number: the house, or else the master, whose priority and cut-off it has."""
    links: list[HouseLink] = field(default_factory=list)
    row_mates: list[tuple[str, str]] = field(default_factory=list)
    """A further house in a cell, after the first one there."""

    def with_priority(self, marked: Iterable[str]) -> list[str]:
        """The marked numbers, with each marked master's houses and each marked house's master."""
        own = set(marked)
        own.update([mate for first, mate in self.row_mates if first in own])
        return [*own.union(number for link in self.links if not own.isdisjoint(link) for number in link)]

    def with_cut_offs(self, given: Iterable[CutOff]) -> Iterator[CutOff]:
        """The cut-offs, each also for its houses' masters, and for those masters' houses that have none."""
        given = list(given)
        timed = {number for one in given for number in one.numbers} if self.links else set()
        masters, untimed = defaultdict(list), defaultdict(list)
        for house, master in self.links if timed else ():
            if house in timed:
                masters[house].append(master)
            else:
                untimed[master].append(house)
        for one in given:
            if timed:
                theirs = {master for number in one.numbers for master in masters.get(number, ())}
                others = (house for master in theirs.union(one.numbers) for house in untimed.get(master, ()))
                one.numbers = [*one.numbers, *theirs, *others]
            yield one


def houses_by_row(column: Column, declared: Sequence[NumberFormat], troubles: RowWarnings) -> dict[int, list[str]]:
    """The houses in each cell that is meant to have any. If formats are `declared`, each must fit one."""
    found: dict[int, list[str]] = {}
    for row, text in column.entries():
        whole = house_in(text) if isinstance(column.cell(row), str | int | float) else None
        parts = [text] if whole and text.isalnum() else [part for part in _BETWEEN_HOUSES.split(text) if part.strip()]
        houses = [whole] if len(parts) == 1 else [house_in(part.strip()) for part in parts]
        if is_rounded_number(column.cell(row)):
            trouble = f"left out, {Damage.ROUNDED.value} (format the column as text and enter it again)"
        elif not all(houses) or not houses:
            if (word := folded(text)) in _TO_FOLLOW or text in DITTO:
                found[row] = []
            if word in BLANKS or _DIRECT.fullmatch(word):
                continue
            trouble, text = f"left out, not a house number of {SHORTEST} or more letters and digits", ""
        elif declared and not all(format_of(house or "", declared) for house in houses):
            trouble = UNDECLARED
        else:
            found[row] = list(filter(None, houses))
            continue
        troubles.note(trouble, column.sheet.name, row, text)
        found[row] = []
    _note_lost_zeros(column, found, troubles)
    return found


def rows_of(
    houses: Mapping[int, Sequence[str]],
    masters: Mapping[int, str],
    house_column: Column,
    master_column: Column | None,
    beside: Sequence[Column],
    troubles: RowWarnings,
) -> Rows:
    """Pairs the houses with their masters, both given by row number."""
    written = {row for row, text in master_column.entries() if text not in DITTO} if master_column else set()
    master_at = _filled_down(masters, written, houses)
    reused = _reused(houses, master_at, house_column, beside, troubles)
    found, met, links = Rows(), set(), dict[HouseLink, None]()
    consolidated = {master_at.get(row) for row, its in houses.items() if its != [master_at.get(row)]}
    # Listed without any house, such a master would take their papers as a direct shipment does.
    houseless = consolidated - {
        master_at.get(row) for row, its in houses.items() if its not in ([], [master_at.get(row)])
    }
    for row in sorted({*houses, *masters}):
        master = master_at.get(row, "")
        if master in houseless:
            if master not in met:
                met.add(master)
                troubles.note("left out, a master that has no usable house", house_column.sheet.name, row, master)
            continue
        if is_first := bool(master) and master not in met:
            met.add(master)
            found.numbers.append(master)
        if row not in houses or houses[row] == [master]:
            found.subjects[row] = master
            if is_first or master not in consolidated:  # a later row may go on with the house above it
                found.owners[row] = master
            continue
        links |= {(house, master): None for house in houses[row] if master and house != master}
        if its := [house for house in houses[row] if house not in reused]:
            found.numbers += its
            found.subjects[row] = its[0]
            found.row_mates += ((its[0], mate) for mate in its[1:])
            if len(houses[row]) == 1:
                found.owners[row] = its[0]
    found.links = list(links)
    return found


def _filled_down(masters: Mapping[int, str], written: set[int], houses: Mapping[int, object]) -> Mapping[int, str]:
    """Each row's master. An empty cell means the one above, unless the sheet writes masters out on every row."""
    empty = houses.keys() - written
    in_order = [masters[row] for row in houses if row in masters]
    if not empty or len(in_order) - len(set(in_order)) >= len(empty):
        return masters
    filled, above = {}, None
    for row in sorted(written | empty):
        if above := masters.get(row) if row in written else above:
            filled[row] = above
    return filled


def _reused(
    houses: Mapping[int, Sequence[str]],
    masters: Mapping[int, str],
    column: Column,
    beside: Sequence[Column],
    troubles: RowWarnings,
) -> set[str]:
    """The house numbers that two shipments share: under two masters or written in two ways, and for other parties."""
    first: dict[str, int] = {}
    again = defaultdict(list)
    for row, its in houses.items():
        for house in its:
            if first.setdefault(house, row) != row:
                again[house].append(row)
    parties, reused = [one for one in beside if names_a_party(one.header)], set()
    for house, later in again.items():
        rows = [first[house], *later]
        is_split = len({masters[row] for row in rows if row in masters}) > 1
        if not is_split and len({text_of(column.cell(row)).upper() for row in rows}) == 1:
            continue
        if any(len({folded(text_of(one.cell(row))) for row in rows} - BLANKS) > 1 for one in parties):
            reused.add(house)
            trouble = "left out, a house number that is also another shipper's or consignee's"
        elif is_split:
            trouble = "kept as one shipment, though the house is under several masters"
        else:
            continue
        for row in rows:
            troubles.note(trouble, column.sheet.name, row, house)
    return reused


def _note_lost_zeros(column: Column, houses: Mapping[int, Sequence[str]], troubles: RowWarnings) -> None:
    """Warns of houses that a spreadsheet holds as numbers, if longer ones start with a zero."""
    longest = max((len(one) for its in houses.values() for one in its if one[0] == "0" and one.isdigit()), default=0)
    for row, its in houses.items() if longest else ():
        if its and len(its[0]) < longest and not isinstance(column.cell(row), str):
            trouble = "kept, but it may have lost a leading zero (format the column as text and enter it again)"
            troubles.note(trouble, column.sheet.name, row, its[0])
