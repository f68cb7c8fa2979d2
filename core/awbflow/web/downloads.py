"""Sends files, a piece at a time. Each copy of paperwork that leaves is entered in the lineage first."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from enum import StrEnum
from http import HTTPStatus
from os import SEEK_END
from typing import BinaryIO

import msgspec
from sqlalchemy import Connection, select
from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse

from awbflow.audit import store as audit
from awbflow.batches.store import Batch
from awbflow.db.database import Database
from awbflow.db.tables import erasures, submissions
from awbflow.domain.errors import Conflict, Erased
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.outcomes import Status
from awbflow.domain.priorities import Priority
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import BatchClosed
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.queue import outbox
from awbflow.retention.erasure_store import Tally
from awbflow.retention.external_copies import DOWNLOADED
from awbflow.sites import store as sites
from awbflow.submissions import tombstones

_SOON = {"Retry-After": "10"}


class Form(StrEnum):
    PDF = "pdf"
    TIFF = "tiff"

    @property
    def media_type(self) -> str:
        return "application/pdf" if self is Form.PDF else "image/tiff"


def download(file: AbstractContextManager[BinaryIO], name: str, media_type: str) -> StreamingResponse:
    """Streams a file under a `name` of ours, never a sender's. It opens at once, so a failure gets its status."""

    def pieces() -> Iterator[bytes]:
        with file as content:
            yield str(content.seek(0, SEEK_END)).encode()
            content.seek(0)
            while piece := content.read(MEGABYTE):
                yield piece

    body = pieces()
    headers = {"Content-Length": next(body).decode()} | attachment(name)
    return StreamingResponse(body, media_type=media_type, headers=headers)


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save a response under that name."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def record(database: Database, site: str, by: str, what: str, ids: Collection[str], **facts: object) -> None:
    """Audits a download of submissions. An erasure takes the same lock, so it either lists this copy or prevents it."""
    with database.transaction() as db:
        sites.get(db, site, lock=True)
        erased = select(submissions.c.id).where(submissions.c.id.in_(ids), submissions.c.status == Status.ERASED)
        if db.scalar(erased.limit(1)) or tombstones.is_site_erased(db, site):
            raise Erased
        for submission_id in ids:
            audit.record(db, site, by, DOWNLOADED, submission_id, what=what, **facts)


def of_batch(ports: Ports, batch: Batch, form: Form, by: str) -> StreamingResponse:
    if (key := batch.pdf if form is Form.PDF else batch.tiff) is None:
        raise Conflict(f"{batch.name} is {'no longer stored. Reprint it' if batch.built_at else 'not built yet'}.")
    try:
        response = download(ports.objects.open(key), f"{batch.name}.{form}", form.media_type)
    except MissingObject:
        raise request_rebuild(ports.database, batch) from None
    with ports.database.transaction() as db:
        sites.get(db, batch.site, lock=True)
        check_nothing_erased_in(db, batch)
        audit.record(db, batch.site, by, DOWNLOADED, batch.id, what=f"batch {form.upper()}", name=batch.name)
    return response


def request_rebuild(database: Database, batch: Batch) -> HTTPException:
    """Asks for a batch's files to be built again. Returns the answer to give meanwhile."""
    with database.transaction() as db:
        check_nothing_erased_in(db, batch)
        outbox.add(db, Envelope.new(batch.site), BatchClosed(batch.id), Priority.URGENT)  # someone waits for it
    return _not_yet(f"The file of {batch.name} was missing or damaged, and is being made again.")


def check_nothing_erased_in(db: Connection, batch: Batch) -> None:
    if tombstones.is_site_erased(db, batch.site):
        raise Erased
    if holds_erased_pages(db, batch):
        raise _not_yet(f"{batch.name} is being made again, without pages that have been erased.")


def check_not_being_replaced(db: Connection, site: str, sha256: str | None) -> None:
    if sha256 and tombstones.is_replaced(db, site, sha256, just_now=True):
        raise _not_yet("This file is being made again, without pages that have been erased.")


def holds_erased_pages(db: Connection, batch: Batch) -> bool:
    """Whether an unfinished erasure touches the batch, whose old files may then still be in the store."""
    unfinished = select(erasures.c.tally).filter_by(site=batch.site, finished_at=None)
    tallies = db.scalars(unfinished.where(erasures.c.due_at.is_not(None)))
    return any(batch.id in msgspec.convert(one, Tally).batch_ids for one in tallies.all())


def _not_yet(why: str) -> HTTPException:
    return HTTPException(HTTPStatus.CONFLICT, f"{why} Try again in a moment.", _SOON)
