"""Routes for shipments: those without paperwork, a check of pasted numbers, and one shipment's page and PDF."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Path, Query
from fastapi.responses import HTMLResponse, StreamingResponse

from awbflow.db import tables
from awbflow.decisions import results
from awbflow.domain.errors import Refused
from awbflow.infra.objects.port import MissingObject
from awbflow.lists import store as lists
from awbflow.retention import erasure_store
from awbflow.submissions import mail_texts, shipment_search
from awbflow.web import downloads
from awbflow_console import paths
from awbflow_console.auth import Viewer
from awbflow_console.dashboard import missing_paperwork, shipment_file, shipment_status
from awbflow_console.dashboard.missing_paperwork import Due
from awbflow_console.dashboard.typed_numbers import numbers_in
from awbflow_console.retention import hold_lookup

router = APIRouter(prefix=paths.SITE)
MOST_SHOWN = 100
MOST_PASTED = 1000
MOST_MAILS = 20
Awb = Annotated[str, Path(pattern=r"^[0-9A-Z]{4,40}$")]  # as a hold's may be


@router.get("/shipments")
def lacking(
    req: Viewer,
    due: Due | None = None,
    after: Annotated[str | None, Query(pattern=r"^-?[0-9]{1,12}_[0-9A-Z]{4,24}$")] = None,
) -> HTMLResponse:
    cut_off, _, awb = (after or "").partition("_")
    with req.database.reading() as db:
        due = due or (Due.COMING if missing_paperwork.has_cut_offs(db, req.site) else Due.NEVER)
        found = missing_paperwork.find(db, req.site, due, MOST_SHOWN, (int(cut_off), awb) if after else None)
        listed, shown = lists.latest(db, req.site.name), shipment_status.of(db, req.site, found.awbs)
    further = found.goes_on_after and req.at("/shipments", due=due, after="{}_{}".format(*found.goes_on_after))
    place = {"due": due, "further": further, "is_first": not after, "looked_at": missing_paperwork.SCAN_LIMIT}
    return req.page("centre/shipments.html", listed=listed, states=shown, **place)


@router.post("/shipments")
def check(req: Viewer, numbers: Annotated[str, Form()] = "") -> HTMLResponse:
    """Shows the status of pasted numbers. It changes nothing, and is a POST only because so many fit in no URL."""
    typed = numbers_in(numbers, req.site.formats)
    with req.database.reading() as db:
        shown = shipment_status.of(db, req.site, typed.awbs[:MOST_PASTED])
    return req.page("centre/checked.html", numbers=numbers, typed=typed, states=shown)


@router.get("/shipments/{awb}")
def shipment(req: Viewer, awb: Awb) -> HTMLResponse:
    site = req.site.name
    with req.database.reading() as db:
        (state,), documents = shipment_status.of(db, req.site, [awb]), shipment_file.documents(db, req.site, awb)
        held, entry = results.several(db, site, sorted(state.cases)[-MOST_SHOWN:]), lists.entry(db, site, awb)
        holds = hold_lookup.on_shipment(db, site, awb, [one.submission_id for one in documents])
        kept = {"holds": holds, "erased": erasure_store.ordered(db, site, 1, tables.erasures.c.name == awb)}
        houses = shipment_status.of(db, req.site, state.links.houses[:MOST_PASTED])
        masters = [master for _, master in db.execute(shipment_search.masters(site, [awb]))]
    shown = {"state": state, "documents": documents, "held": held, "entry": entry, "most": shipment_file.MOST_DOCUMENTS}
    filed = {one.submission_id for one in documents if not one.withdrawn_at}
    written = {"mails": mail_texts.shown_with(req.ports, site, filed, MOST_MAILS), "most_mails": MOST_MAILS}
    return req.page("centre/shipment.html", houses=houses, **shown, **written, **kept, masters=masters)


@router.get("/shipments/{awb}/pdf")
def one_pdf(req: Viewer, awb: Awb) -> StreamingResponse:
    with req.database.reading() as db:
        documents = shipment_file.documents(db, req.site, awb)
    if len(documents) >= shipment_file.MOST_DOCUMENTS:
        raise Refused("This shipment has too many documents for one PDF. Download its batches instead.")
    if not (wanted := [one for one in documents if one.pdf_pages]):
        raise HTTPException(HTTPStatus.NOT_FOUND, "Nothing is filed under this number, so there is no PDF.")
    try:
        response = downloads.download(shipment_file.as_pdf(req.app, wanted), f"{awb}.pdf", "application/pdf")
    except MissingObject:
        lack = "One of its files is no longer stored or is damaged, and the PDF would lack those pages."
        raise HTTPException(HTTPStatus.GONE, f"{lack} Download the others from their own pages.") from None
    ids = {one.submission_id for one in wanted}
    downloads.record(req.database, req.site.name, req.actor, "shipment PDF", ids, awb=awb)
    return response
