"""Calls to paperless, and what their failures mean."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from http import HTTPStatus
from math import inf
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct

from awbflow.domain.errors import Unavailable
from awbflow.domain.targets import PaperlessTarget
from awbflow.infra.http import HttpClient, Reply
from awbflow.infra.secrets import secret_at

T = TypeVar("T")
Query = Mapping[str, str | int]
API_VERSION = 9
"""The one version that releases from 2.16 to 3 all speak."""
_PAGE_SIZE = 1000
_THIS_REQUESTS_FAULT = (400, 403, 404, 409, 413, 422, 500)
_MEANINGS: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: "it refused the values",
    HTTPStatus.UNAUTHORIZED: "the token is not one of its own",
    HTTPStatus.FORBIDDEN: "the token's user lacks the permission",
    HTTPStatus.NOT_FOUND: "check the URL, and any proxy before it",
    HTTPStatus.NOT_ACCEPTABLE: f"it lacks version {API_VERSION} of its API, which came with release 2.16",
}


class Refusal(Exception):
    """paperless is up, and will not do this. Its other documents may fare better."""

    def __init__(self, words: str, reply: Reply | None = None) -> None:
        super().__init__(words)
        self.reply = reply


class Counted(Struct):
    count: int


class _Page(Counted, Generic[T]):
    next: str | None
    results: list[T]


class _Detail(Struct):
    detail: str


class PaperlessApi(AbstractContextManager["PaperlessApi"]):
    """A client. Each call raises Refusal, or Unavailable if no other would work either. Neither quotes a reply."""

    def __init__(self, target: PaperlessTarget, home: Path, seconds: float, until: float = inf) -> None:
        token = secret_at(target.token, home).strip()
        headers = {"Authorization": f"Token {token}", "Accept": f"application/json; version={API_VERSION}"}
        self.caller = HttpClient(f"{target.url.rstrip('/')}/api", headers, target.ca_file, seconds, until)
        self.release: str | None = None

    def __exit__(self, *_: object) -> None:
        self.caller.__exit__()

    def ask(self, method: str, path: str, kind: type[T], query: Query | None = None, body: object = None) -> T:
        reply = self.caller.call(method, f"/{path}/", query, body)
        self.check(reply, f"{method} {path}")
        self.release = reply.headers.get("X-Version")
        if (found := reply.read(kind)) is None:
            raise Refusal(f"{self.caller.server} answered {method} {path} with something that is not paperless's.")
        return found

    def find(self, path: str, kind: type[T], query: Query | None = None) -> T | None:
        """Gets one thing. None for a 404 in paperless's own form, which a proxy's page is not."""
        try:
            return self.ask("GET", path, kind, query)
        except Refusal as refusal:
            if refusal.reply and refusal.reply.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def every(self, path: str, kind: type[T], query: Query | None = None) -> Iterator[T]:
        """Yields all pages' results, some perhaps twice. `next` is not followed: a proxy makes its address wrong."""
        asked, number, count, size = {**(query or {}), "ordering": "id", "page_size": _PAGE_SIZE}, 1, 0, 1
        while True:
            shape = _Page[kind]  # type: ignore[valid-type]
            own = asked | {"page": number}
            page = self.ask("GET", path, shape, own) if number == 1 else self.find(path, shape, own)
            if page is None or (number > 1 and page.count < count):
                # Some have been deleted, and later ones have moved up to pages that are already read.
                number = max(1, number + (page.count - count) // size if page else 1)
                count = page.count if page else 0
                continue
            yield from page.results
            if not (page.next and page.results):
                return
            number, count, size = number + 1, page.count, len(page.results)

    def check(self, reply: Reply, what: str) -> None:
        if reply.status in (HTTPStatus.OK, HTTPStatus.CREATED):
            return
        is_redirect = reply.status // 100 == 3
        meaning = "check the URL, as no redirect is followed" if is_redirect else _MEANINGS.get(reply.status)
        words = f"{self.caller.server} answered {reply.status} to {what}{f': {meaning}' if meaning else ''}."
        is_anothers = reply.status == HTTPStatus.NOT_FOUND and reply.read(_Detail) is None
        if reply.status in _THIS_REQUESTS_FAULT and not is_anothers:
            raise Refusal(words, reply)
        raise Unavailable(words)
