"""Serves the health and metrics routes, and /stuck. Faust's own server would not answer until Kafka does."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from awbflow.domain.errors import Unavailable
from awbflow.infra.telemetry.health import PATHS, Health
from awbflow_monitor.monitor_state import MonitorState

_LISTED, _MOST_LISTED = 100, 100_000


@asynccontextmanager
async def serving(watch: MonitorState, listener: socket.socket) -> AsyncIterator[None]:
    async def probe(request: web.Request) -> web.Response:
        status, content_type, body = Health([watch.heartbeat], {"Kafka": watch.check}).answer(request.path)
        return web.Response(status=status, headers={"Content-Type": content_type}, body=body)

    async def stuck(request: web.Request) -> web.Response:
        limit = request.query.get("limit", str(_LISTED))
        if not (limit.isdecimal() and len(limit) < 10 and int(limit) <= _MOST_LISTED):
            return _problem(400, f"limit must be a whole number from 0 to {_MOST_LISTED}")
        try:
            count, oldest = watch.stuck(int(limit), request.query.get("site"))
        except Unavailable as behind:
            return _problem(503, str(behind))
        return web.json_response({"count": count, "submissions": oldest})

    app = web.Application()
    app.add_routes([web.get("/stuck", stuck), *(web.get(path, probe) for path in PATHS)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()


def _problem(status: int, text: str) -> web.Response:
    return web.json_response({"ok": False, "problems": [text]}, status=status)
