"""The route that releases pages which are held as repeats."""

from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from awbflow.duplicates.screenings import Released
from awbflow.operations import duplicates
from awbflow.submissions import store as submissions
from awbflow.web.erased import unless_erased
from awbflow_ingress.api import problems
from awbflow_ingress.api.auth import CallerKey, Manager
from awbflow_ingress.api.context import AppContext

router = APIRouter(tags=["Submissions"])
Pages = Annotated[
    list[Annotated[int, Field(ge=1)]] | None,
    Query(description="Only this page. Give it once for each. Without it, every held page."),
]


@router.post(
    "/v1/submissions/{submission_id}/release", summary="Release repeats", responses=problems.responses_for(409, 410)
)
def release(app: AppContext, site: Manager, key: CallerKey, submission_id: UUID, page: Pages = None) -> Released:
    """Print pages that were held as repeats after all. Asking twice prints them once."""
    with unless_erased(app.database, site.name, str(submission_id)), app.database.transaction() as db:
        if not submissions.exists(db, site.name, str(submission_id)):
            raise HTTPException(HTTPStatus.NOT_FOUND, "This site has no such submission.")
        with problems.refused_as(HTTPStatus.CONFLICT):
            return duplicates.release(db, submissions.get(db, site.name, str(submission_id)), page, key.actor)
