"""Routes for the Data page: a site's holds, erasures and retention periods."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from msgspec import structs
from pydantic import AwareDatetime

from awbflow.db import tables
from awbflow.domain.retention import Extent, Retention
from awbflow.operations import sites as site_ops
from awbflow.retention import erasure_store, hold_store, holds
from awbflow.submissions import tombstones
from awbflow_console.auth import Administrator, Supervisor
from awbflow_console.retention.subjects import DATA, names_of

router = APIRouter(prefix=DATA)
ROWS = 25
_Period = Annotated[int, Form()]
_Years = Annotated[int | None, Form()]  # left empty, it is None: forever


@router.get("")
def overview(req: Supervisor, before: AwareDatetime | None = None) -> Response:
    site, older = req.site.name, [tables.erasures.c.ordered_at < before] if before else []
    with req.database.reading() as db:
        standing, ordered = hold_store.active(db, site), erasure_store.ordered(db, site, ROWS + 1, *older)
        names = names_of(db, site, [one.subject.name for one in standing if one.subject.extent is Extent.SUBMISSION])
        warnings = {one.id: holds.warning_for(db, one.subject) for one in standing}
        faulty = {one.id for one in standing if warnings[one.id] and holds.fault_of(db, one.subject)}
        is_erased = tombstones.is_site_erased(db, site)
    further = req.at("/data", before=ordered[ROWS - 1].ordered_at.isoformat()) if len(ordered) > ROWS else None
    shown = {"holds": standing[::-1], "names": names, "erasures": ordered[:ROWS], "further": further}
    return req.page("keeping/overview.html", is_erased=is_erased, warnings=warnings, faulty=faulty, **shown)


@router.post("/retention")
def change_periods(
    req: Administrator,
    derivative_days: _Period,
    batch_days: _Period,
    original_years: _Years = None,
    decision_years: _Years = None,
    sure: Annotated[bool, Form()] = False,
) -> Response:
    """Changes the retention periods. It asks first if that would remove what cannot be made again."""
    new = Retention(derivative_days, batch_days, original_years, decision_years)
    try:
        with req.database.transaction() as db:
            changed = site_ops.set_retention(db, req.site.name, new, req.actor, sure=sure)
    except site_ops.WouldRemove as going:
        return req.page("keeping/shorten.html", periods=structs.asdict(new), **vars(going))
    return req.redirect(req.at("/data"), "The periods are changed." if changed else "Those are the periods already.")
