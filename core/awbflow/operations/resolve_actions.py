"""Settles, retries and drops actions at a person's request."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from awbflow.actions import outages, store as actions
from awbflow.audit import store as audit
from awbflow.db import tables
from awbflow.domain.actions import Action, Result, State
from awbflow.domain.errors import Refused
from awbflow.enrichment import jobs
from awbflow.paperless import fetch_queue
from awbflow.sites import store as sites

_COLUMN = tables.actions.c
_WORDS = {
    Result.DONE: "found at the target",
    Result.NOT_DELIVERED: "not found at the target",
    Result.DROPPED: "dropped",
}


def settle(db: Connection, site: str, action_id: str, result: Result, by: str, why: str | None = None) -> Action:
    """Says whether an unknown action took effect, or drops any open one."""
    action = _settle(db, site, action_id, result, by, why)
    audit.record(db, site, by, "action.settled", action.subject_id, action_id=action.id, result=result, why=why)
    return action


def retry_now(db: Connection, site: str, by: str, ids: Sequence[str] | None = None, target: str | None = None) -> int:
    """Retries the named actions, or else all that failed, at one target or at any. Returns how many are due again."""
    count = sum(retry(db, site, one) for one in dict.fromkeys(ids)) if ids else retry_all(db, site, target)
    audit.record(db, site, by, "actions.retried", target=target, action_ids=ids, count=count)
    return count


def retry(db: Connection, site: str, action_id: str) -> int:
    """Makes a failed action due, and returns 1. 0 if it has not failed, but is under way or waits for its turn."""
    action = _open(db, site, action_id)
    target = sites.get(db, site).targets.get(action.target)
    if action.due_at is None and not (target and target.can_settle):
        raise Refused(f"Action {action.id} may have taken effect, and a retry could repeat it. Look, then settle it.")
    outages.end(db, site=site, target=action.target)
    return actions.make_due(db, _COLUMN.id == action.id, _last_attempt_ended())


def retry_all(db: Connection, site: str, target: str | None = None) -> int:
    """Ends the wait of those that failed. An unknown one is still sent again only where that is safe."""
    which = {"site": site} | ({"target": target} if target else {})
    outages.end(db, **which)
    targets = sites.get(db, site).targets
    can_go = _COLUMN.due_at.is_not(None) | _COLUMN.target.in_([name for name, one in targets.items() if one.can_settle])
    return actions.make_due(
        db, *(_COLUMN[name] == value for name, value in which.items()), can_go, _last_attempt_ended()
    )


def drop_all(db: Connection, site: str, target: str, by: str) -> None:
    for action in actions.where(db, actions.OPEN, _COLUMN.site == site, _COLUMN.target == target, lock=True):
        _settle(db, site, action.id, Result.DROPPED, by, "its target was removed")
    outages.end(db, site=site, target=target)


def retry_at_startup(db: Connection) -> None:
    """Ends every backoff. It is for the embedded form's start, when no earlier attempt can still be running."""
    outages.end(db)
    jobs.end_backoff(db)
    fetch_queue.retry_all(db)
    actions.make_due(db, _COLUMN.due_at.is_not(None))


def _settle(db: Connection, site: str, action_id: str, result: Result, by: str, why: str | None) -> Action:
    action = _open(db, site, action_id)
    if result is not Result.DROPPED and action.state is not State.UNKNOWN:
        raise Refused(f"Action {action.id} is {action.state}, not unknown. It can be retried or dropped.")
    ours = actions.start_attempt(db, action.id, timedelta(), by)
    if result is Result.NOT_DELIVERED:
        actions.postpone(db, ours, result, why or _WORDS[result], timedelta())
        outages.end(db, site=site, target=action.target)
    else:
        actions.finish(db, ours, why or _WORDS[result], result, by)
    return action


def _open(db: Connection, site: str, action_id: str) -> Action:
    if not (found := actions.where(db, _COLUMN.site == site, _COLUMN.id == action_id, lock=True)):
        raise Refused(f"Site {site} has no action {action_id!r}: see awbflow actions list.")
    if found[0].done_at:
        raise Refused(f"Action {action_id} is already {found[0].state}.")
    return found[0]


def _last_attempt_ended() -> ColumnElement[bool]:
    """Whether an open action's last attempt has ended. One that is under way is left to finish."""
    attempt = tables.action_attempts.c
    latest = select(attempt.number).where(attempt.action_id == _COLUMN.id, attempt.number == _COLUMN.attempts)
    return latest.where(attempt.ended_at.is_not(None)).exists()
