"""Routes for actions that have not reached their targets: list, retry, and settle an unknown outcome."""

from enum import StrEnum
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from sqlalchemy import ColumnElement, Connection, func, literal_column, select

from awbflow.actions import folder_faults, queries, store as actions
from awbflow.db import tables
from awbflow.domain.actions import Action, Result
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.wording import counted
from awbflow.operations import resolve_actions, target_folder
from awbflow.sites import store as sites
from awbflow.web.not_found import or_404
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, Supervisor, Viewer
from awbflow_console.fields import FormText

router = APIRouter(prefix=f"{paths.SITE}/deliveries")
ROWS, MOST_COUNTED, MOST_ATTEMPTS = 50, 1000, 20


class Tab(StrEnum):
    UNKNOWN = "unknown"
    FAILING = "failing"
    WAITING = "waiting"


_COLUMN = tables.actions.c
_IS_UNKNOWN = _COLUMN.state == literal_column("'unknown'")  # spelt out, or SQLite passes over its index
_WHICH = {
    Tab.UNKNOWN: _IS_UNKNOWN,
    Tab.FAILING: ~_IS_UNKNOWN & _COLUMN.cause.is_not(None),
    Tab.WAITING: ~_IS_UNKNOWN & _COLUMN.cause.is_(None),
}
_SETTLED = {
    Result.DONE: "It is marked as delivered, and is not sent again.",
    Result.NOT_DELIVERED: "It is sent again, under the same key.",
    Result.DROPPED: "It is dropped. Those behind it go on.",
}


@router.get("")
def listing(req: Viewer, show: Tab | None = None, after: str = "") -> Response:
    """Lists open deliveries, oldest first, since those hold up the others."""
    with req.database.reading() as db:
        counts = {one: _count(db, req, one) for one in Tab}
        show = show or next(filter(counts.get, Tab), Tab.UNKNOWN)
        query = select(*actions.COLUMNS).where(*_open(req, show)).order_by(_COLUMN.number).limit(ROWS + 1)
        if after:
            last = select(_COLUMN.number).filter_by(id=_action(db, req, after).id)
            query = query.where(_COLUMN.number > db.execute(last).scalar_one())
        found = [actions.from_row(row) for row in db.execute(query)]
        hold_ups = queries.blockers(db, [one.id for one in found])
        troubles = {name: one for name, one in folder_faults.of(db, req.site.name).items() if name in req.site.targets}
    more = req.at("/deliveries", show=show, after=found[ROWS - 1].id) if len(found) > ROWS else None
    shown = {"show": show, "counts": counts, "most": MOST_COUNTED, "found": found[:ROWS], "hold_ups": hold_ups}
    return req.page("review/deliveries.html", more=more, troubles=troubles, **shown)


@router.post("/retry")
def retry_all(req: Supervisor) -> Response:
    with req.database.transaction() as db:
        count = resolve_actions.retry_now(db, req.site.name, req.actor)
    said = f"Trying {counted(count, 'delivery', 'deliveries')} again now." if count else "None was waiting for a retry."
    return req.redirect(req.at("/deliveries"), said)


@router.post("/accept")
def accept(req: Supervisor, target: Annotated[str, Form()]) -> Response:
    """Accepts a target's new folder, only while it is reported, so a stale page or a second click accepts no other."""
    with req.database.transaction() as db:
        sites.get(db, req.site.name, lock=True)
        if not ((trouble := folder_faults.of(db, req.site.name).get(target)) and trouble.can_accept):
            return req.redirect(req.at("/deliveries"), "No folder waits to be accepted there.")
        target_folder.accept(db, req.site, target, req.actor)
    said = "The folder is accepted, and what was waiting goes there. Reprint any batch that was lost with the old one."
    return req.redirect(req.at("/deliveries"), said)


@router.get("/{action_id}")
def one(req: Viewer, action_id: str) -> Response:
    with req.database.reading() as db:
        action = _action(db, req, action_id)
        attempts = queries.attempts(db, action.id, after=action.attempts - MOST_ATTEMPTS)
        hold_up = queries.blockers(db, [action.id]).get(action.id)
    return req.page("review/delivery.html", action=action, attempts=attempts[::-1], hold_up=hold_up)


@router.post("/{action_id}/retry")
def retry(req: Supervisor, action_id: str) -> Response:
    with req.database.transaction() as db:
        if not resolve_actions.retry_now(db, req.site.name, req.actor, [_action(db, req, action_id).id]):
            raise Conflict("It has not failed: it is under way, or waits for its turn.")
    return req.redirect(req.at(f"/deliveries/{action_id}"), "It is being tried again.")


@router.post("/{action_id}/settle")
def settle(
    req: Supervisor,
    action_id: str,
    result: Annotated[Literal["done", "not_delivered", "dropped"], Form()],
    attempts: Annotated[int, Form()],
    why: FormText = "",
) -> Response:
    """Records a delivery's outcome. `attempts` is as many as they saw: their finding says nothing of a later one."""
    outcome = Result(result)
    with req.database.transaction() as db:
        action = _action(db, req, action_id, lock=True)
        if outcome is Result.DROPPED and not why:
            raise Refused("Say why it is dropped.")
        if outcome is not Result.DROPPED and action.attempts != attempts and not action.done_at:
            raise Conflict("It has been tried again since you opened this page. Look at the target once more.")
        resolve_actions.settle(db, req.site.name, action.id, outcome, req.actor, why or None)
    return req.redirect(req.at("/deliveries"), _SETTLED[outcome])


def _action(db: Connection, req: SiteRequest, action_id: str, *, lock: bool = False) -> Action:
    return or_404(actions.where(db, _COLUMN.id == action_id, _COLUMN.site == req.site.name, lock=lock))[0]


def _open(req: SiteRequest, show: Tab) -> tuple[ColumnElement[bool], ...]:
    return _COLUMN.site == req.site.name, actions.OPEN, _WHICH[show]


def _count(db: Connection, req: SiteRequest, show: Tab) -> int:
    some = select(_COLUMN.number).where(*_open(req, show)).order_by(_COLUMN.number).limit(MOST_COUNTED + 1)
    return db.execute(select(func.count()).select_from(some.subquery())).scalar_one()
