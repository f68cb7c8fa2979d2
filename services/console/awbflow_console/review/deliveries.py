"""Routes for actions that have not reached their targets: list, retry, and settle an unknown outcome."""

from enum import StrEnum
from http import HTTPStatus
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Response
from sqlalchemy import ColumnElement, Connection, func, literal_column, select

from awbflow import target_folder
from awbflow.db import action_search, actions, folder_troubles, settling, sites, tables
from awbflow.domain.actions import Action, Result
from awbflow.domain.errors import Conflict, Refused
from awbflow_console import paths
from awbflow_console.fields import Words
from awbflow_console.pages import counted
from awbflow_console.visits import Desk, Supervisor, Viewer

router = APIRouter(prefix=f"{paths.SITE}/deliveries")
ROWS, MOST_COUNTED, MOST_ATTEMPTS = 50, 1000, 20


class Show(StrEnum):
    UNKNOWN = "unknown"
    FAILING = "failing"
    WAITING = "waiting"


_COLUMN = tables.actions.c
_IS_UNKNOWN = _COLUMN.state == literal_column("'unknown'")  # spelt out, or SQLite passes over its index
_WHICH = {
    Show.UNKNOWN: _IS_UNKNOWN,
    Show.FAILING: ~_IS_UNKNOWN & _COLUMN.cause.is_not(None),
    Show.WAITING: ~_IS_UNKNOWN & _COLUMN.cause.is_(None),
}
_SETTLED = {
    Result.DONE: "It is marked as delivered, and is not sent again.",
    Result.NOT_DELIVERED: "It is sent again, under the same key.",
    Result.DROPPED: "It is dropped. Those behind it go on.",
}


@router.get("")
def listing(desk: Viewer, show: Show | None = None, after: str = "") -> Response:
    """Lists open deliveries, oldest first, since those hold up the others."""
    with desk.database.reading() as db:
        counts = {one: _count(db, desk, one) for one in Show}
        show = show or next(filter(counts.get, Show), Show.UNKNOWN)
        query = select(*actions.COLUMNS).where(*_open(desk, show)).order_by(_COLUMN.number).limit(ROWS + 1)
        if after:
            last = select(_COLUMN.number).filter_by(id=_action(db, desk, after).id)
            query = query.where(_COLUMN.number > db.execute(last).scalar_one())
        found = [actions.from_row(row) for row in db.execute(query)]
        hold_ups = action_search.hold_ups(db, [one.id for one in found])
        troubles = {
            name: one for name, one in folder_troubles.of(db, desk.site.name).items() if name in desk.site.targets
        }
    more = desk.at("/deliveries", show=show, after=found[ROWS - 1].id) if len(found) > ROWS else None
    shown = {"show": show, "counts": counts, "most": MOST_COUNTED, "found": found[:ROWS], "hold_ups": hold_ups}
    return desk.page("review/deliveries.html", more=more, troubles=troubles, **shown)


@router.post("/retry")
def retry_all(desk: Supervisor) -> Response:
    with desk.database.transaction() as db:
        count = settling.retry_all(db, desk.site.name)
        desk.record(db, "actions.retried", count=count)
    said = f"Trying {counted(count, 'delivery', 'deliveries')} again now." if count else "None was waiting for a retry."
    return desk.done(desk.at("/deliveries"), said)


@router.post("/accept")
def accept(desk: Supervisor, target: Annotated[str, Form()]) -> Response:
    """Accepts a target's new folder, only while it is reported, so a stale page or a second click accepts no other."""
    with desk.database.transaction() as db:
        sites.get(db, desk.site.name, lock=True)
        if not ((trouble := folder_troubles.of(db, desk.site.name).get(target)) and trouble.can_accept):
            return desk.done(desk.at("/deliveries"), "No folder waits to be accepted there.")
        target_folder.accept(db, desk.site, target, desk.actor)
    said = "The folder is accepted, and what was waiting goes there. Reprint any batch that was lost with the old one."
    return desk.done(desk.at("/deliveries"), said)


@router.get("/{action_id}")
def one(desk: Viewer, action_id: str) -> Response:
    with desk.database.reading() as db:
        action = _action(db, desk, action_id)
        attempts = action_search.attempts(db, action.id, after=action.attempts - MOST_ATTEMPTS)
        hold_up = action_search.hold_ups(db, [action.id]).get(action.id)
    return desk.page("review/delivery.html", action=action, attempts=attempts[::-1], hold_up=hold_up)


@router.post("/{action_id}/retry")
def retry(desk: Supervisor, action_id: str) -> Response:
    with desk.database.transaction() as db:
        if not settling.retry(db, desk.site.name, _action(db, desk, action_id).id):
            raise Conflict("It has not failed: it is under way, or waits for its turn.")
        desk.record(db, "actions.retried", action_ids=[action_id], count=1)
    return desk.done(desk.at(f"/deliveries/{action_id}"), "It is being tried again.")


@router.post("/{action_id}/settle")
def settle(
    desk: Supervisor,
    action_id: str,
    result: Annotated[Literal["done", "not_delivered", "dropped"], Form()],
    attempts: Annotated[int, Form()],
    why: Words = "",
) -> Response:
    """Records a delivery's outcome. `attempts` is as many as they saw: their finding says nothing of a later one."""
    outcome = Result(result)
    with desk.database.transaction() as db:
        action = _action(db, desk, action_id, lock=True)
        if outcome is Result.DROPPED and not why:
            raise Refused("Say why it is dropped.")
        if outcome is not Result.DROPPED and action.attempts != attempts and not action.done_at:
            raise Conflict("It has been tried again since you opened this page. Look at the target once more.")
        settling.settle(db, desk.site.name, action.id, outcome, desk.actor, why or None)
        desk.record(db, "action.settled", action.subject_id, action_id=action.id, result=outcome, why=why)
    return desk.done(desk.at("/deliveries"), _SETTLED[outcome])


def _action(db: Connection, desk: Desk, action_id: str, *, lock: bool = False) -> Action:
    if not (found := actions.where(db, _COLUMN.id == action_id, _COLUMN.site == desk.site.name, lock=lock)):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return found[0]


def _open(desk: Desk, show: Show) -> tuple[ColumnElement[bool], ...]:
    return _COLUMN.site == desk.site.name, actions.OPEN, _WHICH[show]


def _count(db: Connection, desk: Desk, show: Show) -> int:
    some = select(_COLUMN.number).where(*_open(desk, show)).order_by(_COLUMN.number).limit(MOST_COUNTED + 1)
    return db.execute(select(func.count()).select_from(some.subquery())).scalar_one()
