"""Counts the requests that bring files, by how each ended. The intake availability SLO is measured by this."""

import re
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus

from fastapi import FastAPI, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from awbflow.domain.slos import BAD, GOOD, INTAKE
from awbflow.infra.telemetry import metrics

_BRINGS_A_FILE = re.compile("POST /v1/(submissions|uploads)|PATCH /v1/uploads/.*", re.DOTALL)
_OVERLOADED = "awbflow.overloaded"


class Result(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    """The sender's fault."""
    LIMITED = "limited"
    """By the site's own limits."""
    OVERLOADED = "overloaded"
    FAILED = "failed"


# A sender's mistakes count neither way, so that they cannot hide an outage.
_VERDICTS = {Result.ACCEPTED: GOOD, Result.OVERLOADED: BAD, Result.FAILED: BAD}


def mark_overloaded(request: Request) -> None:
    """Marks the request's 429 as our failing, unlike that of a rate limit."""
    request.scope[_OVERLOADED] = True


def count_requests(app: FastAPI) -> None:
    app.add_middleware(_CountRequests)
    for result in Result:
        _count(result, 0)


@dataclass(frozen=True)
class _CountRequests:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _BRINGS_A_FILE.fullmatch(f"{scope['method']} {scope['path']}"):
            return await self.app(scope, receive, send)
        status: int = HTTPStatus.INTERNAL_SERVER_ERROR  # the answer to an exception is sent from further out

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_and_note)
        finally:
            _count(Result.OVERLOADED if _OVERLOADED in scope else _result(status), 1)


def _count(result: Result, requests: int) -> None:
    metrics.INTAKE.labels(result).inc(requests)
    if verdict := _VERDICTS.get(result):  # for no site: without the database, nobody knows whose key it is
        metrics.SLO_EVENTS.labels(INTAKE.name, "", verdict).inc(requests)


def _result(status: int) -> Result:
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return Result.LIMITED
    return {2: Result.ACCEPTED, 5: Result.FAILED}.get(status // 100, Result.REJECTED)
