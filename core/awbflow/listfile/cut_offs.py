"""The cut-offs that a list gives its shipments."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time

from awbflow.domain.listing import DateOrder, Layout
from awbflow.listfile.cells import BLANKS, folded, text_of
from awbflow.listfile.columns import Column, headed
from awbflow.listfile.findings import CutOff, Troubles
from awbflow.listfile.moments import Moment, possible, readings, with_year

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
_AMBIGUOUS = "kept without a cut-off, as the day and month in column {} could be either way round"
_AMBIGUOUS += " (give --date-order dmy or mdy)"
_NO_DATE = "kept without a cut-off, as column {} holds no date or time that can be read"
_TODAY = "with a cut-off time but no date, taken to be today"


def cut_offs(
    numbers: Mapping[int, str], beside: Sequence[Column], layout: Layout, today: date, troubles: Troubles
) -> Iterator[CutOff]:
    if not (columns := headed(_HEADER, layout.cut_off_column, beside, "--cut-off-column")):
        return
    sheet = columns[0].sheet.name
    # A flight's shipments share one cut-off, so each is worked out once.
    rows_with: defaultdict[tuple[object, ...], list[int]] = defaultdict(list)
    for row, *cells in zip(numbers, *(map(column.cell, numbers) for column in columns), strict=True):
        rows_with[tuple(cells)].append(row)
    meanings = [
        _meanings({cells[at] for cells in rows_with}, column, layout.date_order) for at, column in enumerate(columns)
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
                yield from (CutOff(its_numbers, time_of_day=one.clock) for one in moments)
                faults.append((_TODAY, ""))
        for trouble, quote in faults:
            for row in rows:
                troubles.note(trouble, sheet, row, quote)


def _meanings(
    cells: Iterable[object], column: Column, order: DateOrder | None
) -> dict[object, Moment | tuple[str, str] | None]:
    """Each cell's moment, or its trouble and what to quote. One date such as 31/01 settles the column's order."""
    read = {cell: readings(cell) for cell in cells}
    proven = {order} if order else {next(iter(ways)) for ways in read.values() if len(ways) == 1}
    is_utc = bool(_SAYS_UTC.search(column.header))

    def meaning(cell: object, ways: dict[DateOrder, Moment]) -> Moment | tuple[str, str] | None:
        moments = possible(cell, ways, proven)
        if len(moments) > 1:
            return _AMBIGUOUS.format(column), text_of(cell)
        if moments:
            return moments.pop().in_utc() if is_utc else moments.pop()
        text = text_of(cell)
        return (
            None if folded(text) in BLANKS else (_NO_DATE.format(column), "" if re.search(r"[^\W\d]", text) else text)
        )

    return {cell: meaning(cell, ways) for cell, ways in read.items()}


def _joined(moments: Sequence[Moment], today: date) -> Iterator[datetime]:
    """A date may have its time in another column. With none, it is the start of the day: better early than late."""
    lone_clock = next((one.clock for one in moments if not one.day), None)
    for one in moments:
        if one.day:
            yield datetime.combine(with_year(one.day, today), one.clock or lone_clock or time())
