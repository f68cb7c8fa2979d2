"""The list's routes in the HTTP API."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from http import HTTPStatus
from typing import Annotated, Any, BinaryIO

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Request
from starlette.concurrency import run_in_threadpool

from awbflow.db import list_refusals, lists
from awbflow.db.list_refusals import Refusal
from awbflow.db.lists import Entry, ListChange, Version
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.limits import Limits
from awbflow.domain.listing import AwbList, DateOrder, Layout, ListSource, Urgency, Way
from awbflow.domain.sites import HttpChannel, Site
from awbflow.listfile import typed
from awbflow.listfile.findings import MAX_BYTES, MAX_ROWS
from awbflow.ports import Ports
from awbflow_ingress import list_intake, list_watcher
from awbflow_ingress.list_intake import ListState
from awbflow_ingress.uploads import REQUEST_BODY, uploaded

_READS_AT_ONCE = 2  # each may take a sandbox's worth of memory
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
_FILE_BODY: dict[str, Any] = REQUEST_BODY
_BODY = {"requestBody": _FILE_BODY | {"content": _FILE_BODY["content"] | {"application/json": {"schema": _NUMBERS}}}}


def _layout(
    column: Annotated[str | None, Query(description="The AWB column, by header or letter.")] = None,
    priority_column: Annotated[str | None, Query(description="Likewise. Empty for none.")] = None,
    cut_off_column: Annotated[str | None, Query(description="Likewise. Empty for none.")] = None,
    date_order: Annotated[DateOrder | None, Query(description="How to read a date such as 01/02/2031.")] = None,
) -> Layout:
    return Layout(column, priority_column, cut_off_column, date_order)


def router(ports: Ports, limits: Limits, site_of_key: Callable[..., Any]) -> APIRouter:
    routes = APIRouter(prefix="/v1/list", tags=["list"])
    database, reads = ports.database, asyncio.Semaphore(_READS_AT_ONCE)

    def site_to_change(site: Annotated[Site, Depends(site_of_key)]) -> Site:
        if not site.enabled or not any(isinstance(channel, HttpChannel) for channel in site.channels.values()):
            raise HTTPException(HTTPStatus.FORBIDDEN, f"Site {site.name} takes no list over HTTP.")
        return site

    async def receive(
        request: Request, site: Site, layout: Layout, store: Callable[[ListSource, Callable[[], AwbList]], ListChange]
    ) -> ListChange:
        is_json = request.headers.get("content-type", "").lower().startswith("application/json")
        async with uploaded(request, _MOST_JSON_BYTES if is_json else MAX_BYTES) as (sent_name, content), reads:
            name = base_name(sent_name or "upload")

            def read() -> AwbList:
                if is_json:
                    return _from_json(content, site, layout.date_order)
                return list_intake.read(content, name, layout, site, limits)

            with _refusing(HTTPStatus.UNPROCESSABLE_ENTITY):
                return await run_in_threadpool(store, ListSource(Way.API, None if is_json else name), read)

    @routes.get("")
    def list_state(site: Annotated[Site, Depends(site_of_key)]) -> ListState:
        """The list's version, size, age and source, its watched file, and the last list that was refused."""
        with database.reading() as db:
            state = list_intake.state(db, site.name)
        return replace(state, watched=state.watched and replace(state.watched, path=base_name(state.watched.path)))

    @routes.put("", openapi_extra=_BODY)
    async def replace_list(
        request: Request,
        site: Annotated[Site, Depends(site_to_change)],
        layout: Annotated[Layout, Depends(_layout)],
        confirm: Annotated[bool, Query(description="Take it even if it removes most of the list.")] = False,
    ) -> ListChange:
        """Replace the list. The answer 409 means that it would remove most numbers, and waits to be confirmed."""

        def store(source: ListSource, read: Callable[[], AwbList]) -> ListChange:
            verdict: ListChange | Refusal
            try:
                new = read()
            except Refused as cause:
                with database.transaction() as db:
                    verdict = list_refusals.record(db, site.name, source, _for_api(str(cause)))
            else:
                with database.transaction() as db:
                    verdict = list_intake.replace(db, site.name, new, source, confirmed=confirm)
            list_watcher.announce(site.name, verdict)
            return _answer(verdict)

        return await receive(request, site, layout, store)

    @routes.post("", openapi_extra=_BODY)
    async def add_to_list(
        request: Request, site: Annotated[Site, Depends(site_to_change)], layout: Annotated[Layout, Depends(_layout)]
    ) -> ListChange:
        """Add numbers, or give listed ones a priority or cut-off."""

        def store(source: ListSource, read: Callable[[], AwbList]) -> ListChange:
            more = read()
            with database.transaction() as db:
                return _answer(lists.add(db, site.name, more, source))

        return await receive(request, site, layout, store)

    @routes.post("/reload")
    async def reload_list(site: Annotated[Site, Depends(site_to_change)]) -> ListChange:
        """Read the watched file now."""
        async with reads:
            with _refusing(HTTPStatus.CONFLICT):
                verdict = await run_in_threadpool(list_watcher.reload, ports, limits, site.name)
        list_watcher.announce(site.name, verdict)
        return _answer(verdict)

    @routes.post("/confirm")
    def confirm_list(
        site: Annotated[Site, Depends(site_to_change)],
        confirm_id: Annotated[str, Query(description="From the refusal, or from the list's state.")],
    ) -> ListChange:
        """Take exactly the list that was refused for removing most numbers."""
        with _refusing(HTTPStatus.CONFLICT), database.transaction() as db:
            return _answer(list_intake.confirm(db, site.name, confirm_id))

    @routes.get("/versions")
    def list_versions(
        site: Annotated[Site, Depends(site_of_key)], limit: Annotated[int, Query(ge=1, le=1000)] = 20
    ) -> list[Version]:
        """The latest versions, newest first."""
        with database.reading() as db:
            return lists.history(db, site.name, limit)

    @routes.get("/numbers/{awb}")
    def list_entry(awb: str, site: Annotated[Site, Depends(site_of_key)]) -> Entry:
        """When a number came on the list, and when it left if it has."""
        with _refusing(HTTPStatus.UNPROCESSABLE_ENTITY), database.reading() as db:
            if found := lists.entry(db, site.name, typed.number(awb, site)):
                return found
        raise HTTPException(HTTPStatus.NOT_FOUND, "This site has never listed that number.")

    return routes


def _from_json(content: BinaryIO, site: Site, order: DateOrder | None) -> AwbList:
    content.seek(0)
    try:
        items = msgspec.json.decode(content.read(), type=_Numbers).numbers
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
