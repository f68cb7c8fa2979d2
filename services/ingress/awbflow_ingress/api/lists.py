"""Routes that read and change a site's list of AWBs."""

import re
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from awbflow.domain.errors import Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.shipment_list import AwbList, Way
from awbflow.lists import list_import, store as lists
from awbflow.lists.list_import import ListState
from awbflow.lists.parse import manual_entry
from awbflow.lists.refusals import Refusal
from awbflow.lists.store import Entry, ListChange, Version
from awbflow.operations import lists as list_ops
from awbflow.web.not_found import or_404
from awbflow_ingress import list_watcher
from awbflow_ingress.api import bodies, problems
from awbflow_ingress.api.auth import CallerKey, Manager, Reader
from awbflow_ingress.api.context import AppContext
from awbflow_ingress.api.list_bodies import BODY, LIST_LOCK, SentList

_OPTION = re.compile(r"--((?:priority-|cut-off-)?column|date-order)")
_CONFLICT = problems.responses_for(409)
_NEVER_LISTED = "This site has never listed that number."

router = APIRouter(prefix="/v1/list", tags=["The list"])


@dataclass(frozen=True)
class Versions:
    items: list[Version]


@router.get("", summary="Get the list's state")
def get_list(app: AppContext, site: Reader) -> ListState:
    """Its version, size, age and source, its watched file, and the last list that was refused."""
    with app.database.reading() as db:
        state = list_import.state(db, site.name)
    return replace(state, watched=state.watched and replace(state.watched, path=base_name(state.watched.path)))


@router.put("", summary="Replace the list", openapi_extra=BODY, responses=bodies.PROBLEMS | _CONFLICT)
def replace_list(
    app: AppContext,
    site: Manager,
    key: CallerKey,
    sent: SentList,
    confirm: Annotated[bool, Query(description="Take it even if it removes most of the list.")] = False,
) -> ListChange:
    """The answer 409 means that it would remove most numbers, and waits to be confirmed."""
    try:
        new: AwbList | str = sent.read()
    except Refused as cause:
        new = _for_api(str(cause))
    with app.database.transaction() as db:
        verdict = list_ops.submit(db, site.name, new, sent.source, key.actor, confirmed=confirm)
    list_watcher.report(site.name, verdict)
    return _change_or_error(verdict)


@router.post("", summary="Add to the list", openapi_extra=BODY, responses=bodies.PROBLEMS)
def add_to_list(app: AppContext, site: Manager, key: CallerKey, sent: SentList) -> ListChange:
    """Add numbers, or give listed ones a priority or cut-off."""
    with problems.refused_as(HTTPStatus.UNPROCESSABLE_ENTITY, _for_api):
        more = sent.read()
        with app.database.transaction() as db:
            change = list_ops.add(db, site.name, more, sent.source, key.actor)
    return _change_or_error(change)


@router.post("/reload", summary="Read the watched file now", responses=_CONFLICT, dependencies=[LIST_LOCK])
def reload_list(app: AppContext, site: Manager, key: CallerKey) -> ListChange:
    with problems.refused_as(HTTPStatus.CONFLICT, _for_api):
        verdict = list_watcher.reload(app.intake.ports, app.intake.limits, site.name, key.actor)
    list_watcher.report(site.name, verdict)
    return _change_or_error(verdict)


@router.post("/confirm", summary="Confirm a list that shrinks", responses=_CONFLICT, dependencies=[LIST_LOCK])
def confirm_list(
    app: AppContext,
    site: Manager,
    key: CallerKey,
    confirm_id: Annotated[str, Query(description="From the refusal, or from the list's state.")],
) -> ListChange:
    """Take exactly the list that was refused for removing most numbers, or for seeming cut short."""
    with problems.refused_as(HTTPStatus.CONFLICT, _for_api), app.database.transaction() as db:
        change = list_ops.confirm(db, site.name, confirm_id, key.actor)
    return _change_or_error(change)


@router.get("/versions", summary="Get the latest versions")
def get_list_versions(
    app: AppContext, site: Reader, limit: Annotated[int, Query(ge=1, le=1000, description="The most to list.")] = 20
) -> Versions:
    """Newest first."""
    with app.database.reading() as db:
        return Versions(lists.history(db, site.name, limit))


@router.get("/numbers/{awb}", summary="Look up a number")
def get_list_entry(app: AppContext, site: Reader, awb: str) -> Entry:
    """When it came on the list, and when it left if it has."""
    with app.database.reading() as db:
        return or_404(lists.entry(db, site.name, manual_entry.number(awb, site)), _NEVER_LISTED)


@router.delete("/numbers/{awb}", summary="Remove a number", dependencies=[LIST_LOCK])
def remove_from_list(app: AppContext, site: Manager, key: CallerKey, awb: str) -> ListChange:
    """It stops matching at once, with no grace period. Asking twice changes nothing more."""
    number = manual_entry.number(awb, site)
    with app.database.transaction() as db:
        or_404(lists.entry(db, site.name, number), _NEVER_LISTED)
        return list_ops.remove(db, site.name, {number}, Way.API, key.actor)


def _change_or_error(verdict: ListChange | Refusal) -> ListChange:
    if isinstance(verdict, ListChange):
        return replace(verdict, warnings=tuple(map(_for_api, verdict.warnings)))
    if verdict.confirm_id:
        advice = f"To take it: POST /v1/list/confirm?confirm_id={verdict.confirm_id}"
        raise HTTPException(HTTPStatus.CONFLICT, f"{verdict.why} {advice}")
    raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, verdict.why)


def _for_api(message: str) -> str:
    """Rewrites the command-line options in the list parser's advice as API parameters."""
    return _OPTION.sub(lambda option: f"the parameter {option[1].replace('-', '_')}", message)
