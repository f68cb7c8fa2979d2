"""The search route: one box for an AWB, a file's name or an id."""

from contextlib import suppress
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response
from sqlalchemy import Connection, select

from awbflow.batches import store as batches
from awbflow.db.tables import filings, list_entries
from awbflow.decisions import results
from awbflow.decisions.results import Search
from awbflow.domain.formats import canonical
from awbflow.domain.outcomes import Status
from awbflow.lists.parse.cells import text_of
from awbflow.retention import awb_input
from awbflow.submissions import shipment_search, store as submissions
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, Viewer
from awbflow_console.dashboard import name_search, shipment_status
from awbflow_console.dashboard.typed_numbers import numbers_in

router = APIRouter(prefix=paths.SITE)
MOST_FILES = 50
MOST_SHIPMENTS = 20


@router.get("/search")
def search(
    req: Viewer,
    q: Annotated[str, Query(max_length=1000)] = "",
    before: Annotated[int | None, Query(gt=0, lt=2**63)] = None,
    status: Status | None = None,
    after: UUID | None = None,
) -> Response:
    """Finds shipments, files and batches. With nothing to look for, it lists the latest files."""
    typed, site = text_of(q).strip('"'), req.site.name  # Windows copies a path in quotes
    with req.database.reading() as db:
        if not typed:
            found = results.newest(db, site, Search(status=status), MOST_FILES + 1, str(after) if after else None)
            older = req.at("/search", status=status, after=found[-2].id) if len(found) > MOST_FILES else None
            return req.page("centre/latest.html", found=found[:MOST_FILES], chosen=status, older=older)
        if path := _path_for_id(db, req, typed):
            return req.redirect(path)
        awbs = [] if before else numbers_in(typed, req.site.formats).awbs
        if not (before or awbs) and (number := canonical(typed)) and awb_input.is_known(db, site, number):
            awbs = [number]  # its format has left the list
        masters = dict(db.execute(shipment_search.masters(site, awbs)).all())
        awbs = list(dict.fromkeys([*masters.values(), *awbs]))
        similar = [] if before or awbs else _partial_matches(db, site, typed)
        shipments = shipment_status.of(db, req.site, awbs or similar[:MOST_SHIPMENTS])
        of_houses = [house for one in shipments[:1] if len(awbs) == 1 for house in one.links.houses]
        shipments += shipment_status.of(db, req.site, of_houses[:MOST_SHIPMENTS])
        filed = select(filings.c.submission_id).filter_by(site=site, withdrawn_at=None).where(filings.c.awb.in_(awbs))
        theirs = [*db.scalars(filed), *(case for one in shipments if one.awb in awbs for case in one.cases)]
        by_name = name_search.find(db, site, typed, MOST_FILES, before)
        found = results.several(db, site, [*sorted(theirs)[-MOST_FILES:], *by_name.ids])
    are_more = {
        "most": MOST_FILES,
        "more_shipments": len(similar) > MOST_SHIPMENTS,
        "more_files": len(theirs) > MOST_FILES,
    }
    shown = {"states": shipments, "found": found, "by_name": by_name, "masters": masters}
    return req.page("centre/search.html", q=typed, **shown, **are_more)


def _path_for_id(db: Connection, req: SiteRequest, typed: str) -> str | None:
    """The page of the submission or batch that this is the id of."""
    with suppress(ValueError):
        typed = str(UUID(typed))
    if submissions.exists(db, req.site.name, typed):
        return req.at(f"/submissions/{typed}")
    batch = batches.find(db, req.site.name, typed)
    return req.at(f"/batches/{batch.id}") if batch else None


def _partial_matches(db: Connection, site: str, typed: str) -> list[str]:
    """Listed AWBs that end or start with these characters, since people often give only a part."""
    if not (part := canonical(typed)):
        return []
    awb = list_entries.c.awb
    listed = select(awb).filter_by(site=site, removed_in=None).where(awb.endswith(part) | awb.startswith(part))
    return list(db.scalars(listed.order_by(awb.endswith(part).desc(), awb).limit(MOST_SHIPMENTS + 1)))
