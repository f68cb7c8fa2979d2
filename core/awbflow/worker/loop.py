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

from awbflow.bus.port import Record, Subscription
from awbflow.db import migrations, pauses
from awbflow.domain.flow import PAUSABLE, Extra
from awbflow.messages.codec import publish_schemas
from awbflow.messages.envelope import LIVE
from awbflow.ports import Ports
from awbflow.sandbox.parent import BEFORE_EACH_STEP
from awbflow.settings import Settings
from awbflow.telemetry import metrics
from awbflow.telemetry.health import Pulse
from awbflow.telemetry.logs import describe
from awbflow.worker.courtesy import Courtesy
from awbflow.worker.patience import Stopping, through_outages
from awbflow.worker.processor import Processor
from awbflow.worker.setbacks import Ending
from awbflow.worker.stage import Stage

log = structlog.get_logger()
T = TypeVar("T")
_KEEP_ALIVE_SECONDS = 1
_POLL_SECONDS = 0.2
_PAUSE_LOOK_SECONDS = 1
_SECONDS_AFTER_FAILED_TICK = 5


class Worker:
    def __init__(self, stage: Stage, ports: Ports, settings: Settings, stop: Event, lane: str = LIVE) -> None:
        self.pulse = Pulse(stage.name)
        self.is_started = False
        self._stage = stage
        self._ports = ports
        self._settings = settings
        self._stop = stop
        self._processor = Processor(stage, ports, settings, self.pulse, stop)
        self._hand = ThreadPoolExecutor(1, f"{stage.name}-work")
        self._subscription: Subscription | None = None
        self._lane = lane
        self._courtesy = None if lane == LIVE else Courtesy(ports.database, settings.replay_courtesy, stop)
        self._tick_at = 0.0
        # An extra's work is put back while it is paused, so that it leaves the bus and holds up no `run`.
        is_pausable = lane == LIVE and stage.name in PAUSABLE and stage.name not in tuple(Extra)
        self._pause_look_at = 0.0 if is_pausable else inf
        metrics.PAUSED.labels(stage.name).set(0)

    def run(self) -> None:
        """Polls until told to stop. The record in hand is finished first."""
        with suppress(Stopping), closing(self._stage), self._hand:
            self._patiently(lambda: migrations.check(self._ports.database))
            self._patiently(lambda: publish_schemas(self._ports.objects))
            if self._stage.consumes:
                self._patiently(lambda: self._ports.bus.check(self._lane, self._stage.topics))
                self._subscription = self._ports.bus.subscribe(self._lane, self._stage.name, self._stage.topics)
            self.is_started = True
            try:
                while not self._stop.is_set():
                    self._step()
            finally:
                if self._subscription:
                    self._subscription.close()

    def _step(self) -> None:
        self.pulse.beat()
        seconds = _POLL_SECONDS
        if time.monotonic() >= self._pause_look_at:
            self._patiently(self._look_for_pause)
        if self.pulse.paused_by_hand:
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
        elif record := through_outages(partial(self._subscription.poll, seconds), self.pulse, self._stop):
            ending = self._aside(partial(self._process, record))
            self._subscription.acknowledge()
            self._note(ending)

    def _process(self, record: Record) -> Ending | None:
        if self._courtesy:
            self._courtesy.let_live_work_pass()
            BEFORE_EACH_STEP.set(self._courtesy.let_live_work_pass)
        return self._processor.process(record)

    def _look_for_pause(self) -> None:
        with self._ports.database.reading() as db:
            self.pulse.paused_by_hand = pauses.is_paused(db, self._stage.name)
        self._pause_look_at = time.monotonic() + _PAUSE_LOOK_SECONDS

    def _tick(self, tick: Callable[[Ports], bool]) -> None:
        try:
            rest = 0 if self._patiently(partial(tick, self._ports)) else self._stage.tick_seconds
        except Stopping:
            raise
        except Exception as error:  # noqa: BLE001
            metrics.TICK_FAILURES.labels(self._stage.name).inc()
            log.error("tick_failed", stage=self._stage.name, error=describe(error))
            rest = _SECONDS_AFTER_FAILED_TICK
        self._tick_at = time.monotonic() + rest

    def _note(self, ending: Ending | None) -> None:
        """Pauses if told to. The next record is then a probe: a success ends the alarm, and a failure pauses again."""
        if ending in (Ending.DONE, Ending.DEAD_LETTER, Ending.PAUSED):
            self.pulse.paused = ending is Ending.PAUSED
            metrics.PAUSED.labels(self._stage.name).set(self.pulse.paused)
        if ending is Ending.PAUSED:
            log.error("stage_paused", stage=self._stage.name, seconds=self._settings.pause_seconds)
            self._aside(partial(self._stop.wait, self._settings.pause_seconds))

    def _patiently(self, task: Callable[[], T]) -> T:
        return self._aside(partial(through_outages, task, self.pulse, self._stop))

    def _aside(self, task: Callable[[], T]) -> T:
        running = self._hand.submit(task)
        while not wait([running], _KEEP_ALIVE_SECONDS).done:
            self.pulse.beat()
            if self._subscription:
                self._subscription.keep_alive()
        return running.result()
