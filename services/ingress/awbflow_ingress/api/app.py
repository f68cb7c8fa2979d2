"""Builds the FastAPI app of the public HTTP API."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI

from awbflow.infra.settings import Settings
from awbflow.infra.telemetry.health import Health
from awbflow.operations.intake import Intake
from awbflow.web import probes
from awbflow_ingress.api import (
    batches,
    decisions,
    docs,
    lists,
    paperless,
    problems,
    request_metrics,
    results,
    strict_requests,
    submissions,
)
from awbflow_ingress.api.context import Context
from awbflow_ingress.api.tus import protocol, routes as tus

_ABOUT = """Send freight paperwork, and learn which air waybill it was filed under.

A key belongs to one site and reaches nothing of another's. `awbflow keys create` makes one.
Every error is `application/problem+json` (RFC 9457)."""
_PROBLEM = problems.Problem.model_json_schema()


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["schemas"]["Problem"] = _PROBLEM
        return document


def create_app(intake: Intake, health: Health, settings: Settings) -> FastAPI:
    app = _Api(
        title="awbflow",
        version=version("awbflow"),
        description=_ABOUT,
        docs_url=None,  # FastAPI's own pages load their scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,  # behind a TLS proxy, the redirect would lead a key to plain HTTP
        dependencies=[Depends(strict_requests.check_request)],
        responses=problems.ON_EVERY_ROUTE,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = Context(intake, settings)
    problems.add_handlers(app)
    request_metrics.count_requests(app)
    app.add_middleware(protocol.TusMiddleware)
    for part in (submissions, results, decisions, tus, lists, batches, paperless):
        app.include_router(part.router)
    docs.serve_docs(app)
    probes.add_routes(app, health)
    return app
