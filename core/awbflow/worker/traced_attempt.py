"""An attempt that is under way, with its span and its log fields."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import copy_context

import structlog

from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.messages.events import BatchEvent
from awbflow.infra.telemetry import traces
from awbflow.worker.retry_policy import Attempt, Outcome
from awbflow.worker.unit_of_work import UnitOfWork

log = structlog.get_logger()
_FAILURES = (Outcome.RETRY, Outcome.PAUSED, Outcome.DEAD_LETTER)


class TracedAttempt:
    """Runs an attempt's steps in a context of its own, since one thread may have several under way."""

    def __init__(self, attempt: Attempt, outcome: Outcome | None) -> None:
        self.attempt, self.outcome = attempt, outcome
        self.prepared: UnitOfWork | None = None
        """Its work, once only the commit is left."""
        self._context, self._scope, self._started = copy_context(), ExitStack(), time.monotonic()
        self._facts = self._context.run(self._open)

    def run(self, step: Callable[[Attempt], Outcome | UnitOfWork | None]) -> None:
        """Runs a step, unless the attempt has its outcome already."""
        result = self.outcome or self._context.run(step, self.attempt)
        self.outcome, self.prepared = (None, result) if isinstance(result, UnitOfWork) else (result, None)

    def close(self) -> None:
        if self.outcome:
            self._facts["failure" if self.outcome in _FAILURES else "result"] = self.outcome.value
            seconds = round(time.monotonic() - self._started, 3)
            self._context.run(log.info, "handled", result=self.outcome.value, seconds=seconds)
        self._context.run(self._scope.close)

    def _open(self) -> dict[str, str]:
        name, envelope, event = self.attempt.job.stage, self.attempt.envelope, self.attempt.event
        subject = {"batch_id" if isinstance(event, BatchEvent) else "submission_id": event.subject} if event else {}
        facts = {"stage": name, "site": envelope.site, "event_id": envelope.event_id, **subject}
        facts |= {} if envelope.lane == LIVE else {"lane": envelope.lane}
        structlog.contextvars.bind_contextvars(**facts, trace_id=envelope.trace_id)
        return self._scope.enter_context(traces.span(name, envelope.traceparent, is_root=False, **facts))
