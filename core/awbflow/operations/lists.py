"""Replaces, confirms, adds to, removes from and reloads a site's list."""

import time
from collections.abc import Set

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.db.database import Database
from awbflow.db.time_limits import long_work
from awbflow.domain.errors import Refused
from awbflow.domain.shipment_list import AwbList, ListSource, Way
from awbflow.lists import list_import, list_watches, refusals, store as lists
from awbflow.lists.refusals import Refusal
from awbflow.lists.store import ListChange
from awbflow.sites import store as sites

_POLL_SECONDS = 0.1


def submit(
    db: Connection, site: str, new: AwbList | str, source: ListSource, by: str, *, confirmed: bool = False
) -> ListChange | Refusal:
    """Replaces the list, or records its refusal. `new` is the list, or the reason why it could not be read."""
    verdict = (
        refusals.record(db, site, source, new)
        if isinstance(new, str)
        else list_import.replace(db, site, new, source, confirmed=confirmed)
    )
    outcome = {"version": verdict.version} if isinstance(verdict, ListChange) else {"held": verdict.confirm_id}
    audit.record(db, site, by, "list.submitted", confirmed=confirmed, **outcome)
    return verdict


def confirm(db: Connection, site: str, confirm_id: str | None, by: str) -> ListChange:
    """Takes exactly the list that was refused: the one of that id, or with None the last."""
    sites.get(db, site, lock=True)
    refusal = refusals.last(db, site)
    if not (refusal and refusal.confirm_id):
        raise Refused(f"No list of site {site} is waiting to be confirmed.")
    if confirm_id not in (None, refusal.confirm_id):
        raise Refused(f"Another list has been refused since, and waits as {refusal.confirm_id}. {refusal.why}")
    change = list_import.replace(db, site, refusals.held(db, site), refusal.source, confirmed=True)
    assert isinstance(change, ListChange)
    if refusal.source.way is Way.WATCH:
        list_watches.set_state(db, site, trouble=None, short=None)
    audit.record(db, site, by, "list.confirmed", confirm_id=refusal.confirm_id, version=change.version)
    return change


@long_work()
def add(db: Connection, site: str, more: AwbList, source: ListSource, by: str) -> ListChange:
    change = lists.add(db, site, more, source)
    audit.record(db, site, by, "list.added_to", version=change.version, numbers=len(more.numbers))
    return change


def remove(db: Connection, site: str, awbs: Set[str], way: Way, by: str) -> ListChange:
    change = lists.remove(db, site, awbs, ListSource(way))
    audit.record(db, site, by, "list.removed_from", version=change.version, awbs=sorted(awbs))
    return change


def ask_for_reload(database: Database, site: str, by: str, seconds: float) -> ListChange | Refusal | None:
    """Asks ingress to read the watched file, which may be mounted nowhere else. None if it has yet to answer."""
    with database.transaction() as db:
        before = lists.current_version(db, site)
        list_watches.request_reload(db, site)
        audit.record(db, site, by, "list.reloaded")
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with database.reading() as db:
            if not (watch := list_watches.get(db, site)):
                raise Refused(f"Site {site} watches no list: see awbflow awbs watch.")
            if not watch.is_asked:
                refusal, last = refusals.last(db, site), lists.latest(db, site)
                if refusal and (watch.unreachable or watch.trouble):
                    return refusal
                assert last
                return last if last.version > before else ListChange(last.version, last.numbers, warnings=last.warnings)
        time.sleep(_POLL_SECONDS)
    return None
