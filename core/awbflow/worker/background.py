"""Background threads, for one site's work that may hang on a share or a server."""

import time
from collections.abc import Callable, Hashable
from math import ceil
from threading import Event, Thread

import structlog

from awbflow.domain.errors import Unavailable
from awbflow.infra.telemetry import metrics
from awbflow.infra.telemetry.logs import describe
from awbflow.worker.unavailable import report_outage

log = structlog.get_logger()
SECONDS_TO_FINISH = 5.0
_FEWEST_A_TICK = 8


def share_of_tick(tasks: int, seconds_apart: float) -> int:
    """How many recurring tasks to start in one second's tick, so that they keep up but do not all run at once."""
    return max(_FEWEST_A_TICK, ceil(2 * tasks / max(seconds_apart, 1)))


class BackgroundTasks:
    def __init__(self, stage: str) -> None:
        self.stop = Event()
        """Set by `close`, for tasks to look at between their steps."""
        self._stage = stage
        self._threads: dict[Hashable, Thread] = {}

    def is_running(self, key: Hashable) -> bool:
        return key in self._threads and self._threads[key].is_alive()

    def start(self, key: Hashable, task: Callable[[], object]) -> None:
        """Starts a task, unless one with this key is still running."""
        self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
        if key not in self._threads:
            (thread := Thread(target=self._run, args=[task], name=self._stage, daemon=True)).start()
            self._threads[key] = thread

    def close(self, seconds: float | None = None) -> None:
        self.stop.set()
        self.wait(seconds)

    def wait(self, seconds: float | None = None) -> None:
        """Waits for the tasks, and leaves any slow one. If the process then ends, that is a crash and loses nothing."""
        ends_at = time.monotonic() + (SECONDS_TO_FINISH if seconds is None else seconds)
        for thread in self._threads.values():
            thread.join(max(0, ends_at - time.monotonic()))

    def _run(self, task: Callable[[], object]) -> None:
        try:
            task()
        except Unavailable as outage:
            self.report_outage(outage)
        except Exception as error:  # noqa: BLE001
            metrics.TICK_FAILURES.labels(self._stage).inc()
            log.error("tick_failed", stage=self._stage, error=describe(error))

    def report_outage(self, outage: Unavailable) -> None:
        report_outage(self._stage, outage)
