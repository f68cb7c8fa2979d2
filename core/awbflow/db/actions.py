"""Actions: effects on the outside world, committed with their cause and carried out by the outbox service."""

from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, func, select, update

from awbflow.db import sites, submissions
from awbflow.db.database import upsert
from awbflow.db.submissions import Submission
from awbflow.db.tables import actions
from awbflow.domain.filenames import copy_name
from awbflow.domain.ids import derived_id, now
from awbflow.domain.sites import NEEDS_REVIEW


class State(StrEnum):
    PENDING = "pending"
    STAGED = "staged"
    DONE = "done"


@dataclass(frozen=True)
class Action:
    id: str
    site: str
    subject_id: str
    target: str
    folder: str
    name: str
    object: str
    undoes: str | None
    state: str
    attempts: int
    cause: str | None
    staged_in: str | None
    staged_as: str | None
    delivered_as: str | None


_COLUMNS = [actions.c[field.name] for field in fields(Action)]
_OPEN = actions.c.done_at.is_(None)


def deliver(db: Connection, site: str, subject_id: str, folder: str, name: str, key: str, cause: object) -> None:
    """Put an object in that folder of each of the site's targets, once for each cause."""
    for target in sites.get(db, site).targets:
        action_id = derived_id(subject_id, cause, target, folder, name)
        _add(db, id=action_id, site=site, subject_id=subject_id, target=target, folder=folder, name=name, object=key)


def copy_original(db: Connection, submission: Submission, folder: str, cause: object) -> None:
    """A member that is stuck in its container has no bytes of its own, so the container stands in for it."""
    if not submission.original and submission.parent_id:
        submission = submissions.get(db, submission.site, submission.parent_id)
    if submission.original:
        name = ("URGENT_" if submission.urgent and folder == NEEDS_REVIEW else "") + copy_name(submission.name)
        deliver(db, submission.site, submission.id, folder, name, submission.original, cause)


def take_back(db: Connection, subject_id: str, folder: str) -> None:
    for row in db.execute(select(*_COLUMNS).filter_by(subject_id=subject_id, folder=folder, undoes=None)).all():
        same = {name: getattr(row, name) for name in ("site", "subject_id", "target", "folder", "name", "object")}
        _add(db, id=derived_id(row.id, "undo"), undoes=row.id, **same)


def any_due(db: Connection) -> bool:
    return db.scalar(select(actions.c.id).where(_OPEN, actions.c.due_at <= now()).limit(1)) is not None


def claim(db: Connection, lease: timedelta) -> Action | None:
    """Start a new attempt at the action that has been due longest. Earlier attempts can change nothing from now on."""
    due = select(actions.c.id).where(_OPEN, actions.c.due_at <= now()).order_by(actions.c.due_at, actions.c.number)
    if (action_id := db.scalar(due.limit(1).with_for_update(skip_locked=True))) is None:
        return None
    attempt = update(actions).filter_by(id=action_id).values(attempts=actions.c.attempts + 1, due_at=now() + lease)
    return Action(*db.execute(attempt.returning(*_COLUMNS)).one())


def get(db: Connection, action_id: str) -> Action:
    return Action(*db.execute(select(*_COLUMNS).filter_by(id=action_id)).one())


def mark_staged(db: Connection, action: Action, staged_in: str, staged_as: str, delivered_as: str) -> bool:
    """False if a later attempt has taken over."""
    return _change(db, action, state=State.STAGED, staged_in=staged_in, staged_as=staged_as, delivered_as=delivered_as)


def mark_done(db: Connection, action: Action) -> None:
    _change(db, action, state=State.DONE, done_at=now())


def postpone(db: Connection, action: Action, delay: timedelta, cause: str | None) -> None:
    _change(db, action, due_at=now() + delay, cause=cause)


def free_leases(db: Connection) -> None:
    """For the embedded form at its start, when no earlier attempt can still be running."""
    db.execute(update(actions).where(_OPEN).values(due_at=actions.c.created_at, cause=None))


def any_untroubled(db: Connection) -> bool:
    """Whether an open action may yet be done without someone mending its target."""
    return db.scalar(select(actions.c.id).where(_OPEN, actions.c.cause.is_(None)).limit(1)) is not None


def troubles(db: Connection) -> list[str]:
    return sorted(db.scalars(select(actions.c.cause).where(_OPEN, actions.c.cause.is_not(None)).distinct()))


def oldest_open(db: Connection) -> datetime | None:
    found: datetime | None = db.scalar(select(func.min(actions.c.created_at)).where(_OPEN))
    return found


def _add(db: Connection, **values: Any) -> None:
    row = upsert(db, actions).values(**values, state=State.PENDING, attempts=0, created_at=now(), due_at=now())
    db.execute(row.on_conflict_do_nothing())


def _change(db: Connection, action: Action, **values: Any) -> bool:
    return db.execute(update(actions).filter_by(id=action.id, attempts=action.attempts).values(values)).rowcount == 1
