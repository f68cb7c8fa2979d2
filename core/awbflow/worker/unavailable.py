"""Retries while a dependency is down, and reports each wait."""

from collections.abc import Callable
from itertools import count
from threading import Event
from typing import TypeVar

import structlog

from awbflow.domain.backoff import backoff
from awbflow.domain.errors import Unavailable
from awbflow.infra.telemetry import metrics
from awbflow.infra.telemetry.health import Heartbeat

log = structlog.get_logger()
T = TypeVar("T")


class Stopping(Exception):
    """The process was told to stop while it waited."""


def report_outage(stage: str, outage: Unavailable) -> None:
    metrics.OUTAGE_WAITS.labels(stage).inc()
    log.warning("waiting_for_dependency", stage=stage, cause=str(outage))


def retry_while_unavailable(task: Callable[[], T], heartbeat: Heartbeat, stop: Event) -> T:
    """Repeat the task until its dependencies answer, however long that takes."""
    attempts = count(1)
    try:
        while True:
            try:
                return task()
            except Unavailable as outage:
                heartbeat.trouble = str(outage)
                report_outage(heartbeat.stage, outage)
            if stop.wait(backoff(next(attempts), first=0.2, most=10).total_seconds()):
                raise Stopping
    finally:
        heartbeat.trouble = None
