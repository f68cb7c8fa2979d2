"""Throttles a replay's worker, so that live files go first.

Low priority alone cannot: the servers work for it at full priority, and two threads of one core slow each other.
"""

import time
from contextlib import suppress
from datetime import timedelta
from threading import Event

from awbflow.db.database import Database
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.submissions import store as submissions

_LOOK_SECONDS, _LONGEST_WAIT = 0.1, 3.0
_STUCK_AFTER = timedelta(minutes=1)


class ReplayThrottle:
    """Waits while live files are pending, but for at most `share` of the time: a busy cluster always has some."""

    def __init__(self, database: Database, share: float, stop: Event) -> None:
        self._database = database
        self._stop = stop
        self._earning = share / (1 - share)
        self._credit = _LONGEST_WAIT if share else 0.0
        self._counted_to = time.monotonic()

    def wait_for_live_work(self) -> None:
        self._credit = min(_LONGEST_WAIT, self._credit + (time.monotonic() - self._counted_to) * self._earning)
        with suppress(Unavailable):  # the work itself will meet that
            while self._credit >= _LOOK_SECONDS and self._is_any() and not self._stop.wait(_LOOK_SECONDS):
                self._credit -= _LOOK_SECONDS
        self._counted_to = time.monotonic()

    def _is_any(self) -> bool:
        with self._database.reading() as db:
            return submissions.any_pending_since(db, now() - _STUCK_AFTER)
