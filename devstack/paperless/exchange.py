"""Requests and replies."""

import json
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    """What follows /api/, as in "documents/7/". Outside the API it is the whole path, with its first slash."""
    query: dict[str, str]
    headers: dict[str, str]
    """By lower-case name."""
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body) if self.body else {}


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, content: object, status: int = 200) -> "Reply":
        return cls(status, json.dumps(content).encode(), {"Content-Type": "application/json"})

    @classmethod
    def html(cls, text: str, status: int = 200) -> "Reply":
        return cls(status, text.encode(), {"Content-Type": "text/html; charset=utf-8"})

    def with_headers(self, headers: dict[str, str]) -> "Reply":
        return replace(self, headers=self.headers | headers)


class Refused(Exception):
    """Text becomes the `detail` of a JSON reply, and a dict its whole body."""

    def __init__(self, why: str | dict[str, Any] | Reply, status: int = 400) -> None:
        self.reply = (
            why if isinstance(why, Reply) else Reply.json({"detail": why} if isinstance(why, str) else why, status)
        )


PROXY_404 = Reply.html("<html><body><h1>404 Not Found</h1></body></html>", 404)
NOT_PERMITTED = Reply.json({"detail": "You do not have permission to perform this action."}, 403)
INSUFFICIENT = Reply.html("Insufficient permissions", 403)
