"""Routes that list, download, flush and reprint a site's print batches."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from sqlalchemy import Connection

from awbflow.batches import batch_contents, store as batches
from awbflow.batches.batch_contents import Contents
from awbflow.batches.store import Batch
from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.sites import Site
from awbflow.operations import batches as batch_ops
from awbflow.web import downloads
from awbflow.web.downloads import Form
from awbflow.web.not_found import or_404
from awbflow_ingress.api import problems
from awbflow_ingress.api.auth import CallerKey, Manager, Reader
from awbflow_ingress.api.bodies import BINARY
from awbflow_ingress.api.context import AppContext

router = APIRouter(prefix="/v1/batches", tags=["Batches"])


@dataclass(frozen=True)
class Flushed:
    documents: int


@dataclass(frozen=True)
class Batches:
    items: list[Contents]
    next_cursor: str | None


@router.post("/flush", summary="Close batches now", status_code=HTTPStatus.ACCEPTED)
def flush(app: AppContext, site: Manager, key: CallerKey) -> Flushed:
    """Batch every page that is waiting now, even while automatic closing is paused."""
    with app.database.transaction() as db:
        return Flushed(batch_ops.flush(db, site.name, key.actor))


@router.get("", summary="List batches")
def list_batches(
    app: AppContext,
    site: Reader,
    limit: Annotated[int, Query(ge=1, le=100, description="The most on a page.")] = 20,
    cursor: Annotated[UUID | None, Query(description="The previous page's `next_cursor`.")] = None,
) -> Batches:
    """Newest first."""
    conditions = [tables.batches.c.site == site.name]
    with app.database.reading() as db:
        if cursor:
            if (last := batches.find(db, site.name, str(cursor))) is None:
                raise Refused("cursor: give the next_cursor of an earlier page.")
            conditions.append(batches.older_than(last))
        found = batches.newest(db, limit + 1, *conditions)
        return Batches(batch_contents.of(db, found[:limit]), found[limit - 1].id if len(found) > limit else None)


@router.get("/{batch_id}", summary="Get a batch")
def get_batch(app: AppContext, site: Reader, batch_id: UUID) -> Contents:
    """Its shipments in order, each with its cover's facts and its documents."""
    with app.database.reading() as db:
        return batch_contents.of(db, [_batch_or_404(db, site, batch_id)])[0]


def _add_download_route(form: Form) -> None:
    path, summary = f"/{{batch_id}}/{form}", f"Download a batch's {form.name}"
    responses = {200: {"content": {form.media_type: {"schema": BINARY}}}} | problems.responses_for(409, 410)

    @router.get(path, name=f"get_{form}", summary=summary, response_class=StreamingResponse, responses=responses)
    def download(app: AppContext, site: Reader, key: CallerKey, batch_id: UUID) -> StreamingResponse:
        with app.database.reading() as db:
            batch = _batch_or_404(db, site, batch_id)
        return downloads.of_batch(app.intake.ports, batch, form, key.actor)


_add_download_route(Form.PDF)
_add_download_route(Form.TIFF)


@router.post(
    "/{batch_id}/reprint",
    summary="Reprint a batch",
    status_code=HTTPStatus.ACCEPTED,
    responses=problems.responses_for(409),
)
def reprint(app: AppContext, site: Manager, key: CallerKey, batch_id: UUID) -> Contents:
    """Behind covers that say so, and without documents that have been refiled since."""
    with problems.refused_as(HTTPStatus.CONFLICT), app.database.transaction() as db:
        again = batch_ops.reprint(db, _batch_or_404(db, site, batch_id), key.actor)
        return batch_contents.of(db, [again])[0]


def _batch_or_404(db: Connection, site: Site, batch_id: UUID) -> Batch:
    return or_404(batches.find(db, site.name, str(batch_id)), "This site has no such batch.")
