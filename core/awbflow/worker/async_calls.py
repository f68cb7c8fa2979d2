"""Calls to outside services, made beside a stage, so that a slow one delays only the events that need it."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Lock
from time import monotonic
from typing import Generic, TypeVar

from awbflow.worker.stage import RetryLater

T = TypeVar("T")
_THREADS = 16
_BRIEF_WAIT_SECONDS = 0.25
_KEPT_SECONDS = 600  # an event that was put off may come back behind a backlog, or go to another replica
_LONGEST_DELAY_SECONDS = 30


class AsyncCalls(Generic[T]):
    """A thread pool whose results are collected by key. Any number of workers may share one."""

    def __init__(self, name: str) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, name)
        self._lock = Lock()
        self._calls: dict[Hashable, Future[T]] = {}
        self._ended: dict[Hashable, float] = {}
        self._latest_seconds = 0.0
        self._is_closed = False

    def result(self, key: Hashable, call: Callable[[], T]) -> T:
        """Starts the call. Raises RetryLater unless it ends at once: asking again by its key collects the result."""
        with self._lock:
            if self._is_closed:
                raise RetryLater
            self._forget_old()
            if is_new := key not in self._calls:
                self._calls[key] = self._threads.submit(self._timed, key, call)
            future = self._calls[key]
        if is_new and self._latest_seconds < _BRIEF_WAIT_SECONDS and not wait([future], _BRIEF_WAIT_SECONDS).done:
            self._latest_seconds = _BRIEF_WAIT_SECONDS
        with self._lock:
            if self._is_closed or not future.done():
                turns = (len(self._calls) - len(self._ended)) / _THREADS
                raise RetryLater(min(turns * self._latest_seconds, _LONGEST_DELAY_SECONDS))
            if self._calls.get(key) is future:
                del self._calls[key], self._ended[key]
        return future.result()

    def close(self, interrupt: Callable[[], None]) -> None:
        """Shuts the pool down. `interrupt` ends the calls that are under way."""
        with self._lock:
            self._is_closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        interrupt()
        self._threads.shutdown()

    def _timed(self, key: Hashable, call: Callable[[], T]) -> T:
        started = monotonic()
        try:
            return call()
        finally:
            with self._lock:
                self._ended[key] = monotonic()
                self._latest_seconds = self._ended[key] - started

    def _forget_old(self) -> None:
        while self._ended and self._ended[oldest := next(iter(self._ended))] < monotonic() - _KEPT_SECONDS:
            del self._calls[oldest], self._ended[oldest]
