"""How long PostgreSQL's statements, lock waits and silent transactions may last. All follow from one setting."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

DEFAULT_SECONDS = 20
_LONG_SECONDS = 3600
_allowed = ContextVar("statement seconds", default=0.0)


@contextmanager
def long_work(seconds: float = _LONG_SECONDS) -> Iterator[None]:
    """Lets each statement of a block or function take this long. A frozen process still loses its locks soon."""
    token = _allowed.set(max(seconds, _allowed.get()))
    try:
        yield
    finally:
        _allowed.reset(token)


class TimeLimits:
    """One pool's limits, in seconds, for the work that is under way."""

    def __init__(self, seconds: float) -> None:
        self.usual = seconds
        self._brief_until = 0.0

    @property
    def statement(self) -> float:
        return max(self.usual, _allowed.get())

    @property
    def idle(self) -> float:
        """Between the statements of a transaction."""
        return self.usual * (2 if _allowed.get() else 1)

    @property
    def lock(self) -> float:
        if _allowed.get():
            return 2.5 * self.usual  # it outlasts a frozen holder
        return self.usual / (200 if time.monotonic() < self._brief_until else 10)

    def note_lock_timeout(self) -> None:
        """Makes waits brief for a while. More work will meet the same lock, and must not fill the pool or a worker."""
        if time.monotonic() >= self._brief_until + self.usual / 10:
            self._brief_until = time.monotonic() + self.usual / 2
