"""When each mailbox is next polled, and how its last poll went. Replicas take turns by a lease on it.

A lease only saves work. Two polls at once make no duplicate either.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, select

from awbflow.db.tables import mailboxes
from awbflow.queue.scheduling import ScheduledRow


@dataclass(frozen=True)
class MailboxState:
    due_at: datetime
    visited_at: datetime | None
    trouble: str | None
    failures: int


def every(db: Connection) -> dict[tuple[str, str], MailboxState]:
    columns = mailboxes.c["site", "name", "due_at", "visited_at", "trouble", "failures"]
    return {(site, name): MailboxState(*rest) for site, name, *rest in db.execute(select(*columns))}


def row(site: str, name: str) -> ScheduledRow:
    return ScheduledRow(mailboxes, site=site, name=name)


def claim(db: Connection, site: str, name: str, lease: timedelta) -> bool:
    """Takes the lease on a mailbox. False if it is not due, as when another replica has just claimed it."""
    row(site, name).add(db, failures=0)
    return row(site, name).claim(db, lease)


def reset(db: Connection, site: str, name: str) -> None:
    db.execute(delete(mailboxes).filter_by(site=site, name=name))
