"""File locks that keep awbflow processes out of each other's way in an embedded folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from awbflow.domain.errors import Conflict
from awbflow.infra.ports import STATE_FOLDER

EVERY = WORK, REPLAY, BACKUP = "lock", "replay.lock", "backup.lock"


@contextmanager
def try_lock(home: Path, name: str) -> Iterator[bool]:
    """Holds the lock for the block, unless another process has it. Yields whether it does."""
    from filelock import FileLock, Timeout  # not every image has it

    lock = FileLock(home / STATE_FOLDER / name)
    with ExitStack() as stack:
        with suppress(Timeout):
            stack.enter_context(lock.acquire(blocking=False))
        yield lock.is_locked


def is_taken(home: Path, name: str) -> bool:
    with try_lock(home, name) as is_ours:
        return not is_ours


@contextmanager
def held(home: Path, *names: str, advice: str = "Stop it, or wait until it has ended.") -> Iterator[None]:
    """Holds the locks for the block, or raises Conflict."""
    with ExitStack() as stack:
        for name in names:
            if not stack.enter_context(try_lock(home, name)):
                doing = "backing up or restoring" if name == BACKUP else "working in"
                raise Conflict(f"Another awbflow is {doing} {home}. {advice}")
        yield
