"""Routes, API versions and the token."""

import re
from urllib.parse import quote

from devstack.paperless import reading, writing
from devstack.paperless.exchange import NOT_PERMITTED, Refused, Reply, Request
from devstack.paperless.library import KINDS, Library

_RELEASES = {2: ("2.20.6", range(1, 10)), 3: ("3.2.1", range(9, 11))}
_ROUTE = re.compile(rf"({'|'.join(KINDS)})/|documents/(bulk_edit/|\d+/(metadata/|download/)?)?")


class Api(Library):
    def __init__(self, major: int, base_path: str) -> None:
        super().__init__(major)
        self.base_path = base_path
        self.release, self.versions = _RELEASES[major]
        self.token = "stand-in-token"
        self.may_not_add: set[str] = set()
        """Kinds, such as "tags", that the token's user may not create."""
        self.max_page_size = 100_000
        self.link_origin: str | None = None
        """Where `next` points, if the server is wrong about its own address."""

    def reply_to(self, request: Request) -> Reply:
        if not _ROUTE.fullmatch(request.path):
            return self._front_end(request)
        try:
            version = self._version(request.headers.get("accept", "*/*"))
            self._authenticate(request.headers.get("authorization", ""))
        except Refused as refusal:
            return refusal.reply
        try:
            with self.lock:
                reply = self._route(request, version)
        except Refused as refusal:
            reply = refusal.reply
        return reply.with_headers({"X-Api-Version": str(self.versions[-1]), "X-Version": self.release})

    def _front_end(self, request: Request) -> Reply:
        """It takes every unknown path, and knows nothing of tokens."""
        if request.method != "GET":
            return Reply.html("<h1>Forbidden</h1><p>CSRF verification failed.</p>", 403)
        if request.path == (login := f"{self.base_path}/accounts/login/"):
            return Reply.html("<h1>Please sign in.</h1>")
        path = request.path if request.path.startswith("/") else f"{self.base_path}/api/{request.path}"
        return Reply.html("", 302).with_headers({"Location": f"{login}?next={quote(path)}"})

    def _version(self, accept: str) -> int:
        if "application/json" not in accept and "*/*" not in accept:
            raise Refused("Could not satisfy the request Accept header.", 406)
        asked = re.search(r"version=([^;,\s]*)", accept)
        if asked and asked[1] not in map(str, self.versions):
            raise Refused('Invalid version in "Accept" header.', 406)
        return int(asked[1]) if asked else self.versions[-1]

    def _authenticate(self, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        if (scheme.lower(), token) != ("token", self.token):
            detail = "Invalid token." if scheme.lower() == "token" else "Authentication credentials were not provided."
            raise Refused(Reply.json({"detail": detail}, 401).with_headers({"WWW-Authenticate": 'Basic realm="api"'}))

    def _route(self, request: Request, version: int) -> Reply:
        query = request.query
        match request.method, *request.path.split("/")[:-1]:
            case "GET", kind:
                rows = reading.documents(self, query) if kind == "documents" else reading.names(self, kind, query)
                origin = self.link_origin or f"http://{request.headers.get('host')}"
                url = f"{origin}{self.base_path}/api/{request.path}"
                return Reply.json(reading.page(rows, request, url=url, max_size=self.max_page_size, version=version))
            case "POST", kind if kind in self.may_not_add:
                return NOT_PERMITTED
            case "POST", kind if kind in KINDS:
                return writing.create(self, kind, _sent(request))
            case "POST", _, "bulk_edit":
                return writing.bulk_edit(self, _sent(request))
            case "GET" | "PATCH", _, id_ if id_.isdecimal():
                document = reading.visible(self, int(id_))
                if request.method == "PATCH":
                    writing.patch(self, document, reading.only_fields(_sent(request), query))
                return Reply.json(reading.described(self, document, query))
            case "GET", _, id_, "metadata":
                return reading.metadata(self, int(id_))
            case "GET", _, id_, "download":
                return reading.download(self, int(id_), query)
        raise Refused(f'Method "{request.method}" not allowed.', 405)


def _sent(request: Request) -> reading.Row:
    if not (media_type := request.headers.get("content-type", "")).startswith("application/json"):
        raise Refused(f'Unsupported media type "{media_type}" in request.', 415)
    try:
        sent = request.json
    except ValueError as error:
        raise Refused(f"JSON parse error - {error}") from None
    if not isinstance(sent, dict):
        raise Refused({"non_field_errors": [f"Invalid data. Expected a dictionary, but got {type(sent).__name__}."]})
    return sent
