"""Computes the metrics' values from the tracker."""

from collections.abc import Iterator

from awbflow.domain.outcomes import HELD, Status
from awbflow_monitor import metrics
from awbflow_monitor.drift import DriftThreshold, drifts
from awbflow_monitor.metrics import Figure
from awbflow_monitor.tracker import Tracker
from awbflow_monitor.windows import DAY, HOUR, LENGTHS, Windows

QUANTILES = (0.5, 0.9, 0.99)
Sample = tuple[Figure, tuple[str, ...], float]


def figures(tracker: Tracker, as_of: float, stuck_seconds: float, bar: DriftThreshold) -> Iterator[Sample]:
    """Every site's samples. Waits are measured up to `as_of`, since a later decision may not have been read."""
    for site in tracker.sites:
        yield from _throughput(tracker.windows, site)
        yield from _reasons(tracker.windows, site, bar)
        entered = tracker.waiting.get(site, {}).values()
        yield metrics.WAITING, (site,), len(entered)
        yield metrics.STUCK, (site,), sum(at <= as_of - stuck_seconds for at in entered)
        yield metrics.OLDEST, (site,), max(0, as_of - min(entered, default=as_of))


def _throughput(windows: Windows, site: str) -> Iterator[Sample]:
    for window, length in LENGTHS.items():
        tally = windows.tally(site, length)
        for status in sorted({Status.MATCHED, *HELD, *tally.statuses}):
            yield metrics.DECISIONS, (site, window, str(status)), tally.statuses[status]
        if tally.decisions:
            yield metrics.TOUCHLESS, (site, window), tally.touchless / tally.documents
            for quantile in QUANTILES:
                yield metrics.LATENCY, (site, window, str(quantile)), tally.latency(quantile)


def _reasons(windows: Windows, site: str, bar: DriftThreshold) -> Iterator[Sample]:
    recent, whole = windows.tally(site, HOUR), windows.tally(site, DAY)
    lately, earlier = recent.decisions, whole.decisions - recent.decisions
    for reason, cases in sorted(whole.reasons.items()):
        if lately:
            yield metrics.REASON_SHARE, (site, reason, "recent"), recent.reasons[reason] / lately
        if earlier:
            yield metrics.REASON_SHARE, (site, reason, "baseline"), (cases - recent.reasons[reason]) / earlier
    for drift in drifts(recent, whole, bar):
        yield metrics.DRIFT, (site, drift.reason), drift.recent - drift.baseline
        yield metrics.DRIFTING, (site, drift.reason), drift.is_drifting
