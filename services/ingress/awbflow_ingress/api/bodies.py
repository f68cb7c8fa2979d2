"""Request bodies that carry a file, as a multipart form or as raw bytes."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any

from fastapi import Depends, Request

from awbflow.web.bodies import SentFile, file_in
from awbflow_ingress.api import problems, strict_requests
from awbflow_ingress.api.auth import Caller
from awbflow_ingress.api.context import AppContext

BINARY = {"type": "string", "format": "binary"}
PROBLEMS = problems.responses_for(400, 408, 413, 415)


def sent_file(most_bytes: int | None = None) -> Callable[..., AsyncIterator[SentFile]]:
    """Makes a dependency that reads the request's file. The size limit defaults to that of paperwork."""

    async def read(request: Request, app: AppContext, _: Caller) -> AsyncIterator[SentFile]:
        async with file_in(request, most_bytes or app.intake.limits.file_bytes) as sent:
            strict_requests.check_form(request, sent.field_names)
            yield sent

    return read


Sent = Annotated[SentFile, Depends(sent_file(), scope="function")]


def openapi_body(**fields: dict[str, Any]) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes a file, given the schemas of its form's other fields."""
    form = {"type": "object", "properties": {"file": BINARY, **fields}, "required": ["file"]}
    content = {"multipart/form-data": {"schema": form}, "application/octet-stream": {"schema": BINARY}}
    return {"requestBody": {"required": True, "content": content}}
