"""What a service gives to the worker loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from awbflow.decisions import store as decisions
from awbflow.domain.errors import Failed
from awbflow.domain.priorities import with_priorities
from awbflow.domain.replays import Finding, Result
from awbflow.infra.messages.envelope import LIVE, Envelope
from awbflow.infra.messages.events import Event, SubmissionEvent
from awbflow.infra.ports import Ports
from awbflow.replays import replay_items
from awbflow.submissions import store as submissions
from awbflow.worker.unit_of_work import UnitOfWork


class RetryLater(Exception):
    """Raised by a stage that wants the event again shortly, behind other work and at no cost in attempts."""

    def __init__(self, seconds: float = 0) -> None:
        self.seconds = seconds


def quarantine_submission(db: Connection, site: str, event: Event, failure: Failed) -> None:
    # An event can outlive its database, or be made up. It still gets a dead letter.
    if isinstance(event, SubmissionEvent) and submissions.exists(db, site, event.submission_id):
        decisions.quarantine(db, site, event.submission_id, failure.reason)


@dataclass(frozen=True)
class Stage:
    name: str
    """Also its consumer group's."""
    consumes: tuple[type[Event], ...] = ()
    handle: Callable[[Any, UnitOfWork], None] | None = None
    give_up: Callable[[Connection, str, Any, Failed], None] = quarantine_submission
    """Gives an outcome to whatever the event was about, when it cannot be handled."""
    tick: Callable[[Ports], bool | None] | None = None
    """Periodic work. It returns True to be called again at once."""
    tick_seconds: float = 1
    close: Callable[[], None] = lambda: None
    is_quick: bool = False
    """Under a backlog it is given several events at a time, and what they `write` shares a transaction."""

    def topics(self, lane: str) -> Sequence[str]:
        plain = [kind.topic for kind in self.consumes]
        return with_priorities(plain) if lane == LIVE else plain

    def abandon(self, db: Connection, envelope: Envelope, event: Event, failure: Failed) -> None:
        """Gives up on an event. A replay's failure goes into its report, and never touches the submission."""
        if envelope.replay_id is None:
            self.give_up(db, envelope.site, event, failure)
        else:
            finding = Finding(Result.ERROR, note=f"{self.name} gave up: {failure.reason.in_words}")
            replay_items.finish(db, envelope.replay_id, event.subject, [finding])
