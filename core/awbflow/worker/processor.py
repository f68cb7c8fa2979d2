"""Handles records until their outcomes are durable, so that their offsets may advance."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from logging import INFO, WARNING
from math import inf
from typing import TypeVar

import structlog
from sqlalchemy import Connection

from awbflow.domain.errors import BadDocument, Erased, Failed, Locked, Unavailable
from awbflow.domain.ids import derived_id
from awbflow.domain.outcomes import Reason
from awbflow.domain.priorities import priority_of
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.codec import Decoder, Undecodable
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Event, FilingEvent, ReadingEvent, Submitted
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.infra.telemetry.health import Heartbeat
from awbflow.infra.telemetry.logs import describe
from awbflow.queue import attempts, outbox
from awbflow.queue.attempts import History, Job
from awbflow.replays import store as replays
from awbflow.submissions import store as submissions, tombstones
from awbflow.worker.retry_policy import Attempt, Outcome, RetryPolicy
from awbflow.worker.stage import RetryLater, Stage
from awbflow.worker.traced_attempt import TracedAttempt
from awbflow.worker.unavailable import Stopping, retry_while_unavailable
from awbflow.worker.unit_of_work import AlreadyDone, UnitOfWork

log = structlog.get_logger()
T = TypeVar("T")
_SECONDS_AFTER_LOCK = 2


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
        self._ends_at = inf

    def process(self, records: Sequence[Record], seconds: float = inf) -> list[Outcome]:
        """Handles records of one priority, and returns their outcomes. Those not begun in time are put back."""
        outcomes = []
        self._ends_at = time.monotonic() + (seconds if len(records) > 1 else inf)
        for some in _with_distinct_keys(records):
            started = time.monotonic()
            outcomes += (ended := self._process(some))
            for outcome in ended:
                metrics.EVENTS.labels(self._stage.name, outcome).inc()
                metrics.EVENT_SECONDS.labels(self._stage.name).observe((time.monotonic() - started) / len(ended))
        return outcomes

    def _process(self, records: Sequence[Record]) -> list[Outcome]:
        decoded = [(record, *self._with_retries(partial(self._decode, record))) for record in records]
        jobs = [Job(record.lane, self._stage.name, envelope.event_id) for record, envelope, _ in decoded]
        histories = self._commit(partial(_start, jobs))
        in_hand = [
            TracedAttempt(
                Attempt(job, *one, histories.get(job, History())), None if job in histories else Outcome.ALREADY_DONE
            )
            for job, one in zip(jobs, decoded, strict=True)
        ]
        try:
            for one in in_hand:
                one.run(self._begin)
            _commit_together([one for one in in_hand if one.prepared])
            for one in in_hand:
                one.run(self._do_alone)
        except Stopping:
            with suppress(Unavailable), self._ports.database.transaction() as db:
                for attempt in (one.attempt for one in in_hand if not one.outcome):
                    attempts.defer(db, attempt.job, attempt.history)  # an orderly stop is no death
            raise
        finally:
            for one in in_hand:
                one.close()
        return [one.outcome for one in in_hand if one.outcome]

    def _begin(self, attempt: Attempt) -> Outcome | UnitOfWork | None:
        """Deals with an event that cannot be tried, and takes a quick stage's first attempt up to its commit."""

        def prepare() -> Outcome | UnitOfWork:
            work = self._new_work(attempt)
            return Outcome.DONE if work.prepare(partial(self._work, attempt.event)) else work

        if attempt.history.abandoned:
            self._report(INFO, Reason.WORKER_DIED)
            return self._commit(lambda db: self._retry_policy.on_death(db, attempt))
        if attempt.event is None:
            return self._failed(attempt, Failed(Reason.UNDECODABLE))
        return self._outcome_of(attempt, prepare) if self._stage.is_quick and attempt.history.is_first else None

    def _do_alone(self, attempt: Attempt) -> Outcome:
        def do() -> Outcome:
            self._new_work(attempt).do(partial(self._work, attempt.event))
            return Outcome.DONE

        return self._outcome_of(attempt, do)

    def _outcome_of(self, attempt: Attempt, step: Callable[[], T]) -> T | Outcome:
        """Runs a step of an attempt, and deals with whatever it raises."""
        try:
            if time.monotonic() > self._ends_at:
                raise RetryLater
            try:
                return retry_while_unavailable(step, self._heartbeat, self._stop, has_other_work=True)
            except BadDocument as bad:
                return self._quarantine(attempt, bad)
        except AlreadyDone:
            return Outcome.ALREADY_DONE
        except RetryLater as wish:
            return self._commit(partial(self._retry_policy.retry_later, attempt=attempt, seconds=wish.seconds))
        except Locked:
            return self._commit(partial(self._retry_policy.retry_later, attempt=attempt, seconds=_SECONDS_AFTER_LOCK))
        except Stopping:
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

    def _quarantine(self, attempt: Attempt, bad: BadDocument) -> Outcome:
        def abandon(work: UnitOfWork) -> None:
            assert attempt.event
            self._stage.abandon(work.db, attempt.envelope, attempt.event, bad)

        self._report(INFO, bad.reason)
        self._with_retries(lambda: self._new_work(attempt).do(abandon))
        return Outcome.QUARANTINED

    def _new_work(self, attempt: Attempt) -> UnitOfWork:
        subject = attempt.event.subject if attempt.event else ""
        return UnitOfWork(self._ports, attempt.job, attempt.envelope, subject, priority_of(attempt.record.topic))

    def _work(self, event: Event | None, work: UnitOfWork) -> None:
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


def _with_distinct_keys(records: Sequence[Record]) -> Iterator[list[Record]]:
    """Cuts the records before each repeated key, since an event must see what the one before it has committed."""
    run: dict[str, Record] = {}
    for record in records:
        if record.key in run:
            yield list(run.values())
            run = {}
        run[record.key] = record
    yield list(run.values())


def _start(jobs: list[Job], db: Connection) -> dict[Job, History]:
    histories = attempts.start(db, jobs)
    if done := [job.event_id for job in jobs if job not in histories]:
        outbox.forget(db, done)
    return histories


def _commit_together(ready: list[TracedAttempt]) -> None:
    """Commits prepared events. If that fails, each is left to be done again alone, which shows whose the fault is."""
    if ready:
        with suppress(Exception):
            UnitOfWork.commit([one.prepared for one in ready if one.prepared])
            for one in ready:
                one.outcome = Outcome.DONE


def _is_erased(db: Connection, attempt: Attempt) -> bool:
    """Whether its subject is erased, or the bytes that it is about have been replaced by some with fewer pages."""
    site, event = attempt.envelope.site, attempt.event
    is_replaced = isinstance(event, Submitted | ReadingEvent) and tombstones.is_content_erased(db, site, event.sha256)
    return is_replaced or tombstones.is_erased(db, site, event.subject if event else "")


def _drop(db: Connection, attempt: Attempt) -> Outcome:
    attempts.finish(db, [attempt.job])
    return Outcome.ERASED
