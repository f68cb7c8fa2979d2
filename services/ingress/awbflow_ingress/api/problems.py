"""Errors as problem+json (RFC 9457). A route raises HTTPException, Refused or Unavailable."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from awbflow.domain.errors import Conflict, Erased, Refused, Unavailable
from awbflow.infra.telemetry import metrics
from awbflow.operations.intake import SiteDisabled
from awbflow.web.erased import ERASED
from awbflow_ingress.api import strict_requests

log = structlog.get_logger()
CHECKSUM_MISMATCH = 460  # tus's own
_MEDIA_TYPE = "application/problem+json"
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
_CAUSES = {
    400: "The body is malformed, or was cut off.",
    401: "The key is missing, wrong or revoked.",
    403: "The key lacks the scope, or the site is disabled or has its HTTP channel off.",
    404: "The key's site has no such thing, or there is no such route.",
    405: "The route does not take this method.",
    408: "The body stopped arriving.",
    409: "The request does not fit the present state.",
    410: "It has been erased.",
    412: "`Tus-Resumable` is not 1.0.0.",
    413: "It is over a size limit.",
    415: "The body's type or encoding is not taken here.",
    422: "A value is wrong or a parameter is unknown, and `detail` names it.",
    429: "The site is over a limit, or too far behind. Send it again after `Retry-After`.",
    CHECKSUM_MISMATCH: "The bytes do not match `Upload-Checksum`, and were not kept.",
    500: "A fault in awbflow, which its log records.",
    503: "The database or store is down. Send it again after `Retry-After`.",
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, for a person to read.")


def responses_for(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI `responses` of a route that can fail with these statuses."""
    content = {_MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        status: {"description": _CAUSES[status], "content": content}
        | ({"headers": _RETRY_AFTER} if status in (429, 503) else {})
        for status in statuses
    }


ON_EVERY_ROUTE = responses_for(401, 403, 404, 405, 422, 429, 500, 503)


@contextmanager
def refused_as(status: HTTPStatus, reword: Callable[[str], str] = str) -> Iterator[None]:
    """Answers any refusal with this status."""
    try:
        yield
    except Refused as cause:
        raise HTTPException(status, reword(str(cause))) from None


def add_handlers(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def stated(_: Request, error: HTTPException) -> JSONResponse:
        return _problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(HTTPStatus.METHOD_NOT_ALLOWED)
    async def wrong_method(request: Request, _: HTTPException) -> JSONResponse:
        # The router would name the methods of the path's first route only.
        routes = [one for one in iter_route_contexts(app.routes) if one.matches(request.scope)[0] is not Match.NONE]
        methods = {method for route in routes for method in route.methods or ()}
        allowed = ", ".join(sorted(methods)) or "GET, HEAD"  # the docs' assets have no route
        return _problem(HTTPStatus.METHOD_NOT_ALLOWED, f"This route takes {allowed}.", {"Allow": allowed})

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        faults = (
            strict_requests.describe_key(request, fault["loc"][1:])
            if fault["type"] == "extra_forbidden"
            else f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        return _problem(HTTPStatus.UNPROCESSABLE_ENTITY, "; ".join(faults))

    @app.exception_handler(Refused)
    async def refused(_: Request, error: Refused) -> JSONResponse:
        statuses = {SiteDisabled: HTTPStatus.FORBIDDEN, Conflict: HTTPStatus.CONFLICT}
        return _problem(statuses.get(type(error), HTTPStatus.UNPROCESSABLE_ENTITY), str(error))

    @app.exception_handler(Erased)
    async def erased(_: Request, __: Erased) -> JSONResponse:
        return _problem(HTTPStatus.GONE, ERASED)

    @app.exception_handler(ClientDisconnect)
    async def cut_off(_: Request, __: ClientDisconnect) -> JSONResponse:
        return _problem(HTTPStatus.BAD_REQUEST, "The upload was cut off.")

    @app.exception_handler(Unavailable)
    async def unavailable(_: Request, outage: Unavailable) -> JSONResponse:
        log.warning("request_refused", cause=str(outage))
        return _problem(HTTPStatus.SERVICE_UNAVAILABLE, "Storage is unavailable. Try again.", {"Retry-After": "5"})

    @app.exception_handler(Exception)
    async def fault(_: Request, __: Exception) -> JSONResponse:
        """Answers 500. The error goes on to the server, which logs it."""
        return _problem(HTTPStatus.INTERNAL_SERVER_ERROR, _CAUSES[500])


def _problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    metrics.HTTP_ERRORS.labels(int(status)).inc()
    title = "Checksum Mismatch" if status == CHECKSUM_MISMATCH else HTTPStatus(status).phrase
    body = Problem(title=title, status=status, detail=detail).model_dump()
    return JSONResponse(body, status, headers, media_type=_MEDIA_TYPE)
