"""Reads the numbers in a list's chosen columns, and notes their formats and what is wrong with the rest."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

from awbflow.domain.formats import FEDEX, IATA, NumberFormat, format_of
from awbflow.lists.parse.cells import described, folded, house_in, number_in, parse_cell, text_of
from awbflow.lists.parse.columns import SAMPLE_ROWS, Column
from awbflow.lists.parse.find_formats import CARRIERS, carriers_in, formats_of_houses
from awbflow.lists.parse.houses import DITTO, UNDECLARED, Rows, houses_by_row, rows_of
from awbflow.lists.parse.report import RowWarnings

_TOTAL = re.compile(r"(?:grand|sub)?(?:totals?|totale|totaal|summe|gesamt)|[合总總小][计計]|итого")


class NumberReader:
    def __init__(self, declared: Sequence[NumberFormat], *, finds: bool) -> None:
        """It reads the formats that a policy has declared, and if it `finds` them, any others that a column has."""
        self.declared, self.finds = declared, finds
        self.troubles = RowWarnings()
        self._undeclared: dict[str, None] = {}
        self.used: set[str] = set()
        """The names of the formats that the numbers have."""

    @property
    def takes_houses(self) -> bool:
        return self.finds or any(one.is_pattern for one in self.declared)

    @property
    def advice(self) -> list[str]:
        """What to do about numbers that the policy's formats leave out, if there are any."""
        words = (
            f"it has {' and '.join(self._undeclared)} that the policy's numbers.formats does not cover. Name them"
            " there, or take the formats from the list with awbflow policy set numbers.formats=, and import it again"
        )
        return [words] if self._undeclared else []

    def shipments(self, column: Column) -> Rows:
        """A column in which each row is a shipment's."""
        numbers = self._numbers(column, dict(column.entries()))
        return Rows(list(numbers.values()), numbers, numbers)

    def consolidations(self, house: Column, master: Column | None, beside: Sequence[Column]) -> Rows | None:
        """A column of houses, with that of their masters. None if it has no house to take."""
        troubles = RowWarnings()
        houses = houses_by_row(house, () if self.finds else self.declared, troubles)
        if not self.finds and troubles.has(UNDECLARED):
            self._undeclared[f"houses in column {house}"] = None
        for row, text in master.entries() if master else ():
            if not text[0].isdigit() and _TOTAL.fullmatch(folded(text)):
                houses.pop(row, None)
        # Though no house is usable, their masters must not pass for direct shipments.
        if not (any(houses.values()) or (houses and master and self.takes_houses)):
            return None
        self.troubles.take(troubles)
        masters = self._masters(master) if master else {}
        rows = rows_of(houses, masters, house, master, beside, self.troubles)
        self._note_houses(set(rows.numbers).difference(masters.values()))
        return rows

    def why_none(self, columns: Sequence[Column]) -> str:
        """Why no column has any number."""
        if self.finds:
            return f"it holds no {described([FEDEX])}s, no other carrier's, and no houses under a header such as HAWB"
        for column in columns:
            self._undeclared_in([text for _, text in islice(column.entries(), SAMPLE_ROWS)])
        return "; ".join([f"it holds no {described(self.declared).replace('number', 'numbers')}", *self.advice])

    def _masters(self, column: Column) -> dict[int, str]:
        texts = {row: text for row, text in column.entries() if text not in DITTO}
        if self.finds and not column.numbers:  # a bill of lading's has no common format either
            lettered = {row: one for row, text in texts.items() if (one := house_in(text)) and not one.isdigit()}
            if 2 * len(lettered) > len(texts):
                self._note_houses(set(lettered.values()))
                return lettered
        return self._numbers(column, texts, are_masters=True)

    def _numbers(self, column: Column, texts: dict[int, str], *, are_masters: bool = False) -> dict[int, str]:
        """The AWBs among a column's texts, by row number."""
        formats = self._formats(column, texts, are_masters=are_masters) if self.finds else self.declared
        numbers, usual, others, unread = {}, formats[0], {}, {}
        for row, text in texts.items():
            if text not in others and usual.passes(text):  # nearly every row
                numbers[row] = text
                continue
            if text not in others:  # a master is on many rows
                others[text] = parse_cell(text, formats)
            number, trouble, quote = others[text]
            if number:
                numbers[row] = number
            else:
                unread[row] = text, trouble, quote
            if number and trouble:
                self.troubles.note(trouble, column.sheet.name, row, quote)
        undeclared = () if self.finds else self._undeclared_in([text for text, _, _ in unread.values()])
        for row, (text, trouble, quote) in unread.items():
            if other := format_of(number_in(text, undeclared) or "", undeclared):
                trouble, quote = f"left out, as the policy does not name the format {other.name}", text
            self.troubles.note(trouble or "", column.sheet.name, row, quote)
        unusual = {number for number, _, _ in others.values() if number}
        self.used.update(one.name for number in unusual if (one := format_of(number, formats)))
        self.used.update([usual.name] if any(text not in others for text in texts.values()) else [])
        return numbers

    def _formats(self, column: Column, texts: dict[int, str], *, are_masters: bool) -> Sequence[NumberFormat]:
        """The formats that a whole column has. Its sample may have missed a carrier."""

        def is_named(text: str, one: NumberFormat) -> bool:
            cells = column.sheet.rows[next(row for row in texts if texts[row] == text) - 1]
            return any(folded(text_of(cell)).startswith(one.name.partition("-")[0]) for cell in cells)

        if len(texts) > SAMPLE_ROWS and column.mostly_passes_check:
            known = column.formats
        else:
            known = [*self.declared, *[IATA] * (are_masters and FEDEX not in column.formats)]
        return carriers_in(set(texts.values()), known, is_named) or column.formats

    def _note_houses(self, houses: Collection[str]) -> None:
        declared = {house: format_of(house, self.declared) for house in houses} if self.declared else {}
        self.used.update(one.name for one in declared.values() if one)
        self.used.update(one.name for one in formats_of_houses([one for one in houses if not declared.get(one)]))

    def _undeclared_in(self, texts: Collection[str]) -> Sequence[NumberFormat]:
        """Notes and gives the carriers' formats among these texts that the policy omits."""
        known = [one for one in self.declared if one in CARRIERS]
        others = carriers_in(texts, known)[len(known) :]
        self._undeclared |= dict.fromkeys(f"{one.name} numbers" for one in others)
        return others
