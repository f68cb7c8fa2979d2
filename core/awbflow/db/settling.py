"""What a person can do about actions."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from awbflow.db import actions, sites, tables, target_outages
from awbflow.domain.actions import Action, Result, State
from awbflow.domain.errors import Refused
from awbflow.domain.targets import WebhookTarget

_COLUMN = tables.actions.c
_WORDS = {
    Result.DONE: "found at the target",
    Result.NOT_DELIVERED: "not found at the target",
    Result.DROPPED: "dropped",
}


def settle(db: Connection, site: str, action_id: str, result: Result, by: str, why: str | None = None) -> Action:
    """Say whether an unknown action took effect, or drop any open one."""
    action = _open(db, site, action_id)
    if result is not Result.DROPPED and action.state is not State.UNKNOWN:
        raise Refused(f"Action {action.id} is {action.state}, not unknown. It can be retried or dropped.")
    ours = actions.take_over(db, action.id, timedelta(), by)
    if result is Result.NOT_DELIVERED:
        actions.postpone(db, ours, result, why or _WORDS[result], timedelta())
        target_outages.end(db, site=site, target=action.target)
    else:
        actions.finish(db, ours, why or _WORDS[result], result)
    return action


def retry(db: Connection, site: str, action_id: str) -> None:
    action = _open(db, site, action_id)
    target = sites.get(db, site).targets.get(action.target)
    can_settle_itself = isinstance(target, WebhookTarget) and (target.honours_key or target.lookup_url)
    if action.due_at is None and not can_settle_itself:
        raise Refused(f"Action {action.id} may have taken effect, and a retry could repeat it. Look, then settle it.")
    actions.make_due(db, _COLUMN.id == action.id, _has_ended_badly())
    target_outages.end(db, site=site, target=action.target)


def retry_all(db: Connection, site: str, target: str | None = None) -> int:
    """Ends the wait of those that failed. An unknown one is still sent again only where that is safe."""
    which = {"site": site} | ({"target": target} if target else {})
    target_outages.end(db, **which)
    return actions.make_due(db, *(_COLUMN[name] == value for name, value in which.items()), _has_ended_badly())


def drop_all(db: Connection, site: str, target: str, by: str) -> None:
    for action in actions.where(db, actions.OPEN, _COLUMN.site == site, _COLUMN.target == target, lock=True):
        settle(db, site, action.id, Result.DROPPED, by, "its target was removed")
    target_outages.end(db, site=site, target=target)


def start_afresh(db: Connection) -> None:
    """For the embedded form at its start, when no earlier attempt can still be running."""
    target_outages.end(db)
    actions.make_due(db, _COLUMN.due_at.is_not(None))


def _open(db: Connection, site: str, action_id: str) -> Action:
    if not (found := actions.where(db, _COLUMN.site == site, _COLUMN.id == action_id, lock=True)):
        raise Refused(f"Site {site} has no action {action_id!r}: see awbflow actions list.")
    if found[0].done_at:
        raise Refused(f"Action {action_id} is already {found[0].state}.")
    return found[0]


def _has_ended_badly() -> ColumnElement[bool]:
    """One that is under way is left to finish."""
    attempt = tables.action_attempts.c
    latest = select(attempt.number).where(attempt.action_id == _COLUMN.id, attempt.number == _COLUMN.attempts)
    return latest.where(attempt.ended_at.is_not(None)).exists()
