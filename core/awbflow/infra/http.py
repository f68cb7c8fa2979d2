"""The HTTP client for servers that a site names. Each call has a deadline and a size limit, and follows no redirect."""

import asyncio
import ssl
import time
from collections.abc import Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from io import BytesIO
from math import inf
from pathlib import Path
from typing import BinaryIO, Self, TypeVar
from urllib.parse import urlsplit

import httpx
import msgspec

from awbflow.domain.addresses import is_loopback
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.limits import MEGABYTE
from awbflow.infra.disk import disk_outages

T = TypeVar("T")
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

    def read(self, kind: type[T]) -> T | None:
        """Decodes the body. None unless it is JSON of that shape."""
        try:
            return msgspec.json.decode(self.body, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None

    @property
    def retry_after(self) -> timedelta:
        """The wait that Retry-After asks for, as seconds or a date, up to an hour."""
        asked, wait = self.headers.get("Retry-After", ""), timedelta()
        with suppress(ValueError, TypeError, OverflowError):
            wait = timedelta(seconds=int(asked)) if asked.isdigit() else parsedate_to_datetime(asked) - now()
        return max(timedelta(), min(wait, _LONGEST_RETRY_AFTER))


class HttpClient:
    """A blocking client for one thread. It keeps its connection, and raises Unavailable unless a whole reply comes."""

    def __init__(
        self, url: str, headers: Mapping[str, str], ca_file: str | None, seconds: float, until: float = inf
    ) -> None:
        """`seconds` is for each call. After `until`, on the monotonic clock, none goes on."""
        self.server = urlsplit(url).netloc
        self._url = url.rstrip("/")
        self._seconds = seconds
        self._until = until
        # A compressed reply could inflate past any limit before we saw it.
        own = {"Accept-Encoding": "identity", "User-Agent": "awbflow", **headers}
        if not all(value.isascii() for value in own.values()):
            raise Unavailable(f"The token for {self.server} has characters that no token has.")
        self._http = client_for(url, ca_file, own)
        self._loop = asyncio.Runner()  # only cancelling can end a reply that drips

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._loop:
            self._loop.run(self._http.aclose())

    def call(self, method: str, path: str, query: Mapping[str, str | int] | None = None, body: object = None) -> Reply:
        content = None if body is None else msgspec.json.encode(body)
        kind = {} if body is None else {"Content-Type": "application/json"}
        request = self._http.build_request(method, self._url + path, params=query, content=content, headers=kind)
        reply = self._loop.run(self._exchange(request, whole := BytesIO(), MOST_REPLY_BYTES, self._seconds))
        return Reply(reply.status_code, reply.headers, whole.getvalue())

    def download(self, path: str, query: Mapping[str, str], into: BinaryIO, most_bytes: int, seconds: float) -> Reply:
        """Writes the reply's body into the file, whatever its status."""
        request = self._http.build_request("GET", self._url + path, params=query)
        reply = self._loop.run(self._exchange(request, into, most_bytes, seconds))
        return Reply(reply.status_code, reply.headers, b"")

    async def _exchange(self, request: httpx.Request, into: BinaryIO, most: int, seconds: float) -> httpx.Response:
        try:
            if time.monotonic() >= self._until:
                raise TimeoutError
            async with asyncio.timeout_at(min(time.monotonic() + seconds, self._until)):
                async with aclosing(await self._http.send(request, stream=True)) as reply:
                    async for chunk in reply.aiter_raw():
                        if reply.num_bytes_downloaded > most:
                            raise Unavailable(f"{self.server} sent over {most // MEGABYTE} MB.")
                        with disk_outages("scratch space"):
                            into.write(chunk)
                return reply
        except TimeoutError:
            raise Unavailable(f"{self.server} gave no whole reply within {seconds:g} seconds.") from None
        except (httpx.TransportError, ssl.SSLError) as error:
            raise Unavailable(why_unreachable(self.server, error)) from None


def client_for(url: str, ca_file: str | None, headers: Mapping[str, str] | None = None) -> httpx.AsyncClient:
    """An httpx client with no time-out. The environment's proxy is used only where TLS hides the token from it."""
    try:
        trust = _trust(ca_file or None, ca_file and Path(ca_file).stat().st_mtime)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise Unavailable(f"Cannot use {ca_file}: {why}.") from None
    parts = urlsplit(url)
    may_use_proxy = parts.scheme == "https" and not is_loopback(parts.hostname or "")
    try:
        return httpx.AsyncClient(verify=trust, trust_env=may_use_proxy, timeout=None, headers=headers)
    except (ImportError, ValueError):
        raise Unavailable("The environment names a proxy that is not HTTP.") from None


def why_unreachable(server: str, error: BaseException) -> str:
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
def _trust(ca_file: str | None, _changed_at: object) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)
