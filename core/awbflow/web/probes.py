"""Liveness, readiness and metrics, as routes of a service that has others."""

from fastapi import FastAPI, Request, Response

from awbflow.infra.telemetry.health import PATHS, Health


def add_routes(app: FastAPI, health: Health) -> None:
    def probe(request: Request) -> Response:
        status, content_type, body = health.answer(request.url.path)
        return Response(body, status, media_type=content_type)

    for path in PATHS:
        app.add_api_route(path, probe, include_in_schema=False)
