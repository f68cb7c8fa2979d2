"""Parses numbers and cut-offs that come in no file. One bad entry refuses them all, since the sender can mend it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time

from awbflow.domain.errors import Refused
from awbflow.domain.formats import is_valid
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import AwbList, DateOrder, Urgency, most_urgent, warnings_of
from awbflow.domain.sites import Site
from awbflow.lists.parse.ambiguous_dates import DateColumn, has_am_pm
from awbflow.lists.parse.cells import lengths, parse_cell, text_of
from awbflow.lists.parse.dates import with_year
from awbflow.lists.parse.reader import in_zone, next_at
from awbflow.lists.parse.reference_cells import as_header
from awbflow.lists.parse.references import References

_LONGEST, _MOST_HEADERS = 60, 20


def number(text: str, site: Site) -> str:
    formats = site.formats
    if len(text) > _LONGEST or not (awb := parse_cell(text_of(text), formats)[0]):
        raise Refused(f"{text[:_LONGEST]!r} is not a whole {lengths(formats)}-digit number.")
    return awb


def cut_off(text: str, site: Site, order: DateOrder | None = None) -> datetime:
    today = site.local(now()).date()
    dates = DateColumn([text], order, today, has_am_pm=has_am_pm([text]))
    moments = dates.possible(text)
    if len(moments) != 1 or any(map(dates.is_long_past, moments)) or dates.could_be_a_day(text):
        cause = "can be read in several ways" if moments else "is no date or time"
        raise Refused(f"The cut-off {text[:_LONGEST]!r} {cause}: write it as in 2031-01-31 16:00.")
    moment = moments.pop()
    if not moment.day:
        return next_at(moment.clock or time(), site.zone)
    return in_zone(datetime.combine(with_year(moment.day, today), moment.clock or time()), site.zone)


def with_cells(listed: AwbList, rows: Sequence[tuple[str, Mapping[str, str | int]]], site: Site) -> AwbList:
    """The list with the references in its numbers' other cells, which are given by header."""
    headers = {header: as_header(header) for _, cells in rows for header in cells}
    if len(headers) > _MOST_HEADERS:
        raise Refused(f"The cells have {len(headers):,} different headers, and the limit is {_MOST_HEADERS}.")
    if not all(headers.values()) or len(set(headers.values())) < len(headers):
        raise Refused("Each of the cells' headers must differ from the others in its first 40 characters.")
    references = References(now().date())
    columns = {short: [str(cells.get(header, "")) for _, cells in rows] for header, short in headers.items()}
    references.add([number(text, site) for text, _ in rows], columns)
    return replace(listed, references=tuple(references.entries()))


def listing(items: Iterable[tuple[str, Urgency | None]], site: Site) -> AwbList:
    numbers: set[str] = set()
    urgencies: dict[str, Urgency] = {}
    for text, urgency in items:
        numbers.add(awb := number(text, site))
        if urgency:
            urgencies[awb] = most_urgent([urgency, urgencies[awb]]) if awb in urgencies else urgency
    if not numbers:
        raise Refused("No number was given.")
    formats = site.formats
    wrong = {awb for awb in numbers if not is_valid(awb, formats)}
    return AwbList(numbers, urgencies, warnings_of("kept, but the check digit is wrong", wrong))
