"""Parses dates and times as people type them. Nothing is guessed: what fits no form here is no date."""

import re
import unicodedata
from calendar import isleap
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone

from awbflow.domain.shipment_list import DateOrder
from awbflow.lists.parse.cells import text_of

YEARS = range(2000, 2100)
NO_YEAR = 4
"""Stands in where none is given. It is a leap year."""

# In English, French, German, Spanish, Portuguese, Italian and Dutch. Any start of three letters or more will do.
_MONTHS = (
    "january janvier januar enero janeiro gennaio januari",
    "february fevrier februar febrero fevereiro febbraio februari",
    "march mars marz mrz marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juin juni junio junho giugno",
    "july juillet juli julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october octobre oktober octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december decembre dezember diciembre dezembro dicembre",
)
_STARTS = {
    (name[:end], month)
    for month, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for end in range(3, len(name) + 1)
}
_MONTH_OF = {start: month for start, month in _STARTS if start != "jui"}  # juin or juillet

_CLOCK = r"""
    (?: (?P<hour>\d\d?) (?: [:.h] (?P<minute>\d\d) (?: :(?P<second>\d\d) (?:[.,]\d+)? )? | (?=\ ?[aph]) )
      | (?P<military>\d{3,4}) )
    \ ? (?: (?P<half>[ap])\.?\ ?m\.? | h | hrs? | uhr | lt )?
    \ ? (?P<zone> z | utc | gmt | (?:utc|gmt)? (?P<sign>[+-]) (?P<ahead>\d\d) :? (?P<more>[0-5]\d) )?
"""
_YEAR = r"(?P<year>20\d\d|\d\d)"
_DATES = (
    r"(?P<year>\d{4}) [-/.年] \ ? (?P<month>\d\d?) [-/.月] \ ? (?P<day>\d\d?) [日.]?",
    rf"(?P<first>\d\d?) (?:[-/]|\.\ ?) (?P<next>\d\d?) (?:[-/]|\.\ ?) {_YEAR}",
    r"(?P<year>20\d\d) (?P<month>\d\d) (?P<day>\d\d)",
    rf"(?P<day>\d\d?) (?:st|nd|rd|th)? [-/.\ ]* (?:de\ )? (?P<name>[a-z]+) \.? (?: [-/,\ ]* (?:de\ )? {_YEAR} )?",
    r"(?P<name>[a-z]+) [-/.\ ]* (?P<day>\d\d?) (?:st|nd|rd|th)? (?: [-/,\ ]+ (?P<year>20\d\d) )?",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,\ ]+)?"
_FORMS = [
    *(re.compile(rf"{_WEEKDAY} {day} (?: (?:t|[,\ ]+(?:at\ |-\ )?) {_CLOCK} )?", re.VERBOSE) for day in _DATES),
    re.compile(_CLOCK, re.VERBOSE),
]
_SERIAL = re.compile(r"[3-7]\d{4}(?:[.,]\d+)?")
_EXCEL_EPOCH = datetime.combine(date(1899, 12, 30), time())
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_LONGEST = 60
_ORDERS = tuple(DateOrder)


@dataclass(frozen=True, slots=True)
class Moment:
    day: date | None = None
    clock: time | None = None
    has_short_year: bool = field(default=False, compare=False)

    def in_utc(self) -> "Moment":
        """The same moment taken as UTC, unless it names a zone."""
        return Moment(self.day, self.clock and self.clock.replace(tzinfo=self.clock.tzinfo or UTC))


def readings(cell: object) -> dict[DateOrder, Moment]:
    """What a cell means under each order of day, month and year in which it means anything."""
    if isinstance(cell, float) and 0 < cell < 1:  # a time that has lost its format
        cell = timedelta(minutes=round(cell * 24 * 60))
    if isinstance(cell, timedelta):  # a cell formatted [h]:mm
        cell = (_EXCEL_EPOCH + cell).time() if timedelta() <= cell < timedelta(days=1) else None
    if isinstance(cell, time):
        return dict.fromkeys(_ORDERS, Moment(clock=cell))
    if not isinstance(cell, date):
        text = " ".join(_ACCENTS.sub("", unicodedata.normalize("NFKD", text_of(cell)[: _LONGEST + 1])).lower().split())
        if not _SERIAL.fullmatch(text):
            return _typed(text) if len(text) < _LONGEST else {}
        days = float(text.replace(",", "."))
        cell = _EXCEL_EPOCH + timedelta(minutes=round(days * 24 * 60))
    if cell.year not in YEARS:
        return {}
    if isinstance(cell, datetime):
        return dict.fromkeys(_ORDERS, Moment(cell.date(), cell.time() if cell.time() != time() else None))
    return dict.fromkeys(_ORDERS, Moment(cell))


def _typed(text: str) -> dict[DateOrder, Moment]:
    moments = {}
    for form in _FORMS:
        if found := form.fullmatch(text):
            parts = found.groupdict()
            with suppress(ValueError, KeyError):
                clock, is_short = _clock(parts), len(parts.get("year") or "") == 2
                if "first" not in parts:
                    return dict.fromkeys(_ORDERS, Moment(_day(parts, DateOrder.DMY), clock, is_short))
                for order in _ORDERS:
                    with suppress(ValueError):
                        moments[order] = Moment(_day(parts, order), clock, is_short)
        if moments:
            break
    return moments


def _day(parts: dict[str, str], order: DateOrder) -> date | None:
    if "year" not in parts:
        return None
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["next"])
        if order is DateOrder.YMD:
            if len(parts["first"]) != 2:
                raise ValueError
            return date(YEARS.start + first, second, int(parts["year"]))
        day, month = (first, second) if order is DateOrder.DMY else (second, first)
    else:
        day, month = int(parts["day"]), _MONTH_OF[parts["name"]] if "name" in parts else int(parts["month"])
    if not parts["year"]:
        return date(NO_YEAR, month, day)
    year = int(parts["year"]) + YEARS.start * (len(parts["year"]) == 2)
    if year not in YEARS:
        raise ValueError
    return date(year, month, day)


def _clock(parts: dict[str, str]) -> time | None:
    if parts["military"]:
        hour, minute = divmod(int(parts["military"]), 100)
    elif parts["hour"]:
        hour, minute = int(parts["hour"]), int(parts["minute"] or 0)
    else:
        return None
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"] == "p")
    zone = UTC if parts["zone"] else None
    if parts["sign"]:
        ahead = timedelta(hours=int(parts["ahead"]), minutes=int(parts["more"]))
        zone = timezone(ahead if parts["sign"] == "+" else -ahead)
    if (hour, minute) == (24, 0):
        return time(23, 59, 59, tzinfo=zone)
    return time(hour, minute, int(parts["second"] or 0), tzinfo=zone)


def with_year(day: date, today: date) -> date:
    """Gives a day with no year the nearest one: airlines write 25DEC, and mean that."""
    if day.year != NO_YEAR:
        return day
    years = range(today.year - 4, today.year + 5)
    days = [day.replace(year=year) for year in years if (day.month, day.day) != (2, 29) or isleap(year)]
    return min(days, key=lambda one: abs(one - today))
