"""Delivery to a folder: write a hidden file, commit `staged`, then rename it without replacing.

After a crash, a staged file that is missing has been delivered, even if the printer has since taken it away.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from awbflow.db import actions
from awbflow.disk import sha256_of, sync_folder, write_durably
from awbflow.domain.actions import Action
from awbflow.domain.targets import PENDING_PRINT, FolderTarget
from awbflow_outbox.rename import rename_without_replacing
from awbflow_outbox.trip import NotDone, Overtaken, Trip


class Folder:
    def __init__(self, target: FolderTarget, home: Path) -> None:
        self._target = target
        self._root = home / target.path

    def put(self, trip: Trip) -> str:
        action, folder = trip.action, self._root / trip.action.folder
        with self._faults(folder):
            staged = folder / action.staged_as if action.staged_as else _stage(trip, folder)
            if action.staged_as and not _exists(staged):
                folder.stat()  # an unmounted share says nothing of what was delivered
                return f"{action.what} was delivered by an earlier attempt"
            try:
                return self._publish(trip, staged)
            except Overtaken:
                with trip.ports.database.reading() as db:
                    if not actions.is_staged_as(db, action.id, staged.name):
                        staged.unlink(missing_ok=True)
                raise

    def refresh(self, trip: Trip) -> str:
        path = self._root / trip.action.what
        with self._faults(path):
            (self._root / trip.action.folder).mkdir(exist_ok=True)
            staged = _stage(trip, path.parent)
            try:
                staged.replace(path)
            finally:
                staged.unlink(missing_ok=True)
        return f"wrote {trip.action.what}"

    def remove(self, trip: Trip, delivered: Action) -> str:
        """Unless someone has changed the file, or put another in its place."""
        path = self._root / delivered.what
        with self._faults(path.parent):
            if not self.holds(delivered):
                return f"{delivered.what} had been taken away"
            if _hash_at(path) != trip.sha256_of(delivered):
                return f"{delivered.what} has been changed, and was left"
            path.unlink(missing_ok=True)
        return f"removed {delivered.what}"

    def holds(self, delivered: Action) -> bool:
        path = self._root / delivered.what
        with self._faults(path.parent):
            if not path.parent.is_dir() and not any(self._root.iterdir()):
                raise NotDone(f"{self._root}: it is empty, as an unmounted share is")
            return _exists(path)

    def _publish(self, trip: Trip, staged: Path) -> str:
        # A batch's files are never taken back, and are large.
        names, sha256 = trip.names(), None if trip.action.folder == PENDING_PRINT else _hash_at(staged)
        while True:
            path = staged.with_name(next(names))
            is_taken, size = _exists(path), staged.stat().st_size  # in this order: an earlier attempt may yet rename it
            if is_taken and not (trip.may_exist_already and _hash_at(path) == (sha256 or trip.sha256_of(trip.action))):
                continue
            trip.mark_staged(self._target, staged.name, path.name, sha256)
            if is_taken:
                staged.unlink(missing_ok=True)
                return f"{trip.action.folder}/{path.name} was there already"
            with suppress(FileExistsError):
                rename_without_replacing(staged, path)
                sync_folder(path.parent)
                return f"wrote {trip.action.folder}/{path.name}, {size} bytes"

    @contextmanager
    def _faults(self, place: Path) -> Iterator[None]:
        """The cause is logged, so `place` is never a path with a sender's name in it."""
        try:
            yield
        except OSError as error:
            is_gone = not os.path.isdir(self._root)  # noqa: PTH112 - unlike Path's, it never raises
            is_outage = is_gone or error.errno in (errno.ENOSPC, errno.EROFS)
            raise NotDone(f"{self._root if is_gone else place}: {error.strerror}", is_outage=is_outage) from error


def _stage(trip: Trip, folder: Path) -> Path:
    action = trip.action
    folder.mkdir(exist_ok=True)  # never the target itself: if that is missing, a share is not mounted
    *abandoned, staged = (
        folder / f".awbflow-{action.id}-{n}.part" for n in range(max(1, action.attempts - 20), action.attempts + 1)
    )
    for path in abandoned:
        path.unlink(missing_ok=True)
    with trip.content() as content:
        write_durably(staged, content)
    sync_folder(folder)
    return staged


def _exists(path: Path) -> bool:
    """Unlike Path's, it never takes a failing share for a missing file."""
    try:
        path.lstat()
    except FileNotFoundError:
        return False
    return True


def _hash_at(path: Path) -> str | None:
    with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
        return sha256_of(file)
    return None
