"""Reads a list's file through the sandbox."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO
from zoneinfo import ZoneInfo

import msgspec

from awbflow.domain.errors import Failed, Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.formats import named
from awbflow.domain.ids import now
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.shipment_list import STALE_AFTER, AwbList, Layout, Urgency
from awbflow.infra.sandbox import Sandbox
from awbflow.lists.parse.report import MAX_BYTES, MAX_SECONDS, AmbiguousColumn, JobOutput, ParseReport

DAMAGED = "it is damaged, half saved, locked, too large to open or not a spreadsheet"
TOO_LARGE = f"it is over the limit of {MAX_BYTES // MEGABYTE} MB"
_CAUSES = {
    Reason.FILE_TOO_LARGE: TOO_LARGE,
    Reason.TIME_LIMIT: f"reading it takes over the limit of {MAX_SECONDS} seconds",
    Reason.MEMORY_LIMIT: "reading it takes more memory than AWBFLOW_SANDBOX_MEMORY_MB",
}


class ListReader:
    def __init__(self, limits: Limits) -> None:
        self._sandbox = Sandbox("awbflow.lists.parse.jobs", replace(limits, seconds=MAX_SECONDS))  # not a page's time
        self.close = self._sandbox.close

    def read(
        self, content: BinaryIO, name: str, layout: Layout, formats: Sequence[str], *, finds: bool = False
    ) -> ParseReport:
        """Parses a list's file for these formats, and for any others that it `finds`, as it does if none is given.

        Raises `Refused` rather than find no number.
        """
        arguments = {"layout": tidied(layout), "formats": formats, "finds": finds or not formats, "today": now().date()}
        try:
            found = self._read(content, arguments)
        except Failed as failure:
            raise unusable(name, _CAUSES.get(failure.reason) or _our_failure(failure)) from failure
        if found.refusal or not found.numbers:
            refused = unusable(name, found.refusal or DAMAGED)
            raise AmbiguousColumn(str(refused), found.choices) if found.choices else refused
        return found

    def _read(self, content: BinaryIO, arguments: dict[str, object]) -> ParseReport:
        """Reads it all or, if that is too much for the sandbox, the numbers and their urgency."""
        run = partial(self._sandbox.run, "read", ParseReport, source=content, source_limit=MAX_BYTES)
        try:
            found = run(arguments | {"with_references": True}, output=(output := BytesIO()))
        except Failed as failure:
            if failure.reason not in (Reason.MEMORY_LIMIT, Reason.TIME_LIMIT) or not content.seekable():
                raise
            found = run(arguments | {"with_references": False}, output=(output := BytesIO()))
            found.warnings.append(f"no reference was kept: with its other columns, {_CAUSES[failure.reason]}")
        if not found.refusal:
            found.references, found.houses = msgspec.msgpack.decode(output.getbuffer(), type=JobOutput)
        return found


def _our_failure(failure: Failed) -> str:
    # The spreadsheet library aborts when memory runs out, which looks like any other crash.
    where = "".join(f" ({note})" for note in getattr(failure, "__notes__", ()))
    return f"awbflow failed while reading it, through an error of its own or for lack of memory{where}"


def as_list(found: ParseReport, zone: str | None) -> AwbList:
    """The parsed file as a list, with its cut-offs in a site's zone."""
    numbers, urgencies = frozenset(found.numbers), _urgencies(found, zone)
    for stray in urgencies.keys() - numbers:  # only the numbers of a child's reply are validated
        del urgencies[stray]
    warnings, formats = tuple(map(_line, found.warnings)), tuple(one.name for one in named(found.formats))
    return AwbList(numbers, urgencies, warnings, found.file, tuple(found.references), formats, tuple(found.houses))


@contextmanager
def opened(path: Path, *, only_plain: bool = False) -> Iterator[BinaryIO]:
    try:
        if only_plain and (path.is_fifo() or path.is_char_device()):  # reading one may never end
            raise unusable(path.name, "it is a pipe or a device")
        with path.open("rb") as content:
            yield content
    except FileNotFoundError:
        raise unusable(path.name, "there is no such file") from None
    except OSError as error:
        cause = "it is a folder" if isinstance(error, IsADirectoryError) else f"it cannot be read ({error.strerror})"
        raise unusable(path.name or str(path), cause) from error


def unusable(name: str, cause: str) -> Refused:
    return Refused(_line(f"Cannot use the list {name}: {cause}."))


def tidied(layout: Layout) -> Layout:
    """The layout with names that JSON and a database accept."""
    return replace(
        layout,
        column=layout.column and _line(layout.column),
        priority_column=layout.priority_column and _line(layout.priority_column),
        cut_off_column=layout.cut_off_column and _line(layout.cut_off_column),
    )


def in_zone(at: datetime, zone: str | None) -> datetime:
    """Gives the site's zone to a time that names none of its own."""
    if at.tzinfo:
        return at
    return at.replace(tzinfo=ZoneInfo(zone)) if zone else at.astimezone()


def next_at(clock: time, zone: str | None) -> datetime:
    """When a time of day next comes, this minute included."""
    start = now().replace(second=0, microsecond=0)
    today = start.astimezone(clock.tzinfo or (ZoneInfo(zone) if zone else None)).date()
    at = in_zone(datetime.combine(today, clock), zone)
    return at if at >= start else in_zone(datetime.combine(today + timedelta(days=1), clock), zone)


def _urgencies(found: ParseReport, zone: str | None) -> dict[str, Urgency]:
    priorities = frozenset(found.priorities)
    urgencies = dict.fromkeys(priorities, Urgency(is_priority=True))
    times = [
        (in_zone(at, zone).astimezone(UTC), one)
        for one in found.cut_offs
        if (at := next_at(one.time_of_day, zone) if one.time_of_day else one.at)
    ]
    # A number on several rows is left with the last in this order: its earliest cut-off that still counts.
    stale = now() - STALE_AFTER
    for at, one in sorted(times, key=lambda pair: (pair[0] <= stale, pair[0]), reverse=True):
        either = [Urgency(is_priority, at, is_undated=not one.at) for is_priority in (False, True)]
        for number in one.numbers:
            urgencies[number] = either[number in priorities]
    return urgencies


def _line(text: str) -> str:
    return " ".join(as_text(text).splitlines())
