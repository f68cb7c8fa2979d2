"""Routes for legal holds. A supervisor may place one. Lifting lets things go, so it needs an administrator."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response
from sqlalchemy import Connection, select

from awbflow.db import holds, tables
from awbflow.db.holds import Hold
from awbflow.domain.errors import Conflict
from awbflow.domain.keeping import Extent
from awbflow.keeping import holding
from awbflow_console.fields import Words
from awbflow_console.keeping import subjects
from awbflow_console.keeping.subjects import DATA, Name
from awbflow_console.visits import Administrator, Desk, Supervisor

router = APIRouter(prefix=f"{DATA}/holds")


@router.get("")
def ask_why(desk: Supervisor, extent: Extent, name: Name = "") -> Response:
    with desk.database.reading() as db:
        subject = subjects.chosen(db, desk, extent, name)
        names = subjects.names_of(db, subject.site, [subject.name])
        others = [one for one in holds.standing(db, subject.site) if one.subject == subject]
        is_early = holding.awaits_paperwork(db, subject)
    back = subjects.page_of(desk, subject)
    return desk.page("keeping/hold.html", subject=subject, names=names, others=others, is_early=is_early, back=back)


@router.post("")
def place(desk: Supervisor, extent: Annotated[Extent, Form()], name: Words = "", why: Words = "") -> Response:
    with desk.database.reading() as db:
        subject = subjects.chosen(db, desk, extent, name)
        warning = holding.warning_for(db, subject)
    holding.place(desk.ports, subject, desk.actor, why)
    return desk.done(subjects.page_of(desk, subject), f"The hold is placed. {warning or ''}".strip())


@router.get("/{hold_id}")
def ask_why_not(desk: Administrator, hold_id: str) -> Response:
    with desk.database.reading() as db:
        hold = _standing(db, desk, hold_id)
        names = subjects.names_of(db, desk.site.name, [hold.subject.name])
    return desk.page("keeping/lift.html", hold=hold, names=names)


@router.post("/{hold_id}/lift")
def lift(desk: Administrator, hold_id: str, why: Words = "") -> Response:
    with desk.database.reading() as db:
        hold = _standing(db, desk, hold_id)
    holding.lift(desk.ports, desk.site.name, hold.id, desk.actor, why)
    return desk.done(desk.at("/data"), "The hold is lifted.")


def _standing(db: Connection, desk: Desk, hold_id: str) -> Hold:
    if hold := next((one for one in holds.standing(db, desk.site.name) if one.id == hold_id), None):
        return hold
    if db.scalar(select(tables.holds.c.id).filter_by(site=desk.site.name, id=hold_id)):
        raise Conflict("That hold has been lifted already.")
    raise HTTPException(HTTPStatus.NOT_FOUND)
