"""An action is one effect on one target. Its id is its idempotency key."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from awbflow.domain.targets import Target


class Kind(StrEnum):
    PUT = "put"
    """A file, which replaces none."""
    REFRESH = "refresh"
    """A report, written afresh over its earlier self."""
    REMOVE = "remove"
    ERASE = "erase"
    """An erasure takes a delivered file back. A batch is replaced by one without the erased pages."""
    POST = "post"
    UPDATE = "update"
    """A document in paperless is brought up to date, which does no harm twice."""


class State(StrEnum):
    PENDING = "pending"
    STAGED = "staged"
    """Its content is at the target, hidden."""
    SENDING = "sending"
    UNKNOWN = "unknown"
    """It was sent, and nobody knows whether it took effect."""
    DONE = "done"
    DROPPED = "dropped"


class Result(StrEnum):
    """How an attempt ended."""

    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    NOT_DELIVERED = "not_delivered"
    """An unknown action turned out not to have taken effect."""
    DROPPED = "dropped"


@dataclass(frozen=True)
class Action:
    id: str
    site: str
    subject_id: str
    awb: str | None
    target: str
    kind: Kind
    folder: str
    name: str
    """A file's, or a message's type."""
    object: str | None
    body: str | None
    """Its content, if that is no stored object."""
    undoes: str | None
    state: State
    attempts: int
    cause: str | None
    """Why the last attempt did not finish it."""
    staged_in: Target | None
    """The target as it was then."""
    staged_as: str | None
    staged_at: datetime | None
    """Or when a message was last sent."""
    delivered_as: str | None
    created_at: datetime
    due_at: datetime | None
    """None while it waits for a person."""
    done_at: datetime | None
    sha256: str | None = None
    """Of what was staged, so that it can be told from a changed file when our own copy has expired."""

    @property
    def what(self) -> str:
        return f"{self.folder}/{self.delivered_as or self.name}".lstrip("/")


@dataclass(frozen=True)
class Attempt:
    number: int
    started_at: datetime
    ended_at: datetime | None
    result: Result | None
    """None while it runs, and for good if its worker died."""
    detail: str | None
    """The target's receipt, or the cause."""
    by: str | None
    """Who settled the action."""
