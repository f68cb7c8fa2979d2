"""Reads a request's body to disk, within a size limit."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus
from typing import BinaryIO

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from awbflow.domain.limits import MEGABYTE
from awbflow.infra.disk import disk_outages, scratch_file

STALL_SECONDS = 60.0
_FORM_OVERHEAD = 64 * 1024


@dataclass(frozen=True)
class SentFile:
    content: BinaryIO
    """A scratch file, at its start. It is gone once the route returns."""
    name: str | None
    fields: Mapping[str, str]
    """The form's other fields."""
    field_names: Sequence[str] = ()
    """Of all the form's parts, as often as each was given."""


def file_in(request: Request, most_bytes: int) -> AbstractAsyncContextManager[SentFile]:
    """A form's one file, or else the body itself."""
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/")
    return (_from_form if is_form else _from_body)(request, most_bytes)


async def chunks(request: Request, room: int, past_it: HTTPException) -> AsyncGenerator[bytes]:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send the file as it is, with no Content-Encoding.")
    if int(request.headers.get("content-length", 0)) > room:
        raise past_it
    stream = request.stream()
    while chunk := await _next(stream):
        if (room := room - len(chunk)) < 0:
            raise past_it
        yield chunk


async def in_memory(request: Request, room: int, past_it: HTTPException) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, room, past_it)])


def too_large(most_bytes: int) -> HTTPException:
    return HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A file may be at most {most_bytes // MEGABYTE} MB.")


async def _next(stream: AsyncIterator[bytes]) -> bytes:
    """The next chunk, within a time limit: a connection that dies in silence would hold its scratch file for ever."""
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await anext(stream)
    except TimeoutError:
        detail = f"Nothing came for {STALL_SECONDS:g} seconds."
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, detail, {"Connection": "close"}) from None


@asynccontextmanager
async def _from_body(request: Request, most_bytes: int) -> AsyncIterator[SentFile]:
    with scratch_file() as file:
        async for chunk in chunks(request, most_bytes, too_large(most_bytes)):
            await run_in_threadpool(file.write, chunk)
        file.seek(0)
        yield SentFile(file, None, {})


@asynccontextmanager
async def _from_form(request: Request, most_bytes: int) -> AsyncIterator[SentFile]:
    body = chunks(request, most_bytes + _FORM_OVERHEAD, too_large(most_bytes))
    parser = MultiPartParser(request.headers, body, max_files=1, max_fields=20, max_part_size=_FORM_OVERHEAD)
    try:
        with disk_outages("scratch space"):
            form = await parser.parse()
    except MultiPartException as error:
        raise HTTPException(HTTPStatus.BAD_REQUEST, f"The form cannot be read. {error.message}") from None
    try:
        upload = form.get("file")
        if not isinstance(upload, UploadFile):
            raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, "The form needs a whole file in the field 'file'.")
        if (upload.size or 0) > most_bytes:
            raise too_large(most_bytes)
        fields = {name: text for name, text in form.items() if isinstance(text, str)}
        yield SentFile(upload.file, upload.filename, fields, [name for name, _ in form.multi_items()])
    finally:
        await form.close()
