"""Exception handlers: an error page that says what to do next, or JSON for a script. Routes only raise."""

from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from urllib.parse import SplitResult, urlsplit

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from awbflow.domain.errors import Conflict, Erased, Failed, Refused, Unavailable
from awbflow.infra.objects.port import DamagedObject, MissingObject
from awbflow.web.erased import ERASED
from awbflow_console import cookies, pages, paths
from awbflow_console.security import SAFE_METHODS

log = structlog.get_logger()
_NOT_FOUND = "There is no such page, or it belongs to a site where you have no role."
_TITLES = {
    403: "Not allowed",
    404: "Not found",
    410: "Gone",
    429: "Too many tries",
    500: "A fault",
    503: "Not available",
}
_FAULT = "awbflow has met a fault of its own, and has logged it. Try again, and tell whoever runs it."
_ANSWERS = {
    MissingObject: (HTTPStatus.GONE, "That file is no longer stored, and cannot be made again."),
    DamagedObject: (HTTPStatus.GONE, "That file has been damaged in the store, and cannot be made again."),
    Erased: (HTTPStatus.GONE, ERASED),
    ClientDisconnect: (HTTPStatus.BAD_REQUEST, "The upload was cut off. Send it again."),
    Exception: (HTTPStatus.INTERNAL_SERVER_ERROR, _FAULT),  # it goes on to the server, which logs it
}


def add_handlers(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def stated(request: Request, error: HTTPException) -> Response:
        if error.status_code == HTTPStatus.UNAUTHORIZED and not _wants_json(request):
            then = _with_query(request.url.components) if request.method in SAFE_METHODS else _referrer(request)
            return pages.redirect(request, paths.to("/sign-in", then=then))
        detail = _NOT_FOUND if error.detail == HTTPStatus.NOT_FOUND.phrase else error.detail
        return response_for(request, error.status_code, detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if any(fault["loc"][0] == "path" for fault in error.errors()):
            return response_for(request, HTTPStatus.NOT_FOUND, _NOT_FOUND)
        faults = (f"{pages.sentence(str(fault['loc'][-1]))}: {fault['msg']}." for fault in error.errors())
        return await refused(request, Refused(" ".join(faults)))

    @app.exception_handler(Refused)
    async def refused(request: Request, error: Refused) -> Response:
        if request.method not in SAFE_METHODS and not _wants_json(request) and (form := _referrer(request)):
            return pages.redirect(request, form, str(error), cookies.WARNING)
        status = HTTPStatus.CONFLICT if isinstance(error, Conflict) else HTTPStatus.UNPROCESSABLE_ENTITY
        return response_for(request, status, str(error))

    @app.exception_handler(Failed)
    async def failed(request: Request, error: Failed) -> Response:
        return await refused(request, Refused(f"The document cannot be used: {error.reason.in_words}."))

    async def fixed(status: int, detail: str, request: Request, _: Exception) -> Response:
        return response_for(request, status, detail)

    for kind, answer in _ANSWERS.items():
        app.exception_handler(kind)(partial(fixed, *answer))
    app.exception_handler(Unavailable)(outage_response)


async def outage_response(request: Request, outage: Unavailable) -> Response:
    log.warning("request_refused", cause=str(outage))
    detail = "A server that the console needs does not answer. Nothing is lost. Try again in a minute."
    return response_for(request, HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "5"})


def response_for(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None, title: str = ""
) -> Response:
    if _wants_json(request):
        return JSONResponse({"detail": detail}, status, headers)
    shown = {"title": title or _TITLES.get(status, "That did not work"), "detail": detail, "back": _referrer(request)}
    response = pages.page(request, "error.html", http_status=status, req=getattr(request.state, "req", None), **shown)
    response.headers.update(headers or {})
    return response


def _wants_json(request: Request) -> bool:
    return request.headers.get("accept", "").startswith("application/json")


def _with_query(url: SplitResult) -> str:
    return url.path + (f"?{url.query}" if url.query else "")


def _referrer(request: Request) -> str | None:
    try:
        path = _with_query(urlsplit(request.headers.get("referer", "")))
    except ValueError:
        return None
    return path if path == paths.safe_redirect(path) else None
