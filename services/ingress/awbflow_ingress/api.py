"""The HTTP API."""

import re
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated
from uuid import UUID

from fastapi import Depends, FastAPI, Header, HTTPException, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool

from awbflow.db import results, sites
from awbflow.db.results import Result
from awbflow.domain.ids import new_id
from awbflow.domain.sites import HttpChannel, Site
from awbflow.telemetry import health
from awbflow_ingress import keys, list_routes
from awbflow_ingress.intake import Arrival, Intake
from awbflow_ingress.problems import answer_with_problems
from awbflow_ingress.uploads import REQUEST_BODY, uploaded

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Received:
    id: str
    status: str = "pending"


def create_app(intake: Intake, probes: health.Health) -> FastAPI:
    # FastAPI's own docs pages load scripts from elsewhere, so only the OpenAPI document is served.
    app = FastAPI(title="awbflow", version=version("awbflow"), docs_url=None, redoc_url=None)
    answer_with_problems(app)
    database = intake.ports.database

    def site_of_key(bearer: Bearer) -> Site:
        with database.reading() as db:
            if not bearer or not (name := keys.site_of(db, bearer.credentials)):
                detail = "Send a site's API key as 'Authorization: Bearer KEY'."
                raise HTTPException(HTTPStatus.UNAUTHORIZED, detail, {"WWW-Authenticate": "Bearer"})
            return sites.get(db, name)

    @app.post("/v1/submissions", status_code=HTTPStatus.ACCEPTED, openapi_extra={"requestBody": REQUEST_BODY})
    async def submit(
        request: Request,
        response: Response,
        site: Annotated[Site, Depends(site_of_key)],
        name: Annotated[str | None, Query(description="The file's name, if no form gives it.")] = None,
        traceparent: Annotated[str, Header(description="W3C trace context to continue.")] = "",
    ) -> Received:
        """Submit one file. The answer 202 means that it is stored and will get an outcome."""
        if not site.enabled or HttpChannel() not in site.channels.values():
            raise HTTPException(HTTPStatus.FORBIDDEN, f"Site {site.name} takes no files over HTTP.")
        trace = re.fullmatch(r"00-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}", traceparent)
        async with uploaded(request, intake.limits.file_bytes) as (sent_name, content):
            arrival = Arrival(site.name, "http", name or sent_name or "", new_id(), trace[1] if trace else None)
            receipt = await run_in_threadpool(intake.receive, arrival, content)
        response.headers["Location"] = f"/v1/submissions/{receipt.submission_id}"
        return Received(receipt.submission_id)

    @app.get("/v1/submissions/{submission_id}")
    def result(submission_id: UUID, site: Annotated[Site, Depends(site_of_key)]) -> Result:
        """What has become of a submission: its line of results.jsonl."""
        with database.reading() as db:
            if found := results.one(db, site.name, str(submission_id)):
                return found
        raise HTTPException(HTTPStatus.NOT_FOUND, "This site has no such submission.")

    app.include_router(list_routes.router(intake.ports, intake.limits, site_of_key))

    def probe(request: Request) -> Response:
        status, content_type, body = probes.answer(request.url.path)
        return Response(body, status, media_type=content_type)

    for path in health.PATHS:
        app.add_api_route(path, probe, include_in_schema=False)
    return app
