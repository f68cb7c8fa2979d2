"""A pool of sandboxes that requests share, since the console parses no document itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, LifoQueue

from awbflow.domain.errors import Unavailable
from awbflow.domain.limits import Limits
from awbflow.infra.sandbox import Sandbox

_WAIT_SECONDS = 30


class SandboxPool:
    def __init__(self, limits: Limits, count: int, module: str = "awbflow_console.jobs") -> None:
        self._all = [Sandbox(module, limits) for _ in range(count)]
        self._idle = LifoQueue[Sandbox]()  # the one that is warm comes first
        for sandbox in self._all:
            self._idle.put(sandbox)

    @contextmanager
    def one(self) -> Iterator[Sandbox]:
        try:
            sandbox = self._idle.get(timeout=_WAIT_SECONDS)
        except Empty:
            raise Unavailable("every sandbox is busy") from None
        try:
            yield sandbox
        finally:
            self._idle.put(sandbox)

    def close(self) -> None:
        for sandbox in self._all:
            sandbox.close()
