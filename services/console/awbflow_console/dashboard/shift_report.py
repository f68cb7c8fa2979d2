"""The route for the shift report."""

from datetime import UTC, datetime, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from awbflow.decisions import results
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow_console import paths
from awbflow_console.auth import Viewer
from awbflow_console.dashboard import shift_totals
from awbflow_console.dashboard.shift_totals import FileOutcome

router = APIRouter(prefix=paths.SITE)
SHIFT = timedelta(hours=8)
_YEARS = range(2000, 3000)


@router.get("/report")
def report(req: Viewer, since: Annotated[str, Query(alias="from")] = "", until: str = "") -> HTMLResponse:
    site, soon = req.site, now().replace(second=0, microsecond=0) + timedelta(minutes=1)
    end = _parse_time(until, site) if until else soon
    start = _parse_time(since, site) if since else end - SHIFT
    if start >= end:
        raise Refused("The report must end after it starts. Go back, and change one of the times.")
    with req.database.reading() as db:
        totals, work = shift_totals.totals(db, site.name, start, end), shift_totals.work(db, site.name, start, end)
        lost = shift_totals.unaccounted_for(db, site.name, start, end) if totals.fates[FileOutcome.LOST] else []
        strays = results.several(db, site.name, lost)
    today = site.local(now()).date()
    spans = {
        "Last 8 hours": (soon - SHIFT, soon),
        "Today": site.span_of(today),
        "Yesterday": site.span_of(today - timedelta(days=1)),
    }
    times = {"start": start, "end": end, "made_at": now(), "spans": spans}
    return req.page("centre/report.html", totals=totals, work=work, strays=strays, Fate=FileOutcome, **times)


def _parse_time(typed: str, site: Site) -> datetime:
    """Parses a time, in the site's zone unless it names another."""
    try:
        time = datetime.fromisoformat(typed)
    except ValueError:
        time = None
    if time is None or time.year not in _YEARS:
        raise Refused(f"{typed[:40]!r} is no time. Write it as in 2031-01-31 16:00.")
    return (time.replace(tzinfo=ZoneInfo(site.zone)) if site.zone and not time.tzinfo else time).astimezone(UTC)
