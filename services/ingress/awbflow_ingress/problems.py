"""Errors as problem+json (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from awbflow.domain.errors import Unavailable
from awbflow_ingress.intake import SiteDisabled

log = structlog.get_logger()


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    def refused(_: Request, error: HTTPException) -> JSONResponse:
        return _problem(HTTPStatus(error.status_code), error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return _problem(HTTPStatus.UNPROCESSABLE_ENTITY, faults)

    @app.exception_handler(SiteDisabled)
    def disabled(_: Request, error: SiteDisabled) -> JSONResponse:
        return _problem(HTTPStatus.FORBIDDEN, str(error))

    @app.exception_handler(ClientDisconnect)
    def cut_off(_: Request, __: ClientDisconnect) -> JSONResponse:
        return _problem(HTTPStatus.BAD_REQUEST, "The upload was cut off.")

    @app.exception_handler(Unavailable)
    def unavailable(_: Request, outage: Unavailable) -> JSONResponse:
        log.warning("request_refused", cause=str(outage))
        return _problem(HTTPStatus.SERVICE_UNAVAILABLE, "Storage is unavailable. Try again.", {"Retry-After": "5"})


def _problem(status: HTTPStatus, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    body = {"type": "about:blank", "title": status.phrase, "status": status.value, "detail": detail}
    return JSONResponse(body, status, headers, media_type="application/problem+json")
