"""What a date that can be read in several ways may mean, given the other cells of its column."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from awbflow.domain.shipment_list import DateOrder
from awbflow.lists.parse.cells import text_of
from awbflow.lists.parse.dates import NO_YEAR, Moment, readings

_AM_PM = re.compile(r"\d ?[ap]\.? ?m\b", re.IGNORECASE)
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\.")
_DOTTED_TIME = re.compile(r"(\d\d?)\.(\d\d)")
_YEAR_OR_TIME = re.compile(r"(.+) 20([0-5]\d)")
_AIRLINE_DAY = re.compile(r"\d\d?[a-z]{3}", re.IGNORECASE)
_LONG_AGO = timedelta(days=366)


class DateColumn:
    """Reads a column's dates. One date such as 31/01/2031 settles the order of all."""

    def __init__(self, cells: Iterable[object], order: DateOrder | None, today: date, *, has_am_pm: bool) -> None:
        self._order, self._today, self._has_am_pm = order, today, has_am_pm
        self._ways = {cell: self._likely(readings(cell)) for cell in cells}
        only = (next(iter(ways.items())) for ways in self._ways.values() if len(ways) == 1)
        self._proven = {order for order, moment in only if not self._may_be_mistyped(moment)}
        self._omits_years = any(_has_no_year(one) for ways in self._ways.values() for one in ways.values())
        times = (_DOTTED_TIME.fullmatch(text_of(cell)) for cell in self._ways)
        self._has_dotted_times = any(found and not _could_be_a_day(found) for found in times)

    def possible(self, cell: object) -> set[Moment]:
        """What the cell may mean: nothing if it is no date or time, and several moments if it is ambiguous."""
        ways = self._ways[cell]
        if self._order:
            moments = {ways[self._order]} if self._order in ways else set()
        elif proven := {ways[order] for order in self._proven if order in ways}:
            moments = proven
        else:
            # Those who write dots put the day first, but not all of those who also write AM and PM.
            is_day_first = DateOrder.DMY in ways and not self._has_am_pm and _DOTTED.search(text_of(cell))
            moments = {one for order, one in ways.items() if not (is_day_first and order is DateOrder.MDY)}
        return self._year_or_time(cell, moments)

    def is_long_past(self, moment: Moment) -> bool:
        """Whether a year of two digits puts it so far back that they are more likely its day, as in 27JAN05."""
        return bool(not self._order and moment.has_short_year and moment.day and self._today - moment.day > _LONG_AGO)

    def could_be_a_day(self, cell: object) -> bool:
        """Whether a time such as 01.05 could as well be a day and month."""
        found = _DOTTED_TIME.fullmatch(text_of(cell))
        return bool(found and _could_be_a_day(found) and not self._has_dotted_times)

    def _may_be_mistyped(self, moment: Moment) -> bool:
        """Whether its only reading is years away, as that of 27-02-30 is, and so proves nothing of other cells."""
        return bool(moment.has_short_year and moment.day and abs(moment.day - self._today) > _LONG_AGO)

    def _likely(self, ways: dict[DateOrder, Moment]) -> dict[DateOrder, Moment]:
        """Drops the reading with a two-digit year first, if another order gives a day nearer to today."""
        if self._order or len(set(ways.values())) < 2 or DateOrder.YMD not in ways:
            return ways
        distances = {order: abs((one.day or self._today) - self._today) for order, one in ways.items()}
        is_nearest = distances[DateOrder.YMD] == min(distances.values())
        return {order: one for order, one in ways.items() if is_nearest or order is not DateOrder.YMD}

    def _year_or_time(self, cell: object, moments: set[Moment]) -> set[Moment]:
        """Tells a year from a time: 05JAN 2030 is half past eight where the other days have no year."""
        if not (moments and (found := _YEAR_OR_TIME.fullmatch(" ".join(text_of(cell).split())))):
            return moments
        as_time = set(filter(_has_no_year, readings(f"{found[1]} 20:{found[2]}").values()))
        is_near = abs(int(f"20{found[2]}") - self._today.year) <= 1
        if as_time and self._omits_years:
            return moments | as_time if is_near else as_time
        return moments | as_time if _AIRLINE_DAY.fullmatch(found[1]) and not is_near else moments


def has_am_pm(cells: Iterable[object]) -> bool:
    return any(_AM_PM.search(text_of(cell)) for cell in cells)


def _has_no_year(moment: Moment) -> bool:
    return moment.day is not None and moment.day.year == NO_YEAR


def _could_be_a_day(time: re.Match[str]) -> bool:
    return 1 <= int(time[1]) <= 31 and 1 <= int(time[2]) <= 12
