"""Routes for uploading files from the overview, and for following their outcomes."""

from collections.abc import AsyncIterator
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse

from awbflow.decisions import results
from awbflow.domain.channels import Channel
from awbflow.domain.ids import new_id
from awbflow.operations.intake import Arrival, Intake
from awbflow.web.bodies import SentFile, file_in
from awbflow_console import paths
from awbflow_console.auth import Reviewer, Viewer

router = APIRouter(prefix=paths.SITE)
MOST_ASKED = 50


async def _sent(req: Reviewer, request: Request) -> AsyncIterator[SentFile]:
    async with file_in(request, req.app.settings.limits.file_bytes) as sent:
        yield sent


@router.post("/upload")
def upload(
    req: Reviewer,
    sent: Annotated[SentFile, Depends(_sent)],
    name: str = "",
    urgent: bool = False,
    awb: str = "",
    folder: str = "",
    key: Annotated[str, Query(max_length=100)] = "",
) -> dict[str, str]:
    """Takes in a file. With the same `key`, one whose answer was lost can be sent again and arrive once."""
    source = f"{req.name}/{key or new_id()}"
    intake = Intake(req.ports, req.app.settings.limits)
    arrival = Arrival(
        req.site.name,
        Channel.CONSOLE,
        name,
        source,
        urgent=urgent,
        sender=req.name,
        by=req.actor,
        folder=folder,
        awb=intake.given_awb(req.site.name, awb),
    )
    return {"id": intake.receive(arrival, sent.content).submission_id}


@router.get("/outcomes")
def outcomes(req: Viewer, ids: Annotated[list[UUID], Query(alias="id", max_length=MOST_ASKED)]) -> HTMLResponse:
    with req.database.reading() as db:
        return req.page("centre/outcomes.html", found=results.several(db, req.site.name, list(map(str, ids))))
