"""Security middleware: response headers (CSP), the cross-origin check, and the limit on a body's size."""

from http import HTTPStatus
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SAFE_METHODS = ("GET", "HEAD")
MOST_FORM_BYTES = 256 * 1024
UPLOAD = "/upload"
"""A route whose path ends so takes bare bytes. It reads them within its own limit, once it knows who sent them."""
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_form(headers: Headers) -> bool:
    return headers.get("content-type", "").startswith("application/x-www-form-urlencoded")


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, origin: str | None) -> None:
        self._app = app
        self._limited = RequestBodyLimitMiddleware(app, MOST_FORM_BYTES)
        self._origin = origin and origin.rstrip("/")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await (self._handler(scope) if scope["type"] == "http" else self._app)(scope, receive, guarded)

    def _handler(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        if scope["method"] not in SAFE_METHODS and self._is_cross_origin(headers):
            return PlainTextResponse("This came from a page that is not the console's.", HTTPStatus.FORBIDDEN)
        if "\0" in scope["path"] or b"\0" in unquote_to_bytes(scope["query_string"]):  # PostgreSQL takes no such text
            return PlainTextResponse("An address cannot hold a null character.", HTTPStatus.BAD_REQUEST)
        is_upload = scope["path"].endswith(UPLOAD) and headers.get("content-type") == "application/octet-stream"
        return self._app if is_upload else self._limited

    def _is_cross_origin(self, headers: Headers) -> bool:
        """A CSRF check that also covers signing in, before any token. Plain HTTP gives only the origin."""
        if told := headers.get("sec-fetch-site"):
            return told not in ("same-origin", "none")
        origin = headers.get("origin")
        return origin is not None and origin != self._origin and origin.partition("://")[2] != headers.get("host")
