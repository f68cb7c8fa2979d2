"""The HTTP listener that the fakes of outside services share."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import Any, Self

from devstack.ports import HOST


class Listener(ThreadingHTTPServer):
    def __init__(self, handler: type[BaseHTTPRequestHandler], port: int = 0, tls: ssl.SSLContext | None = None) -> None:
        super().__init__((HOST, port), handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://{HOST}:{self.server_port}"
        self.ended = Event()
        """Releases the handlers that are holding back a reply."""

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError):  # the client has given up
            super().finish_request(request, client_address)

    @contextmanager
    def serving(self) -> Iterator[Self]:
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        with self:
            try:
                yield self
            finally:
                self.ended.set()
                self.shutdown()
