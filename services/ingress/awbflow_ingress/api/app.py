"""Builds the FastAPI app of the public HTTP API."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from awbflow.infra.settings import Settings
from awbflow.infra.telemetry.health import Health
from awbflow.operations.intake import Intake
from awbflow.web import probes
from awbflow_ingress.api import batches, decisions, lists, paperless, problems, results, submissions
from awbflow_ingress.api.context import Context
from awbflow_ingress.api.request_metrics import count_requests
from awbflow_ingress.api.strict_requests import check_request
from awbflow_ingress.api.tus import protocol, routes as tus

_ABOUT = """Send freight paperwork, and learn which air waybill it was filed under.

A key belongs to one site and reaches nothing of another's. `awbflow keys create` makes one.
Every error is `application/problem+json` (RFC 9457)."""
_PROBLEM = problems.Problem.model_json_schema()
_NOTHING_FROM_OUTSIDE = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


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
        dependencies=[Depends(check_request)],
        responses=problems.ON_EVERY_ROUTE,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = Context(intake, settings)
    problems.add_handlers(app)
    count_requests(app)
    app.add_middleware(protocol.TusMiddleware)
    for part in (submissions, results, decisions, tus, lists, batches, paperless):
        app.include_router(part.router)
    app.mount("/docs/assets", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.add_api_route("/docs", _docs, include_in_schema=False)
    probes.add_routes(app, health)
    return app


async def _docs() -> HTMLResponse:
    """Swagger UI, from files that are installed with us."""
    page = get_swagger_ui_html(
        openapi_url="openapi.json",
        title="awbflow API",
        swagger_js_url="docs/assets/swagger-ui-bundle.js",
        swagger_css_url="docs/assets/swagger-ui.css",
        swagger_favicon_url="docs/assets/favicon-32x32.png",
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
    )
    page.headers["Content-Security-Policy"] = _NOTHING_FROM_OUTSIDE
    return page
