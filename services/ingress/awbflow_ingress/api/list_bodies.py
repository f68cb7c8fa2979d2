"""Parses a list that is sent to the API, as a file or as JSON."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, BinaryIO

import msgspec
from fastapi import Depends, Query, Request

from awbflow.domain.errors import Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.shipment_list import AwbList, DateOrder, Layout, ListSource, Urgency, Way
from awbflow.domain.sites import Site
from awbflow.lists import list_import
from awbflow.lists.parse import manual_entry
from awbflow.lists.parse.report import MAX_BYTES, MAX_ROWS
from awbflow.web.bodies import SentFile, too_large
from awbflow_ingress.api import bodies
from awbflow_ingress.api.auth import Manager
from awbflow_ingress.api.context import AppContext

_MOST_JSON_BYTES = MAX_BYTES // 4
_EXAMPLE = '{"numbers": ["794627639561", {"awb": "986578788855", "priority": true, "cut_off": "2031-01-31 16:00"}]}'


class _Shipment(msgspec.Struct, forbid_unknown_fields=True):
    awb: str | int
    master: str | int | None = None
    priority: bool = False
    cut_off: str | None = None
    cells: dict[str, str | int] | None = None


class _Numbers(msgspec.Struct, forbid_unknown_fields=True):
    numbers: Annotated[list[str | int | _Shipment], msgspec.Meta(min_length=1, max_length=MAX_ROWS)]


_AWB = {"type": ["string", "integer"], "examples": ["794627639561"]}
_CELLS = {
    "type": ["object", "null"],
    "additionalProperties": {"type": ["string", "integer"]},
    "examples": [{"Invoice": "KP-20417", "Shipper": "Kestrel Pumps GmbH"}],
}
_SHIPMENT = {
    "type": "object",
    "properties": {
        "awb": _AWB,
        "master": {"type": ["string", "integer", "null"], "description": "Makes `awb` a house under this master."},
        "priority": {"type": "boolean"},
        "cut_off": {"type": ["string", "null"]},
        "cells": _CELLS,
    },
    "required": ["awb"],
    "additionalProperties": False,
}
_NUMBERS = {
    "type": "object",
    "properties": {"numbers": {"type": "array", "minItems": 1, "items": {"anyOf": [_AWB, _SHIPMENT]}}},
    "required": ["numbers"],
    "additionalProperties": False,
}
BODY = bodies.openapi_body()
BODY["requestBody"]["content"]["application/json"] = {"schema": _NUMBERS}


def _layout(
    column: Annotated[str | None, Query(description="The AWB column, by header or letter.")] = None,
    priority_column: Annotated[str | None, Query(description="Likewise. Empty for none.")] = None,
    cut_off_column: Annotated[str | None, Query(description="Likewise. Empty for none.")] = None,
    date_order: Annotated[DateOrder | None, Query(description="How to read a date such as 01/02/2031.")] = None,
) -> Layout:
    return Layout(column, priority_column, cut_off_column, date_order)


async def _list_lock(app: AppContext, site: Manager) -> AsyncIterator[None]:
    """Lets a site make one list change at a time. Others wait here, not on the threads that all requests need."""
    async with app.list_locks[site.name], app.list_changes:
        yield


LIST_LOCK = Depends(_list_lock, scope="function")


@dataclass(frozen=True)
class _SentList:
    source: ListSource
    read: Callable[[], AwbList]


def _sent_list(
    request: Request,
    app: AppContext,
    site: Manager,
    layout: Annotated[Layout, Depends(_layout)],
    sent: Annotated[SentFile, Depends(bodies.sent_file(MAX_BYTES), scope="function")],
    _: Annotated[None, LIST_LOCK],  # after the body, or a slow sender would hold the turn
) -> _SentList:
    is_json = request.headers.get("content-type", "").lower().startswith("application/json")
    if is_json and layout != Layout(date_order=layout.date_order):
        raise Refused("A list in JSON has no columns, so of the parameters for a file only date_order applies.")
    name = base_name(sent.name or "upload")

    def read() -> AwbList:
        if is_json:
            return _from_json(sent.content, site, layout.date_order)
        return list_import.read(sent.content, name, layout, site, app.intake.limits)

    return _SentList(ListSource(Way.API, None if is_json else name), read)


SentList = Annotated[_SentList, Depends(_sent_list, scope="function")]


def _from_json(content: BinaryIO, site: Site, order: DateOrder | None) -> AwbList:
    if len(data := content.read(_MOST_JSON_BYTES + 1)) > _MOST_JSON_BYTES:
        raise too_large(_MOST_JSON_BYTES)
    try:
        items = msgspec.json.decode(data, type=_Numbers).numbers
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refused(f"Send JSON such as {_EXAMPLE}: {str(error)[:200]!r}.") from None

    @cache
    def urgency(is_priority: bool, cut_off: str | None) -> Urgency:
        return Urgency(is_priority, manual_entry.cut_off(cut_off, site, order) if cut_off else None)

    listed = manual_entry.listing(
        (
            (str(item.awb), urgency(item.priority, item.cut_off)) if isinstance(item, _Shipment) else (str(item), None)
            for item in items
        ),
        site,
        [(str(item.awb), str(item.master)) for item in items if isinstance(item, _Shipment) and item.master],
    )
    rows = [(str(item.awb), item.cells) for item in items if isinstance(item, _Shipment) and item.cells]
    return manual_entry.with_cells(listed, rows)
