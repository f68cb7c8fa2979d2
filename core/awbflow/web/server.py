"""Serves an app until the process is told to stop."""

import socket
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import uvicorn
from starlette.types import ASGIApp

_SECONDS_TO_FINISH_UPLOADS = 20


def serve(app: ASGIApp, listener: socket.socket, stop: Event) -> None:
    # Connections inherit this. asyncio sets it only on sockets of its own, and without it a body waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # The access log would hold file names. Off the main thread, uvicorn leaves signals to us.
    options = uvicorn.Config(
        app, log_config=None, access_log=False, timeout_graceful_shutdown=_SECONDS_TO_FINISH_UPLOADS
    )
    server = uvicorn.Server(options)
    with ThreadPoolExecutor(1, "api") as thread:
        serving = thread.submit(server.run, [listener])
        while not serving.done() and not stop.wait(0.5):
            pass
        server.should_exit = True
        serving.result()
