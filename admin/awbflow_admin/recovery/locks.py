"""File locks that keep other awbflow processes out of an embedded folder during a backup or a restore."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from awbflow.domain.errors import Conflict
from awbflow.infra.ports import STATE_FOLDER

BACKUP = "backup.lock"
EVERY = ("lock", "replay.lock", BACKUP)


@contextmanager
def held(home: Path, *names: str) -> Iterator[None]:
    with ExitStack() as stack:
        for name in names:
            try:
                stack.enter_context(FileLock(home / STATE_FOLDER / name).acquire(blocking=False))
            except Timeout:
                doing = "backing up or restoring" if name == BACKUP else "working in"
                raise Conflict(f"Another awbflow is {doing} {home}. Stop it, or wait until it has ended.") from None
        yield
