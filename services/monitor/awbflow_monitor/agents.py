"""The Faust app: an agent for each topic, and a timer that ages the figures and logs what is stuck."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar

import faust
import structlog

from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.priorities import plain, with_priorities
from awbflow.infra.bus.kafka import KafkaBus
from awbflow.infra.messages.codec import Undecodable
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.messages.events import Decided, Submitted
from awbflow_monitor import metrics
from awbflow_monitor.event_decoder import EventDecoder
from awbflow_monitor.faust_app import ReadOnlyApp
from awbflow_monitor.monitor_state import MonitorState
from awbflow_monitor.progress import Offsets
from awbflow_monitor.settings import MonitorSettings
from awbflow_monitor.tracker import MEMORY, EventResult

log = structlog.get_logger()
_LOOKS_WITHIN_MAX_LAG = 6
_TOPICS = with_priorities([Decided.topic, Submitted.topic])
_EVER = datetime(1970, 1, 1, tzinfo=UTC)
_NEVER = datetime(3000, 1, 1, tzinfo=UTC)
T = TypeVar("T")


class TopicShrank(Exception):
    """A topic was made anew, or lost its latest events. The saved offsets no longer fit it."""


class Monitor:
    def __init__(self, settings: MonitorSettings, watch: MonitorState) -> None:
        self._settings = settings
        self._watch = watch
        self._bus = KafkaBus(settings)
        self._look_seconds = settings.monitor_max_lag_seconds / _LOOKS_WITHIN_MAX_LAG
        self.app = ReadOnlyApp(settings, watch.progress, self._look_seconds)
        for topic in _TOPICS:
            self._add_agent(topic)
        self.app.timer(self._look_seconds, name="tend")(self._on_timer)

    async def run(self) -> None:
        """Reads the topics until it is cancelled, or raises."""
        progress = self._watch.progress
        # No event is sent before its own time, so none that matters is skipped.
        _, starts = await self._offsets_at(now() - timedelta(seconds=MEMORY))
        progress.offsets.update(starts)
        await self._check_offsets()
        log.info("catching_up", events=progress.unread())
        await self.app.start()
        while not (self.app.crashed or self.app.should_stop):
            await self._check_offsets()
            await asyncio.sleep(self._look_seconds)
        raise self.app.crash_reason or RuntimeError("Faust stopped")

    def _add_agent(self, topic: str) -> None:
        decoding = EventDecoder(plain(topic), self._settings)
        counts = {result: metrics.EVENTS.labels(plain(topic), result) for result in ("read", "ignored", "undecodable")}

        @self.app.agent(self.app.source(topic), name=topic)
        async def follow(stream: faust.StreamT[bytes]) -> None:
            async for event in stream.events():
                message = event.message
                try:  # waiting out an outage, since to skip a decision would make its submission look lost
                    decoded = await self._retry_while_unavailable(partial(decoding.decode, message.value or b""))
                    taken = self._watch.tracker.take(*decoded)
                except Undecodable:
                    log.warning("undecodable", topic=topic, partition=message.partition, offset=message.offset)
                    counts["undecodable"].inc()
                else:
                    counts["ignored" if taken is EventResult.IGNORED else "read"].inc()
                    if taken is EventResult.UNFOLLOWED:
                        metrics.UNFOLLOWED.inc()
                self._watch.progress.read((topic, message.partition), message.offset)
                self._watch.note_progress()

    async def _on_timer(self) -> None:
        if not (self._watch.progress.unread(Decided.topic) or self.app.rebalancing):
            self.app.consumer.resume_partitions(self.app.partitions_of(Submitted.topic))
        self._watch.log_changes()

    async def _check_offsets(self) -> None:
        progress = self._watch.progress
        read = dict(progress.offsets)
        began, ends = await self._offsets_at(_NEVER)
        if any(end < read.get(place, 0) for place, end in ends.items()):
            raise TopicShrank
        if not progress.unread():  # else only an agent beats, so one that hangs fails /healthz
            self._watch.note_progress()
        progress.record_ends(began, ends)
        self._watch.tracker.advance(began)

    async def _offsets_at(self, at: datetime) -> tuple[float, Offsets]:
        """When Kafka was asked, and each partition's offset at a time. One that holds nothing earlier is left out."""

        def ask() -> tuple[float, Offsets]:
            began = time.time()
            self._bus.check(LIVE, _TOPICS)  # afresh, to see a partition that Faust has yet to notice
            spans = ((topic, span) for topic in _TOPICS for span in self._bus.spans(topic, _EVER, at))
            return began, {(topic, span.partition): span.end for topic, span in spans}

        return await self._retry_while_unavailable(partial(asyncio.to_thread, ask))

    async def _retry_while_unavailable(self, ask: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await ask()
            except Unavailable as outage:
                self._watch.note_outage(outage)
                await asyncio.sleep(self._look_seconds)
