"""Liveness, readiness and metrics, as routes of a service that has others."""

import asyncio
from functools import partial

from fastapi import FastAPI, Request, Response

from awbflow.infra.telemetry.health import PATHS, Health
from awbflow.infra.threads import in_background


def add_routes(app: FastAPI, health: Health) -> None:
    async def probe(request: Request) -> Response:
        # Not on the routes' threads, which may all be waiting for a dependency.
        answering = in_background(partial(health.answer, request.url.path))
        status, content_type, body = await asyncio.wrap_future(answering)
        return Response(body, status, media_type=content_type)

    for path in PATHS:
        app.add_api_route(path, probe, include_in_schema=False)
