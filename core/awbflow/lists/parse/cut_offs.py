"""The cut-offs that a list gives its shipments."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time

from awbflow.domain.shipment_list import DateOrder, Layout
from awbflow.lists.parse.ambiguous_dates import DateColumn, has_am_pm
from awbflow.lists.parse.cells import BLANKS, folded, text_of
from awbflow.lists.parse.columns import Column, by_name_or_header
from awbflow.lists.parse.dates import Moment, with_year
from awbflow.lists.parse.report import CutOff, RowWarnings

_HEADER = re.compile(
    r"""(?:doc|docs|documents?|documentation|customs|flight)?
    (?: cutoff | deadline | due(?:by|date|time) | closeout | latestacceptance
      | (?:date|heure)limite | echeance | cloture | annahmeschluss | ladeschluss | frist | stichtag
      | (?:fecha|hora|data)(?:limite|de(?:corte|cierre)) | corte
      | cierre | prazo | scadenza | sluitingstijd | sontarih | срок | дедлайн | 截[止单單关關](?:时间|時間|日期)?
      | 締め?切り?(?:日時|時間)? | 마감(?:시간)?
    )(?:date|day|time|at|datum|zeit|local|lt|utc|gmt)*""",
    re.VERBOSE,
)
_SAYS_UTC = re.compile(r"\b(?:utc|gmt)\b(?! ?[+-])", re.IGNORECASE)
_SAYS_ORDER = {
    DateOrder.YMD: re.compile(r"\byy(?:yy)?\W?mm\W?dd\b", re.IGNORECASE),
    DateOrder.DMY: re.compile(r"\b(?:dd|tt)\W?mm\W?(?:yy|jj|aa)", re.IGNORECASE),
    DateOrder.MDY: re.compile(r"\bmm\W?dd\W?yy", re.IGNORECASE),
}
_AMBIGUOUS = "kept without a cut-off, as the date in column {} can be read in several ways"
_AMBIGUOUS += " (write it as in 2031-01-31 16:00, or give --date-order dmy, mdy or ymd)"
_DAY_OR_TIME = "kept without a cut-off, as column {} could hold a day or a time (write it as in 2031-01-31 16:00)"
_NO_DATE = "kept without a cut-off, as column {} holds no date or time that can be read"
_NEXT = "with a cut-off time but no date, taken to be the next such time"


def cut_off_columns(beside: Sequence[Column], layout: Layout) -> list[Column]:
    return by_name_or_header(_HEADER, layout.cut_off_column, beside, "--cut-off-column")


def cut_offs(
    numbers: Mapping[int, str], columns: Sequence[Column], layout: Layout, today: date, troubles: RowWarnings
) -> Iterator[CutOff]:
    if not columns:
        return
    sheet = columns[0].sheet.name
    # A flight's shipments share one cut-off, so each is worked out once.
    rows_with: defaultdict[tuple[object, ...], list[int]] = defaultdict(list)
    for row, *cells in zip(numbers, *(map(column.cell, numbers) for column in columns), strict=True):
        rows_with[tuple(cells)].append(row)
    distinct = [{cells[at] for cells in rows_with} for at in range(len(columns))]
    is_twelve_hour = any(map(has_am_pm, distinct))
    dates = [
        DateColumn(cells, layout.date_order or _order_in(column.header), today, has_am_pm=is_twelve_hour)
        for cells, column in zip(distinct, columns, strict=True)
    ]
    meanings = [
        {cell: _meaning(cell, its_dates, column) for cell in cells}
        for cells, its_dates, column in zip(distinct, dates, columns, strict=True)
    ]
    for alike, rows in rows_with.items():
        said = [meaning[cell] for meaning, cell in zip(meanings, alike, strict=True)]
        faults = [one for one in said if isinstance(one, tuple)]
        moments = [one for one in said if isinstance(one, Moment)]
        if not faults:
            its_numbers = [numbers[row] for row in rows]
            times = list(_joined(moments, today))
            yield from (CutOff(its_numbers, at) for at in times)
            if moments and not times:
                faults = [
                    (_DAY_OR_TIME.format(column), text_of(cell))
                    for cell, its_dates, column in zip(alike, dates, columns, strict=True)
                    if its_dates.could_be_a_day(cell)
                ]
                if not faults:
                    yield from (CutOff(its_numbers, time_of_day=one.clock) for one in moments)
                    faults.append((_NEXT, ""))
        for trouble, quote in faults:
            for row in rows:
                troubles.note(trouble, sheet, row, quote)


def _order_in(header: str) -> DateOrder | None:
    """The date order that a header states, as in "Cut-off (DD/MM/YYYY)"."""
    return next((order for order, says in _SAYS_ORDER.items() if says.search(header)), None)


def _meaning(cell: object, dates: DateColumn, column: Column) -> Moment | tuple[str, str] | None:
    """The cell's moment, or its trouble and what to quote."""
    moments, text = dates.possible(cell), text_of(cell)
    if len(moments) > 1 or any(map(dates.is_long_past, moments)):
        return _AMBIGUOUS.format(column), text
    if moments:
        return moments.pop().in_utc() if _SAYS_UTC.search(column.header) else moments.pop()
    return None if folded(text) in BLANKS else (_NO_DATE.format(column), "" if re.search(r"[^\W\d]", text) else text)


def _joined(moments: Sequence[Moment], today: date) -> Iterator[datetime]:
    """Joins each date to a time in another column. With none it is the start of the day: better early than late."""
    lone_clock = next((one.clock for one in moments if not one.day), None)
    for one in moments:
        if one.day:
            yield datetime.combine(with_year(one.day, today), one.clock or lone_clock or time())
