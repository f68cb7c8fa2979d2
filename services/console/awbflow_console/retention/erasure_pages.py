"""Routes for erasure, which needs an administrator: emergency access never reaches that role.

The console previews and orders. The keep stage of action-outbox removes the objects, and signs the attestation.
"""

from collections import Counter
from datetime import timedelta
from typing import Annotated

import msgspec
from fastapi import APIRouter, Form, Response
from sqlalchemy import Connection

from awbflow.audit import entries
from awbflow.audit.entries import AuditFilter
from awbflow.domain.errors import Conflict, Refused
from awbflow.domain.ids import now
from awbflow.domain.retention import Extent, ExternalCopies
from awbflow.retention import erase_rows, erasure_store, hold_store, previews
from awbflow.retention.erasure_store import Erasure
from awbflow.web import downloads
from awbflow.web.not_found import or_404
from awbflow_console.auth import Administrator, SiteRequest
from awbflow_console.fields import FormText
from awbflow_console.retention import subjects
from awbflow_console.retention.subjects import DATA, Name

router = APIRouter(prefix=DATA)
MOST_SHOWN = 100
_USUALLY_WITHIN = timedelta(minutes=1)


@router.get("/erase")
def preview(req: Administrator, extent: Extent, name: Name = "", with_other_shipments: bool = False) -> Response:
    with req.database.reading() as db:
        subject = subjects.resolve(db, req, extent, name)
        found = previews.of(db, subject, with_other_shipments=with_other_shipments)
        going = found.descent.ids if found.descent else []
        ids = [*going, *found.remaining, *found.stranded, *(one.subject.name for one in found.holds)]
        names, unaided = subjects.names_of(db, subject.site, ids), subjects.unaided_among(db, ids)
    is_unaided = subject.name in unaided
    return req.page(
        "keeping/preview.html",
        subject=subject,
        preview=found,
        with_other_shipments=with_other_shipments,
        holds=[one for one in found.holds if one.id],
        names=names,
        unaided=unaided - {subject.name},
        is_unaided=is_unaided,
        kinds=Counter(one.kind for one in found.descent.derivatives if not one.is_shared) if found.descent else {},
        back=subjects.page_of(req, subject),
        most=MOST_SHOWN,
    )


@router.post("/erase")
def order(
    req: Administrator,
    extent: Annotated[Extent, Form()],
    digest: FormText,
    name: FormText = "",
    why: FormText = "",
    typed: FormText = "",
    sure: Annotated[bool, Form()] = False,
    with_other_shipments: Annotated[bool, Form()] = False,
) -> Response:
    if extent is Extent.SITE and typed != req.site.name:
        raise Refused(f"Type the site's name, {req.site.name}, to erase it. Nothing was erased.")
    if extent is not Extent.SITE and not sure:
        raise Refused("Tick the box to say that you mean it. Nothing was erased.")
    with req.database.transaction() as db:
        subject = subjects.resolve(db, req, extent, name)
        ordered = erase_rows.order(db, subject, req.actor, why, digest, with_other_shipments=with_other_shipments)
    return req.redirect(req.at(f"/data/erasures/{ordered.id}"))


@router.get("/erasures/{erasure_id}")
def one(req: Administrator, erasure_id: str) -> Response:
    site = req.site.name
    with req.database.reading() as db:
        erasure = _found(db, req, erasure_id)
        ids = list(erasure.tally.remaining)[:MOST_SHOWN]
        shown = {"names": subjects.names_of(db, site, ids), "unaided": subjects.unaided_among(db, ids)}
        told = entries.newest(db, AuditFilter(site, action="erasure.ordered", subject=erasure.id), 1)
        is_stopped = erasure.extent is Extent.SITE and not erasure.finished_at and bool(hold_store.active(db, site))
    signed = msgspec.json.decode(erasure.attestation)["statement"] if erasure.attestation else {}
    return req.page(
        "keeping/erasure.html",
        erasure=erasure,
        why=told[0].why if told else None,
        elsewhere=msgspec.convert(signed["elsewhere"], list[ExternalCopies]) if signed else erasure.tally.elsewhere,
        not_covered=signed.get("not_covered", []),
        is_stopped=is_stopped,
        is_late=now() - erasure.ordered_at > _USUALLY_WITHIN,
        most=MOST_SHOWN,
        **shown,
    )


@router.get("/erasures/{erasure_id}/state")
def state(req: Administrator, erasure_id: str) -> dict[str, bool | int]:
    with req.database.reading() as db:
        erasure = _found(db, req, erasure_id)
    return {"is_finished": erasure.finished_at is not None, "awaiting_removal": erasure.tally.awaiting_removal}


@router.get("/erasures/{erasure_id}/attestation")
def attestation(req: Administrator, erasure_id: str) -> Response:
    with req.database.reading() as db:
        erasure = _found(db, req, erasure_id)
    if erasure.attestation is None:
        raise Conflict("The erasure is not finished, so it has no attestation yet.")
    headers = downloads.attachment(f"erasure-{erasure.id}.json")
    return Response(erasure.attestation, headers=headers, media_type="application/json")


def _found(db: Connection, req: SiteRequest, erasure_id: str) -> Erasure:
    found = or_404(erasure_store.find(db, erasure_id))
    return or_404(found if found.site == req.site.name and found.subject else None)
