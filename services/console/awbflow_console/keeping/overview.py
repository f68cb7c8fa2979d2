"""The route for the Data page: a site's holds, erasures and retention periods."""

from fastapi import APIRouter, Response
from pydantic import AwareDatetime

from awbflow.db import erasures, holds, tables, tombstones
from awbflow.domain.keeping import Extent
from awbflow.keeping import holding
from awbflow_console.keeping.subjects import DATA, names_of
from awbflow_console.visits import Supervisor

router = APIRouter(prefix=DATA)
ROWS = 25


@router.get("")
def overview(req: Supervisor, before: AwareDatetime | None = None) -> Response:
    site, older = req.site.name, [tables.erasures.c.ordered_at < before] if before else []
    with req.database.reading() as db:
        standing, ordered = holds.active(db, site), erasures.ordered(db, site, ROWS + 1, *older)
        names = names_of(db, site, [one.subject.name for one in standing if one.subject.extent is Extent.SUBMISSION])
        warnings = {one.id: holding.warning_for(db, one.subject) for one in standing}
        faulty = {one.id for one in standing if warnings[one.id] and holding.fault_of(db, one.subject)}
        is_erased = tombstones.is_site_erased(db, site)
    further = req.at("/data", before=ordered[ROWS - 1].ordered_at.isoformat()) if len(ordered) > ROWS else None
    shown = {"holds": standing[::-1], "names": names, "erasures": ordered[:ROWS], "further": further}
    return req.page("keeping/overview.html", is_erased=is_erased, warnings=warnings, faulty=faulty, **shown)
