"""The workers of one process. They stop together."""

from collections.abc import Iterable
from threading import Event, Thread
from typing import Self

import structlog

from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry.logs import describe
from awbflow.worker.loop import Worker
from awbflow.worker.stage import Stage

log = structlog.get_logger()


class WorkerPool:
    def __init__(
        self, stages: Iterable[Stage], ports: Ports, settings: Settings, stop: Event, lane: str = LIVE
    ) -> None:
        self.stop = stop
        self.crashed = False
        self._workers = workers = [Worker(stage, ports, settings, stop, lane) for stage in stages]
        self.heartbeats = [worker.heartbeat for worker in workers]
        self._threads = [Thread(target=self._run, args=[worker], name=worker.heartbeat.stage) for worker in workers]

    @property
    def is_started(self) -> bool:
        return all(worker.is_started for worker in self._workers)

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        for thread in self._threads:
            thread.join()

    def _run(self, worker: Worker) -> None:
        """Runs a worker. A loop that breaks ends the process, rather than leave it up with a stage missing."""
        try:
            worker.run()
        except Exception as error:  # noqa: BLE001
            log.error("worker_crashed", stage=worker.heartbeat.stage, error=describe(error))
            self.crashed = True
        finally:
            self.stop.set()
