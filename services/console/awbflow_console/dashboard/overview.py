"""Routes for a site's overview page. Its figures are cached for a few seconds, however many watch it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from sqlalchemy import Connection, select

from awbflow.actions import folder_faults
from awbflow.db.tables import submissions
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.domain.topology import STAGES, Enrichment
from awbflow.enrichment import jobs
from awbflow.infra.settings import Settings
from awbflow.lists import list_watches, store as lists
from awbflow.operations import backlogs
from awbflow.queue import dead_letters, lag
from awbflow.submissions import tombstones
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, Viewer
from awbflow_console.dashboard import charts, missing_paperwork, throughput
from awbflow_console.dashboard.cache import TtlCache

router = APIRouter(prefix=paths.SITE)
MOST_COUNTED = 100
"""Of things that need attention."""
_SLOW = timedelta(minutes=5)
_AGES = {"< 15 min": 15, "< 1 h": 60, "< 4 h": 240, "< 1 d": 1440}


class Flow:
    """How much waits at each stage of a site, and since when."""

    def __init__(self, db: Connection, site: str) -> None:
        self.reading = backlogs.UNDECIDED.of(db, site=site)
        turns = Counter[str]()
        for wait in lag.by_site(db, site):
            if words := STAGES[wait.stage].waits:
                turns[words] += wait.events
        self.turns = +turns
        """Of those being read: how many wait in line, by what for."""

        bounds = [timedelta(minutes=age) for age in _AGES.values()]
        self.review, self.urgent_cases, within = backlogs.cases_within(db, site, bounds)
        ages = [upto - before for before, upto in zip([0, *within], [*within, self.review.count], strict=True)]
        self.review_ages = dict(zip([*_AGES, "Older"], ages, strict=True))

        self.screening = backlogs.unscreened(db, site)
        self.batching = backlogs.UNBATCHED.of(db, site=site)
        self.building = backlogs.UNBUILT.of(db, site=site)
        self.delivering = backlogs.DELIVERIES.of(db, site=site)


@dataclass(frozen=True)
class Figures:
    at: datetime
    flow: Flow
    periods: list[throughput.Period]
    has_files: bool
    listed: lists.Version | None
    list_trouble: str | None
    dead_letters: int
    near_cut_off: int
    """Shipments without paperwork."""
    unfetched: int
    """Documents that paperless has failed to give for too long."""
    is_tagging_stuck: bool
    unreachable_targets: list[str]
    is_hot_folder_unreachable: bool


FIGURES = TtlCache[Figures](seconds=3)


@router.get("")
def overview(req: Viewer) -> HTMLResponse:
    with req.database.reading() as db:
        is_erased = tombstones.is_site_erased(db, req.site.name)
    return req.page("keeping/erased_site.html") if is_erased else _page(req, "centre/overview.html")


@router.get("/figures")
def figures(req: Viewer) -> HTMLResponse:
    """The parts of the overview that its script refreshes."""
    return _page(req, "centre/figures.html")


def _page(req: SiteRequest, template: str) -> HTMLResponse:
    def count(last: Figures | None) -> Figures:
        with req.database.reading() as db:
            return _count(db, req.site, req.app.settings, last)

    found = FIGURES.get(req.database, req.site.name, count)
    periods, ages = found.periods, found.flow.review_ages
    times = [f"{req.site.local(one.start):%H:%M}" for one in periods]
    touchless, held = [one.touchless for one in periods], [one.decided - one.touchless for one in periods]
    took = {"Median": [one.within(0.5) for one in periods], "95% within": [one.within(0.95) for one in periods]}
    drawn = {
        "decided": charts.of_counts(times, {"Filed": touchless, "Held": held}),
        "touchless": charts.of_percents(times, {"Touchless": [one.touchless_percent for one in periods]}),
        "latency": charts.of_seconds(times, took),
        "ages": charts.of_counts(list(ages), {"Cases": list(ages.values())}),
    }
    totals = {"decided": sum(touchless) + sum(held), "touchless": sum(touchless)}
    limits = {"most": MOST_COUNTED, "most_unscreened": backlogs.MOST_DECISIONS, "slow_since": found.at - _SLOW}
    return req.page(template, figures=found, charts=charts, drawn=drawn, **totals, **limits)


def _count(db: Connection, site: Site, settings: Settings, last: Figures | None) -> Figures:
    watch, troubles = list_watches.get(db, site.name), folder_faults.of(db, site.name)
    any_file = select(submissions.c.arrival).filter_by(site=site.name).order_by(submissions.c.arrival).limit(1)
    failing = backlogs.paperless_failing(db, site.name, settings.paperless_threshold) if site.paperless else {}
    return Figures(
        at=now(),
        flow=Flow(db, site.name),
        periods=throughput.of(db, site.name, last.periods if last else ()),
        has_files=bool(last and last.has_files) or db.scalar(any_file) is not None,
        listed=lists.latest(db, site.name),
        list_trouble=watch.unreachable or watch.trouble if watch else None,
        dead_letters=len(dead_letters.newest(db, MOST_COUNTED, site=site.name)),
        near_cut_off=missing_paperwork.count_near_cut_off(db, site, MOST_COUNTED),
        unfetched=failing.get("in", 0),
        is_tagging_stuck=site.tagging is not None and jobs.has_outage(db, Enrichment.TAG, site.name),
        unreachable_targets=[name for name in troubles if name in site.targets],
        is_hot_folder_unreachable=folder_faults.HOT_FOLDER in troubles,
    )
