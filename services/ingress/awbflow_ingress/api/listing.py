"""The list's routes in the HTTP API."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from http import HTTPStatus
from typing import Annotated, BinaryIO

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Request

from awbflow import list_intake
from awbflow.db import audit, list_refusals, lists
from awbflow.db.list_refusals import Refusal
from awbflow.db.lists import Entry, ListChange, Version
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.listing import AwbList, DateOrder, Layout, ListSource, Urgency, Way
from awbflow.domain.sites import Site
from awbflow.list_intake import ListState
from awbflow.listfile import typed
from awbflow.listfile.findings import MAX_BYTES, MAX_ROWS
from awbflow.web.bodies import SentFile, too_large
from awbflow_ingress import list_watcher
from awbflow_ingress.api import bodies, problems
from awbflow_ingress.api.callers import CallersKey, Manager, Reader
from awbflow_ingress.api.context import Here

_MOST_JSON_BYTES = MAX_BYTES // 4
_OPTION = re.compile(r"--((?:priority-|cut-off-)?column|date-order)")


class _Shipment(msgspec.Struct, forbid_unknown_fields=True):
    awb: str | int
    is_priority: bool = False
    cut_off: str | None = None


class _Numbers(msgspec.Struct, forbid_unknown_fields=True):
    numbers: Annotated[list[str | int | _Shipment], msgspec.Meta(min_length=1, max_length=MAX_ROWS)]


_AWB = {"type": ["string", "integer"], "examples": ["794627639561"]}
_SHIPMENT = {
    "type": "object",
    "properties": {"awb": _AWB, "is_priority": {"type": "boolean"}, "cut_off": {"type": ["string", "null"]}},
    "required": ["awb"],
    "additionalProperties": False,
}
_NUMBERS = {
    "type": "object",
    "properties": {"numbers": {"type": "array", "minItems": 1, "items": {"anyOf": [_AWB, _SHIPMENT]}}},
    "required": ["numbers"],
    "additionalProperties": False,
}
_BODY = bodies.described()
_BODY["requestBody"]["content"]["application/json"] = {"schema": _NUMBERS}
_CONFLICT = problems.described(409)

router = APIRouter(prefix="/v1/list", tags=["The list"])


def _layout(
    column: Annotated[str | None, Query(description="The AWB column, by header or letter.")] = None,
    priority_column: Annotated[str | None, Query(description="Likewise. Empty for none.")] = None,
    cut_off_column: Annotated[str | None, Query(description="Likewise. Empty for none.")] = None,
    date_order: Annotated[DateOrder | None, Query(description="How to read a date such as 01/02/2031.")] = None,
) -> Layout:
    return Layout(column, priority_column, cut_off_column, date_order)


async def _turn(here: Here, site: Manager) -> AsyncIterator[None]:
    """Changes wait here, and not on the threads that every site's requests need."""
    async with here.list_turns[site.name], here.list_changes:
        yield


_TURN = Depends(_turn, scope="function")


@dataclass(frozen=True)
class Versions:
    items: list[Version]


@dataclass(frozen=True)
class _SentList:
    source: ListSource
    read: Callable[[], AwbList]


def _sent_list(
    request: Request,
    here: Here,
    site: Manager,
    layout: Annotated[Layout, Depends(_layout)],
    sent: Annotated[SentFile, Depends(bodies.sent_file(MAX_BYTES), scope="function")],
    _: Annotated[None, _TURN],  # after the body, or a slow sender would hold the turn
) -> _SentList:
    is_json = request.headers.get("content-type", "").lower().startswith("application/json")
    name = base_name(sent.name or "upload")

    def read() -> AwbList:
        if is_json:
            return _from_json(sent.content, site, layout.date_order)
        return list_intake.read(sent.content, name, layout, site, here.intake.limits)

    return _SentList(ListSource(Way.API, None if is_json else name), read)


SentList = Annotated[_SentList, Depends(_sent_list, scope="function")]


@router.get("", summary="Get the list's state")
def get_list(here: Here, site: Reader) -> ListState:
    """Its version, size, age and source, its watched file, and the last list that was refused."""
    with here.database.reading() as db:
        state = list_intake.state(db, site.name)
    return replace(state, watched=state.watched and replace(state.watched, path=base_name(state.watched.path)))


