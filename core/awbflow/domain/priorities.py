"""Priorities: which of a stage's topics carries a live event, and in what order a worker looks at them."""

from collections.abc import Iterable
from enum import StrEnum


class Priority(StrEnum):
    URGENT = "urgent"
    NORMAL = "normal"
    BULK = "bulk"


PRIORITISED = frozenset(
    {"submitted", "rendered", "ocr-done", "ocr-deep", "candidates", "matched", "deduped", "batch-closed"}
)
"""The live topics that have one for each priority. The others' stages are quick, or no document waits for them."""
MOST_TURNS_PASSED_OVER = 9
LONG_FILE_PAGES = 50
"""A file with more scanned pages than this is read in bulk."""


def topic_for(topic: str, priority: Priority) -> str:
    """A live topic's name at a priority, such as `submitted.urgent`. The normal one has no suffix."""
    return f"{topic}.{priority}" if topic in PRIORITISED and priority is not Priority.NORMAL else topic


def with_priorities(topics: Iterable[str]) -> tuple[str, ...]:
    """These live topics' names at every priority that they have."""
    return tuple(dict.fromkeys(topic_for(topic, priority) for topic in topics for priority in Priority))


def plain(topic: str) -> str:
    """A topic's name without its priority."""
    name, _, suffix = topic.rpartition(".")
    return name if name and suffix in (Priority.URGENT, Priority.BULK) else topic


def priority_of(topic: str) -> Priority:
    return Priority.NORMAL if plain(topic) == topic else Priority(topic.rpartition(".")[2])


class Turns:
    """The order in which a worker looks at its topics: by priority, but first any that has long been passed over."""

    def __init__(self, priorities: Iterable[Priority]) -> None:
        self._passed_over = dict.fromkeys(sorted(set(priorities), key=list(Priority).index), 0)

    @property
    def order(self) -> list[Priority]:
        return sorted(self._passed_over, key=lambda one: self._passed_over[one] < MOST_TURNS_PASSED_OVER)

    def take(self, taken: Priority) -> None:
        """Records a turn. Those before it in the order had nothing waiting."""
        order = self.order
        for at, one in enumerate(order):
            self._passed_over[one] = self._passed_over[one] + 1 if at > order.index(taken) else 0
