"""Listed shipments that have no paperwork filed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select, tuple_

from awbflow.db.tables import filings, list_entries as entries, submissions
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.sites import policies

SCAN_LIMIT = 3000
"""For one page, so that a list whose paperwork is all there costs no more than one whose is not."""


class Due(StrEnum):
    COMING = "coming"
    MISSED = "missed"
    NEVER = "never"


@dataclass(frozen=True)
class Page:
    awbs: list[str]
    goes_on_after: tuple[int, str] | None
    """A cut-off and a number, unless the end has been reached."""


def find(db: Connection, site: Site, due: Due, most: int, after: tuple[int, str] | None = None) -> Page:
    """A page of listed shipments that have no paperwork, the nearest cut-off first."""
    query, order = _listed(site, due, after)
    some = query.order_by(*order(entries.c)).limit(SCAN_LIMIT).subquery()
    bare = select(some).where(_has_no_filing(db, site, some.c.awb)).order_by(*order(some.c))
    rows = db.execute(bare.limit(most + 1)).all()
    ends = db.execute(query.order_by(*order(entries.c)).offset(SCAN_LIMIT - 1).limit(2)).all()
    last = rows[most - 1] if len(rows) > most else ends[0] if len(ends) == 2 else None
    return Page([row.awb for row in rows[:most]], (last.cut_off or 0, last.awb) if last else None)


def has_cut_offs(db: Connection, site: Site) -> bool:
    timed = _live(site).where(entries.c.cut_off.is_not(None))
    return db.scalar(timed.order_by(entries.c.cut_off).limit(1)) is not None


def count_near_cut_off(db: Connection, site: Site, most: int) -> int:
    soon = int(now().timestamp()) + 60 * site.urgent_within_minutes
    query, order = _listed(site, Due.COMING, None)
    near = query.where(entries.c.cut_off <= soon).order_by(*order(entries.c)).limit(SCAN_LIMIT).subquery()
    bare = select(near).where(_has_no_filing(db, site, near.c.awb)).limit(most)
    return db.scalar(select(func.count()).select_from(bare.subquery())) or 0


def look_back_start(db: Connection, site: Site) -> datetime:
    """The start of the look-back window. Numbers get reused, so earlier paperwork is another shipment's."""
    return now() - timedelta(days=policies.in_force(db, site.name, now()).policy.duplicates.look_back_days)


def _live(site: Site) -> Select[Any]:
    return select(entries.c.awb, entries.c.cut_off).filter_by(site=site.name, removed_in=None)


def _listed(site: Site, due: Due, after: tuple[int, str] | None) -> tuple[Select[Any], Any]:
    cut_off, place, present = entries.c.cut_off, tuple_(entries.c.cut_off, entries.c.awb), int(now().timestamp())
    if due is Due.NEVER:
        return _live(site).where(cut_off.is_(None), entries.c.awb > (after[1] if after else "")), lambda c: [c.awb]
    timed = _live(site).where(cut_off.is_not(None))
    if due is Due.COMING:
        return timed.where(place > (after or (present, ""))), lambda c: [c.cut_off, c.awb]
    return timed.where(place < (after or (present, ""))), lambda c: [c.cut_off.desc(), c.awb.desc()]


def _has_no_filing(db: Connection, site: Site, awb: ColumnElement[str]) -> ColumnElement[bool]:
    """Whether nothing is filed under the AWB. Not NOT EXISTS, which might be turned into a scan of all filings."""
    filed = select(filings.c.id).filter_by(site=site.name, awb=awb, withdrawn_at=None).join(submissions)
    return filed.where(submissions.c.received_at >= look_back_start(db, site)).limit(1).scalar_subquery().is_(None)
