"""Reports what waits for paperless or for a language model, and warns of what has failed for too long."""

import structlog

from awbflow.domain.topology import Enrichment
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.operations import backlogs
from awbflow.sites import store as sites
from awbflow.worker.stage import Stage

log = structlog.get_logger()
_GAUGES = metrics.PAPERLESS_WAITING, metrics.PAPERLESS_FAILING, metrics.EXTRAS_WAITING, metrics.EXTRAS_FAILING


def stage(settings: Settings) -> Stage:
    return Stage("holdups", tick=Gauges(settings).update, tick_seconds=settings.lag_poll_seconds)


class Gauges:
    def __init__(self, settings: Settings) -> None:
        self._threshold = settings.paperless_threshold
        self._warned: set[tuple[str, str]] = set()

    def update(self, ports: Ports) -> None:
        with ports.database.reading() as db:
            every, enrichment = sites.every(db), backlogs.ENRICHMENT.by(db, "site", "stage")
            fetches, undone = backlogs.FETCHES.by(db, "site"), backlogs.DELIVERIES.by(db, "site")
            linked = {site.name: fetches[site.name].count for site in every if site.paperless}
            overdue = {site: {"in": 0, "out": 0} for site in linked}
            for name in (name for name, count in linked.items() if count or name in undone):  # others cost no query
                overdue[name] = backlogs.paperless_failing(db, name, self._threshold)
        for gauge in _GAUGES:
            gauge.clear()
        for site in every:
            metrics.PAPERLESS_WAITING.labels(site.name).set(linked.get(site.name, 0))
            for extra in Enrichment:
                metrics.EXTRAS_WAITING.labels(site.name, extra).set(enrichment[site.name, extra].count)
                metrics.EXTRAS_FAILING.labels(site.name, extra).set(bool(enrichment[site.name, extra].outage))
        failing = {(site, direction): count for site, own in overdue.items() for direction, count in own.items()}
        for (name, direction), count in failing.items():
            metrics.PAPERLESS_FAILING.labels(name, direction).set(count)
            if count and (name, direction) not in self._warned:
                log.warning("paperless_failing", site=name, direction=direction, documents=count)
        self._warned = {place for place, count in failing.items() if count}
