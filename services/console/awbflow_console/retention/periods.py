"""The route that changes retention periods. It asks first if that would remove what cannot be made again."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from msgspec import structs

from awbflow.domain.retention import Retention
from awbflow.operations import sites as site_ops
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
    new = Retention(derivative_days, batch_days, original_years, decision_years)
    try:
        with req.database.transaction() as db:
            changed = site_ops.set_retention(db, req.site.name, new, req.actor, sure=sure)
    except site_ops.WouldRemove as going:
        return req.page("keeping/shorten.html", periods=structs.asdict(new), **vars(going))
    return req.redirect(req.at("/data"), "The periods are changed." if changed else "Those are the periods already.")
