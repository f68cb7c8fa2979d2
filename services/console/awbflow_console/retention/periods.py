"""The route that changes retention periods. It asks first if that would remove what cannot be made again."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from msgspec import structs

from awbflow.domain.retention import Retention
from awbflow.retention.period_change import falling_due
from awbflow.sites import store as sites
from awbflow_console.auth import Administrator
from awbflow_console.retention.subjects import DATA

router = APIRouter(prefix=DATA)
_Period = Annotated[int, Form()]
_Years = Annotated[int | None, Form()]  # left empty, it is None: forever


@router.post("/retention")
def change(
    req: Administrator,
    derivative_days: _Period,
    batch_days: _Period,
    original_years: _Years = None,
    decision_years: _Years = None,
    sure: Annotated[bool, Form()] = False,
) -> Response:
    (new := Retention(derivative_days, batch_days, original_years, decision_years)).check()
    with req.database.transaction() as db:
        site = sites.get(db, req.site.name, lock=True)
        old, periods = site.retention, structs.asdict(new)
        originals, records = falling_due(db, site, new)
        if (originals or records) and not sure:
            return req.page("keeping/shorten.html", periods=periods, originals=originals, records=records)
        if changed := {f"retention.{name}": one for name, one in periods.items() if one != getattr(old, name)}:
            sites.change(db, structs.replace(site, retention=new))
            req.record(db, "retention.set", changed=changed)
    return req.redirect(req.at("/data"), "The periods are changed." if changed else "Those are the periods already.")
