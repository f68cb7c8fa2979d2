"""A process and its children, recorded in a file so that a later command can stop them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from signal import Signals
from typing import Self

import psutil


class Process:
    def __init__(self, pid: int) -> None:
        self._process = psutil.Process(pid)

    def record(self, file: Path) -> None:
        file.write_text(self._identity(), encoding="ascii")

    @classmethod
    def recorded(cls, file: Path) -> Self | None:
        """The process that the file names, unless it has ended. Its id may by now belong to another."""
        try:
            identity = file.read_text(encoding="ascii")
            process = cls(int(identity.partition(" ")[0]))
            return process if process._identity() == identity and _runs(process._process) else None
        except (FileNotFoundError, ValueError, psutil.NoSuchProcess):
            return None

    def _identity(self) -> str:
        # Counted from boot, so that setting the clock does not change it.
        return f"{self._process.pid} {self._process.create_time() - psutil.boot_time():.2f}\n"

    def kill(self) -> None:
        """SIGKILL, children too."""
        with suppress(psutil.NoSuchProcess):
            self._process.suspend()  # or it could start a child that we have not listed
        _kill(self._family())

    def stop(self, signal: Signals, seconds: float = 20) -> None:
        """Ask it to end, then kill whatever is left."""
        family = self._family()
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(signal)
        _wait([self._process], seconds)
        _kill(family + self._family())

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """SIGSTOP, children too, and SIGCONT when the block ends."""
        _signal([self._process], Signals.SIGSTOP)  # or it could start a child that we have not listed
        family = self._family()
        try:
            _signal(family, Signals.SIGSTOP)
            yield
        finally:
            _signal(family, Signals.SIGCONT)

    def _family(self) -> list[psutil.Process]:
        try:
            return [self._process, *self._process.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []


def _signal(processes: list[psutil.Process], signal: Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal)


def _kill(processes: list[psutil.Process]) -> None:
    _signal(processes, Signals.SIGKILL)
    _wait(processes, seconds=10)


def _wait(processes: list[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_runs, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)


def _runs(process: psutil.Process) -> bool:
    # In a container nothing may ever collect an orphan, so a zombie counts as ended.
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
