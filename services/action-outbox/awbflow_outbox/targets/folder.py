"""Delivery to a folder: write a hidden file, commit `staged`, then rename it without replacing.

After a crash, a staged file that is missing has been delivered, even if the printer has since taken it away.
A share can be unmounted at any moment, so the folder's marker is looked for both before and after each step.
"""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from awbflow.actions import store as actions
from awbflow.domain.actions import Action, Result, State
from awbflow.domain.retention import CopyState
from awbflow.domain.targets import FolderTarget
from awbflow.infra.disk import sha256_of, sync_folder, write_durably
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.operations.target_folder import TargetFolder, WrongFolder, exists
from awbflow_outbox.targets.adapters import FileStore
from awbflow_outbox.targets.attempt import Attempt, DeliveryError, LeaseLost, Undeliverable
from awbflow_outbox.targets.rename import rename_without_replacing


class Folder(FileStore):
    def __init__(self, target: FolderTarget, ports: Ports, settings: Settings) -> None:
        self._target = target
        self._root = ports.home / target.path
        self._marked = TargetFolder(ports.database, ports.home, target)

    def send(self, attempt: Attempt) -> str:
        action, folder = attempt.action, self._root / attempt.action.folder
        with self._mounted(action.folder) as replaced_at:
            staged = folder / action.staged_as if action.staged_as else self._stage(attempt, folder)
            if action.staged_as and not exists(staged):
                return self._resolve_missing(attempt, replaced_at)
            try:
                return self._publish(attempt, staged)
            except LeaseLost:
                with attempt.ports.database.reading() as db:
                    if not actions.is_staged_as(db, action.id, staged.name):
                        staged.unlink(missing_ok=True)
                raise

    def refresh(self, attempt: Attempt) -> str:
        path = self._root / attempt.action.what
        with self._mounted(attempt.action.folder, path):
            (self._root / attempt.action.folder).mkdir(exist_ok=True)
            staged = self._stage(attempt, path.parent)
            try:
                staged.replace(path)
            finally:
                staged.unlink(missing_ok=True)
        return f"wrote {attempt.action.what}"

    def remove(self, attempt: Attempt, delivered: Action) -> str:
        """Removes a delivered file, unless someone has changed it or put another in its place."""
        path = self._root / delivered.what
        with self._mounted(delivered.folder) as replaced_at:
            if not exists(path):
                if _was_before(delivered, replaced_at):
                    raise Undeliverable(
                        f"{delivered.what} went to a folder that has been replaced, and may still be there"
                    )
                return f"{delivered.what} had been taken away"
            if _hash_at(path) != attempt.sha256_of(delivered):
                raise Undeliverable(f"{delivered.what} has been changed, and was left")
            path.unlink(missing_ok=True)
        return f"removed {delivered.what}"

    def erase(self, attempt: Attempt, delivered: Action, remake: Callable[[], Attempt] | None) -> CopyState:
        """Removes the file if it is unchanged. With `remake`, that attempt's content replaces it."""
        path = self._root / delivered.what
        old, new = (path.with_name(f".awbflow-{attempt.action.id}.{age}") for age in ("old", "new"))
        with self._mounted(delivered.folder) as replaced_at:
            if not exists(old):
                if (there := _hash_at(path)) is None:
                    new.unlink(missing_ok=True)
                    return CopyState.DELIVERED if _was_before(delivered, replaced_at) else CopyState.COLLECTED
                if attempt.action.state is State.STAGED and there == attempt.action.sha256:
                    return CopyState.REPLACED  # by an earlier attempt
                if there != delivered.sha256:
                    return CopyState.CHANGED
                if remake:
                    staged = self._stage(remake(), path.parent)
                    attempt.mark_staged(self._target, "", path.name, _hash_at(staged))
                    staged.replace(new)
                try:
                    path.rename(old)  # either we get it or the printer does, so no page is printed twice
                except FileNotFoundError:
                    new.unlink(missing_ok=True)
                    return CopyState.COLLECTED
            if exists(new):
                rename_without_replacing(new, path)
                sync_folder(path.parent)
            old.unlink()
            sync_folder(path.parent)
        return CopyState.REPLACED if remake else CopyState.REMOVED

    def discard_staged(self, erasing: Action) -> None:
        """Removes the hidden files of the delivery that this erasure undoes."""
        with self._mounted(erasing.folder):
            for path in (self._root / erasing.folder).glob(f".awbflow-{erasing.undoes}-*.part"):
                path.unlink(missing_ok=True)

    def holds(self, delivered: Action) -> bool:
        with self._mounted(delivered.folder):
            return exists(self._root / delivered.what)

    def names_in(self, folder: str) -> set[str]:
        with self._mounted(folder):
            return {path.name for path in (self._root / folder).iterdir()}

    def _stage(self, attempt: Attempt, folder: Path) -> Path:
        action = attempt.action
        folder.mkdir(exist_ok=True)  # never the target itself: if that is missing, a share is not mounted
        *abandoned, staged = (
            folder / f".awbflow-{action.id}-{n}.part" for n in range(max(1, action.attempts - 20), action.attempts + 1)
        )
        for path in abandoned:
            path.unlink(missing_ok=True)
        with attempt.content() as content:
            write_durably(staged, content)
        sync_folder(folder)
        try:
            self._marked.verify([action.folder])
        except WrongFolder:
            staged.unlink(missing_ok=True)  # it may lie under the mount point
            raise
        return staged

    def _resolve_missing(self, attempt: Attempt, replaced_at: datetime | None) -> str:
        """The receipt for a staged file that is gone. It was renamed, unless the folder that it lay in has gone too."""
        action, path = attempt.action, self._root / attempt.action.what
        is_other_folder = _was_before(action, replaced_at) or not exists(path.parent)
        if is_other_folder and _hash_at(path) != attempt.sha256_of(action):
            cause = f"{path.parent} was replaced while this file was on its way, so it may not have arrived"
            raise DeliveryError(cause, Result.UNKNOWN, delay=None)
        return f"{action.what} was delivered by an earlier attempt"

    def _publish(self, attempt: Attempt, staged: Path) -> str:
        names, sha256 = attempt.names(), _hash_at(staged)
        while True:
            path = staged.with_name(next(names))
            is_taken, size = exists(path), staged.stat().st_size  # in this order: an earlier attempt may yet rename it
            if is_taken and not (attempt.may_exist_already and _hash_at(path) == sha256):
                continue
            attempt.mark_staged(self._target, staged.name, path.name, sha256)
            if is_taken:
                staged.unlink(missing_ok=True)
                return f"{attempt.action.folder}/{path.name} was there already"
            with suppress(FileExistsError):
                rename_without_replacing(staged, path)
                sync_folder(path.parent)
                return f"wrote {attempt.action.folder}/{path.name}, {size} bytes"

    @contextmanager
    def _mounted(self, folder: str, place: Path | None = None) -> Iterator[datetime | None]:
        """Lets the block's outcome stand only if the target's folder was there before and after it.

        Gives when the folder was last replaced. The cause is logged, so `place` never has a sender's name in it.
        """
        is_verified = False
        try:
            replaced_at, is_verified = self._marked.verify([folder]), True
            try:
                yield replaced_at
            finally:
                self._marked.verify([folder])
        except WrongFolder as wrong:
            raise DeliveryError(str(wrong), is_outage=True) from wrong
        except OSError as error:
            is_gone = not (is_verified and os.path.isdir(self._root))  # noqa: PTH112 - unlike Path's, it never raises
            is_outage = is_gone or error.errno in (errno.ENOSPC, errno.EROFS)
            where = self._root if is_gone else place or self._root / folder
            raise DeliveryError(f"{where}: {error.strerror}", is_outage=is_outage) from error


def _was_before(action: Action, replaced_at: datetime | None) -> bool:
    return bool(replaced_at and action.staged_at and action.staged_at < replaced_at)


def _hash_at(path: Path) -> str | None:
    with suppress(FileNotFoundError, IsADirectoryError), path.open("rb") as file:
        return sha256_of(file)
    return None
