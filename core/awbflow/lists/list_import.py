"""Imports a site's list, with guards against one that is cut short, out of date or has lost most numbers."""

import dataclasses
from contextlib import closing
from dataclasses import dataclass
from threading import BoundedSemaphore
from typing import BinaryIO

from sqlalchemy import Connection

from awbflow.db.time_limits import long_work
from awbflow.domain.formats import named, passes_check_digit
from awbflow.domain.ids import now
from awbflow.domain.limits import Limits
from awbflow.domain.shipment_list import AwbList, FileOutline, Layout, ListSource, Way
from awbflow.domain.sites import Site
from awbflow.lists import list_formats, list_watches, refusals, store as lists
from awbflow.lists.list_watches import Watch
from awbflow.lists.parse import ListReader, as_list
from awbflow.lists.parse.report import ParseReport
from awbflow.lists.parse.truncation import USUAL_SHARE, seems_cut_short
from awbflow.lists.refusals import Refusal
from awbflow.lists.store import ListChange
from awbflow.sites import store as sites

_reads = BoundedSemaphore(2)  # each may take a sandbox's worth of memory


@dataclass(frozen=True)
class WatchedFile:
    path: str
    trouble: str | None
    """Why the list does not follow it at present."""


@dataclass(frozen=True)
class ListState:
    site: str
    version: int
    numbers: int
    age_seconds: int | None
    """Since it last changed."""
    source: ListSource | None
    warnings: tuple[str, ...]
    watched: WatchedFile | None
    last_refusal: Refusal | None
    formats: tuple[str, ...] = ()
    """Of its numbers."""


def read(content: BinaryIO, name: str, layout: Layout, site: Site, limits: Limits) -> AwbList:
    return as_list(parse(content, name, layout, site, limits), site.zone)


def parse(content: BinaryIO, name: str, layout: Layout, site: Site, limits: Limits) -> ParseReport:
    with _reads, closing(ListReader(limits)) as reader:
        return reader.read(content, name, layout, site.list_formats, finds=site.finds_formats)


@long_work()
def replace(
    db: Connection, site: str, new: AwbList, source: ListSource, *, confirmed: bool = False
) -> ListChange | Refusal:
    """Replaces a site's list. A refusal is returned and not raised, because its record must be committed.

    Only a reload keeps what was added or removed by hand: nobody chose that moment to undo it.
    """
    try:
        change = lists.replace(db, site, new, source, is_reload=source.way is Way.WATCH, guarded=not confirmed)
    except lists.RemovesTooMany as cause:
        return refusals.record(db, site, source, f"{source.file or 'The new list'} was not taken: {cause}.", new)
    refusals.drop_held(db, site)  # confirming it now would undo a newer list
    return change


def newer_in_force(db: Connection, site: str, file: FileOutline | None) -> ListChange | None:
    """The list as it stands, if this is the file that was last taken and somebody has changed the list since."""
    sites.get(db, site, lock=True)
    taken, newer = lists.followed(db, site)
    if not (newer and taken and file and taken.fingerprint == file.fingerprint):
        return None
    last = lists.latest(db, site) or newer
    warning = (
        f"the file is unchanged since it was last taken, so version {newer.version} of the list, from {newer.source},"
        " stays in force. To go back to the file, import it"
    )
    return ListChange(last.version, last.numbers, warnings=(warning,))


@long_work()
def take_watched(
    db: Connection, site: Site, watch: Watch, found: ParseReport, source: ListSource
) -> ListChange | Refusal:
    """Take a watched file's content. One that seems cut short only adds, and what it lacks waits to be confirmed."""
    new, listed = as_list(found, site.zone), lists.expected(db, site.name)
    assert new.file
    is_doubted = (
        watch.judged is not None  # a file that has just been named is not compared with another's list
        and 2 * len(listed - new.numbers) <= len(listed)  # or it is refused outright
        and seems_cut_short(found.numbers, new.file, listed, lists.followed(db, site.name)[0], watch.short)
    )
    if not is_doubted:
        if isinstance(verdict := replace(db, site.name, new, source), ListChange):
            list_watches.set_state(db, site.name, short=None)
        return verdict
    why = (
        f"{source.file} may be cut short: it lacks {len(listed - new.numbers):,} of the {len(listed):,} listed numbers,"
        " and does not end as it did. They stay listed until a whole file comes."
    )
    is_alarming = len(new.numbers) < USUAL_SHARE * len(listed)
    warnings = new.warnings if is_alarming else (*new.warnings, why)
    change = lists.add_part(db, site.name, dataclasses.replace(_without_cut_house(new), warnings=warnings), source)
    refusal = refusals.record(db, site.name, source, why, new)
    list_watches.set_state(db, site.name, short=new.file)
    return refusal if is_alarming else change


def _without_cut_house(part: AwbList) -> AwbList:
    """The list without a house in which its file stops: with no check digit, half of one looks as good as a whole."""
    if not part.file or part.file.has_line_end or passes_check_digit(last := part.file.last, named(part.formats)):
        return part
    numbers = part.numbers - {last}
    formats = tuple(one.name for one in named(part.formats) if any(map(one.fits, numbers)))
    return dataclasses.replace(part, numbers=numbers, formats=formats)


def state(db: Connection, site: str) -> ListState:
    watch, refusal = list_watches.get(db, site), refusals.last(db, site)
    watched = WatchedFile(watch.path, watch.unreachable or watch.trouble) if watch else None
    if not (last := lists.latest(db, site)):
        return ListState(site, 0, 0, None, None, (), watched, refusal)
    age = max(0, int((now() - last.imported_at).total_seconds()))
    return ListState(
        site,
        last.version,
        last.numbers,
        age,
        last.source,
        last.warnings,
        watched,
        refusal,
        list_formats.of_numbers(db, site, last.version),
    )
