"""Liveness, readiness and metrics over HTTP."""

import json
import socket
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import inf
from threading import Lock, Thread

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from awbflow.domain.errors import Unavailable
from awbflow.infra.telemetry import metrics
from awbflow.infra.threads import in_background

PATHS = ("/healthz", "/readyz", "/metrics")
_STALLED_SECONDS, _LOCKED_SECONDS, _CHECK_SECONDS = 30, 10, 3


@dataclass
class Heartbeat:
    """What one worker's poll loop says of itself."""

    stage: str
    beat_at: float = field(default_factory=time.monotonic)
    trouble: str | None = None
    locked_at: float = -inf
    """When it last gave up waiting for a lock."""
    paused: bool = False
    paused_by_hand: bool = False

    def __post_init__(self) -> None:
        metrics.start_at_zero(self.stage)

    def beat(self) -> None:
        self.beat_at = time.monotonic()


@dataclass(frozen=True)
class Health:
    heartbeats: Sequence[Heartbeat]
    checks: Mapping[str, Callable[[], object]]
    """By dependency. Each raises Unavailable."""
    takes_requests: bool = False
    """Then one site's lock leaves it ready, or the other sites' requests would be turned away."""
    _asked: dict[str, Future[object]] = field(default_factory=dict)
    _asking: Lock = field(default_factory=Lock)

    def answer(self, path: str) -> tuple[HTTPStatus, str, bytes]:
        if path == "/metrics":
            return HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest()
        problems = self._stalled() if path == "/healthz" else self._stalled() + self._unready()
        body = json.dumps({"ok": not problems, "problems": problems}).encode()
        return HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK, "application/json", body

    def _stalled(self) -> list[str]:
        """The loops that are stuck. Only that is worth a restart, and an outage is not."""
        cutoff = time.monotonic() - _STALLED_SECONDS
        return [
            f"{heartbeat.stage}: its loop has stalled" for heartbeat in self.heartbeats if heartbeat.beat_at < cutoff
        ]

    def _unready(self) -> list[str]:
        problems = [
            f"{heartbeat.stage}: paused, because many documents fail"
            for heartbeat in self.heartbeats
            if heartbeat.paused
        ]
        problems += [f"{heartbeat.stage}: {heartbeat.trouble}" for heartbeat in self.heartbeats if heartbeat.trouble]
        since = inf if self.takes_requests else time.monotonic() - _LOCKED_SECONDS
        problems += [f"{one.stage}: some work waits for a lock" for one in self.heartbeats if one.locked_at > since]
        return problems + list(self._outages())

    def _outages(self) -> Iterator[str]:
        """Makes the checks side by side. One that hangs is not begun again, so probes never fill the pool."""
        with self._asking:
            due = [name for name in self.checks if name not in self._asked or self._asked[name].done()]
            self._asked.update({name: in_background(self.checks[name]) for name in due})
            asked = dict(self._asked)
        wait(asked.values(), _CHECK_SECONDS)
        for name, answer in asked.items():
            try:
                answer.result(0)
            except TimeoutError:
                yield f"{name}: no answer in {_CHECK_SECONDS} seconds"
            except Unavailable as outage:
                yield str(outage)


def serve(health: Health, listener: socket.socket) -> None:
    """Serves the probes in the background, for a service that has no other routes."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def handle(self) -> None:
            with suppress(ConnectionError):  # in an outage a check can outlast the prober's patience
                super().handle()

        def do_GET(self) -> None:
            if (path := self.path.partition("?")[0]) not in PATHS:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            status, content_type, body = health.answer(path)
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Logs nothing: probes would drown the log."""

    server = ThreadingHTTPServer(listener.getsockname()[:2], Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    Thread(target=server.serve_forever, name="health", daemon=True).start()
