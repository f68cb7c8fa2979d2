"""The route for the Data page: a site's holds, erasures and retention periods."""

from fastapi import APIRouter, Response
from pydantic import AwareDatetime

from awbflow.db import tables
from awbflow.domain.retention import Extent
from awbflow.retention import erasure_store, hold_store, holds
from awbflow.submissions import tombstones
from awbflow_console.auth import Supervisor
from awbflow_console.retention.subjects import DATA, names_of

router = APIRouter(prefix=DATA)
ROWS = 25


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
