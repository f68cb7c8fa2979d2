"""Assembles a resumable upload: stores its pieces, and joins them into one submission."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import BinaryIO

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from awbflow.domain.channels import Channel
from awbflow.domain.errors import Conflict
from awbflow.domain.ids import new_id, now
from awbflow.domain.limits import MEGABYTE
from awbflow.infra.disk import scratch_file
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject
from awbflow.operations.intake import Arrival
from awbflow.web.bodies import chunks
from awbflow.web.not_found import or_404
from awbflow_ingress.api.context import Context
from awbflow_ingress.api.idempotency import KeyReused, receive_once
from awbflow_ingress.api.problems import CHECKSUM_MISMATCH
from awbflow_ingress.api.tus import uploads
from awbflow_ingress.api.tus.protocol import Checksum, Metadata
from awbflow_ingress.api.tus.uploads import Upload

MOST_PIECES = 10_000
PIECE_BYTES = 8 * MEGABYTE
"""A long body is stored as it comes, so the death of a replica costs no more than this."""


@dataclass(frozen=True)
class Assembly(Context):
    by: str = field(kw_only=True)
    """Whose request it is."""

    def begin(self, site: str, length: int, metadata: str, key: str | None, traceparent: str | None) -> Upload:
        upload = Upload(new_id(), site, length, metadata, key, traceparent, self._expiry())
        with self.database.transaction() as db:
            if uploads.add(db, upload, most := self.settings.max_open_uploads):
                return upload
        detail = f"Site {site} may have {most} unfinished uploads. Finish or delete one."
        raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, detail, {"Retry-After": "30"})

    def find(self, site: str, upload_id: str) -> Upload:
        with self.database.reading() as db:
            upload = uploads.get(db, site, upload_id)
        return or_404(upload, "This site has no such upload. It may have expired: begin again.")

    async def receive(self, request: Request, upload: Upload, checksum: Checksum | None) -> Upload:
        """Stores a request's body in pieces, and submits the upload if that completes it.

        What came before a cut is kept, unless there is a checksum, which vouches only for the whole body.
        """
        room = upload.length - upload.received
        detail = f"Upload-Length leaves room for {room} more bytes."
        with scratch_file() as piece:
            try:
                async for chunk in chunks(request, room, HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)):
                    if checksum:
                        checksum.hash.update(chunk)
                    elif piece.tell() >= PIECE_BYTES:
                        upload = await run_in_threadpool(self._append, upload, piece)
                    await run_in_threadpool(piece.write, chunk)
            except (ClientDisconnect, HTTPException) as error:
                is_cut = isinstance(error, ClientDisconnect) or error.status_code == HTTPStatus.REQUEST_TIMEOUT
                if is_cut and not checksum:
                    await run_in_threadpool(self._append, upload, piece)
                raise
            if checksum and not checksum.matches():
                raise HTTPException(CHECKSUM_MISMATCH, "The bytes do not match Upload-Checksum. Send them again.")
            upload = await run_in_threadpool(self._append, upload, piece)
        return await run_in_threadpool(self.submit_if_complete, upload)

    def _append(self, upload: Upload, piece: BinaryIO) -> Upload:
        """Store the bytes up to the file's position, which is its end, and leave the file empty."""
        if not (size := piece.tell()):
            return upload
        if upload.pieces + 1 >= MOST_PIECES and upload.received + size < upload.length:
            detail = f"An upload may have {MOST_PIECES} parts. Send all the rest in one."
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)
        key = keys.upload_piece(upload.site, new_id())
        with self.database.transaction() as db:
            uploads.reserve_piece(db, upload, key)
        self.intake.ports.objects.put(key, piece)
        with self.database.transaction() as db:
            longer = uploads.append_piece(db, upload, key, size, self._expiry())
        if longer is None:
            self.intake.ports.objects.delete(key)
            raise offset_conflict(self.find(upload.site, upload.id))
        piece.seek(0)
        piece.truncate()
        return longer

    def submit_if_complete(self, upload: Upload) -> Upload:
        """Make the submission of an upload that has all its bytes.

        A client takes a full offset for success, so this comes before every report of one. The pieces are fixed by
        then, so racers and retries give intake the same source and bytes.
        """
        if upload.submission_id or upload.received < upload.length:
            return upload
        told = Metadata.parse(upload.metadata)
        awb = self.intake.given_awb(upload.site, told.awb)
        arrival = Arrival(
            upload.site, Channel.HTTP, told.name, upload.id, upload.traceparent, urgent=told.urgent, by=self.by, awb=awb
        )
        with scratch_file() as whole:
            if not self._join(upload, whole):
                return self._after_loss(upload)
            try:
                receipt = receive_once(self.intake, arrival, whole, upload.idempotency_key)
            except KeyReused:
                self.end(upload)
                raise
        with self.database.transaction() as db:
            uploads.finish(db, upload, receipt.submission_id)
        return replace(upload, submission_id=receipt.submission_id)

    def end(self, upload: Upload) -> None:
        with self.database.transaction() as db:
            uploads.end(db, upload)

    def _join(self, upload: Upload, whole: BinaryIO) -> bool:
        with self.database.reading() as db:
            pieces = uploads.pieces_of(db, upload)
        with suppress(MissingObject):
            for key in pieces:
                with self.intake.ports.objects.open(key) as piece:
                    shutil.copyfileobj(piece, whole)
        return whole.tell() == upload.length

    def _after_loss(self, upload: Upload) -> Upload:
        """Handles missing pieces: a racer finished the upload and they were swept, or the store lost one."""
        if (latest := self.find(upload.site, upload.id)).submission_id:
            return latest
        self.end(upload)
        raise HTTPException(HTTPStatus.NOT_FOUND, "A part of this upload is gone from the store: begin again.")

    def _expiry(self) -> datetime:
        return now() + timedelta(hours=self.settings.upload_expiry_hours)


def offset_conflict(upload: Upload) -> Conflict:
    return Conflict(f"The upload is at byte {upload.received}. Ask with HEAD, and go on from there.")
