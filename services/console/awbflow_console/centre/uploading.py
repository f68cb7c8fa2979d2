"""Routes for uploading files from the overview, and for following their outcomes."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse

from awbflow.db import results
from awbflow.domain.calibration import Channel
from awbflow.domain.ids import new_id
from awbflow.intake import Arrival, Intake
from awbflow.web.bodies import SentFile, file_in
from awbflow_console import paths
from awbflow_console.visits import Reviewer, Viewer

router = APIRouter(prefix=paths.SITE)
MOST_ASKED = 50


@dataclass(frozen=True)
class Received:
    id: str


async def _sent(desk: Reviewer, request: Request) -> AsyncIterator[SentFile]:
    async with file_in(request, desk.here.settings.limits.file_bytes) as sent:
        yield sent


@router.post("/upload")
def upload(
    desk: Reviewer,
    sent: Annotated[SentFile, Depends(_sent)],
    name: str = "",
    urgent: bool = False,
    key: Annotated[str, Query(max_length=100)] = "",
) -> Received:
    """Takes in a file. With the same `key`, one whose answer was lost can be sent again and arrive once."""
    source = f"{desk.name}/{key or new_id()}"
    arrival = Arrival(desk.site.name, Channel.CONSOLE, name, source, urgent=urgent, sender=desk.name, by=desk.actor)
    return Received(Intake(desk.ports, desk.here.settings.limits).receive(arrival, sent.content).submission_id)


@router.get("/outcomes")
def outcomes(desk: Viewer, ids: Annotated[list[UUID], Query(alias="id", max_length=MOST_ASKED)]) -> HTMLResponse:
    with desk.database.reading() as db:
        return desk.page("centre/outcomes.html", found=results.several(db, desk.site.name, list(map(str, ids))))
