"""Parses numbers and cut-offs that come in no file. One bad entry refuses them all, since the sender can mend it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, time

from awbflow.domain.errors import Refused
from awbflow.domain.formats import IATA, NumberFormat, format_of, in_order, is_valid, named
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import AwbList, DateOrder, Urgency, most_urgent, warnings_of
from awbflow.domain.sites import Site
from awbflow.lists.parse.ambiguous_dates import DateColumn, has_am_pm
from awbflow.lists.parse.cells import described, house_in, number_in, parse_cell, text_of
from awbflow.lists.parse.dates import with_year
from awbflow.lists.parse.find_formats import carriers_in, formats_of_houses
from awbflow.lists.parse.reader import in_zone, next_at
from awbflow.lists.parse.reference_cells import as_header
from awbflow.lists.parse.references import References

_LONGEST, _MOST_HEADERS = 60, 20
_CAPTION = re.compile(r"\A[mh]?awb(?:\s*no\b)?[\s:.#]+", re.IGNORECASE)


def number(text: str, site: Site) -> str:
    """A typed number in one of the site's formats. Where houses are found, one of a new pattern needs a letter."""
    return _number(text, site.formats, is_house=site.finds_houses and not _bare(text).isdigit())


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


def with_cells(listed: AwbList, rows: Sequence[tuple[str, Mapping[str, str | int]]]) -> AwbList:
    """The list with the references in its numbers' other cells, which are given by header."""
    headers = {header: as_header(header) for _, cells in rows for header in cells}
    if len(headers) > _MOST_HEADERS:
        raise Refused(f"The cells have {len(headers):,} different headers, and the limit is {_MOST_HEADERS}.")
    if not all(headers.values()) or len(set(headers.values())) < len(headers):
        raise Refused("Each of the cells' headers must differ from the others in its first 40 characters.")
    references = References(now().date())
    columns = {short: [str(cells.get(header, "")) for _, cells in rows] for header, short in headers.items()}
    references.add([_number(text, named(listed.formats)) for text, _ in rows], columns)
    return replace(listed, references=tuple(references.entries()))


def listing(
    items: Iterable[tuple[str, Urgency | None]], site: Site, masters: Sequence[tuple[str, str]] = ()
) -> AwbList:
    """The list of these numbers, and of the `masters` that are given after some of them as their houses."""
    items = list(items)
    formats = _formats_for([text for text, _ in items], masters, site)
    links = {(_number(house, formats), _number(master, formats)) for house, master in masters}
    links = {(house, master) for house, master in links if house != master}
    numbers = {master for _, master in links}
    urgencies: dict[str, Urgency] = {}
    for text, urgency in items:
        numbers.add(awb := _number(text, formats))
        if urgency:
            urgencies[awb] = most_urgent([urgency, urgencies[awb]]) if awb in urgencies else urgency
    if not numbers:
        raise Refused("No number was given.")
    for house, master in links:
        if house in urgencies:
            urgencies[master] = most_urgent([urgencies[house], urgencies.get(master, Urgency())])
    wrong = {awb for awb in numbers if not is_valid(awb, formats)}
    used = in_order(one.name for awb in numbers if (one := format_of(awb, formats)))
    warnings = warnings_of("kept, but the check digit is wrong", wrong)
    return AwbList(numbers, urgencies, warnings, formats=used, houses=sorted(links))


def _formats_for(texts: Sequence[str], masters: Sequence[tuple[str, str]], site: Site) -> Sequence[NumberFormat]:
    """The site's formats and, if it takes them from its list, those that these numbers bring."""
    if site.list_formats and not site.finds_formats:
        return site.formats
    known = site.formats if site.found_formats or site.list_formats else ()
    houses = {house for house, _ in masters}
    plain = {text_of(text) for text in (*texts, *(master for _, master in masters)) if text not in houses}
    others = {text for text in plain if len(text) <= _LONGEST and not is_valid(number_in(text, known) or "", known)}
    formats = carriers_in(others, known) or site.formats
    houses.update(text for text in others if site.finds_houses and not _bare(text).isdigit())
    new = {
        one
        for text in houses
        if (one := house_in(text_of(text))) and not is_valid(number_in(text, formats) or "", formats)
    }
    return *formats, *formats_of_houses(new)


def _number(text: str, formats: Sequence[NumberFormat], *, is_house: bool = False) -> str:
    if len(text) <= _LONGEST:
        bare = _CAPTION.sub("", typed := text_of(text))
        if awb := parse_cell(typed, formats)[0] or parse_cell(bare, formats)[0] or (is_house and house_in(bare)):
            return awb
    raise Refused(f"{text[:_LONGEST]!r} is not a whole {described(formats)}.")


def _bare(text: str) -> str:
    """The text's letters and digits, without a caption or the airport in an airline's number."""
    bare = _CAPTION.sub("", text_of(text[:_LONGEST]))
    return number_in(bare, [IATA]) or house_in(bare) or "0"