@router.put("", summary="Replace the list", openapi_extra=_BODY, responses=bodies.PROBLEMS | _CONFLICT)
def replace_list(
    here: Here,
    site: Manager,
    key: CallersKey,
    sent: SentList,
    confirm: Annotated[bool, Query(description="Take it even if it removes most of the list.")] = False,
) -> ListChange:
    """The answer 409 means that it would remove most numbers, and waits to be confirmed."""
    verdict: ListChange | Refusal
    try:
        new = sent.read()
    except Refused as cause:
        with here.database.transaction() as db:
            audit.record(db, site.name, key.actor, "list.submitted", confirmed=confirm)
            verdict = list_refusals.record(db, site.name, sent.source, _for_api(str(cause)))
    else:
        with here.database.transaction() as db:
            audit.record(db, site.name, key.actor, "list.submitted", confirmed=confirm)
            verdict = list_intake.replace(db, site.name, new, sent.source, confirmed=confirm)
    list_watcher.announce(site.name, verdict)
    return _answer(verdict)


@router.post("", summary="Add to the list", openapi_extra=_BODY, responses=bodies.PROBLEMS)
def add_to_list(here: Here, site: Manager, key: CallersKey, sent: SentList) -> ListChange:
    """Add numbers, or give listed ones a priority or cut-off."""
    with _refusing(HTTPStatus.UNPROCESSABLE_ENTITY):
        more = sent.read()
        with here.database.transaction() as db:
            change = lists.add(db, site.name, more, sent.source)
            audit.record(db, site.name, key.actor, "list.added_to", version=change.version, numbers=len(more.numbers))
    return _answer(change)


@router.post("/reload", summary="Read the watched file now", responses=_CONFLICT, dependencies=[_TURN])
def reload_list(here: Here, site: Manager, key: CallersKey) -> ListChange:
    with _refusing(HTTPStatus.CONFLICT):
        verdict = list_watcher.reload(here.intake.ports, here.intake.limits, site.name, key.actor)
    list_watcher.announce(site.name, verdict)
    return _answer(verdict)


@router.post("/confirm", summary="Confirm a list that shrinks", responses=_CONFLICT, dependencies=[_TURN])
def confirm_list(
    here: Here,
    site: Manager,
    key: CallersKey,
    confirm_id: Annotated[str, Query(description="From the refusal, or from the list's state.")],
) -> ListChange:
    """Take exactly the list that was refused for removing most numbers."""
    with _refusing(HTTPStatus.CONFLICT), here.database.transaction() as db:
        change = list_intake.confirm(db, site.name, confirm_id)
        audit.record(db, site.name, key.actor, "list.confirmed", version=change.version)
    return _answer(change)


@router.get("/versions", summary="Get the latest versions")
def get_list_versions(
    here: Here, site: Reader, limit: Annotated[int, Query(ge=1, le=1000, description="The most to list.")] = 20
) -> Versions:
    """Newest first."""
    with here.database.reading() as db:
        return Versions(lists.history(db, site.name, limit))


@router.get("/numbers/{awb}", summary="Look up a number")
def get_list_entry(here: Here, site: Reader, awb: str) -> Entry:
    """When it came on the list, and when it left if it has."""
    with here.database.reading() as db:
        if found := lists.entry(db, site.name, typed.number(awb, site)):
            return found
    raise HTTPException(HTTPStatus.NOT_FOUND, "This site has never listed that number.")


def _from_json(content: BinaryIO, site: Site, order: DateOrder | None) -> AwbList:
    if len(data := content.read(_MOST_JSON_BYTES + 1)) > _MOST_JSON_BYTES:
        raise too_large(_MOST_JSON_BYTES)
    try:
        items = msgspec.json.decode(data, type=_Numbers).numbers
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refused(f'Send JSON such as {{"numbers": ["794627639561"]}}: {str(error)[:200]!r}.') from None

    @cache
    def urgency(is_priority: bool, cut_off: str | None) -> Urgency:
        return Urgency(is_priority, typed.cut_off(cut_off, site, order) if cut_off else None)

    return typed.listing(
        (
            (str(item.awb), urgency(item.is_priority, item.cut_off))
            if isinstance(item, _Shipment)
            else (str(item), None)
            for item in items
        ),
        site,
    )


def _answer(verdict: ListChange | Refusal) -> ListChange:
    if isinstance(verdict, ListChange):
        return replace(verdict, warnings=tuple(map(_for_api, verdict.warnings)))
    if verdict.confirm_id:
        advice = f"To take it: POST /v1/list/confirm?confirm_id={verdict.confirm_id}"
        raise HTTPException(HTTPStatus.CONFLICT, f"{verdict.why} {advice}")
    raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, verdict.why)


@contextmanager
def _refusing(status: HTTPStatus) -> Iterator[None]:
    try:
        yield
    except Refused as cause:
        raise HTTPException(status, _for_api(str(cause))) from None


def _for_api(message: str) -> str:
    """The reader's advice names the command's options."""
    return _OPTION.sub(lambda option: f"the parameter {option[1].replace('-', '_')}", message)
