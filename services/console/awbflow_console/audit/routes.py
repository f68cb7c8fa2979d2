"""Routes for the audit trail's page and its exports."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from http import HTTPStatus
from threading import Lock
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator, Field

from awbflow.audit import entries, store as audit
from awbflow.audit.entries import AuditFilter
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.infra.disk import scratch_file
from awbflow.submissions import unaided
from awbflow.web import downloads
from awbflow_console import paths
from awbflow_console.audit import wording, workbook
from awbflow_console.audit.exports import DEPLOYMENT, Export, Format
from awbflow_console.auth import SiteRequest, Supervisor

router = APIRouter(prefix=f"{paths.SITE}/audit")

_PAGE_SIZE = 50
_MOST_COUNTED = 10_000
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_workbook_lock = Lock()  # a large one takes a core for minutes

Day = Annotated[
    Annotated[date, Field(ge=date(1971, 1, 1), le=date(2999, 1, 1))] | None, BeforeValidator(lambda sent: sent or None)
]
Typed = Annotated[str, Field(max_length=300), BeforeValidator(lambda sent: as_text(sent).strip())]


class DateRange(BaseModel):
    view: Literal["all", "people", "deployment"] = "all"
    since: Day = None
    until: Day = None
    """Both days are included."""

    def trail_for(self, req: SiteRequest) -> Site:
        if self.view == "deployment" and not req.administers_every_site:
            raise HTTPException(HTTPStatus.FORBIDDEN, "Sign-ins and accounts are for an administrator of every site.")
        return DEPLOYMENT if self.view == "deployment" else req.site

    def times(self, site: Site) -> tuple[datetime | None, datetime | None]:
        if self.since and self.until and self.since > self.until:
            raise Refused("The range ends before it begins.")
        return site.span_of(self.since)[0] if self.since else None, site.span_of(self.until)[1] if self.until else None


class Filters(DateRange):
    action: Typed = ""
    actor: Typed = ""
    subject: Typed = ""
    before: Annotated[int, Field(ge=1, lt=2**63)] | None = None


class ExportForm(DateRange):
    format: Format


@router.get("")
def browse(req: Supervisor, filters: Annotated[Filters, Query()]) -> Response:
    site = filters.trail_for(req).name
    with req.database.reading() as db:
        actor = filters.actor and entries.resolve_actor(db, site, filters.actor)
        since, until = filters.times(req.site)
        which = AuditFilter(site, since, until, filters.action, actor, filters.subject, filters.view == "people")
        found = entries.newest(db, which, _PAGE_SIZE + 1, filters.before)
        chain = {
            "head": (head := audit.head(db, site)),
            "sealed_at": entries.sealed_at(db, site, head.position),
            "unsealed": entries.count_unsealed(db, site, _MOST_COUNTED),
            "check": next(iter(entries.newest(db, AuditFilter(site, action="audit.verified"), 1)), None),
        }
        actions = entries.actions(db, site)
        withheld = unaided.among(db, {one.subject for one in found if one.subject})
    return req.page(
        "auditing/trail.html",
        entries=found[:_PAGE_SIZE],
        older=found[_PAGE_SIZE - 1].number if len(found) > _PAGE_SIZE else None,
        filters=filters.model_dump(exclude={"before"}),
        is_first_page=filters.before is None,
        actions=actions,
        runs_every_site=req.administers_every_site,
        today=req.site.local(now()).date(),
        withheld=withheld,
        wording=wording,
        **chain,
    )


@router.post("/export")
def export(req: Supervisor, wanted: Annotated[ExportForm, Form()]) -> Response:
    asked = req.database, wanted.trail_for(req), *wanted.times(req.site), wanted.format, req.actor
    if wanted.format is Format.JSONL:
        lines, headers = Export.begin(*asked).lines(), downloads.attachment("pipeline_audit.jsonl")
        return StreamingResponse(lines, media_type="application/jsonl", headers=headers)
    if not _workbook_lock.acquire(blocking=False):
        raise Conflict("Another workbook is being made. Try again in a minute.")
    try:
        return downloads.download(_workbook(Export.begin(*asked)), workbook.NAME, _XLSX)
    finally:
        _workbook_lock.release()


@contextmanager
def _workbook(export: Export) -> Iterator[BinaryIO]:
    with scratch_file() as file:
        export.write(Format.XLSX, file)
        yield file
