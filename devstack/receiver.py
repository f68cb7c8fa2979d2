"""A stand-in for a webhook's receiver. It keeps to docs/actions.md unless it is told to misbehave.

It checks signatures by the Standard Webhooks specification, and shares no code with the sender.
To print what arrives: python -m devstack.receiver
"""

import base64
import hmac
import json
import secrets
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum, auto
from http.server import BaseHTTPRequestHandler
from threading import Lock
from typing import Any

from devstack.http_stub import Listener

_TOLERANCE_SECONDS = 300


class Fault(StrEnum):
    SILENCE = auto()
    HANG_UP = auto()
    DRIP_HEADERS = auto()
    DRIP_BODY = auto()
    NOT_HTTP = auto()


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    fault: Fault | None = None
    commits: bool = False
    """Whether the message takes effect first."""


ACCEPT = Reply(body=b"booked", commits=True)


@dataclass(frozen=True)
class Message:
    key: str
    type: str
    data: dict[str, Any]


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Receiver(Listener):
    request_queue_size = 64

    def __init__(self, *, honours_key: bool = False, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(_Handler, tls=tls)
        self.url, self.lookup_url = f"{self.origin}/hook/{secrets.token_hex(8)}", f"{self.origin}/seen/{{key}}"
        self.secret = new_secret()
        self.honours_key = honours_key
        self.replies: list[Reply] = []
        """To the next messages. After those, `habit` chooses."""
        self.habit: Callable[[Message], Reply] = lambda _: ACCEPT
        self.lookup_reply: Reply | None = None
        self.received: list[Message] = []
        self.ledger: list[Message] = []
        """What took effect, in order."""
        self.looked_up: list[str] = []
        self._lock = Lock()

    def take(self, message: Message) -> Reply:
        with self._lock:
            self.received.append(message)
            reply = self.replies.pop(0) if self.replies else self.habit(message)
            if reply.commits and not (self.honours_key and self._has(message.key)):
                self.ledger.append(message)
            return reply

    def look_up(self, key: str) -> Reply:
        with self._lock:
            self.looked_up.append(key)
            return self.lookup_reply or Reply(body=json.dumps({"delivered": self._has(key)}).encode())

    def _has(self, key: str) -> bool:
        return any(message.key == key for message in self.ledger)


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self._is_signed(body):
            sent = json.loads(body)
            self._send(self.server.take(Message(self.headers["webhook-id"], sent["type"], sent["data"])))
        else:
            self._send(Reply(401))

    def do_GET(self) -> None:
        self._send(self.server.look_up(self.path.removeprefix("/seen/")) if self._is_signed(b"") else Reply(401))

    def _is_signed(self, body: bytes) -> bool:
        key, stamp, given = (self.headers.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
        secret = base64.b64decode(self.server.secret.removeprefix("whsec_"))
        digest = hmac.digest(secret, f"{key}.{stamp}.".encode() + body, "sha256")
        is_fresh = stamp.isdecimal() and abs(time.time() - int(stamp)) < _TOLERANCE_SECONDS
        return is_fresh and f"v1,{base64.b64encode(digest).decode()}" in given.split(" ")

    def _send(self, reply: Reply) -> None:
        head = f"HTTP/1.1 {reply.status} -\r\n" + "".join(f"{name}: {text}\r\n" for name, text in reply.headers.items())
        match reply.fault:
            case Fault.HANG_UP:
                pass
            case Fault.SILENCE:
                self.rfile.read(1)  # until the sender hangs up
            case Fault.DRIP_HEADERS | Fault.DRIP_BODY:
                self.wfile.write(head.encode() + (b"\r\n" if reply.fault is Fault.DRIP_BODY else b"X-Drip: "))
                while not self.server.ended.wait(0.01):
                    self.wfile.write(b" ")
            case Fault.NOT_HTTP:
                self.wfile.write(reply.body + b"\r\n\r\n")
            case None:
                self.wfile.write(f"{head}Content-Length: {len(reply.body)}\r\n\r\n".encode() + reply.body)


def _print(message: Message) -> Reply:
    print(json.dumps(vars(message)), flush=True)
    return ACCEPT


if __name__ == "__main__":
    with Receiver(honours_key=True).serving() as receiver, suppress(KeyboardInterrupt):
        receiver.habit = _print
        print(f"{receiver.url} and {receiver.lookup_url} take the secret {receiver.secret}", flush=True)
        receiver.ended.wait()
