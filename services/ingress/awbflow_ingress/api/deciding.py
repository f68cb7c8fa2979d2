"""A person's decision, made through another system."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from awbflow.db import results, reviewing, submissions
from awbflow.db.results import Result
from awbflow.domain.decisions import Filing
from awbflow.domain.rulings import Ruling
from awbflow.listfile import typed
from awbflow_ingress.api import problems
from awbflow_ingress.api.callers import CallersKey, Manager
from awbflow_ingress.api.context import Here

router = APIRouter(tags=["Submissions"])
_MOST = 2000


class Filed(BaseModel, extra="forbid"):
    awb: str
    pages: list[Annotated[int, Field(ge=1)]] = Field(
        [], max_length=_MOST, description="Without any, all that are left."
    )


class Word(BaseModel, extra="forbid"):
    supersedes: int = Field(ge=1, description="The result's `version`. If that has changed, the answer is 409.")
    filings: list[Filed] = Field(max_length=_MOST, description="Every page must be in one. With none, it is rejected.")
    why: str | None = Field(None, max_length=2000, description="Needed to reject, to override the list, or to reverse.")


@dataclass(frozen=True)
class Answer:
    awaits_approval: bool
    result: Result


@router.post(
    "/v1/submissions/{submission_id}/decision",
    summary="Decide, refile or withdraw",
    responses={202: {"model": Answer, "description": "It waits for a second person."}}
    | problems.described(400, 409, 413),
)
def decide(here: Here, site: Manager, key: CallersKey, submission_id: UUID, word: Word, response: Response) -> Answer:
    """It supersedes the present decision, and what has gone out under that is corrected."""
    with here.database.transaction() as db:
        if not submissions.exists(db, site.name, str(submission_id)):
            raise HTTPException(HTTPStatus.NOT_FOUND, "This site has no such submission.")
        filings = tuple(Filing(typed.number(one.awb, site), tuple(one.pages)) for one in word.filings)
        ruling = Ruling(word.supersedes, filings, word.why)
        waits = isinstance(
            reviewing.decide(db, site.name, str(submission_id), ruling, f"key {key.id}"), reviewing.Approval
        )
        result = results.one(db, site.name, str(submission_id))
    assert result
    response.status_code = HTTPStatus.ACCEPTED if waits else HTTPStatus.OK
    return Answer(waits, result)
