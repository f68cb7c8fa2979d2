"""When each mailbox is next polled, and how its last poll went. Replicas take turns by a lease on it.

A lease only saves work. Two polls at once make no duplicate either.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, select, update

from awbflow.db.database import upsert
from awbflow.db.tables import mailboxes
from awbflow.domain.ids import now


@dataclass(frozen=True)
class MailboxState:
    due_at: datetime
    visited_at: datetime | None
    trouble: str | None
    failures: int


def every(db: Connection) -> dict[tuple[str, str], MailboxState]:
    columns = mailboxes.c["site", "name", "due_at", "visited_at", "trouble", "failures"]
    return {(site, name): MailboxState(*rest) for site, name, *rest in db.execute(select(*columns))}


def claim(db: Connection, site: str, name: str, lease: timedelta) -> bool:
    """Takes the lease on a mailbox. False if it is not due, as when another replica has just claimed it."""
    row = upsert(db, mailboxes).values(site=site, name=name, due_at=now() + lease, failures=0)
    row = row.on_conflict_do_update(
        index_elements=list(mailboxes.primary_key), set_={"due_at": now() + lease}, where=mailboxes.c.due_at <= now()
    )
    return db.scalar(row.returning(mailboxes.c.name)) is not None


def postpone(db: Connection, site: str, name: str, wait: timedelta) -> None:
    db.execute(update(mailboxes).filter_by(site=site, name=name).values(due_at=now() + wait))


def record(db: Connection, site: str, name: str, wait: timedelta, trouble: str | None, failures: int) -> None:
    row = update(mailboxes).filter_by(site=site, name=name)
    db.execute(row.values(due_at=now() + wait, visited_at=now(), trouble=trouble, failures=failures))


def reset(db: Connection, site: str, name: str) -> None:
    db.execute(delete(mailboxes).filter_by(site=site, name=name))
