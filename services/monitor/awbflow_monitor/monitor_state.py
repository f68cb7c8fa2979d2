"""The monitor's state, and what it says of it in metrics and logs. Only the event loop touches it."""

import heapq
import time
from collections.abc import Iterator
from datetime import UTC, datetime

import structlog
from prometheus_client.core import REGISTRY, GaugeMetricFamily
from prometheus_client.registry import Collector

from awbflow.domain.errors import Unavailable
from awbflow.infra.telemetry.health import Heartbeat
from awbflow_monitor import metrics
from awbflow_monitor.metrics import Figure
from awbflow_monitor.progress import Progress
from awbflow_monitor.samples import figures
from awbflow_monitor.settings import MonitorSettings
from awbflow_monitor.tracker import Tracker

log = structlog.get_logger()
_LINES_A_LOOK = 100


class MonitorState(Collector):
    def __init__(self, settings: MonitorSettings) -> None:
        since = settings.monitor_since.timestamp() if settings.monitor_since else 0
        self.tracker = Tracker(time.time(), settings.monitor_max_waiting, since)
        self.progress = Progress(time.time(), settings.monitor_max_lag_seconds)
        self.heartbeat = Heartbeat("monitor")
        self._settings = settings
        self._was_caught_up = False
        self._outage: str | None = None
        self._told: set[str] = set()

    def check(self) -> float:
        """The time up to which everything has been read. Raises Unavailable unless that is recent."""
        self.tracker.advance(now := time.time())
        if (as_of := self.progress.as_of(now)) is None:
            unread = f": {count} events are unread" if (count := self.progress.unread()) else ""
            raise Unavailable(self._outage or f"it is catching up{unread}")
        return as_of

    def note_outage(self, outage: Unavailable) -> None:
        """Records an outage, which is named until reading goes on. Waiting for a dependency is no stall."""
        self.heartbeat.beat()
        if self._outage != str(outage):
            log.warning("waiting_for_dependency", stage=self.heartbeat.stage, cause=str(outage))
        self._outage = str(outage)

    def note_progress(self) -> None:
        self.heartbeat.beat()
        self._outage = None

    def stuck(self, most: int, site: str | None = None) -> tuple[int, list[dict[str, str]]]:
        """How many submissions are stuck, and the oldest of them."""
        overdue = self._overdue(self.check(), site)
        return len(overdue), _oldest(overdue, most)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        self.tracker.advance(now := time.time())
        if (as_of := self.progress.as_of(now)) is None:
            return
        families: dict[Figure, GaugeMetricFamily] = {}
        rules = self._settings.monitor_stuck_seconds, self._settings.drift_threshold
        for figure, labels, value in figures(self.tracker, as_of, *rules):
            if figure not in families:
                families[figure] = GaugeMetricFamily(figure.name, figure.meaning, labels=figure.labels)
            families[figure].add_metric(labels, value)
        yield from families.values()

    def register_metrics(self) -> None:
        metrics.CAUGHT_UP.set_function(lambda: self.progress.as_of(time.time()) is not None)
        metrics.LAG.set_function(lambda: self.progress.lag(time.time()))
        REGISTRY.register(self)

    def log_changes(self) -> None:
        """Logs catching up, falling behind, and each stuck submission once."""
        self.tracker.advance(now := time.time())
        as_of = self.progress.as_of(now)
        was_caught_up, self._was_caught_up = self._was_caught_up, as_of is not None
        if as_of is None:
            if was_caught_up:
                log.warning("fell_behind")
            return
        if not was_caught_up:
            log.info("caught_up")
        overdue = self._overdue(as_of)
        self._told &= {submission_id for _, submission_id, _ in overdue}
        for one in _oldest([one for one in overdue if one[1] not in self._told], _LINES_A_LOOK):
            log.warning("submission_stuck", **one)
            self._told.add(one["submission_id"])

    def _overdue(self, as_of: float, only: str | None = None) -> list[tuple[float, str, str]]:
        limit = as_of - self._settings.monitor_stuck_seconds
        sites = [site for site in self.tracker.sites if only in (None, site)]
        return [(at, one, site) for site in sites for at, one in self.tracker.entered_by(site, limit)]


def _oldest(overdue: list[tuple[float, str, str]], most: int) -> list[dict[str, str]]:
    return [
        {"submission_id": one, "site": site, "entered_at": datetime.fromtimestamp(at, UTC).isoformat("T", "seconds")}
        for at, one, site in heapq.nsmallest(most, overdue)
    ]
