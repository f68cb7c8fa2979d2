"""A short-lived cache, so that figures are counted once for all viewers."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from threading import Lock
from time import monotonic
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from awbflow.db.database import Database

T = TypeVar("T")


class TtlCache(Generic[T]):
    """Keeps each value for `seconds`. Whoever finds one too old counts it again, and the others wait for that."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._known = WeakKeyDictionary[Database, dict[Hashable, tuple[float, T]]]()
        self._locks = defaultdict[Hashable, Lock](Lock)

    def get(self, database: Database, key: Hashable, count: Callable[[T | None], T]) -> T:
        """The cached value, or a fresh one from `count`, which is given the value that it replaces."""
        with self._locks[key]:
            known = self._known.setdefault(database, {})
            when, value = known.get(key, (0, None))
            if value is None or monotonic() - when >= self.seconds:
                value = count(value)
                known[key] = monotonic(), value
            return value
