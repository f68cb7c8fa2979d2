"""The poll loop. Work runs on a second thread, so that the loop keeps its place in the group however long it takes."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from functools import partial
from math import inf
from threading import Event
from typing import TypeVar

import structlog

from awbflow.db import migrations
from awbflow.domain.errors import Locked
from awbflow.domain.topology import PAUSABLE, Enrichment
from awbflow.infra.bus.port import Record
from awbflow.infra.bus.prioritised import PrioritisedSubscription
from awbflow.infra.messages.codec import publish_schemas
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import Ports
from awbflow.infra.sandbox.parent import BEFORE_EACH_STEP
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.infra.telemetry.health import Heartbeat
from awbflow.infra.telemetry.logs import describe
from awbflow.queue import pauses
from awbflow.worker.processor import Processor
from awbflow.worker.replay_throttle import ReplayThrottle
from awbflow.worker.retry_policy import Outcome
from awbflow.worker.stage import Stage
from awbflow.worker.unavailable import Stopping, retry_while_unavailable

log = structlog.get_logger()
T = TypeVar("T")
_KEEP_ALIVE_SECONDS = 1
_POLL_SECONDS = 0.2
_MOST_A_TURN, _SECONDS_A_TURN = 32, 0.1  # an urgent event waits for the turn that is under way
_LONGEST_TURN = 2  # seconds, for when slow events follow a run of quick ones
_PAUSE_LOOK_SECONDS = 1
_SECONDS_AFTER_LOCK, _SECONDS_AFTER_FAILED_TICK = 1, 5


class Worker:
    def __init__(self, stage: Stage, ports: Ports, settings: Settings, stop: Event, lane: str = LIVE) -> None:
        self.heartbeat = Heartbeat(stage.name)
        self.is_started = False
        self._stage = stage
        self._ports = ports
        self._settings = settings
        self._stop = stop
        self._processor = Processor(stage, ports, settings, self.heartbeat, stop)
        self._executor = ThreadPoolExecutor(1, f"{stage.name}-work")
        self._subscription: PrioritisedSubscription | None = None
        self._lane = lane
        self._throttle = None if lane == LIVE else ReplayThrottle(ports.database, settings.replay_courtesy, stop)
        self._tick_at = 0.0
        self._most = 1
        # An extra's work is put back while it is paused, so that it leaves the bus and holds up no `run`.
        is_pausable = lane == LIVE and stage.name in PAUSABLE and stage.name not in tuple(Enrichment)
        self._pause_look_at = 0.0 if is_pausable else inf
        metrics.PAUSED.labels(stage.name).set(0)

    def run(self) -> None:
        """Polls until told to stop. The records in hand are finished first."""
        with suppress(Stopping), closing(self._stage), self._executor:
            self._with_retries(lambda: migrations.check(self._ports.database))
            self._with_retries(lambda: publish_schemas(self._ports.objects))
            if self._stage.consumes:
                topics = self._stage.topics(self._lane)
                self._with_retries(lambda: self._ports.bus.check(self._lane, topics))
                self._subscription = PrioritisedSubscription(self._ports.bus, self._lane, self._stage.name, topics)
            self.is_started = True
            try:
                while not self._stop.is_set():
                    self._step()
            finally:
                if self._subscription:
                    self._subscription.close()

    def _step(self) -> None:
        self.heartbeat.beat()
        seconds = _POLL_SECONDS
        if time.monotonic() >= self._pause_look_at:
            self._with_retries(self._look_for_pause)
        if self.heartbeat.paused_by_hand:
            if self._subscription:
                self._subscription.keep_alive()
            self._stop.wait(seconds)
            return
        if self._stage.tick:
            if time.monotonic() >= self._tick_at:
                self._tick(self._stage.tick)
            seconds = max(0, min(seconds, self._tick_at - time.monotonic()))
        if self._subscription is None:
            self._stop.wait(seconds)
            return
        poll = partial(self._subscription.poll, seconds, self._most)
        if records := retry_while_unavailable(poll, self.heartbeat, self._stop):
            started = time.monotonic()
            endings = self._run_on_work_thread(partial(self._process, records))
            self._subscription.acknowledge()
            if self._stage.is_quick:
                fitting = int(_SECONDS_A_TURN * len(records) / max(time.monotonic() - started, 0.001))
                self._most = max(1, min(fitting, 2 * self._most, _MOST_A_TURN))
            self._track_pause(endings)

    def _process(self, records: list[Record]) -> list[Outcome]:
        if self._throttle:
            self._throttle.wait_for_live_work()
            BEFORE_EACH_STEP.set(self._throttle.wait_for_live_work)
        return self._processor.process(records, _LONGEST_TURN)

    def _look_for_pause(self) -> None:
        with self._ports.database.reading() as db:
            self.heartbeat.paused_by_hand = pauses.is_paused(db, self._stage.name)
        self._pause_look_at = time.monotonic() + _PAUSE_LOOK_SECONDS

    def _tick(self, tick: Callable[[Ports], bool | None]) -> None:
        try:
            has_more = self._with_retries(partial(tick, self._ports), has_other_work=True)
            rest = 0 if has_more else self._stage.tick_seconds
        except Locked:
            rest = _SECONDS_AFTER_LOCK
        except Stopping:
            raise
        except Exception as error:  # noqa: BLE001
            metrics.TICK_FAILURES.labels(self._stage.name).inc()
            log.error("tick_failed", stage=self._stage.name, error=describe(error))
            rest = _SECONDS_AFTER_FAILED_TICK
        self._tick_at = time.monotonic() + rest

    def _track_pause(self, endings: list[Outcome]) -> None:
        """Pauses if told to. The next record is then a probe: a success ends the alarm, and a failure pauses again."""
        if {Outcome.DONE, Outcome.DEAD_LETTER, Outcome.PAUSED}.intersection(endings):
            self.heartbeat.paused = Outcome.PAUSED in endings
            metrics.PAUSED.labels(self._stage.name).set(self.heartbeat.paused)
        if Outcome.PAUSED in endings:
            self._most = 1
            log.error("stage_paused", stage=self._stage.name, seconds=self._settings.pause_seconds)
            self._run_on_work_thread(partial(self._stop.wait, self._settings.pause_seconds))

    def _with_retries(self, task: Callable[[], T], *, has_other_work: bool = False) -> T:
        retrying = partial(retry_while_unavailable, task, self.heartbeat, self._stop, has_other_work=has_other_work)
        return self._run_on_work_thread(retrying)

    def _run_on_work_thread(self, task: Callable[[], T]) -> T:
        running = self._executor.submit(task)
        while not wait([running], _KEEP_ALIVE_SECONDS).done:
            self.heartbeat.beat()
            if self._subscription:
                self._subscription.keep_alive()
        return running.result()
