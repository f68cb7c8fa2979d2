"""The message bus's interface, and the records that it carries."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Record:
    lane: str
    topic: str
    key: str
    payload: bytes


@dataclass(frozen=True, slots=True)
class Span:
    """A partition's offsets from `start`, up to but not including `end`."""

    partition: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Lag:
    events: int
    since: datetime | None
    """When the oldest was published."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A record with its partition, offset and time."""

    partition: int
    offset: int
    at: datetime
    key: str
    payload: bytes


class Browser(Protocol):
    """Looks at one topic, and moves no group's position."""

    def extent(self, since: datetime | None = None) -> list[Span]:
        """The offsets that each partition has. One with nothing so late has an empty span at its end."""

    def read(self, span: Span) -> list[Entry]: ...


class Subscription(Protocol):
    """One member of a consumer group. It belongs to one thread.

    Each record reaches a group at least once, and records with one key arrive in order.
    """

    def poll(self, seconds: float, most: int = 1) -> list[Record]:
        """Waits for a record, and adds any more that are at hand. They must be acknowledged before the next poll."""

    def keep_alive(self) -> None:
        """Stay in the group without taking another record. Call it every second or so during long work."""

    def acknowledge(self) -> None:
        """Reports that the last records' output is durable. Until then, they will be delivered again."""

    def close(self) -> None: ...


class Bus(Protocol):
    """The message bus. Every method raises Unavailable when the bus is broken."""

    has_partitions: bool
    """Whether a group's members each get their own share of a topic."""

    def set_up(self, lane: str, topics: Sequence[str]) -> None:
        """Create a lane's topics. Safe to repeat."""

    def check(self, lane: str, topics: Sequence[str]) -> None:
        """Raises Unavailable unless these topics can be used."""

    def publish(self, records: Sequence[Record]) -> None:
        """Sends the records, and returns only when all are durable."""

    def subscribe(self, lane: str, group: str, topics: Sequence[str]) -> Subscription:
        """Joins a consumer group, for topics of one priority. A new group starts from the oldest record."""

    def lags(self, lane: str, groups: Mapping[str, Sequence[str]]) -> dict[str, Lag]:
        """By topic, what its group has not yet acknowledged, as last committed."""

    def members(self, lane: str, groups: Sequence[str]) -> dict[str, int]:
        """How many workers are in each group. Empty if the bus does not know."""

    def browse(self, lane: str, topic: str) -> AbstractContextManager[Browser]: ...

    def spans(self, topic: str, since: datetime, until: datetime) -> tuple[Span, ...]:
        """Where the live topic still has what was published between these times."""

    def reread(self, topic: str, spans: Sequence[Span], most: int) -> tuple[list[Record], tuple[Span, ...]]:
        """Reads some records in the spans, and returns the spans that are left. No live group's position moves."""
