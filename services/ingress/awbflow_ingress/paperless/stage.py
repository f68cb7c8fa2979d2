"""Fetches the documents that paperless has named, on a thread for each site, so a slow server holds up no other."""

from contextlib import suppress
from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import Connection

from awbflow.domain.backoff import Outage, after_failure, backoff, is_resting
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding
from awbflow.domain.paperless import PAPERLESS
from awbflow.domain.sites import Site
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.infra.telemetry.logs import describe
from awbflow.operations.intake import Intake, SiteDisabled
from awbflow.paperless import fetch_queue
from awbflow.paperless.api import PaperlessApi, Refusal
from awbflow.paperless.documents import Gone
from awbflow.paperless.fetch_queue import Notice
from awbflow.queue import load_shedding, pauses
from awbflow.sites import store as sites
from awbflow.worker.background import BackgroundTasks
from awbflow.worker.stage import Stage
from awbflow_ingress.paperless.fetcher import Fetcher, Result

log = structlog.get_logger()
UNCOMMITTED_FOR = timedelta(minutes=2)
"""paperless may send a webhook before it has committed the document, so a 404 within this time is no deletion."""
_LONGEST_REST_SECONDS, _LONGEST_WAIT_SECONDS = 60, 300


def stage(settings: Settings) -> Stage:
    rounds = FetchWorker(settings)
    return Stage(PAPERLESS, tick=rounds.start_due, close=rounds.polls.close)


class FetchWorker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.polls = BackgroundTasks(PAPERLESS)
        self._outages: dict[str, Outage] = {}
        """By site."""

    def start_due(self, ports: Ports) -> None:
        with ports.database.reading() as db:
            due = [name for name in fetch_queue.sites_due(db) if _next_notice(db, sites.get(db, name))]
        for site in due:
            if not (self.polls.is_running(site) or is_resting(self._outages.get(site))):
                self.polls.start(site, partial(self.fetch_due, ports, site))

    def fetch_due(self, ports: Ports, name: str) -> None:
        """Fetches a site's documents until none is due, or the server is found to be down."""
        settings = self._settings
        lease = timedelta(seconds=settings.paperless_download_timeout_seconds + 5 * settings.paperless_timeout_seconds)
        while not self.polls.stop.is_set():
            with ports.database.transaction() as db:
                if (notice := _next_notice(db, site := sites.get(db, name), lock=True)) is None:
                    return
                fetch_queue.defer(db, notice, lease)
            if not self._fetch_and_record(ports, site, notice):
                return

    def _fetch_and_record(self, ports: Ports, site: Site, notice: Notice) -> bool:
        """Fetches one document, and finishes its notice or schedules a retry. Returns whether to go on."""
        about, cause, is_outage = {"site": site.name, "document": notice.document_id}, None, False
        try:
            result = self._fetch(ports, site, notice)
        except SiteDisabled:
            with suppress(Unavailable), ports.database.transaction() as db:
                fetch_queue.defer(db, notice, timedelta())
            return False
        except Exception as error:  # noqa: BLE001
            result, is_outage = Result.FAILED, isinstance(error, Unavailable)
            cause = str(error) if isinstance(error, Refusal | Unavailable) else describe(error)

        before, first = self._outages.pop(site.name, None), self._settings.retry_seconds
        if is_outage:
            self._outages[site.name] = after_failure(before, first, _LONGEST_REST_SECONDS)
        with ports.database.transaction() as db:
            if cause:
                most = _LONGEST_REST_SECONDS if is_outage else _LONGEST_WAIT_SECONDS
                fetch_queue.defer(db, notice, backoff(notice.failures + 1, first, most), cause)
            else:
                fetch_queue.finish(db, notice)
        metrics.PAPERLESS_DOCUMENTS.labels(site.name, result).inc()
        log.info("paperless_document", result=result.value, **about, **({"cause": cause} if cause else {}))
        return not is_outage

    def _fetch(self, ports: Ports, site: Site, notice: Notice) -> Result:
        assert site.paperless
        intake, settings = Intake(ports, self._settings.limits), self._settings
        try:
            with PaperlessApi(site.paperless, ports.home, settings.paperless_timeout_seconds) as api:
                return Fetcher(intake, api, site, settings.paperless_download_timeout_seconds).fetch(notice)
        except Gone:
            if notice.is_backfill or notice.noticed_at + UNCOMMITTED_FOR <= now():
                return Result.GONE
            raise Refusal(f"paperless does not have document {notice.document_id} yet.") from None


def _next_notice(db: Connection, site: Site, *, lock: bool = False) -> Notice | None:
    if not (site.paperless and site.enabled) or pauses.is_paused(db, PAPERLESS):
        return None
    if load_shedding.of(db, site.name) >= Shedding.INTAKE:
        return None
    has_room = load_shedding.worst(db) < Shedding.TAGGING
    return fetch_queue.next_due(db, site.name, with_backfill=has_room, lock=lock)
