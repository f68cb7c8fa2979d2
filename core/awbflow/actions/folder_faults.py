"""What is wrong with sites' target folders and hot folders, as the services that mount them report it.

A report expires unless it is renewed. So one replica's broken mount shows, and a stopped replica's report goes.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, select

from awbflow.db import statements
from awbflow.db.database import Database
from awbflow.db.tables import folder_troubles
from awbflow.domain.ids import now

HOT_FOLDER = ""
"""Stands for the site's hot folder, in place of a target's name."""
_RENEWED_AFTER, _EXPIRES_AFTER = timedelta(seconds=20), timedelta(seconds=60)


@dataclass(frozen=True)
class FolderFault:
    cause: str
    can_accept: bool = False
    """A folder is there, and a person may say that it is the right one."""


def of(db: Connection, site: str) -> dict[str, FolderFault]:
    """A site's unexpired folder faults, by target."""
    query = select(folder_troubles).filter_by(site=site).where(folder_troubles.c.seen_at > now() - _EXPIRES_AFTER)
    return {row.target: FolderFault(row.cause, row.can_accept) for row in db.execute(query.order_by("target"))}


def end(db: Connection, site: str, target: str) -> None:
    db.execute(delete(folder_troubles).filter_by(site=site, target=target))


class Reporter:
    """Records what one process sees. It writes only for a change or a renewal."""

    def __init__(self) -> None:
        self._reported: dict[tuple[str, str], tuple[FolderFault | None, datetime]] = {}

    def report(self, database: Database, site: str, target: str, trouble: FolderFault | None) -> None:
        last = self._reported.get((site, target))
        if last and last[0] == trouble and (trouble is None or last[1] > now() - _RENEWED_AFTER):
            return
        with database.transaction() as db:
            if trouble:
                statements.put(db, folder_troubles, {"site": site, "target": target, "seen_at": now(), **vars(trouble)})
            else:
                end(db, site, target)
        self._reported[site, target] = trouble, now()
