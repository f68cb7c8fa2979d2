"""The API on loopback, and ways to make it misbehave."""

import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import parse_qsl, urlsplit

from devstack.paperless.api import Api
from devstack.paperless.exchange import Reply, Request
from devstack.ports import HOST, free_port


class Fault(StrEnum):
    HANG_UP = auto()
    ACT_AND_HANG_UP = auto()
    CUT_SHORT = auto()
    SILENCE = auto()


@dataclass
class Rule:
    matches: Callable[[Request], bool]
    answer: Reply | Fault | None = None
    before: Callable[[], object] | None = None
    delay: float = 0
    times: int | None = None
    """How many more requests it takes. None is all of them."""


class Paperless(Api):
    def __init__(self, major: int = 3, *, base_path: str = "") -> None:
        """It behaves as the last 2.x releases do, or as 3.x. A base path is written as "/paperless"."""
        super().__init__(major, base_path)
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}{base_path}"
        self.requests: list[Request] = []
        self.rules: list[Rule] = []
        self._listener: _Listener | None = None

    @contextmanager
    def serving(self) -> Iterator["Paperless"]:
        self.start()
        try:
            yield self
        finally:
            self.stop()
            self.workflows.close()

    def start(self) -> None:
        self._listener = _Listener(self)
        Thread(target=self._listener.serve_forever, args=[0.01], daemon=True).start()

    def stop(self) -> None:
        """Breaks open connections and refuses new ones. All state is kept for `start`."""
        if self._listener:
            self._listener.end()
            self._listener = None

    def on(
        self,
        method: str,
        path: str,
        answer: Reply | Fault | None = None,
        *,
        before: Callable[[], object] | None = None,
        delay: float = 0,
        times: int | None = None,
        body: str = "",
    ) -> Rule:
        """Takes requests whose method and path fit these patterns whole, and whose body contains `body`.

        It calls `before`, waits for `delay` seconds, and gives `answer` or else the true one.
        The first rule that fits wins.
        """
        rule = Rule(lambda seen: _fits(seen, method, path) and body.encode() in seen.body, answer, before, delay, times)
        self.rules.append(rule)
        return rule

    def seen(self, method: str = ".*", path: str = ".*") -> list[Request]:
        return [request for request in self.requests if _fits(request, method, path)]

    def rule_for(self, request: Request) -> Rule:
        with self.lock:
            self.requests.append(request)
            rule = next((rule for rule in self.rules if rule.times != 0 and rule.matches(request)), Rule(bool))
            if rule.times:
                rule.times -= 1
            return rule


def _fits(request: Request, method: str, path: str) -> bool:
    return bool(re.fullmatch(method, request.method) and re.fullmatch(path, request.path))


class _Listener(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, paperless: Paperless) -> None:
        super().__init__((HOST, paperless.port), _Handler)
        self.paperless = paperless
        self.connections: set[socket.socket] = set()
        self.ended = Event()

    def end(self) -> None:
        self.ended.set()
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: _Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        with suppress(OSError):  # the client has given up
            super().handle()
        self.server.connections.discard(self.connection)

    def do_GET(self) -> None:
        paperless, request = self.server.paperless, self._request()
        rule = paperless.rule_for(request)
        if rule.before:
            rule.before()
        has_ended = self.server.ended.wait(None if rule.answer is Fault.SILENCE else rule.delay)
        self.close_connection |= has_ended or isinstance(rule.answer, Fault)
        if has_ended or rule.answer is Fault.HANG_UP:
            return
        reply = rule.answer if isinstance(rule.answer, Reply) else paperless.reply_to(request)
        headers = {"Content-Length": str(len(reply.body))} | reply.headers
        head = f"HTTP/1.1 {reply.status} -\r\n" + "".join(f"{name}: {text}\r\n" for name, text in headers.items())
        if rule.answer is not Fault.ACT_AND_HANG_UP:
            self.wfile.write(f"{head}\r\n".encode() + reply.body[: -1 if rule.answer is Fault.CUT_SHORT else None])

    do_POST = do_PATCH = do_PUT = do_DELETE = do_GET  # noqa: N815

    def _request(self) -> Request:
        url = urlsplit(self.path)
        path = url.path.removeprefix(f"{self.server.paperless.base_path}/api/")
        headers = {name.lower(): text for name, text in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        return Request(self.command, path, dict(parse_qsl(url.query)), headers, body)
