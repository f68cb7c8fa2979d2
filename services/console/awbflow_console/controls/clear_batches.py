"""Routes for removing delivered batches' files. Only the batches that the preview has named can go."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form, Query, Response
from pydantic import AwareDatetime

from awbflow.domain.printing import KEPT_DAYS, MOST_DAYS
from awbflow.domain.wording import counted
from awbflow.retention import batch_cleanup
from awbflow_console import paths
from awbflow_console.auth import Supervisor

router = APIRouter(prefix=f"{paths.SITE}/controls/clear")


@router.get("")
def preview(
    req: Supervisor, days: Annotated[int, Query(ge=0, le=MOST_DAYS)] = KEPT_DAYS, after: AwareDatetime | None = None
) -> Response:
    with req.database.reading() as db:
        survey = batch_cleanup.plan(db, req.site.name, days, after)
    return req.page("controls/clear.html", survey=survey, days=days, most_days=MOST_DAYS, most=batch_cleanup.AT_A_TIME)


@router.post("")
def clear(
    req: Supervisor,
    days: Annotated[int, Form(ge=0, le=MOST_DAYS)],
    batch: Annotated[list[UUID], Form(max_length=batch_cleanup.AT_A_TIME)],
) -> Response:
    gone = batch_cleanup.clear(req.ports, req.site.name, days, list(map(str, batch)), req.actor)
    said = f"Removed the PDF and TIFF of {counted(len(gone), 'batch', 'batches')}."
    return req.redirect(req.at("/controls/clear", days=days), said)
