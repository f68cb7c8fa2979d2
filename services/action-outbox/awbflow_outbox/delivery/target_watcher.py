"""Watches every target: its backlog, whether its folder is there, and which of its batches have been collected."""

import time
from collections.abc import Callable
from functools import partial

import structlog

from awbflow.actions.folder_faults import FolderFault, Reporter
from awbflow.domain.actions import Result
from awbflow.domain.targets import FolderTarget
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.operations import backlogs
from awbflow.operations.target_folder import TargetFolder
from awbflow.sites import store as sites
from awbflow.worker.background import BackgroundTasks
from awbflow_outbox.delivery.sender import Sender

log = structlog.get_logger()
_NAMES_A_SECOND = 1000
"""The most that looks for one target's collected batches may average, however many lie there."""
_GAUGES = metrics.OLDEST_ACTION, metrics.UNKNOWN_ACTIONS, metrics.OLDEST_UNCOLLECTED, metrics.TARGET_UNREACHABLE
SiteTarget = tuple[str, str]
"""A site and a target."""


class TargetWatcher:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._errands = BackgroundTasks("targets")  # a share may hang
        self._reporter = Reporter()
        self._started: dict[object, float] = {}
        self._troubles: dict[SiteTarget, FolderFault | None] = {}
        self._next_look: dict[SiteTarget, float] = {}

    def tick(self, ports: Ports) -> None:
        with ports.database.reading() as db:
            every, uncollected = sites.every(db), backlogs.UNCOLLECTED.by(db, "site", "target")
            undone = backlogs.DELIVERIES.by(db, "site", "target")
        folders = {
            (site.name, name): target
            for site in every
            for name, target in site.folder_targets.items()
            if site.enabled or (site.name, name) in undone
        }
        for place, target in folders.items():
            seconds = self._run(("folder", place), partial(self._check_folder, ports, place, target))
            if seconds > self._settings.delivery_lease_seconds:
                self._report(ports, place, FolderFault(f"{target.path} does not answer"))
        for place in uncollected:
            if self._next_look.get(place, 0) <= time.monotonic():
                self._run(("batches", place), partial(self._look_for_collected, ports, place))

        for gauge in _GAUGES:
            gauge.clear()
        for place in {(site.name, target) for site in every for target in site.targets} | undone.keys():
            metrics.OLDEST_ACTION.labels(*place).set(undone[place].seconds)
            metrics.UNKNOWN_ACTIONS.labels(*place).set(undone[place].unknown)
            metrics.OLDEST_UNCOLLECTED.labels(*place).set(uncollected[place].seconds)
            metrics.TARGET_UNREACHABLE.labels(*place).set(bool(place in folders and self._troubles.get(place)))
            for result in Result:  # from zero, or the first failure would show as no increase
                metrics.DELIVERIES.labels(*place, result)

    def close(self) -> None:
        self._errands.wait(1)  # so that a short run still records what it saw
        self._errands.stop.set()

    def _run(self, key: object, task: Callable[[], None]) -> float:
        """Starts a task, unless it is still running. Returns the seconds for which it has run."""
        if not self._errands.is_running(key):
            self._started[key] = time.monotonic()
            self._errands.start(key, task)
        return time.monotonic() - self._started[key]

    def _check_folder(self, ports: Ports, place: SiteTarget, target: FolderTarget) -> None:
        self._report(ports, place, TargetFolder(ports.database, ports.home, target).trouble())

    def _report(self, ports: Ports, place: SiteTarget, trouble: FolderFault | None) -> None:
        if trouble and trouble != self._troubles.get(place):
            log.warning("target_unreachable", site=place[0], target=place[1], cause=trouble.cause)
        self._troubles[place] = trouble
        self._reporter.report(ports.database, *place, trouble)

    def _look_for_collected(self, ports: Ports, place: SiteTarget) -> None:
        names = Sender(ports, self._settings, self._errands.stop).look_for_collected(*place)
        self._next_look[place] = time.monotonic() + names / _NAMES_A_SECOND
