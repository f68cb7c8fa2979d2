"""Reads one uploaded file from a request, to disk and within the size limit."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import BinaryIO

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from awbflow.disk import disk_outages, scratch_file
from awbflow.domain.limits import MEGABYTE

_FORM_OVERHEAD = 64 * 1024
_BINARY = {"type": "string", "format": "binary"}
REQUEST_BODY = {
    "required": True,
    "content": {
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}},
        "application/octet-stream": {"schema": _BINARY},
    },
}


@asynccontextmanager
async def uploaded(request: Request, most_bytes: int) -> AsyncIterator[tuple[str | None, BinaryIO]]:
    """The file and any name it came with: a form's one file, or else the body itself."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/"):
        with scratch_file() as file:
            async for chunk in _body(request, most_bytes):
                await run_in_threadpool(file.write, chunk)
            yield None, file
        return

    parser = MultiPartParser(request.headers, _body(request, most_bytes, _FORM_OVERHEAD), max_files=1, max_fields=20)
    try:
        with disk_outages("scratch space"):
            form = await parser.parse()
    except (MultiPartException, FormParserError):
        raise HTTPException(HTTPStatus.BAD_REQUEST, "The form is malformed, or holds more than one file.") from None
    try:
        upload = form.get("file")
        if not isinstance(upload, UploadFile):
            raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, "The form needs a whole file in the field 'file'.")
        if (upload.size or 0) > most_bytes:
            raise _too_large(most_bytes)
        yield upload.filename, upload.file
    finally:
        await form.close()


async def _body(request: Request, most_bytes: int, overhead: int = 0) -> AsyncGenerator[bytes]:
    room = most_bytes + overhead
    if int(request.headers.get("content-length", 0)) > room:
        raise _too_large(most_bytes)
    async for chunk in request.stream():
        if (room := room - len(chunk)) < 0:
            raise _too_large(most_bytes)
        yield chunk


def _too_large(most_bytes: int) -> HTTPException:
    return HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A file may be at most {most_bytes // MEGABYTE} MB.")
