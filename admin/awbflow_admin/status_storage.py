"""Storage checks for status and doctor: the database, the object store, the embedded disk and sites' folders."""

import os
import shutil
import sys
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import TypeVar

from awbflow.actions import folder_faults
from awbflow.actions.folder_faults import HOT_FOLDER, FolderFault
from awbflow.db.database import Database
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import new_id
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.sites import FolderChannel, Site
from awbflow.infra.objects.port import Objects
from awbflow.infra.ports import STATE_FOLDER, Ports
from awbflow.infra.threads import in_background
from awbflow.operations.target_folder import TargetFolder
from awbflow.queue import pauses
from awbflow_admin.deployment import INBOX

T = TypeVar("T")
_SHARE_SECONDS = 10
_COPIES = 5  # an original, its clean copy, its file in PROCESSED, and its batch in the store and at the target
_FEWEST_FILES = 1000


def check_database(database: Database) -> None:
    """Raises Unavailable unless it takes a write. A database that is full or read-only still answers reads."""
    with database.transaction() as db:
        pauses.pause(db, stage := f"doctor {new_id()}", "doctor")
        pauses.resume(db, stage)


def check_store(objects: Objects) -> None:
    """Raises Unavailable unless it takes a write. A store that is full still answers reads."""
    objects.check()
    objects.put(key := f"doctor/{new_id()}", BytesIO(bytes(64 * 1024)))
    try:
        objects.purge(key)  # or a bucket with versions would keep one for each call
    except Unavailable:
        objects.delete(key)


def disk_space_warning(home: Path, limits: Limits) -> str | None:
    """A warning if the embedded form's disk could not take one more file of the largest size."""
    free, needed = shutil.disk_usage(home / STATE_FOLDER).free, _COPIES * limits.file_bytes
    if free < needed:
        return f"The disk of {home} has {free // MEGABYTE:,} MB free, and one large file needs {needed // MEGABYTE:,}."
    if sys.platform != "win32" and (disk := os.statvfs(home / STATE_FOLDER)).f_files and disk.f_favail < _FEWEST_FILES:
        return f"The disk of {home} has room for only {disk.f_favail} more files."
    return None


def folder_problems(ports: Ports, site: Site, *, is_embedded: bool, is_stopped: bool) -> dict[str, FolderFault]:
    """A site's unreachable folders, by target or HOT_FOLDER. In a cluster, as the services have reported them."""
    with ports.database.reading() as db:
        reported = folder_faults.of(db, site.name)
    found = {name: one for name, one in reported.items() if name in site.folder_targets or name == HOT_FOLDER}
    if not is_embedded:
        return found
    if is_stopped:  # nobody is there to end the watcher's last report
        found.pop(HOT_FOLDER, None)
    looks = {
        name: (one.path, TargetFolder(ports.database, ports.home, one, may_mark=False).trouble)
        for name, one in site.folder_targets.items()
    }
    if (inbox := hot_folder_of(site)) and inbox.path != INBOX and HOT_FOLDER not in found:  # serve makes INBOX
        looks[HOT_FOLDER] = inbox.path, partial(_trouble_listing, ports.home / inbox.path)
    for name, (path, look) in looks.items():
        found.pop(name, None)
        try:
            if trouble := with_timeout(look):
                found[name] = trouble
        except Unavailable as outage:
            found[name] = FolderFault(f"{path}: {outage}")
    return found


def hot_folder_of(site: Site) -> FolderChannel | None:
    return next(iter(site.hot_folders), None)


def has_files_to_take(home: Path, site: Site) -> bool:
    """Whether a file lies in the site's hot folder, in the embedded form."""
    from awbflow_ingress.hot_folder.layout import waiting

    if not (site.enabled and (inbox := hot_folder_of(site))):
        return False
    files = waiting(home / inbox.path, subfolders=inbox.subfolders, left_alone=(), on_error=lambda _: None)
    try:
        return with_timeout(lambda: any(files))
    except (OSError, Unavailable):
        return False


def with_timeout(question: Callable[[], T]) -> T:
    """Calls it, or raises Unavailable if it hangs, as on a network share. Nothing can end it, so its thread is left."""
    try:
        return in_background(question).result(_SHARE_SECONDS)
    except TimeoutError:
        raise Unavailable(f"no answer in {_SHARE_SECONDS} seconds") from None


def _trouble_listing(folder: Path) -> FolderFault | None:
    try:
        os.scandir(folder).close()
    except OSError as error:
        return FolderFault(f"{folder}: {error.strerror}")
    return None
