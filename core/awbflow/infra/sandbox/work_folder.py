"""The private folder of a child that runs a program which needs files."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX, _LOCK, _WORK = "awbflow-work-", "in-use", "work"


@contextmanager
def work_folder() -> Iterator[Path]:
    """A new folder, which is removed afterwards. One that a killed process left behind is removed first."""
    remove_abandoned()
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as outer,
        FileLock(Path(outer, _LOCK), thread_local=False),
    ):
        (folder := Path(outer, _WORK).resolve()).mkdir()
        yield folder


def remove_abandoned() -> None:
    for outer in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or is another account's
            if not outer.is_symlink() and (outer / _WORK).is_dir():  # which is made only once the lock is held
                with FileLock(outer / _LOCK, blocking=False):
                    pass
                shutil.rmtree(outer)
