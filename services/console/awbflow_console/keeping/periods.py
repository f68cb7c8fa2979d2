"""Changing how long a site keeps things. A change that would remove what cannot be made again is asked about first."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from msgspec import structs
from sqlalchemy import ColumnElement, Connection, func, select

from awbflow.db import sites
from awbflow.db.tables import submissions
from awbflow.domain.ids import now
from awbflow.domain.keeping import Retention, years_before
from awbflow.domain.outcomes import Status
from awbflow_console.keeping.subjects import DATA
from awbflow_console.visits import Administrator

router = APIRouter(prefix=DATA)
_Period = Annotated[int, Form()]
_FILE = submissions.c


@router.post("/retention")
def change(
    desk: Administrator,
    derivative_days: _Period,
    batch_days: _Period,
    original_years: _Period,
    decision_years: _Period,
    sure: Annotated[bool, Form()] = False,
) -> Response:
    (new := Retention(derivative_days, batch_days, original_years, decision_years)).check()
    with desk.database.transaction() as db:
        site = sites.get(db, desk.site.name, lock=True)
        old, periods = site.retention, structs.asdict(new)
        originals = _falling_due(db, site.name, old.original_years, original_years, _FILE.original.is_not(None))
        records = _falling_due(db, site.name, old.decision_years, decision_years, _FILE.status != Status.ERASED)
        if (originals or records) and not sure:
            return desk.page("keeping/shorten.html", periods=periods, originals=originals, records=records)
        if changed := {f"retention.{name}": one for name, one in periods.items() if one != getattr(old, name)}:
            sites.change(db, structs.replace(site, retention=new))
            desk.record(db, "retention.set", changed=changed)
    return desk.done(desk.at("/data"), "The periods are changed." if changed else "Those are the periods already.")


def _falling_due(db: Connection, site: str, old_years: int, new_years: int, which: ColumnElement[bool]) -> int:
    start, end = (years_before(now(), years) for years in (old_years, new_years))
    between = _FILE.site == site, _FILE.received_at >= start, _FILE.received_at < end
    return db.scalar(select(func.count()).where(*between, which)) or 0
