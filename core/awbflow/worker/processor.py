"""Handles one record until its outcome is durable, so that its offset may advance."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from logging import INFO, WARNING
from typing import TypeVar

import structlog
from sqlalchemy import Connection

from awbflow.domain.errors import BadDocument, Erased, Failed, Unavailable
from awbflow.domain.ids import derived_id, now
from awbflow.domain.outcomes import Reason
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.messages.envelope import LIVE, Envelope
from awbflow.infra.messages.events import BatchEvent, Event, FilingEvent, ReadingEvent, Submitted
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics, traces
from awbflow.infra.telemetry.health import Heartbeat
from awbflow.infra.telemetry.logs import describe
from awbflow.queue import admissions, attempts
from awbflow.queue.attempts import Job
from awbflow.replays import store as replays
from awbflow.submissions import store as submissions, tombstones
from awbflow.worker.retry_policy import Attempt, Outcome, RetryPolicy
from awbflow.worker.stage import RetryLater, Stage
from awbflow.worker.unavailable import Stopping, retry_while_unavailable
from awbflow.worker.unit_of_work import AlreadyDone, UnitOfWork

log = structlog.get_logger()
T = TypeVar("T")
_FAILURES = (Outcome.RETRY, Outcome.PAUSED, Outcome.DEAD_LETTER)


class Processor:
    def __init__(
        self, stage: Stage, ports: Ports, settings: Settings, heartbeat: Heartbeat, stop: threading.Event
    ) -> None:
        self._stage = stage
        self._ports = ports
        self._retry_policy = RetryPolicy(stage, settings)
        self._decoder = Decoder(ports.objects)
        self._heartbeat = heartbeat
        self._stop = stop

    def process(self, record: Record) -> Outcome | None:
        """Handles a record, and returns its outcome. None for an event that is another stage's."""
        envelope, event = self._with_retries(lambda: self._decode(record))
        if event and not self._stage.wants(event):
            return None
        name, started = self._stage.name, now()
        subject = {"batch_id" if isinstance(event, BatchEvent) else "submission_id": event.subject} if event else {}
        context = {"stage": name, "site": envelope.site, "event_id": envelope.event_id, **subject}
        context |= {} if envelope.lane == LIVE else {"lane": envelope.lane}
        with (
            structlog.contextvars.bound_contextvars(**context, trace_id=envelope.trace_id),
            traces.span(name, envelope.traceparent, is_root=False, **context) as facts,
        ):
            job = Job(record.lane, name, envelope.event_id)
            history = self._commit(partial(_start, job, event))
            ending = self._attempt(Attempt(job, record, envelope, event, history)) if history else Outcome.ALREADY_DONE
            seconds = (now() - started).total_seconds()
            facts["failure" if ending in _FAILURES else "result"] = ending.value
            log.info("handled", result=ending.value, seconds=round(seconds, 3))
        metrics.EVENTS.labels(name, ending).inc()
        metrics.EVENT_SECONDS.labels(name).observe(seconds)
        return ending

    def _attempt(self, attempt: Attempt) -> Outcome:
        if attempt.history.abandoned:
            self._report(INFO, Reason.WORKER_DIED)
            return self._commit(lambda db: self._retry_policy.on_death(db, attempt))
        if attempt.event is None:
            return self._failed(attempt, Failed(Reason.UNDECODABLE))
        try:
            return self._handle(attempt)
        except AlreadyDone:
            return Outcome.ALREADY_DONE
        except RetryLater as wish:
            return self._commit(partial(self._retry_policy.retry_later, attempt=attempt, seconds=wish.seconds))
        except Stopping:
            with suppress(Unavailable), self._ports.database.transaction() as db:
                attempts.defer(db, attempt.job, attempt.history)  # an orderly stop is no death
            raise
        except Failed as failure:
            return self._failed(attempt, failure)
        except MissingObject:
            return self._failed(attempt, Failed(Reason.LOST_FROM_STORE))
        except Erased:
            return self._commit(partial(self._after_erasure, attempt=attempt))
        except Exception as error:  # noqa: BLE001
            unforeseen = Failed(Reason.PROCESSING_FAILED)
            unforeseen.__cause__ = error
            return self._failed(attempt, unforeseen)

    def _after_erasure(self, db: Connection, attempt: Attempt) -> Outcome:
        """Drops the event, unless it is of a filing whose stack only lost other pages: that must still be printed."""
        if isinstance(attempt.event, FilingEvent) and not _is_erased(db, attempt):
            return self._retry_policy.retry_later(db, attempt=attempt, seconds=1)
        return _drop(db, attempt)

    def _handle(self, attempt: Attempt) -> Outcome:
        assert attempt.event
        envelope, event = attempt.envelope, attempt.event
        do = partial(UnitOfWork.do, self._ports, attempt.job, envelope, subject=event.subject)
        try:
            self._with_retries(lambda: do(partial(self._work, event)))
        except BadDocument as bad:
            self._report(INFO, (failure := bad).reason)
            self._with_retries(lambda: do(lambda work: self._stage.abandon(work.db, envelope, event, failure)))
            return Outcome.QUARANTINED
        return Outcome.DONE

    def _work(self, event: Event, work: UnitOfWork) -> None:
        assert self._stage.handle
        if work.replay_id is not None:
            with self._ports.database.reading() as db:
                if not replays.is_running(db, work.replay_id):
                    return  # it is sent again if the replay is resumed
        try:
            self._stage.handle(event, work)
        except MissingObject as lost:
            if not (isinstance(event, ReadingEvent) and lost.key in event.readings):
                raise
            file = submissions.get(work.db, work.site, event.submission_id)
            if not (file.sha256 and file.original):
                raise
            work.emit(Submitted(file.id, file.sha256, file.original, is_retry=True))  # which reads it again
            work.on_commit.append(metrics.REBUILT.inc)

    def _failed(self, attempt: Attempt, failure: Failed) -> Outcome:
        if self._commit(lambda db: _is_erased(db, attempt)):  # that is why it failed
            return self._commit(lambda db: _drop(db, attempt))
        self._report(WARNING, failure.reason, error=describe(failure))
        return self._commit(lambda db: self._retry_policy.on_failure(db, attempt, failure))

    def _decode(self, record: Record) -> tuple[Envelope, Event | None]:
        try:
            return self._decoder.decode(record.topic, record.payload)
        except Undecodable:
            event_id = derived_id(record.topic, hashlib.sha256(record.payload).hexdigest())
            return replace(Envelope.new("", record.lane), event_id=event_id), None

    def _report(self, level: int, reason: Reason, **detail: str) -> None:
        metrics.FAILURES.labels(self._stage.name, reason).inc()
        log.log(level, "attempt_failed", reason=reason.value, **detail)

    def _commit(self, change: Callable[[Connection], T]) -> T:
        def task() -> T:
            with self._ports.database.transaction() as db:
                return change(db)

        return self._with_retries(task)

    def _with_retries(self, task: Callable[[], T]) -> T:
        return retry_while_unavailable(task, self._heartbeat, self._stop)


def _start(job: Job, event: Event | None, db: Connection) -> attempts.History | None:
    if event and event.queue and job.lane == LIVE:
        admissions.mark_taken(db, job.lane, job.event_id)
    return attempts.start(db, job)


def _is_erased(db: Connection, attempt: Attempt) -> bool:
    """Whether its subject is erased, or the bytes that it is about have been replaced by some with fewer pages."""
    site, event = attempt.envelope.site, attempt.event
    is_replaced = isinstance(event, Submitted | ReadingEvent) and tombstones.is_content_erased(db, site, event.sha256)
    return is_replaced or tombstones.is_erased(db, site, event.subject if event else "")


def _drop(db: Connection, attempt: Attempt) -> Outcome:
    attempts.finish(db, attempt.job)
    return Outcome.ERASED
