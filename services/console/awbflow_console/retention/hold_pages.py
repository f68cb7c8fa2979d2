"""Routes for legal holds. A supervisor may place one. Lifting lets things go, so it needs an administrator."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.domain.errors import Conflict
from awbflow.domain.retention import Extent
from awbflow.retention import hold_store, holds
from awbflow.retention.hold_store import Hold
from awbflow.web.not_found import or_404
from awbflow_console.auth import Administrator, SiteRequest, Supervisor
from awbflow_console.fields import FormText
from awbflow_console.retention import subjects
from awbflow_console.retention.subjects import DATA, Name

router = APIRouter(prefix=f"{DATA}/holds")


@router.get("")
def ask_why(req: Supervisor, extent: Extent, name: Name = "") -> Response:
    with req.database.reading() as db:
        subject = subjects.resolve(db, req, extent, name)
        names = subjects.names_of(db, subject.site, [subject.name])
        others = [one for one in hold_store.active(db, subject.site) if one.subject == subject]
        is_early = holds.awaits_paperwork(db, subject)
    back = subjects.page_of(req, subject)
    return req.page("keeping/hold.html", subject=subject, names=names, others=others, is_early=is_early, back=back)


@router.post("")
def place(req: Supervisor, extent: Annotated[Extent, Form()], name: FormText = "", why: FormText = "") -> Response:
    with req.database.reading() as db:
        subject = subjects.resolve(db, req, extent, name)
        warning = holds.warning_for(db, subject)
    holds.place(req.ports, subject, req.actor, why)
    return req.redirect(subjects.page_of(req, subject), f"The hold is placed. {warning or ''}".strip())


@router.get("/{hold_id}")
def ask_why_not(req: Administrator, hold_id: str) -> Response:
    with req.database.reading() as db:
        hold = _active_hold(db, req, hold_id)
        names = subjects.names_of(db, req.site.name, [hold.subject.name])
    return req.page("keeping/lift.html", hold=hold, names=names)


@router.post("/{hold_id}/lift")
def lift(req: Administrator, hold_id: str, why: FormText = "") -> Response:
    with req.database.reading() as db:
        hold = _active_hold(db, req, hold_id)
    holds.lift(req.ports, req.site.name, hold.id, req.actor, why)
    return req.redirect(req.at("/data"), "The hold is lifted.")


def _active_hold(db: Connection, req: SiteRequest, hold_id: str) -> Hold:
    if hold := next((one for one in hold_store.active(db, req.site.name) if one.id == hold_id), None):
        return hold
    or_404(db.scalar(select(tables.holds.c.id).filter_by(site=req.site.name, id=hold_id)))
    raise Conflict("That hold has been lifted already.")
