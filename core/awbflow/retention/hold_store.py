"""Stores legal holds, and finds what they cover: whole families, also of files that arrive later.

Placing one and removing anything both take the site's lock, so nothing goes once a hold has been answered for.
"""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select, update

from awbflow.audit import store as audit
from awbflow.db import statements
from awbflow.db.tables import filings, holds, submissions
from awbflow.domain.ids import now
from awbflow.domain.retention import Extent, Subject
from awbflow.sites import store as sites
from awbflow.submissions import families, shipment_search, unaided


@dataclass(frozen=True)
class Hold:
    id: str
    subject: Subject
    why: str
    placed_by: str
    placed_at: datetime


@dataclass(frozen=True)
class Coverage:
    """What a site's holds cover at one time."""

    whole_site: Hold | None
    by_root: dict[str, Hold]

    def of(self, root: str) -> Hold | None:
        return self.whole_site or self.by_root.get(root)


def add(db: Connection, hold: Hold) -> bool:
    """Records a hold. False if it is known, even as lifted."""
    sites.get(db, hold.subject.site, lock=True)
    row = {name: value for name, value in (vars(hold) | vars(hold.subject)).items() if name != "subject"}
    if is_new := statements.add_if_new(db, holds, row) is not None:
        _record(db, hold, hold.placed_by, "hold.placed", hold.why)
    return is_new


def lift(db: Connection, hold: Hold, by: str, why: str) -> None:
    if db.execute(update(holds).filter_by(id=hold.id, lifted_at=None).values(lifted_at=now(), why="")).rowcount:
        _record(db, hold, by, "hold.lifted", why)


def active(db: Connection, site: str) -> list[Hold]:
    found = db.execute(select(holds).filter_by(site=site, lifted_at=None).order_by(holds.c.placed_at))
    return [
        Hold(row.id, Subject(site, Extent(row.extent), row.name), row.why, row.placed_by, row.placed_at)
        for row in found
    ]


def coverage(db: Connection, site: str, *, lock: bool = False) -> Coverage:
    """What a site's holds cover. A shipment's includes what was once filed under it, and cases that show its number."""
    sites.get(db, site, lock=lock)
    whole_site, by_root = None, dict[str, Hold]()
    for hold in active(db, site):
        ids = {name := hold.subject.name}
        if hold.subject.extent is Extent.SITE:
            whole_site = hold
        elif hold.subject.extent is Extent.SHIPMENT:
            ids = set(db.scalars(select(filings.c.submission_id).filter_by(site=site, awb=name)))
            ids |= set(db.scalars(shipment_search.submission_ids(site, name)))  # a piece's are under its master
            ids |= {one for _, one in db.execute(shipment_search.in_review(site, [name], with_unaided=True))}
            if hidden := unaided.among(db, ids):
                by_root = dict.fromkeys(families.roots_of(db, site, hidden), _unnamed(site)) | by_root
                ids -= hidden
        by_root |= dict.fromkeys(families.roots_of(db, site, ids), hold)
    return Coverage(whole_site, by_root)


def held_ids(db: Connection, found: Coverage) -> set[str]:
    """The submissions that are held by name or by shipment."""
    members = select(submissions.c.id).where(submissions.c.root_id.in_(found.by_root))
    return {*found.by_root, *db.scalars(members)} if found.by_root else set()


def _unnamed(site: str) -> Hold:
    """Stands for a hold that covers an unaided case by the number in it, and has no id."""
    return Hold("", Subject(site, Extent.SHIPMENT, "(number withheld until the case is decided)"), "", "", now())


def _record(db: Connection, hold: Hold, by: str, action: str, why: str) -> None:
    subject = hold.subject
    audit.record(db, subject.site, by, action, subject.name, hold=hold.id, extent=subject.extent, why=why)
