"""The HTTP client for servers that a site names. Each call has a deadline and a size limit, and follows no redirect."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractContextManager, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from io import BytesIO
from math import inf
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.parse import urlsplit

import httpx
import msgspec

from awbflow.domain.addresses import is_loopback
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.limits import MEGABYTE
from awbflow.infra.disk import disk_outages
from awbflow.infra.tls import tls_context

T = TypeVar("T")
Trust = str | ssl.SSLContext | None
"""A CA file, a ready context, or None for the system's authorities."""
MOST_REPLY_BYTES = 32 * MEGABYTE
_LONGEST_RETRY_AFTER = timedelta(hours=1)
_MOST_QUOTED = 1024


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def __str__(self) -> str:
        """The server's own words, on one line. They may be kept, and are never logged."""
        text = self.body[:_MOST_QUOTED].decode(errors="replace")
        return " ".join([f"HTTP {self.status}", *"".join(one if one.isprintable() else " " for one in text).split()])

    def read(self, kind: type[T], *, strict: bool = True) -> T | None:
        """Decodes the body. None unless it is JSON of that shape."""
        try:
            return msgspec.json.decode(self.body, type=kind, strict=strict)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None

    @property
    def retry_after(self) -> timedelta:
        """The wait that Retry-After asks for, as seconds or a date, up to an hour."""
        asked, wait = self.headers.get("Retry-After", ""), timedelta()
        with suppress(ValueError, TypeError, OverflowError):
            wait = timedelta(seconds=int(asked)) if asked.isdigit() else parsedate_to_datetime(asked) - now()
        return max(timedelta(), min(wait, _LONGEST_RETRY_AFTER))


class NoReply(Unavailable):
    """No whole reply came. Unless `was_sent`, the server cannot have acted on the request."""

    def __init__(self, words: str, error: Exception, *, was_sent: bool) -> None:
        super().__init__(words)
        self.error, self.was_sent = error, was_sent
        self.is_late = isinstance(error, TimeoutError)


class HttpClient(AbstractContextManager["HttpClient"]):
    """A blocking client for one thread. It keeps its connection, and raises Unavailable unless a whole reply comes."""

    def __init__(self, url: str, headers: Mapping[str, str], trust: Trust, seconds: float, until: float = inf) -> None:
        """`seconds` is for each call. After `until`, on the monotonic clock, none goes on."""
        self.server = urlsplit(url).netloc
        self._url = url
        self._seconds = seconds
        self._until = until
        if not all(value.isascii() for value in headers.values()):
            raise Unavailable(f"The token for {self.server} has characters that no token has.")
        self._http = client_for(url, trust, headers)
        self._loop = asyncio.Runner()  # only cancelling can end a reply that drips

    def __exit__(self, *_: object) -> None:
        with self._loop:
            self._loop.run(self._http.aclose())

    def call(self, method: str, path: str, query: Mapping[str, str | int] | None = None, body: object = None) -> Reply:
        content = None if body is None else msgspec.json.encode(body)
        kind = {} if body is None else {"Content-Type": "application/json"}
        return self._ask(self._http.build_request(method, self._at(path), params=query, content=content, headers=kind))

    def post_form(self, form: Mapping[str, str]) -> Reply:
        return self._ask(self._http.build_request("POST", self._url, data=form))

    def download(self, path: str, query: Mapping[str, str], into: BinaryIO, most_bytes: int, seconds: float) -> Reply:
        """Writes the reply's body into the file, whatever its status."""
        request = self._http.build_request("GET", self._at(path), params=query)
        return self._loop.run(self._fetch(request, into, most_bytes, seconds))

    def _at(self, path: str) -> str:
        return self._url.rstrip("/") + path

    def _ask(self, request: httpx.Request) -> Reply:
        reply = self._loop.run(self._fetch(request, whole := BytesIO(), MOST_REPLY_BYTES, self._seconds))
        return replace(reply, body=whole.getvalue())

    async def _fetch(self, request: httpx.Request, into: BinaryIO, most: int, seconds: float) -> Reply:
        async with exchange(self._http, request, seconds, self._until) as reply:
            async for chunk in reply.aiter_raw():
                if reply.num_bytes_downloaded > most:
                    raise Unavailable(f"{self.server} sent over {most // MEGABYTE} MB.")
                with disk_outages("scratch space"):
                    into.write(chunk)
        return Reply(reply.status_code, reply.headers, b"")


@asynccontextmanager
async def exchange(
    http: httpx.AsyncClient, request: httpx.Request, seconds: float, until: float = inf, *, may_resend: bool = False
) -> AsyncIterator[httpx.Response]:
    """Sends a request, and yields the reply for the block to read. Raises NoReply.

    The deadline is the sooner of `seconds` from now and `until`. It covers the name's look-up, and the block.
    """
    server, was_sent, reply = request.url.netloc.decode(), False, None

    async def trace(event: str, about: dict[str, Any]) -> None:
        nonlocal was_sent
        was_sent |= event == "http11.send_request_headers.started" and about["request"].method != b"CONNECT"

    request.extensions["trace"] = trace
    try:
        if time.monotonic() >= until:
            raise TimeoutError
        async with asyncio.timeout_at(min(time.monotonic() + seconds, until)):
            try:
                reply = await http.send(request, stream=True)
            except (httpx.RemoteProtocolError, httpx.ReadError):  # it may have just closed an idle connection
                if http.is_closed or not may_resend:
                    raise
                reply = await http.send(request, stream=True)
            async with aclosing(reply):
                yield reply
    except TimeoutError as error:
        raise NoReply(f"{server} gave no whole reply within {seconds:g} seconds.", error, was_sent=was_sent) from None
    except Exception as error:
        if reply is not None and not isinstance(error, httpx.TransportError | ssl.SSLError):
            raise  # the block's own
        raise NoReply(_why_unreachable(server, error), error, was_sent=was_sent) from None


def client_for(url: str, trust: Trust, headers: Mapping[str, str] | None = None) -> httpx.AsyncClient:
    """An httpx client for `exchange`. The environment's proxy is used only where TLS hides the token from it."""
    if not isinstance(trust, ssl.SSLContext):
        changed_at = None
        with suppress(OSError):  # tls_context says why it cannot be read
            changed_at = trust and Path(trust).stat().st_mtime
        trust = _cached_context(trust, changed_at)
    parts = urlsplit(url)
    may_use_proxy = parts.scheme == "https" and not is_loopback(parts.hostname or "")
    # A compressed reply could inflate past any limit before we saw it.
    headers = {"Accept-Encoding": "identity", "User-Agent": "awbflow", **(headers or {})}
    try:
        return httpx.AsyncClient(verify=trust, trust_env=may_use_proxy, timeout=None, headers=headers)
    except (ImportError, ValueError):
        raise Unavailable("The environment names a proxy that is not HTTP.") from None


def _why_unreachable(server: str, error: BaseException) -> str:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            why = cause.verify_message.rstrip(".")
            return f"The certificate of {server} is not trusted: {why}. For your own authority, give --ca-file."
        if isinstance(cause, ssl.SSLError) and cause.reason:
            return f"TLS with {server} failed: {cause.reason}."
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.ConnectError):
        return f"Cannot connect to {server}: {error}."
    return f"{server} gave no HTTP reply ({type(error).__name__})."


@lru_cache(maxsize=32)
def _cached_context(ca_file: str | None, _changed_at: object) -> ssl.SSLContext:
    return tls_context(ca_file)
