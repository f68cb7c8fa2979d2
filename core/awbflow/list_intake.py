"""Replacing a site's list, with the guard against one that has lost most of its numbers."""

import time
from contextlib import closing
from dataclasses import dataclass
from threading import BoundedSemaphore
from typing import BinaryIO

from sqlalchemy import Connection

from awbflow.db import list_refusals, list_watches, lists, sites
from awbflow.db.database import Database
from awbflow.db.list_refusals import Refusal
from awbflow.db.lists import ListChange
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.limits import Limits
from awbflow.domain.listing import AwbList, Layout, ListSource, Way
from awbflow.domain.sites import Site
from awbflow.listfile import ListReader, as_list

_POLL_SECONDS = 0.1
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


def read(content: BinaryIO, name: str, layout: Layout, site: Site, limits: Limits) -> AwbList:
    with _reads, closing(ListReader(limits)) as reader:
        return as_list(reader.read(content, name, layout, site.list_formats), site.zone)


def replace(
    db: Connection, site: str, new: AwbList, source: ListSource, *, confirmed: bool = False
) -> ListChange | Refusal:
    """A refusal is returned and not raised, because its record must be committed.

    Only a reload keeps the numbers that were added by hand: nobody chose that moment to drop them.
    """
    try:
        change = lists.replace(db, site, new, source, keep_added=source.way is Way.WATCH, guarded=not confirmed)
    except lists.RemovesMost as cause:
        return list_refusals.record(db, site, source, f"{source.file or 'The new list'} was not taken: {cause}.", new)
    list_refusals.drop_held(db, site)  # confirming it now would undo a newer list
    return change


def confirm(db: Connection, site: str, confirm_id: str | None) -> ListChange:
    sites.get(db, site, lock=True)
    refusal = list_refusals.last(db, site)
    if not (refusal and refusal.confirm_id):
        raise Refused(f"No list of site {site} is waiting to be confirmed.")
    if confirm_id not in (None, refusal.confirm_id):
        raise Refused(f"Another list has been refused since, and waits as {refusal.confirm_id}. {refusal.why}")
    change = replace(db, site, list_refusals.held(db, site), refusal.source, confirmed=True)
    assert isinstance(change, ListChange)
    if refusal.source.way is Way.WATCH:
        list_watches.note(db, site, trouble=None)
    return change


def await_reload(database: Database, site: str, before: int, seconds: float) -> ListChange | Refusal | None:
    """What ingress makes of the watched file, having been asked at version `before`. None if it has yet to answer."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with database.reading() as db:
            if not (watch := list_watches.get(db, site)):
                raise Refused(f"Site {site} watches no list: see awbflow awbs watch.")
            if not watch.is_asked:
                refusal, last = list_refusals.last(db, site), lists.latest(db, site)
                if refusal and (watch.unreachable or watch.trouble):
                    return refusal
                assert last
                return last if last.version > before else ListChange(last.version, last.numbers, warnings=last.warnings)
        time.sleep(_POLL_SECONDS)
    return None


def state(db: Connection, site: str) -> ListState:
    watch, refusal = list_watches.get(db, site), list_refusals.last(db, site)
    watched = WatchedFile(watch.path, watch.unreachable or watch.trouble) if watch else None
    if not (last := lists.latest(db, site)):
        return ListState(site, 0, 0, None, None, (), watched, refusal)
    age = max(0, int((now() - last.imported_at).total_seconds()))
    return ListState(site, last.version, last.numbers, age, last.source, last.warnings, watched, refusal)
