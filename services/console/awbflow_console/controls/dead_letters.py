"""Routes for listing, showing and redriving dead letters: events that a stage has given up on."""

from http import HTTPStatus
from typing import Annotated

import msgspec
from fastapi import APIRouter, Form, HTTPException, Response
from sqlalchemy import Connection, func, select

from awbflow.db import tables
from awbflow.domain.filenames import as_text
from awbflow.domain.outcomes import Reason
from awbflow.queue import dead_letters
from awbflow.queue.dead_letters import Letter
from awbflow_console import paths
from awbflow_console.auth import SiteRequest, Supervisor
from awbflow_console.pages import counted, sentence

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
        files = _files(db, site, found)
    shown = {"kinds": kinds, "found": found, "files": files, "is_filtered": bool(stage or reason), "most": AT_A_TIME}
    return req.page("controls/dead_letters.html", cause=_cause, rows=ROWS, **shown)


@router.post("/redrive")
def redrive_all(req: Supervisor, stage: _Code = "", reason: _Code = "") -> Response:
    which = {"stage": as_text(stage) or None, "reason": as_text(reason) or None}
    with req.database.transaction() as db:
        letters = dead_letters.newest(db, AT_A_TIME, is_open=True, site=req.site.name, **which)
        for letter in reversed(letters):
            _redrive(db, req, letter)
    return req.redirect(req.at("/controls/dead-letters"), f"Redrove {counted(len(letters), 'dead letter')}.")


@router.get("/{letter_id}")
def show(req: Supervisor, letter_id: str) -> Response:
    with req.database.reading() as db:
        letter = _letter(db, req, letter_id)
        content, files = dead_letters.content_of(db, letter, req.ports.objects), _files(db, req.site.name, [letter])
    event = msgspec.json.format(msgspec.json.encode(content)).decode()
    return req.page("controls/dead_letter.html", letter=letter, event=event, files=files, cause=_cause)


@router.post("/{letter_id}/redrive")
def redrive(req: Supervisor, letter_id: str) -> Response:
    with req.database.transaction() as db:
        _redrive(db, req, _letter(db, req, letter_id))
    return req.redirect(req.at("/controls/dead-letters"), "It is redriven. If it fails again, it comes back here.")


def _redrive(db: Connection, req: SiteRequest, letter: Letter) -> None:
    dead_letters.redrive(db, letter)
    req.record(db, "dead_letter.redriven", letter.subject_id or None, letter=letter.id, stage=letter.stage)


def _letter(db: Connection, req: SiteRequest, letter_id: str) -> Letter:
    if not (found := dead_letters.newest(db, 1, is_open=False, site=req.site.name, id=letter_id)):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return found[0]


def _files(db: Connection, site: str, letters: list[Letter]) -> dict[str, str]:
    """The file names, by id, of those letters' subjects that are submissions."""
    file = tables.submissions.c
    rows = db.execute(select(file.id, file.site, file.name).where(file.id.in_([one.subject_id for one in letters])))
    return {row.id: row.name for row in rows if row.site == site}


def _cause(code: str) -> str:
    """A reason code in words. A newer release may have written one that this one lacks."""
    return sentence(Reason(code).in_words if code in set(Reason) else code)
