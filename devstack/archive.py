"""A stand-in for a document archive. It keeps to docs/archive.openapi.yaml unless it is told to misbehave.

To serve FOLDER/AWB/*.pdf: python -m devstack.archive FOLDER
"""

import io
import json
import ssl
import sys
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum, auto
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from devstack.http_stub import Listener


class Fault(StrEnum):
    SILENCE = auto()
    DRIP_HEADERS = auto()
    DRIP_BODY = auto()
    HANG_UP = auto()
    CUT_SHORT = auto()
    ENDLESS = auto()


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, content: object, status: int = 200) -> "Reply":
        return cls(status, json.dumps(content).encode(), {"Content-Type": "application/json"})


@dataclass(frozen=True)
class Request:
    call: str
    """The path, without its first slash."""
    query: dict[str, str]
    authorization: str | None


@dataclass(frozen=True)
class Document:
    id: str
    content: bytes
    archived_at: datetime | None = None
    submission_id: str | None = None


class FakeArchive(Listener):
    def __init__(self, port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(_Handler, port, tls)
        self.url = self.origin
        self.token = "stand-in-token"
        self.says_none_by_404 = False
        self.faults: dict[str, Fault | Reply] = {}
        """By call, or by call and AWB as in "metadata 794627639561"."""
        self.requests: list[Request] = []
        self._documents: defaultdict[tuple[str, str], list[Document]] = defaultdict(list)

    def hold(self, awb: str, *documents: Document, company: str = "FXE") -> None:
        self._documents[awb, company] += documents

    def count(self, call: str) -> int:
        return sum(request.call == call for request in self.requests)

    def reply_to(self, request: Request) -> Reply:
        if request.call not in ("metadata", "download"):
            return Reply.json({"code": "NOT_FOUND"}, 404)
        if request.authorization != f"Bearer {self.token}":
            return Reply(401, headers={"WWW-Authenticate": "Bearer"})
        if not ((awb := request.query.get("awb")) and (company := request.query.get("operatingCompany"))):
            return Reply(400)
        documents = self._documents.get((awb, company), [])
        if request.call == "download":
            return Reply(200, _zipped(documents), {"Content-Type": "application/zip"})
        if not documents and self.says_none_by_404:
            return Reply.json({"code": "NO_DOCUMENTS"}, 404)
        return Reply.json({"awb": awb, "documents": list(map(_described, documents))})


class _Handler(BaseHTTPRequestHandler):
    server: FakeArchive
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url, server = urlsplit(self.path), self.server
        request = Request(url.path[1:], dict(parse_qsl(url.query)), self.headers["Authorization"])
        server.requests.append(request)
        fault = server.faults.get(f"{request.call} {request.query.get('awb')}") or server.faults.get(request.call)
        reply = fault if isinstance(fault, Reply) else server.reply_to(request)
        length = {} if fault is Fault.ENDLESS else {"Content-Length": str(len(reply.body))}
        lines = [
            f"HTTP/1.1 {reply.status} -",
            *(f"{name}: {value}" for name, value in (length | reply.headers).items()),
        ]
        head = "\r\n".join([*lines, "", ""]).encode()
        self.close_connection = isinstance(fault, Fault) or server.ended.is_set()
        match fault:
            case _ if server.ended.is_set():
                pass
            case Fault.HANG_UP:
                pass
            case Fault.SILENCE:
                server.ended.wait()
            case Fault.DRIP_HEADERS:
                self._keep_sending(head[:-2] + b"X-Drip: ", b".", 0.01)
            case Fault.DRIP_BODY:
                self._keep_sending(b"HTTP/1.1 200 -\r\n\r\n" + reply.body[:2], b" ", 0.01)
            case Fault.ENDLESS:
                self._keep_sending(head + reply.body, b" " * 65536, 0)
            case Fault.CUT_SHORT:
                self.wfile.write(head + reply.body[:-1])
            case _:
                self.wfile.write(head + reply.body)

    def _keep_sending(self, start: bytes, more: bytes, pause: float) -> None:
        self.wfile.write(start)
        while not self.server.ended.wait(pause):
            self.wfile.write(more)


def _described(document: Document) -> dict[str, str]:
    archived_at = document.archived_at.isoformat() if document.archived_at else None
    fields = {"id": document.id, "archivedAt": archived_at, "submissionId": document.submission_id}
    return {name: value for name, value in fields.items() if value}


def _zipped(documents: list[Document]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for document in documents:
            archive.writestr(f"{document.id}.pdf", document.content)
    return packed.getvalue()


if __name__ == "__main__":
    with FakeArchive().serving() as stand_in, suppress(KeyboardInterrupt):
        for path in sorted(Path(sys.argv[1]).glob("*/*.pdf")):
            stand_in.hold(
                path.parent.name,
                Document(path.stem, path.read_bytes(), datetime.fromtimestamp(path.stat().st_mtime, UTC)),
            )
        print(f"{stand_in.url}/metadata and {stand_in.url}/download take the token {stand_in.token}", flush=True)
        stand_in.ended.wait()
