"""A site's list of live shipments, and what it says of each."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from awbflow.domain.reference_entries import ReferenceEntry

HouseLink = tuple[str, str]
"""A house waybill's number, and its master's."""

DEFAULT_GRACE = timedelta(hours=72)
STALE_AFTER = timedelta(days=1)
_JUST_PASSED, _CLOCK_CHANGE = timedelta(hours=12), timedelta(hours=1)
_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Urgency:
    is_priority: bool = False
    cut_off: datetime | None = None
    is_undated: bool = field(default=False, compare=False)
    """The list gave only a time of day, so the cut-off is the next such time."""

    def cut_off_after(self, earlier: datetime | None, time: datetime) -> datetime | None:
        """The cut-off, for a number that had an `earlier` one. A time of day that has just passed is not put off."""
        if self.is_undated and self.cut_off and earlier and time - earlier < _JUST_PASSED:
            is_day_before = abs(self.cut_off - earlier - timedelta(days=1)) <= _CLOCK_CHANGE
            return earlier if is_day_before else self.cut_off
        return self.cut_off

    def is_urgent_at(self, time: datetime, within: timedelta) -> bool:
        """Whether it has priority or a near cut-off. One just missed counts for a day: it may make the next flight."""
        return self.is_priority or (self.cut_off is not None and -STALE_AFTER < self.cut_off - time <= within)


def most_urgent(several: Iterable[Urgency]) -> Urgency:
    """Merges them into one, with any priority and the earliest cut-off."""
    each = list(several)
    return Urgency(
        any(one.is_priority for one in each), min((one.cut_off for one in each if one.cut_off), default=None)
    )


@dataclass(frozen=True, slots=True)
class FileOutline:
    """Enough of a list's file to know it again, and to see whether the next one ends as it did."""

    fingerprint: str
    """Of its bytes and the layout that it was read by."""
    rows: int
    """That have a number."""
    last: str
    """The last row's number."""
    has_line_end: bool | None
    """After its last line. None for a workbook."""


@dataclass(frozen=True, slots=True)
class AwbList:
    numbers: Set[str]
    urgencies: Mapping[str, Urgency] = field(default_factory=dict)
    """Of those numbers that have any."""
    warnings: tuple[str, ...] = ()
    """One line for each kind of trouble, however many rows have it."""
    file: FileOutline | None = field(default=None, compare=False)
    references: Sequence[ReferenceEntry] = ()
    formats: tuple[str, ...] = field(default=(), compare=False)
    """The names of those that its numbers have."""
    houses: Sequence[HouseLink] = ()


def warnings_of(trouble: str, awbs: Set[str]) -> tuple[str, ...]:
    """One warning that names the first few of these numbers, or none if there are none."""
    more = f" and {len(awbs) - _MOST_NAMED:,} more" * (len(awbs) > _MOST_NAMED)
    return (f"{trouble}: {', '.join(sorted(awbs)[:_MOST_NAMED])}{more}",) if awbs else ()


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


@dataclass(frozen=True, slots=True)
class Layout:
    """What the owner says of a list's file. A column is a header or a letter, and None is found from the file."""

    column: str | None = None
    priority_column: str | None = None
    cut_off_column: str | None = None
    """For this and the last, an empty name stands for no column."""
    date_order: DateOrder | None = None


class Way(StrEnum):
    """How a change came."""

    COMMAND = "command"
    API = "api"
    CONSOLE = "console"
    WATCH = "watch"
    RUN = "run"


AUTOMATIC_WAYS = (Way.WATCH, Way.RUN)
"""These bring the same file again and again, without anyone meaning to change the list."""


@dataclass(frozen=True, slots=True)
class ListSource:
    way: Way = Way.COMMAND
    file: str | None = None
    """Its base name, or None for numbers that came in no file."""

    def __str__(self) -> str:
        return f"{self.file} ({self.way})" if self.file else self.way
