"""Runs many folders' polls on few threads. A poll that is slow or hung keeps its thread, and others are started."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from math import inf

from awbflow.worker.background import BackgroundTasks

Poll = Callable[[], float]
"""Polls once, and returns the seconds to wait before the next."""
_SECONDS_A_ROUND = 0.05
_THREADS_WHEN_BEHIND = 4


class PollPool:
    def __init__(self, stage: str) -> None:
        self._timer, self._workers = BackgroundTasks(stage), BackgroundTasks(stage)
        self._polls: set[Poll] = set()
        self._resting: deque[tuple[float, Poll]] = deque()
        self._due: deque[Poll] = deque()

    def follow(self, polls: set[Poll]) -> None:
        """Makes these the polls that are run. One that has been left out must not be given again."""
        new, self._polls = polls - self._polls, polls
        self._resting.extend((-inf, poll) for poll in new)
        if new:
            self._timer.start("timer", self._hand_out)

    def close(self) -> None:
        self._polls = set()
        self._timer.close()
        self._workers.wait()

    def _hand_out(self) -> None:
        numbers = count()
        while not self._timer.stop.wait(_SECONDS_A_ROUND):
            threads, now = _THREADS_WHEN_BEHIND if self._due else 1, time.monotonic()
            for _ in range(len(self._resting)):
                due_at, poll = self._resting.popleft()
                if due_at <= now:
                    self._due.append(poll)
                else:
                    self._resting.append((due_at, poll))
            for _ in range(min(threads, len(self._due))):
                with suppress(RuntimeError):  # the system has no thread to spare, and the next round tries again
                    self._workers.start(next(numbers), self._work)

    def _work(self) -> None:
        while poll := self._next_due():
            while poll in self._polls:
                if rest := poll():
                    self._resting.append((time.monotonic() + rest, poll))
                    break

    def _next_due(self) -> Poll | None:
        with suppress(IndexError):
            return self._due.popleft()
        return None
