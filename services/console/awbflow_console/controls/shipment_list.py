"""Routes for the site's list of live shipments: show, upload, reload and confirm."""

import re
from typing import Annotated, BinaryIO

import msgspec
from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.shipment_list import DateOrder, Layout, ListSource, Way
from awbflow.domain.wording import counted, formats_in_words
from awbflow.lists import list_import, list_watches, store as lists
from awbflow.lists.parse import manual_entry
from awbflow.lists.parse.report import MAX_BYTES, AmbiguousColumn
from awbflow.lists.refusals import Refusal
from awbflow.lists.store import ListChange
from awbflow.operations import lists as list_ops
from awbflow.web.bodies import file_in
from awbflow_console import cookies, pages, paths
from awbflow_console.auth import SiteRequest, Supervisor

router = APIRouter(prefix=f"{paths.SITE}/controls/list")
WAIT_SECONDS = 15

_VERSIONS = 10
_OPTION = re.compile(r"--((?:priority-|cut-off-)?column|date-order)( dmy, mdy or ymd)?")
_FIELDS = {
    "column": "AWB column",
    "priority-column": "Priority column",
    "cut-off-column": "Cut-off column",
    "date-order": "Order of dates",
}
_Name = Annotated[str | None, Query(max_length=200)]


@router.get("")
def state(req: Supervisor) -> Response:
    with req.database.reading() as db:
        found, versions = list_import.state(db, req.site.name), lists.history(db, req.site.name, _VERSIONS)
    shown = {"state": found, "versions": versions, "formats": formats_in_words(found.formats)}
    return req.page("controls/list.html", **shown, for_form=_for_form, most_bytes=MAX_BYTES)


@router.post("/upload")
async def upload(
    req: Supervisor,
    request: Request,
    name: Annotated[str, Query(max_length=1000)] = "upload",
    column: _Name = None,
    priority_column: _Name = None,
    cut_off_column: _Name = None,
    date_order: DateOrder | None = None,
) -> Response:
    """Replaces the list. The page's script then offers the `choices` of column, or else loads the page again."""
    layout = Layout(column, priority_column, cut_off_column, date_order)
    async with file_in(request, MAX_BYTES) as sent:
        try:
            verdict = await run_in_threadpool(_replace, req, sent.content, base_name(name), layout)
        except AmbiguousColumn as doubt:
            return JSONResponse({"choices": msgspec.to_builtins(doubt.choices)})
        except Refused as cause:
            raise Refused(_for_form(str(cause))) from None
    response = JSONResponse({"choices": []})
    if isinstance(verdict, ListChange):
        cookies.write(request, response, cookies.NOTICE, _in_words(verdict), seconds=60)
    return response


@router.post("/reload")
def reload(req: Supervisor) -> Response:
    """Asks ingress to read the watched file, which may be mounted nowhere else, and waits for the result."""
    with req.database.reading() as db:
        if not list_watches.get(db, req.site.name):
            raise Conflict("This site watches no file. Upload its list instead.")
    verdict = list_ops.ask_for_reload(req.database, req.site.name, req.actor, WAIT_SECONDS)
    if isinstance(verdict, ListChange):
        return req.redirect(req.at("/controls/list"), _in_words(verdict))
    said = "The file was not taken whole." if verdict else "The file has not been read yet. Your request stands."
    return pages.redirect(req.request, req.at("/controls/list"), said, cookies.WARNING)


@router.post("/confirm")
def confirm(req: Supervisor, confirm_id: Annotated[str, Form(min_length=1, max_length=64)]) -> Response:
    with req.database.transaction() as db:
        change = list_ops.confirm(db, req.site.name, confirm_id, req.actor)
    return req.redirect(req.at("/controls/list"), _in_words(change))


@router.post("/remove")
def remove(req: Supervisor, awb: Annotated[str, Form(min_length=1, max_length=60)]) -> Response:
    site, number = req.site.name, manual_entry.number(awb, req.site)
    with req.database.transaction() as db:
        if not lists.entry(db, site, number):
            raise Refused(f"{number} has never been on this site's list.")
        list_ops.remove(db, site, {number}, Way.CONSOLE, req.actor)
    return req.redirect(req.at("/controls/list"), f"{number} is off the list, and nothing more is filed under it.")


def _replace(req: SiteRequest, content: BinaryIO, name: str, layout: Layout) -> ListChange | Refusal:
    new = list_import.read(content, name, layout, req.site, req.app.settings.limits)
    with req.database.transaction() as db:
        return list_ops.submit(db, req.site.name, new, ListSource(Way.CONSOLE, name), req.actor)


def _in_words(change: ListChange) -> str:
    size = f"The list has {counted(change.numbers, 'number')}"
    if not (change.added or change.removed or change.changed):
        return f"{size}. Nothing has changed."
    urgencies = f", {change.changed:,} with a new priority, cut-off, reference or master" * bool(change.changed)
    return f"{size}: {change.added:,} added, {change.removed:,} removed{urgencies}."


def _for_form(message: str) -> str:
    """Puts the form's labels in place of the command's options in the list reader's advice."""
    return _OPTION.sub(lambda option: f"\u201c{_FIELDS[option[1]]}\u201d", message)
