"""Parses and writes the headers of the tus protocol."""

import hashlib
from base64 import b64decode
from dataclasses import dataclass
from email.utils import format_datetime
from http import HTTPStatus
from typing import Annotated, Self

from fastapi import Header, HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from awbflow.domain.errors import Refused
from awbflow_ingress.api import strict_requests
from awbflow_ingress.api.parameters import is_urgent
from awbflow_ingress.api.tus.uploads import Upload

PATH = "/v1/uploads"
VERSION = "1.0.0"
EXTENSIONS = ("creation", "creation-with-upload", "expiration", "checksum", "termination")
ALGORITHMS = ("sha1", "sha256", "sha512", "md5")
MEDIA_TYPE = "application/offset+octet-stream"

_USED = ("filename", "name", "urgent", "awb")
# Uppy and other clients add these by themselves. They describe the file and ask for nothing.
_DESCRIPTIVE = ("filetype", "type", "contentType", "size", "lastModified", "relativePath", "absolutePath")


@dataclass(frozen=True)
class TusMiddleware:
    """Names the tus version on every answer, errors too, and lets a POST stand for a method that a client lacks."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(PATH):
            return await self.app(scope, receive, send)

        async def send_with_version(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update({"Tus-Resumable": VERSION, "Cache-Control": "no-store"})
            await send(message)

        if scope["method"] == "POST" and (method := Headers(scope=scope).get("x-http-method-override")):
            scope = {**scope, "method": method.upper()}
        return await self.app(scope, receive, send_with_version)


async def require_version(
    version: Annotated[str | None, Header(alias="Tus-Resumable", description=f"Must be {VERSION}.")] = None,
) -> None:
    if version != VERSION:
        detail = f"Send the header 'Tus-Resumable: {VERSION}'."
        raise HTTPException(HTTPStatus.PRECONDITION_FAILED, detail, {"Tus-Version": VERSION})


@dataclass(frozen=True)
class Metadata:
    name: str
    urgent: bool
    keys: tuple[str, ...]
    awb: str | None = None

    @classmethod
    def parse(cls, header: str) -> Self:
        pairs = [pair.strip().partition(" ") for pair in header.split(",") if pair.strip()]
        try:
            values = {key: b64decode(value, validate=True).decode(errors="replace") for key, _, value in pairs}
        except ValueError:
            values = {}
        if len(values) != len(pairs) or not header.isprintable():
            raise Refused("Upload-Metadata: give each key once, with a space and its value in Base64, between commas.")
        urgent = values.get("urgent")
        return cls(
            values.get("filename") or values.get("name", ""),
            urgent == "" or is_urgent(urgent),
            tuple(values),
            values.get("awb"),
        )


def check_creation(headers: Headers) -> None:
    """Refuses unknown metadata and parallel parts when an upload begins, and not after its last byte."""
    told = Metadata.parse(headers.get("upload-metadata", ""))
    strict_requests.check("Upload-Metadata key", told.keys, _USED + _DESCRIPTIVE)
    if "upload-concat" in headers:  # each part would become a submission
        raise Refused("Upload-Concat: a file cannot come in parallel parts. Send it as one upload.")


class Checksum:
    def __init__(self, header: str) -> None:
        algorithm, _, digest = header.partition(" ")
        try:
            self._stated = b64decode(digest, validate=True)
        except ValueError:
            self._stated = b""
        if algorithm not in ALGORITHMS or not self._stated:
            detail = f"Upload-Checksum: give one of {', '.join(ALGORITHMS)}, a space and the digest in Base64."
            raise HTTPException(HTTPStatus.BAD_REQUEST, detail)
        self.hash = hashlib.new(algorithm, usedforsecurity=False)

    def matches(self) -> bool:
        return self.hash.digest() == self._stated


def progress_headers(upload: Upload) -> dict[str, str]:
    offset = {"Upload-Offset": str(upload.received)}
    if upload.submission_id:
        return offset | {"Submission-Id": upload.submission_id}
    return offset | {"Upload-Expires": format_datetime(upload.expires_at, usegmt=True)}


PROGRESS = {
    "Upload-Offset": {"description": "How many bytes are stored.", "schema": {"type": "integer"}},
    "Upload-Expires": {"description": "When it is dropped, unless more comes.", "schema": {"type": "string"}},
    "Submission-Id": {"description": "The submission, once the file is whole.", "schema": {"type": "string"}},
}
