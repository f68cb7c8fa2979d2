"""Tells a target folder from the empty one that an unmounted share leaves, by a hidden marker file.

The marker's name is random and kept in the database, so a marker in any other folder proves nothing.
"""

import ctypes
import os
import sys
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from pathlib import Path

from sqlalchemy import Connection

from awbflow.actions import folder_faults, folder_marks, store as actions
from awbflow.actions.folder_faults import FolderFault
from awbflow.actions.folder_marks import Mark
from awbflow.audit import store as audit
from awbflow.db.database import Database
from awbflow.domain.actions import Action
from awbflow.domain.addresses import holds_an_address
from awbflow.domain.errors import Refused
from awbflow.domain.sites import Site
from awbflow.domain.targets import OUTPUT_FOLDERS, FolderTarget
from awbflow.infra.disk import sync_folder, write_durably
from awbflow.infra.ports import STATE_FOLDER
from awbflow.operations import resolve_actions

MARKER = ".awbflow-target-"
_MARKER_TEXT = b"awbflow delivers to this folder. Leave this file here: without it, deliveries wait.\n"
_HIDDEN_ON_WINDOWS = 2


class WrongFolder(Exception):
    """What is at the path is not known to be the target's folder."""


def accept(db: Connection, site: Site, name: str, by: str) -> FolderTarget:
    """Takes the folder that is at a target's path as the right one. Whoever sees it next marks it."""
    if (target := site.folder_targets.get(name)) is None:
        raise Refused(f"Site {site.name} has no folder target {name!r}: see awbflow targets list.")
    folder_marks.accept(db, {target.path, *folder_marks.of(db, target)})
    actions.forget_former_folders(db, site.name, name, target.path)
    folder_faults.end(db, site.name, name)
    resolve_actions.retry_all(db, site.name, name)
    audit.record(db, site.name, by, "target.accepted", name)
    return target


class TargetFolder:
    def __init__(self, database: Database, home: Path, target: FolderTarget, *, may_mark: bool = True) -> None:
        """Only a process that is sure to see what action-outbox sees may mark a folder."""
        self._database = database
        self._home = home
        self._target = target
        self._root = home / target.path
        self._may_mark = may_mark
        self._settled: dict[str, Mark] = {}

    def trouble(self) -> FolderFault | None:
        try:
            self.verify(OUTPUT_FOLDERS)
        except WrongFolder as wrong:
            return FolderFault(str(wrong), can_accept=True)
        except OSError as error:
            return FolderFault(f"{self._root}: {error.strerror}")
        return None

    def verify(self, folders: Collection[str]) -> datetime | None:
        """Raises WrongFolder or OSError unless these output folders can be used. Returns when one was last replaced."""
        if self._settled:  # while the same markers are there, the database has nothing to add
            with suppress(WrongFolder):
                return self._verify_all(folders, self._settled)
        with self._database.reading() as db:
            marks = folder_marks.of(db, self._target)
        self._settled = {} if any(one.next_mark for one in marks.values()) else marks
        return self._verify_all(folders, marks)

    def _verify_all(self, folders: Collection[str], marks: dict[str, Mark]) -> datetime | None:
        replaced = [self._verify_root(marks.get(self._target.path))]
        for name in folders:  # one that is a share of its own can vanish alone
            path, folder = f"{self._target.path}/{name}", self._root / name
            if path in marks or folder.is_symlink() or os.path.ismount(folder):
                replaced.append(self._verify(folder, marks.get(path) or self._begin(path)))
        return max(filter(None, replaced), default=None)

    def _verify_root(self, mark: Mark | None) -> datetime | None:
        try:
            is_home = self._root.samefile(self._home) and (self._root / STATE_FOLDER).is_dir()
        except FileNotFoundError:
            if mark and mark.accepted_at:  # or an empty mount point that appears later would be marked
                self._withdraw(mark)
            raise
        folder = self._root / STATE_FOLDER if is_home else self._root
        try:
            if mark is None:
                self._check_unmarked()
            return self._verify(folder, mark or self._begin(self._target.path))
        except WrongFolder:
            if not is_home:
                raise
        # The database lies in this folder, so it is the right one: it was restored here from a backup.
        if not self._may_mark:
            return None
        with self._database.transaction() as db:
            folder_marks.accept(db, [self._target.path])
        return self._verify(folder, self._begin(self._target.path))

    def _check_unmarked(self) -> None:
        """A folder with no record is new, or was set up before folders were marked."""
        if holds_an_address(self._target.path):
            raise WrongFolder(f"{self._root} was made from an address, and nothing that is put there reaches it")
        if not any(one.name in OUTPUT_FOLDERS or one.name.startswith(MARKER) for one in self._root.iterdir()):
            with self._database.reading() as db:
                if folder_marks.was_delivered_to(db, self._target.path):
                    raise WrongFolder(f"{self._root} has none of our folders, as when its share is not mounted")

    def _verify(self, folder: Path, mark: Mark | None) -> datetime | None:
        if mark is None:
            return None
        if mark.mark and exists(folder / f"{MARKER}{mark.mark}"):
            self._withdraw(mark)
            return mark.replaced_at
        if mark.next_mark is None:
            raise WrongFolder(f"{folder} lacks its marker file, as when its share is not mounted")
        if not self._may_mark:
            return None
        if folder != self._root:
            folder.mkdir(exist_ok=True)
        _write_marker(folder / f"{MARKER}{mark.next_mark}")
        missing = self._missing_batches() if mark.accepted_at else []
        with self._database.transaction() as db:
            for batch in missing:  # they may lie in the old folder, so no later look may take them for printed
                actions.mark_gone(db, batch, is_collected=False)
            folder_marks.record_written(db, mark)
            return folder_marks.of(db, self._target)[mark.path].replaced_at

    def _missing_batches(self) -> list[Action]:
        with self._database.reading() as db:
            uncollected = actions.uncollected_in(db, self._target.path)
        return [batch for batch in uncollected if not exists(self._root / batch.what)]

    def _begin(self, path: str) -> Mark | None:
        if not self._may_mark:
            return None
        with self._database.transaction() as db:
            return folder_marks.begin(db, path)

    def _withdraw(self, mark: Mark) -> None:
        if mark.next_mark and self._may_mark:
            with self._database.transaction() as db:
                folder_marks.withdraw(db, mark)


def exists(path: Path) -> bool:
    """Whether a path exists. Unlike Path's, it never takes a failing share for a missing file."""
    try:
        path.lstat()
    except FileNotFoundError:
        return False
    return True


def _write_marker(path: Path) -> None:
    if not exists(path):  # Windows refuses to write over a hidden file
        write_durably(path, BytesIO(_MARKER_TEXT))
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetFileAttributesW(str(path), _HIDDEN_ON_WINDOWS)
    sync_folder(path.parent)
