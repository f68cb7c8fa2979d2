"""Liveness, readiness and metrics over HTTP."""

import json
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from awbflow.domain.errors import Unavailable
from awbflow.infra.telemetry import metrics

PATHS = ("/healthz", "/readyz", "/metrics")
_STALLED_SECONDS = 30


@dataclass
class Heartbeat:
    """What one worker's poll loop says of itself."""

    stage: str
    beat_at: float = field(default_factory=time.monotonic)
    trouble: str | None = None
    paused: bool = False
    paused_by_hand: bool = False

    def __post_init__(self) -> None:
        metrics.start_at_zero(self.stage)

    def beat(self) -> None:
        self.beat_at = time.monotonic()


@dataclass(frozen=True)
class Health:
    heartbeats: Sequence[Heartbeat]
    checks: Sequence[Callable[[], object]]
    """One for each dependency: it raises Unavailable."""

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
        for check in self.checks:
            try:
                check()
            except Unavailable as outage:
                problems.append(str(outage))
        return problems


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
