"""Placing and lifting legal holds."""

from sqlalchemy import Connection

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import new_id, now
from awbflow.domain.outcomes import Status
from awbflow.domain.retention import Extent, Subject
from awbflow.infra.ports import Ports
from awbflow.retention import awb_input, erasure_store, hold_store, journal
from awbflow.retention.hold_store import Hold
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions, tombstones


def place(ports: Ports, subject: Subject, by: str, why: str) -> Hold:
    """Places a hold. A shipment can be held before any of its paperwork has come."""
    hold = Hold(new_id(), subject, _reason(why), by, now())
    with ports.database.transaction() as db:
        sites.get(db, subject.site, lock=True)
        if tombstones.is_site_erased(db, subject.site) and not _is_being_erased(db, subject.site):
            raise Refused(f"Site {subject.site} has been erased.")
        if subject.extent is Extent.SUBMISSION:
            if not submissions.exists(db, subject.site, subject.name):
                raise Refused(f"Site {subject.site} has no submission {subject.name!r}.")
            if submissions.get(db, subject.site, subject.name).status == Status.ERASED:
                raise Refused(f"Submission {subject.name} has been erased.")
        if fault := fault_of(db, subject):
            raise Refused(fault)
        same = (one for one in hold_store.active(db, subject.site) if (one.subject, one.why) == (subject, hold.why))
        if earlier := next((one for one in same if one.placed_by == by), None):
            hold = earlier
        else:
            hold_store.add(db, hold)
    journal.write_hold(ports.objects, hold)
    return hold


def lift(ports: Ports, site: str, hold_id: str, by: str, why: str) -> Hold:
    with ports.database.reading() as db:
        hold = next((one for one in hold_store.active(db, site) if one.id == hold_id), None)
    if hold is None:
        raise Refused(f"Site {site} has no standing hold {hold_id!r}.")
    why = _reason(why)
    journal.remove_hold(ports.objects, hold.id)
    with ports.database.transaction() as db:
        hold_store.lift(db, hold, by, why)
    return hold


def fault_of(db: Connection, subject: Subject) -> str | None:
    """Why a hold on it protects nothing, and never will. Release 0.1.0 stored such holds."""
    return awb_input.fault_of(db, subject.site, subject.name) if subject.extent is Extent.SHIPMENT else None


def awaits_paperwork(db: Connection, subject: Subject) -> bool:
    return subject.extent is Extent.SHIPMENT and not awb_input.has_paperwork(db, subject.site, subject.name)


def warning_for(db: Connection, subject: Subject) -> str | None:
    """What to say beside a hold that has nothing to protect."""
    if fault := fault_of(db, subject):
        return f"It protects nothing. {fault} Place a hold on the right number, and lift this one."
    if awaits_paperwork(db, subject):
        return "Nothing is filed under this number yet. Whatever comes for it is held."
    return None


def _is_being_erased(db: Connection, site: str) -> bool:
    """Whether one of the site's erasures is unfinished. A hold then saves what is left."""
    return bool(erasure_store.ordered(db, site, 1, tables.erasures.c.finished_at.is_(None)))


def _reason(why: str) -> str:
    if not (reason := as_text(why).strip()):
        raise Refused("Say why, such as with the matter's reference.")
    return reason
