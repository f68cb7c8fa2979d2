"""Routes for listing, showing and redriving dead letters: events that a stage has given up on."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Form, Response
from sqlalchemy import Connection, func, select

from awbflow.db import tables
from awbflow.domain.filenames import as_text
from awbflow.domain.outcomes import Reason
from awbflow.domain.wording import counted
from awbflow.operations import dead_letters as letter_ops
from awbflow.queue import dead_letters
from awbflow.queue.dead_letters import Letter
from awbflow.web.not_found import or_404
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, Supervisor
from awbflow_console.pages import sentence
from awbflow_console.retention.subjects import names_of

router = APIRouter(prefix=f"{paths.SITE}/controls/dead-letters")
ROWS, AT_A_TIME = 50, 1000

_Code = Annotated[str, Form(max_length=100)]


@router.get("")
def listing(req: Supervisor, stage: str = "", reason: str = "") -> Response:
    site, letter = req.site.name, tables.dead_letters.c
    newest = select(letter.stage, letter.reason).filter_by(site=site, redriven_at=None).order_by(letter.at.desc())
    some = newest.limit(AT_A_TIME).subquery()
    with req.database.reading() as db:
        kinds = db.execute(select(*some.c, func.count()).group_by(*some.c).order_by(func.count().desc(), *some.c)).all()
        found = dead_letters.newest(db, ROWS, site=site, stage=stage or None, reason=reason or None)
        files = names_of(db, site, [one.subject_id for one in found])
    shown = {"kinds": kinds, "found": found, "files": files, "is_filtered": bool(stage or reason), "most": AT_A_TIME}
    return req.page("controls/dead_letters.html", cause=_cause, rows=ROWS, **shown)


@router.post("/redrive")
def redrive_all(req: Supervisor, stage: _Code = "", reason: _Code = "") -> Response:
    which = {"stage": as_text(stage) or None, "reason": as_text(reason) or None}
    with req.database.transaction() as db:
        letters = dead_letters.newest(db, AT_A_TIME, is_open=True, site=req.site.name, **which)
        letter_ops.redrive(db, reversed(letters), req.actor)
    return req.redirect(req.at("/controls/dead-letters"), f"Redrove {counted(len(letters), 'dead letter')}.")


@router.get("/{letter_id}")
def show(req: Supervisor, letter_id: str) -> Response:
    with req.database.reading() as db:
        letter = _letter(db, req, letter_id)
        content = dead_letters.content_of(db, letter, req.ports.objects)
        files = names_of(db, req.site.name, [letter.subject_id])
    event = msgspec.json.format(msgspec.json.encode(content)).decode()
    return req.page("controls/dead_letter.html", letter=letter, event=event, files=files, cause=_cause)


@router.post("/{letter_id}/redrive")
def redrive(req: Supervisor, letter_id: str) -> Response:
    with req.database.transaction() as db:
        letter_ops.redrive(db, [_letter(db, req, letter_id)], req.actor)
    return req.redirect(req.at("/controls/dead-letters"), "It is redriven. If it fails again, it comes back here.")


def _letter(db: Connection, req: SiteRequest, letter_id: str) -> Letter:
    return or_404(dead_letters.newest(db, 1, is_open=False, site=req.site.name, id=letter_id))[0]


def _cause(code: str) -> str:
    """A reason code in words. A newer release may have written one that this one lacks."""
    return sentence(Reason(code).in_words if code in set(Reason) else code)
