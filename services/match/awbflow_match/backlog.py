"""Stages that watch the backlog: they measure lag, set load shedding, resume deep reads and resend lost events."""

from collections.abc import Collection, Iterator
from functools import partial

import structlog

from awbflow.decisions import deferred_reads
from awbflow.domain.errors import Unavailable
from awbflow.domain.overload import Shedding, SheddingPolicy
from awbflow.domain.topology import DEEP, PAUSABLE, StageLag
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.operations import backlogs
from awbflow.queue import lag, load_shedding, lost_events, pauses
from awbflow.replays import store as replays
from awbflow.sites import store as sites
from awbflow.worker.stage import Stage
from awbflow.worker.unavailable import report_outage

log = structlog.get_logger()
_MOST_DEEP_READS_WAITING = 32


def stages(settings: Settings) -> Iterator[Stage]:
    yield Stage("backlog", tick=partial(watch, settings.shedding_policy), tick_seconds=settings.lag_poll_seconds)
    yield Stage("resend", tick=resend, tick_seconds=6 * settings.lag_poll_seconds)


def resend(ports: Ports) -> None:
    metrics.RESENT.inc(lost_events.resend(ports))


def watch(policy: SheddingPolicy | None, ports: Ports) -> None:
    on_bus = None
    try:
        on_bus = lag.on_bus(ports)
    except Unavailable as outage:  # the outbox still tells, and an outage is no overload
        report_outage("backlog", outage)
    with ports.database.reading() as db:
        waits = [*lag.by_site(db), lag.unsent(db)]
        shedding, names, paused = load_shedding.every(db), [site.name for site in sites.every(db)], pauses.every(db)
    if on_bus is not None:
        waits += on_bus
        before = shedding
        shedding = policy.verdicts(names, waits, paused, before) if policy else {}
        _save_shedding(ports, names, before, shedding)
        deep = sum(wait.events for wait in waits if wait.stage == DEEP and wait.site)
        _resume_deep_reads(ports, shedding, _MOST_DEEP_READS_WAITING - deep)
    _set_gauges(ports, waits, names, paused, shedding)


def _save_shedding(ports: Ports, names: list[str], before: dict[str, Shedding], verdicts: dict[str, Shedding]) -> None:
    if verdicts or before:
        with ports.database.transaction() as db:
            load_shedding.replace(db, verdicts)
    for site in names:
        if verdicts.get(site) != before.get(site):
            log.warning("shedding", site=site, sheds=verdicts.get(site, Shedding.NOTHING).name.lower())


def _resume_deep_reads(ports: Ports, verdicts: dict[str, Shedding], room: int) -> None:
    """Resumes deferred reads, but only into a short queue, so that old reads never make new ones late."""
    with ports.database.reading() as db:
        deferred = backlogs.DEFERRED_READS.by(db, "site")
    eased = [site for site in deferred if verdicts.get(site, 0) < Shedding.DEEP_READS]
    for site in eased if room > 0 else ():
        with ports.database.transaction() as db:
            deferred_reads.resume(db, site, max(1, room // len(eased)))


def _set_gauges(
    ports: Ports, waits: list[StageLag], names: list[str], paused: Collection[str], shedding: dict[str, Shedding]
) -> None:
    with ports.database.reading() as db:
        deferred = backlogs.DEFERRED_READS.by(db, "site")
        metrics.REPLAYS.set(replays.count_running(db))
    for wait in lag.by_stage(waits):
        metrics.BACKLOG.labels(wait.stage).set(wait.events)
        metrics.LAG.labels(wait.stage).set(wait.seconds)
        for priority, part in wait.by_priority.items():
            metrics.PRIORITY_BACKLOG.labels(wait.stage, priority).set(part.events)
            metrics.PRIORITY_LAG.labels(wait.stage, priority).set(part.seconds)
    for name in PAUSABLE:
        metrics.PAUSED_BY_HAND.labels(name).set(name in paused)
    for site in names:
        metrics.SITE_BACKLOG.labels(site).set(sum(wait.events for wait in waits if wait.site == site))
        metrics.SHEDDING.labels(site).set(shedding.get(site, Shedding.NOTHING))
        metrics.DEFERRED_READS.labels(site).set(deferred[site].count)
