"""Builds the console's FastAPI app: its routers, middleware, static files and sandboxes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from http import HTTPStatus

from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow_console import controls, dashboard, errors, paths, pictures, retention, review
from awbflow_console.access import emergency, oidc, own_account, people, sign_in
from awbflow_console.audit import routes as audit
from awbflow_console.context import Context
from awbflow_console.idempotency.middleware import IdempotentForms
from awbflow_console.sandbox_pool import SandboxPool
from awbflow_console.security import SecurityMiddleware

_SANDBOXES = 2


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # kept, but asked about, so an upgrade shows at once
        return response


def create_app(ports: Ports, settings: Settings) -> FastAPI:
    count = settings.workers or _SANDBOXES
    comparers = SandboxPool(settings.limits, count, "awbflow_console.jobs.diff")
    context = Context(ports, settings, SandboxPool(settings.limits, count), comparers)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(context.sandboxes), closing(comparers):
            yield

    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=lifespan)
    app.state.context, app.state.provider = context, oidc.provider(settings)
    errors.add_handlers(app)
    app.add_middleware(IdempotentForms, database=ports.database)
    app.add_middleware(SecurityMiddleware, origin=settings.console_url)
    access = sign_in.router, oidc.router, own_account.router, emergency.router, people.router
    parts = *review.routers, *dashboard.routers, *controls.routers, audit.router, *retention.routers
    for router in (*access, pictures.router, *parts):
        app.include_router(router, prefix=paths.ROOT)
    app.mount(paths.to("/static"), _Assets(packages=[("awbflow_console", "static")]))
    for path in ("/", paths.ROOT):
        app.add_api_route(path, lambda: RedirectResponse(paths.to("/"), HTTPStatus.SEE_OTHER))
    return app


def on_one_port(console: ASGIApp, other: ASGIApp) -> ASGIApp:
    """One app that sends the console's paths to `console`, and all others to `other`."""

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "/")
        await (console if path == "/" or path.startswith(paths.ROOT) else other)(scope, receive, send)

    return either
