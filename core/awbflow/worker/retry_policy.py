"""The retry policy. After a failed attempt comes a later retry, a pause of the whole stage, or a dead letter."""

from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import Connection

from awbflow.domain.backoff import backoff
from awbflow.domain.errors import Failed
from awbflow.domain.outcomes import Reason
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.envelope import LIVE, Envelope
from awbflow.infra.messages.events import DeadLetter, Event
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry.logs import describe
from awbflow.queue import attempts, dead_letters, outbox
from awbflow.queue.attempts import History, Job, State
from awbflow.worker.stage import Stage

_LONGEST_RETRY_SECONDS = 300
_LONGEST_DEAD_LETTER = 256 * 1024


class Outcome(StrEnum):
    DONE = "done"
    ALREADY_DONE = "already_done"
    QUARANTINED = "quarantined"
    PUT_OFF = "put_off"
    RETRY = "retry"
    PAUSED = "paused"
    DEAD_LETTER = "dead_letter"
    ERASED = "erased"


@dataclass(frozen=True)
class Attempt:
    job: Job
    record: Record
    envelope: Envelope
    event: Event | None
    """None if the record could not be decoded."""
    history: History

    @property
    def document(self) -> str:
        """What the event is about. Copies of one file are one document, however often it is sent."""
        return getattr(self.event, "sha256", self.event.subject if self.event else self.job.event_id)


@dataclass(frozen=True)
class RetryPolicy:
    stage: Stage
    settings: Settings

    def retry_later(self, db: Connection, attempt: Attempt, seconds: float) -> Outcome:
        self._requeue(db, attempt, attempt.history, max(self._delay(1) / 4, timedelta(seconds=seconds)))
        return Outcome.PUT_OFF

    def on_death(self, db: Connection, attempt: Attempt) -> Outcome:
        """Retries after a worker died. Most deaths are a deploy's or a node's doing, so their budget is larger."""
        history = replace(attempt.history, deaths=attempt.history.deaths + 1)
        if history.deaths >= self.settings.max_deaths:
            return self._record_failure(db, attempt, Failed(Reason.WORKER_DIED), retry_with=None)
        self._requeue(db, attempt, history, self._delay(min(history.deaths, 4)))
        return Outcome.RETRY

    def on_failure(self, db: Connection, attempt: Attempt, failure: Failed) -> Outcome:
        history = replace(attempt.history, failures=attempt.history.failures + 1)
        worth_retrying = attempt.event is not None and history.failures < self.settings.max_attempts
        return self._record_failure(db, attempt, failure, retry_with=history if worth_retrying else None)

    def _record_failure(self, db: Connection, attempt: Attempt, failure: Failed, retry_with: History | None) -> Outcome:
        attempts.record_failure(db, attempt.job, failure.reason, attempt.document)
        if attempt.event and attempts.erased_among(db, [attempt.event.subject]):  # or it would leave a dead letter
            attempts.finish(db, [attempt.job])
            return Outcome.ERASED
        if self._stage_is_at_fault(db, attempt.job):
            self._requeue(db, attempt, attempt.history, timedelta(seconds=self.settings.pause_seconds))
            return Outcome.PAUSED
        if retry_with:
            self._requeue(db, attempt, retry_with, self._delay(retry_with.failures))
            return Outcome.RETRY
        return self._give_up(db, attempt, failure)

    def _stage_is_at_fault(self, db: Connection, job: Job) -> bool:
        """Whether half of the latest documents are failing, which points at a bad release or setting.

        A replay harms nothing by giving up, and so goes on to its report.
        """
        many = self.settings.pause_after_failures
        return job.lane == LIVE and many > 0 and attempts.failing_among_latest(db, job, 2 * many) >= many

    def _give_up(self, db: Connection, attempt: Attempt, failure: Failed) -> Outcome:
        if not attempts.finish(db, [attempt.job], State.GIVEN_UP):
            return Outcome.ALREADY_DONE
        if attempt.event:
            self.stage.abandon(db, attempt.envelope, attempt.event, failure)
        subject, payload = attempt.event.subject if attempt.event else "", attempt.record.payload[:_LONGEST_DEAD_LETTER]
        letter = DeadLetter(subject, self.stage.name, attempt.record.topic, failure.reason, describe(failure), payload)
        dead_letters.add(db, attempt.envelope.site, attempt.job, attempt.record.key.replace("\0", ""), letter)
        outbox.add(db, attempt.envelope.next(self.stage.name, "dead letter"), letter)
        return Outcome.DEAD_LETTER

    def _requeue(self, db: Connection, attempt: Attempt, history: History, delay: timedelta) -> None:
        """Sends the same record to the back of its topic."""
        if attempts.defer(db, attempt.job, history):
            outbox.add_again(db, attempt.envelope.site, attempt.job.event_id, attempt.record, delay)

    def _delay(self, attempt: int) -> timedelta:
        return backoff(attempt, self.settings.retry_seconds, _LONGEST_RETRY_SECONDS)
