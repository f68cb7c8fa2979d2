"""The queues of digests to mail, with retries. Each recipient has one, so a refusal holds up no other."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import Connection, delete, func, insert, select, update

from awbflow.audit import store as audit
from awbflow.db import records
from awbflow.db.tables import unsent_digests as unsent
from awbflow.domain.backoff import backoff
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.queue.scheduling import ScheduledRow
from awbflow_console.notifications.digests import Digest

LEASE = timedelta(minutes=10)
_FIRST_WAIT, _LONGEST_WAIT = 30, 900


@dataclass(frozen=True)
class Queue:
    """One recipient's queue, as its oldest row has it."""

    number: int
    site: str
    recipient: str
    due_at: datetime
    attempts: int
    trouble: str | None


def add(db: Connection, site: Site, digest: Digest) -> None:
    for recipient in site.notifying.to:
        row = {"site": site.name, "recipient": recipient, "digest": digest, "due_at": now(), "attempts": 0}
        db.execute(insert(unsent), row)


def queues(db: Connection, site: str) -> list[Queue]:
    oldest = select(func.min(unsent.c.number)).filter_by(site=site).group_by(unsent.c.recipient)
    return records.every(db, Queue, select(unsent).where(unsent.c.number.in_(oldest)).order_by(unsent.c.number))


def claim(db: Connection, queue: Queue) -> dict[int, Digest]:
    """Leases a queue, and returns its digests by row number. Empty if another replica was first."""
    row = ScheduledRow(unsent, number=queue.number, attempts=queue.attempts)
    if not row.claim(db, LEASE, attempts=queue.attempts + 1):
        return {}
    theirs = select(unsent.c.number, unsent.c.digest).filter_by(site=queue.site, recipient=queue.recipient)
    return {number: msgspec.convert(one, Digest) for number, one in db.execute(theirs.order_by(unsent.c.number))}


def finish(db: Connection, queue: Queue, sent: dict[int, Digest]) -> None:
    db.execute(delete(unsent).where(unsent.c.number.in_(sent)))
    audit.record(db, queue.site, SYSTEM, "notification.mailed", sent[queue.number].id, digests=len(sent))


def postpone(db: Connection, queue: Queue, trouble: str) -> None:
    ours = ScheduledRow(unsent, number=queue.number, attempts=queue.attempts + 1)
    ours.defer(db, backoff(queue.attempts + 1, _FIRST_WAIT, _LONGEST_WAIT), trouble=trouble)


def apply_settings(db: Connection, site: Site) -> None:
    """After a change of settings, drops former recipients' queues, and makes those that failed due at once."""
    theirs = unsent.c.site == site.name
    db.execute(delete(unsent).where(theirs, unsent.c.recipient.not_in(site.notifying.to)))
    db.execute(update(unsent).where(theirs, unsent.c.trouble.is_not(None)).values(due_at=now(), trouble=None))
