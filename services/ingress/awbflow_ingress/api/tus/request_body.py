"""Adds a request's body to an upload."""

from http import HTTPStatus

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from awbflow.domain.limits import MEGABYTE
from awbflow.infra.disk import scratch_file
from awbflow.web.bodies import chunks
from awbflow_ingress.api import problems
from awbflow_ingress.api.tus.assembly import Assembly
from awbflow_ingress.api.tus.protocol import Checksum
from awbflow_ingress.api.tus.uploads import Upload

PIECE_BYTES = 8 * MEGABYTE
"""A long body is stored as it comes, so the death of a replica costs no more than this."""


async def receive(request: Request, assembly: Assembly, upload: Upload, checksum: Checksum | None) -> Upload:
    """Stores the body in pieces, and submits the upload if that completes it.

    What came before a cut is kept, unless there is a checksum, which vouches only for the whole body.
    """
    room = upload.length - upload.received
    past_it = HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Upload-Length leaves room for {room} more bytes.")
    with scratch_file() as piece:
        try:
            async for chunk in chunks(request, room, past_it):
                if checksum:
                    checksum.update(chunk)
                elif piece.tell() >= PIECE_BYTES:
                    upload = await run_in_threadpool(assembly.append, upload, piece)
                await run_in_threadpool(piece.write, chunk)
        except (ClientDisconnect, HTTPException) as error:
            is_cut = isinstance(error, ClientDisconnect) or error.status_code == HTTPStatus.REQUEST_TIMEOUT
            if is_cut and not checksum:
                await run_in_threadpool(assembly.append, upload, piece)
            raise
        if checksum and not checksum.matches():
            raise HTTPException(problems.CHECKSUM_MISMATCH, "The bytes do not match Upload-Checksum. Send them again.")
        upload = await run_in_threadpool(assembly.append, upload, piece)
    return await run_in_threadpool(assembly.submit_if_complete, upload)
