"""Placing and lifting legal holds."""

from sqlalchemy import Connection

from awbflow.db import erasures, holds, sites, submissions, tables, tombstones
from awbflow.db.holds import Hold
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import new_id, now
from awbflow.domain.keeping import Extent, Subject
from awbflow.domain.outcomes import Status
from awbflow.keeping import ledger
from awbflow.ports import Ports


def place(ports: Ports, subject: Subject, by: str, why: str) -> Hold:
    """A shipment can be held before any of its paperwork has come."""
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
        holds.add(db, hold)
    ledger.write_hold(ports.objects, hold)
    return hold


def lift(ports: Ports, site: str, hold_id: str, by: str, why: str) -> Hold:
    with ports.database.reading() as db:
        hold = next((one for one in holds.standing(db, site) if one.id == hold_id), None)
    if hold is None:
        raise Refused(f"Site {site} has no standing hold {hold_id!r}.")
    why = _reason(why)
    ledger.remove_hold(ports.objects, hold.id)
    with ports.database.transaction() as db:
        holds.lift(db, hold, by, why)
    return hold


def _is_being_erased(db: Connection, site: str) -> bool:
    """A hold then saves what is left."""
    return bool(erasures.ordered(db, site, 1, tables.erasures.c.finished_at.is_(None)))


def _reason(why: str) -> str:
    if not (reason := as_text(why).strip()):
        raise Refused("Say why, such as with the matter's reference.")
    return reason
