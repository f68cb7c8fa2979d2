"""Figures that are counted once for all who look."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from threading import Lock
from time import monotonic
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from awbflow.db.database import Database

T = TypeVar("T")


class Recent(Generic[T]):
    """Whoever finds a value too old counts it again, and the others wait for that count."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._known = WeakKeyDictionary[Database, dict[Hashable, tuple[float, T]]]()
        self._locks = defaultdict[Hashable, Lock](Lock)

    def get(self, database: Database, key: Hashable, count: Callable[[T | None], T]) -> T:
        """`count` is given the value that it replaces."""
        with self._locks[key]:
            known = self._known.setdefault(database, {})
            when, value = known.get(key, (0, None))
            if value is None or monotonic() - when >= self.seconds:
                value = count(value)
                known[key] = monotonic(), value
            return value
