"""Retries while a dependency is down, and reports each wait."""

import time
from collections.abc import Callable
from itertools import count
from threading import Event
from typing import TypeVar

import structlog

from awbflow.domain.backoff import backoff
from awbflow.domain.errors import Locked, Unavailable
from awbflow.infra.telemetry import metrics
from awbflow.infra.telemetry.health import Heartbeat

log = structlog.get_logger()
T = TypeVar("T")


class Stopping(Exception):
    """The process was told to stop while it waited."""


def report_outage(stage: str, outage: Unavailable) -> None:
    metrics.OUTAGE_WAITS.labels(stage).inc()
    log.warning("waiting_for_dependency", stage=stage, cause=str(outage))


def retry_while_unavailable(
    task: Callable[[], T], heartbeat: Heartbeat, stop: Event, *, has_other_work: bool = False
) -> T:
    """Repeats the task until its dependencies answer, however long that takes. With other work, it raises Locked."""
    attempts = count(1)
    try:
        while True:
            try:
                return task()
            except Locked as lock:
                heartbeat.locked_at = time.monotonic()
                report_outage(heartbeat.stage, lock)
                if has_other_work:
                    raise
            except Unavailable as outage:
                heartbeat.trouble = str(outage)
                report_outage(heartbeat.stage, outage)
            if stop.wait(backoff(next(attempts), first=0.2, most=10).total_seconds()):
                raise Stopping
    finally:
        heartbeat.trouble = None
