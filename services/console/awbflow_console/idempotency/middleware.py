"""Middleware that carries a form out once, however often it is sent, and repeats the first response.

Each form on a page has a random token (see `csrf` in parts.html), and a script sends one as a header. A request that
committed nothing is forgotten, and so is a download, since either can simply be made again.
"""

from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from http import HTTPStatus
from urllib.parse import parse_qs

import anyio
from sqlalchemy import event
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from awbflow.db.database import Database
from awbflow.domain.errors import Unavailable
from awbflow_console import cookies, errors
from awbflow_console.access import sessions
from awbflow_console.idempotency import store as idempotency
from awbflow_console.idempotency.responses import FormKey, StoredResponse
from awbflow_console.idempotency.store import EarlierRequest, State
from awbflow_console.security import SAFE_METHODS, is_form

FIELD, HEADER = "once", "x-once"
MAX_WAIT = timedelta(minutes=2)
_POLL_SECONDS = 0.1
_SENT_BEFORE = "This form has been sent before, and is not carried out twice. Go back, and look at how things stand."
_UNANSWERED = "This form has been sent before, and is still under way or was cut off. Look at how things stand."


@dataclass
class _FirstRequest:
    """What has come of the request that is carried out."""

    request: Request
    has_committed: bool = False
    is_download: bool = False
    messages: list[Message] = field(default_factory=list)


_first: ContextVar[_FirstRequest | None] = ContextVar("first", default=None)


def _note_commit(_: object) -> None:
    if first := _first.get():
        first.has_committed = True


class IdempotentForms:
    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app = app
        self._database = database
        event.listen(database.engine, "commit", _note_commit)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in SAFE_METHODS:
            return await self._app(scope, receive, send)
        request, body = Request(scope, receive), b""
        if is_form(request.headers):  # any other body is a file, which its route reads
            try:
                body = await request.body()
            except ClientDisconnect:
                return None
            receive = _replaying_body(body, receive)
        if not (token := request.headers.get(HEADER) or parse_qs(body.decode("latin-1")).get(FIELD, [""])[0]):
            return await self._app(scope, receive, send)

        sending = FormKey.of(token, scope["path"], scope["query_string"], request.headers.get("x-csrf-token", ""), body)
        try:
            earlier = await self._claim(sending)
            repeated = await run_in_threadpool(self._repeat, request, sending, earlier) if earlier else None
        except Unavailable as outage:
            repeated = await errors.outage_response(request, outage)
        if repeated:
            return await repeated(scope, receive, send)
        return await self._carry_out(sending, request, receive, send)

    async def _claim(self, sending: FormKey) -> EarlierRequest | None:
        """Claims the form, or returns its earlier request. Waiting for that holds no connection or thread."""
        while earlier := await run_in_threadpool(idempotency.claim, self._database, sending.id):
            if earlier.state is not State.UNDER_WAY or earlier.age > MAX_WAIT:
                break
            await anyio.sleep(_POLL_SECONDS)
        return earlier

    def _repeat(self, request: Request, sending: FormKey, earlier: EarlierRequest) -> Response:
        if earlier.answer and earlier.age <= idempotency.ANSWER_KEPT:
            response = (answer := sending.decrypt(earlier.answer)).response()
            # A form that signs in or out changes the cookie between its two sendings.
            if cookies.is_written(request, response, cookies.SESSION) or self._is_same_session(request, answer):
                return response
        words = _UNANSWERED if earlier.state is State.UNDER_WAY else _SENT_BEFORE
        return errors.response_for(request, HTTPStatus.CONFLICT, words, title="Sent already")

    def _is_same_session(self, request: Request, answer: StoredResponse) -> bool:
        """Whether the response's session is this one. A browser's history can resend a form after a sign-out."""
        if not answer.sign_in:
            return True
        with self._database.reading() as db:
            session = sessions.find(db, cookies.read(request, cookies.SESSION))
        return session is not None and session.sha256 == answer.sign_in

    async def _carry_out(self, sending: FormKey, request: Request, receive: Receive, send: Send) -> None:
        first = _FirstRequest(request)

        async def hold_back(message: Message) -> None:
            if message["type"] == "http.response.start" and "content-disposition" in Headers(scope=message):
                first.is_download = True
                await run_in_threadpool(self._store_response, sending, first)
            if first.is_download:
                await send(message)
            else:
                first.messages.append(message)

        mark = _first.set(first)
        try:
            await self._app(request.scope, receive, hold_back)
        finally:
            _first.reset(mark)
            if not first.is_download:
                with anyio.CancelScope(shield=True):
                    await run_in_threadpool(self._store_response, sending, first)
        for message in first.messages:
            await send(message)

    def _store_response(self, sending: FormKey, first: _FirstRequest) -> None:
        start, *pieces = first.messages or [{"status": HTTPStatus.INTERNAL_SERVER_ERROR}]
        with suppress(Unavailable):  # this sending still gets its answer, and a later one is told that it was cut off
            if first.is_download or not first.has_committed or start["status"] == HTTPStatus.TOO_MANY_REQUESTS:
                idempotency.forget(self._database, sending.id)
            elif start["status"] >= HTTPStatus.INTERNAL_SERVER_ERROR:
                idempotency.finish(self._database, sending.id, None)
            else:
                body, req = b"".join(one["body"] for one in pieces), getattr(first.request.state, "req", None)
                answer = StoredResponse(start["status"], start["headers"], body, req and req.session.sha256)
                idempotency.finish(self._database, sending.id, sending.encrypt(answer))


def _replaying_body(body: bytes, receive: Receive) -> Receive:
    read: list[Message] = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return read.pop() if read else await receive()

    return again
