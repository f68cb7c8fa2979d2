"""Which marker file each target folder must hold. Sites that share a folder share its row."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from awbflow.db import statements
from awbflow.db.tables import actions, folder_marks
from awbflow.domain.ids import new_id, now
from awbflow.domain.targets import OUTPUT_FOLDERS, FolderTarget
from awbflow.sites import store as sites

_THESE = select(folder_marks).where(folder_marks.c.path.in_(bindparam("paths")))
_LAST_PLACE = select(actions.c.staged_in).where(actions.c.folder != "", actions.c.staged_at.is_not(None))
_LAST_PLACE = _LAST_PLACE.order_by(actions.c.number.desc()).limit(1)


@dataclass(frozen=True)
class Mark:
    path: str
    mark: str | None
    """None until a marker has been written."""
    next_mark: str | None
    """Set while the folder that is there now may be marked."""
    accepted_at: datetime | None
    replaced_at: datetime | None
    """The folder says nothing about files that were delivered before this."""


def of(db: Connection, target: FolderTarget) -> dict[str, Mark]:
    """The marks of the folder, and of its output folders that have their own, by path."""
    paths = [target.path, *(f"{target.path}/{folder}" for folder in OUTPUT_FOLDERS)]
    return {row.path: Mark(*row) for row in db.execute(_THESE, {"paths": paths})}


def was_delivered_to(db: Connection, path: str) -> bool:
    """Whether the latest file of any target with this path went there. True too for a target's former path."""
    lasts = [
        statements.where(db, _LAST_PLACE, site=site.name, target=name).scalar()
        for site in sites.every(db)
        for name, target in site.folder_targets.items()
        if target.path == path
    ]
    return not lasts or any(last and last.get("path") == path for last in lasts)


def begin(db: Connection, path: str) -> Mark:
    """Allows a first marker. Replicas that come at once all get the same one."""
    statements.add_if_new(db, folder_marks, {"path": path, "next_mark": new_id()})
    return Mark(*db.execute(_THESE, {"paths": [path]}).one())


def accept(db: Connection, paths: Collection[str]) -> None:
    """Allows a new marker in each folder that lacks its present one."""
    for path in paths:
        statements.put(db, folder_marks, {"path": path, "next_mark": new_id(), "accepted_at": now()})


def record_written(db: Connection, allowed: Mark) -> None:
    done = {"mark": allowed.next_mark, "next_mark": None, "replaced_at": allowed.accepted_at and now()}
    statements.change(db, folder_marks, done, path=allowed.path, next_mark=allowed.next_mark)


def withdraw(db: Connection, allowed: Mark) -> None:
    statements.change(db, folder_marks, {"next_mark": None}, path=allowed.path, next_mark=allowed.next_mark)
