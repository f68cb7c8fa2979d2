"""The routes of resumable uploads."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, Header, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from awbflow.domain.errors import Unavailable
from awbflow.web.bodies import too_large
from awbflow_ingress.api import bodies, problems
from awbflow_ingress.api.auth import Caller, CallerKey, NewSender, Sender
from awbflow_ingress.api.context import AppContext
from awbflow_ingress.api.parameters import IdempotencyKey, Traceparent
from awbflow_ingress.api.tus import protocol
from awbflow_ingress.api.tus.assembly import Assembly, offset_conflict
from awbflow_ingress.api.tus.protocol import Checksum

router = APIRouter(prefix=protocol.PATH, tags=["Resumable uploads (tus 1.0)"])
_VERSIONED = [Depends(protocol.require_version)]
_BODY = {"requestBody": {"content": {protocol.MEDIA_TYPE: {"schema": bodies.BINARY}}}}
_BODY_PROBLEMS = bodies.PROBLEMS | problems.responses_for(412, problems.CHECKSUM_MISMATCH)
_PROGRESS: dict[str, Any] = {"headers": protocol.PROGRESS}


async def _assembly(app: AppContext, key: CallerKey) -> Assembly:
    return Assembly(app.intake, app.settings, by=key.actor)


async def _checksum(
    header: Annotated[str | None, Header(alias="Upload-Checksum", description="Of this body: `sha256 BASE64`.")] = None,
) -> Checksum | None:
    return Checksum(header) if header else None


Assembling = Annotated[Assembly, Depends(_assembly)]
StatedChecksum = Annotated[Checksum | None, Depends(_checksum)]


@dataclass(frozen=True)
class UploadState:
    id: str
    length: int
    offset: int
    expires_at: datetime | None
    submission_id: str | None


@router.options("", summary="Ask what is supported", status_code=204, response_description="In `Tus-*` headers.")
async def describe_uploads(app: AppContext) -> Response:
    """It needs no key."""
    headers = {
        "Tus-Version": protocol.VERSION,
        "Tus-Extension": ",".join(protocol.EXTENSIONS),
        "Tus-Checksum-Algorithm": ",".join(protocol.ALGORITHMS),
        "Tus-Max-Size": str(app.intake.limits.file_bytes),
    }
    return Response(status_code=HTTPStatus.NO_CONTENT, headers=headers)


@router.post(
    "",
    summary="Begin an upload",
    status_code=HTTPStatus.CREATED,
    response_class=Response,
    response_description="`Location` is where to send the rest.",
    responses={201: _PROGRESS, **_BODY_PROBLEMS},
    dependencies=_VERSIONED,
    openapi_extra=_BODY,
)
async def begin_upload(
    request: Request,
    assembly: Assembling,
    site: NewSender,
    key: IdempotencyKey,
    traceparent: Traceparent,
    checksum: StatedChecksum,
    length: Annotated[int, Header(alias="Upload-Length", ge=0, description="The size of the whole file.")],
    metadata: Annotated[
        str, Header(alias="Upload-Metadata", max_length=8192, description="`filename BASE64,urgent BASE64,awb BASE64`")
    ] = "",
) -> Response:
    """A body, if there is one, is the start of the file or all of it."""
    if length > (most_bytes := assembly.intake.limits.file_bytes):
        raise too_large(most_bytes)
    protocol.check_creation(request.headers)
    await run_in_threadpool(assembly.intake.given_awb, site.name, protocol.Metadata.parse(metadata).awb)
    if int(request.headers.get("content-length", 0)):
        _require_media_type(request)
    upload = await run_in_threadpool(assembly.begin, site.name, length, metadata, key, traceparent)
    try:
        if _has_media_type(request):
            upload = await assembly.receive(request, upload, checksum)
        else:
            upload = await run_in_threadpool(assembly.submit_if_complete, upload)
    except Exception:
        with suppress(Unavailable):  # the client never learns its address, so it would only hold a place
            await run_in_threadpool(assembly.end, upload)
        raise
    headers = {"Location": f"{protocol.PATH}/{upload.id}", **protocol.progress_headers(upload)}
    return Response(status_code=HTTPStatus.CREATED, headers=headers)


@router.patch(
    "/{upload_id}",
    summary="Send more of a file",
    status_code=HTTPStatus.NO_CONTENT,
    response_description="The bytes are stored.",
    responses={204: _PROGRESS, **_BODY_PROBLEMS, **problems.responses_for(409)},
    dependencies=_VERSIONED,
    openapi_extra=_BODY,
)
async def continue_upload(
    request: Request,
    assembly: Assembling,
    site: Sender,
    upload_id: UUID,
    checksum: StatedChecksum,
    offset: Annotated[int, Header(alias="Upload-Offset", ge=0, description="Where in the file this body starts.")],
) -> Response:
    """The last byte makes it a submission, whose id is in `Submission-Id`."""
    upload = await run_in_threadpool(assembly.find, site.name, str(upload_id))
    _require_media_type(request)
    if offset != upload.received:
        raise offset_conflict(upload)
    upload = await assembly.receive(request, upload, checksum)
    return Response(status_code=HTTPStatus.NO_CONTENT, headers=protocol.progress_headers(upload))


@router.head(
    "/{upload_id}",
    summary="Ask where to go on",
    response_class=Response,
    response_description="How far it has come.",
    responses={200: _PROGRESS, **problems.responses_for(412)},
    dependencies=_VERSIONED,
)
def get_upload_offset(assembly: Assembling, site: Caller, upload_id: UUID) -> Response:
    """It also gives the `Submission-Id` of a finished upload, should the last answer have been lost."""
    upload = assembly.submit_if_complete(assembly.find(site.name, str(upload_id)))
    metadata = {"Upload-Metadata": upload.metadata} if upload.metadata else {}
    return Response(headers={"Upload-Length": str(upload.length), **metadata, **protocol.progress_headers(upload)})


@router.get("/{upload_id}", summary="Get an upload", response_description="Its state.")
def get_upload(assembly: Assembling, site: Caller, upload_id: UUID) -> UploadState:
    """What HEAD says, as JSON, for those whose tus client hides the headers."""
    upload = assembly.submit_if_complete(assembly.find(site.name, str(upload_id)))
    expires_at = None if upload.submission_id else upload.expires_at
    return UploadState(upload.id, upload.length, upload.received, expires_at, upload.submission_id)


@router.delete(
    "/{upload_id}",
    summary="Give up an upload",
    status_code=HTTPStatus.NO_CONTENT,
    response_description="It is gone.",
    responses=problems.responses_for(412),
    dependencies=_VERSIONED,
)
def delete_upload(assembly: Assembling, site: Sender, upload_id: UUID) -> None:
    """A submission that it has already become is not taken back."""
    assembly.end(assembly.find(site.name, str(upload_id)))


def _has_media_type(request: Request) -> bool:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower() == protocol.MEDIA_TYPE


def _require_media_type(request: Request) -> None:
    if not _has_media_type(request):
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"Send the bytes as {protocol.MEDIA_TYPE}.")
