"""Routes for a site's print batches: list, show, download and reprint."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from sqlalchemy import Connection, select

from awbflow.actions import queries
from awbflow.batches import batch_contents, batch_progress, print_queue, store as batches
from awbflow.batches.store import Batch
from awbflow.db import tables
from awbflow.db.tables import actions, filings
from awbflow.domain.actions import Kind
from awbflow.operations import batches as batch_ops
from awbflow.web import downloads
from awbflow.web.downloads import Form
from awbflow.web.not_found import or_404
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, Supervisor, Viewer
from awbflow_console.pictures import previews
from awbflow_console.retention.subjects import names_of

router = APIRouter(prefix=paths.SITE)
MOST_SHOWN = 25
_MOST_DELIVERIES = 50


@router.get("/batches")
def every(req: Viewer, before: str | None = None) -> HTMLResponse:
    with req.database.reading() as db:
        older = [batches.older_than(_found(db, req, before))] if before else []
        found = batches.newest(db, MOST_SHOWN + 1, tables.batches.c.site == req.site.name, *older)
        shown = found[:MOST_SHOWN]
        rows = list(zip(shown, batch_contents.of(db, shown), strict=True))
        progress, queues = _progress(db, shown), print_queue.queues(db, req.site.name)
    further = req.at("/batches", before=shown[-1].id) if len(found) > MOST_SHOWN else None
    return req.page("centre/batches.html", rows=rows, queues=queues, further=further, **progress)


@router.get("/batches/{batch_id}")
def one(req: Viewer, batch_id: str) -> HTMLResponse:
    """Shows a batch, given by its id or its name."""
    site, column = req.site.name, tables.batches.c
    with req.database.reading() as db:
        batch = _found(db, req, batch_id)
        (contents,) = batch_contents.of(db, [batch])
        ids = [document.submission_id for shipment in contents.shipments for document in shipment.documents]
        kin = batches.newest(db, None, (column.id == batch.first_id) | (column.reprint_of == batch.first_id))
        sent = queries.newest(db, site, _MOST_DELIVERIES, is_open=False, subject_id=batch.id)
        shown = {
            "names": names_of(db, site, ids),
            "withdrawn": _withdrawn(db, batch),
            "kin": [other for other in reversed(kin) if other.id != batch.id],
            "deliveries": [action for action in reversed(sent) if action.kind is not Kind.REFRESH],
            **_progress(db, [batch]),
            "is_remade": bool(batch.pdf) and downloads.holds_erased_pages(db, batch),
        }
    sheets = previews(req, None if shown["is_remade"] else batch.pdf, contents.pages, batch.id)
    return req.page("centre/batch.html", one=batch, contents=contents, sheets=sheets, **shown)


@router.get("/batches/{batch_id}/{form}")
def file(req: Viewer, batch_id: str, form: Form) -> StreamingResponse:
    with req.database.reading() as db:
        batch = _found(db, req, batch_id)
    return downloads.of_batch(req.ports, batch, form, req.actor)


@router.post("/batches/{batch_id}/reprint")
def reprint(req: Supervisor, batch_id: str) -> RedirectResponse:
    with req.database.transaction() as db:
        again = batch_ops.reprint(db, _found(db, req, batch_id), req.actor)
    return req.redirect(req.at(f"/batches/{again.id}"), f"{again.name} goes to the printer as soon as it is built.")


def _found(db: Connection, req: SiteRequest, id_or_name: str) -> Batch:
    return or_404(batches.find(db, req.site.name, id_or_name))


def _withdrawn(db: Connection, batch: Batch) -> set[tuple[str, str]]:
    """Each submission, with its AWB here, that has been refiled or withdrawn. The batch's files still hold it."""
    placed = select(filings.c.submission_id, filings.c.awb).join(tables.batch_parts)
    placed = placed.where(tables.batch_parts.c.batch_id == batch.first_id, filings.c.withdrawn_at.is_not(None))
    return {(row.submission_id, row.awb) for row in db.execute(placed)}


def _progress(db: Connection, shown: list[Batch]) -> dict[str, object]:
    """Template values: how far each batch has come, and which have a delivery that keeps failing."""
    ids = [batch.id for batch in shown]
    failing = select(actions.c.subject_id).where(actions.c.subject_id.in_(ids), actions.c.kind != Kind.REFRESH)
    failing = failing.where(actions.c.done_at.is_(None), actions.c.cause.is_not(None))
    return {"progress": batch_progress.of(db, ids), "failing": set(db.scalars(failing))}
