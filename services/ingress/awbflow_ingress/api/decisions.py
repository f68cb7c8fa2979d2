"""The routes by which another system sends a person's decision, or releases pages that were not printed."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError, model_validator

from awbflow.decisions import manual_review, results
from awbflow.decisions.results import Result
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.duplicates.screenings import Released
from awbflow.lists.parse import manual_entry
from awbflow.operations import duplicates, review
from awbflow.submissions import store as submissions
from awbflow.web.bodies import in_memory
from awbflow.web.erased import unless_erased
from awbflow_ingress.api import bodies, problems
from awbflow_ingress.api.auth import CallerKey, Manager
from awbflow_ingress.api.context import AppContext
from awbflow_ingress.api.results import NO_SUCH_SUBMISSION

router = APIRouter(tags=["Submissions"])
_MOST = 2000
_MOST_KB = 256
Page = Annotated[int, Field(ge=1)]
Pages = Annotated[
    list[Page] | None,
    Query(
        description="Only this page. Give it once for each. Without it, every repeat, or with none every blank page."
    ),
]


class Filed(BaseModel, extra="forbid"):
    awb: str
    pages: list[Page] = Field(
        [], max_length=_MOST, description="Without any, the other open pages, or if there are none the other filed."
    )


class Word(BaseModel, extra="forbid"):
    supersedes: int = Field(ge=1, description="The result's `version`. If that has changed, the answer is 409.")
    filings: list[Filed] = Field([], max_length=_MOST, description="An empty list, with nothing else, rejects it.")
    accept: bool = Field(False, description="File the open pages that are not named as is proposed.")
    left_out_pages: list[Page] = Field([], max_length=_MOST, description="Such as a fax cover.")
    not_printed_pages: list[Page] = Field([], max_length=_MOST, description="Kept without an AWB, as a statement is.")
    whole_file: bool = Field(
        False, description="A rejection, or a filing without pages, takes a case's filed pages too."
    )
    why: str | None = Field(None, max_length=2000, description="Needed to reject, to override the list, or to reverse.")

    @model_validator(mode="after")
    def _says_something(self) -> "Word":
        if not ("filings" in self.model_fields_set or self.accept or self.left_out_pages or self.not_printed_pages):
            raise ValueError("give filings, accept, left_out_pages or not_printed_pages")
        return self


@dataclass(frozen=True)
class Answer:
    awaits_approval: bool
    result: Result
    warnings: list[str]


def _existing_submission(app: AppContext, site: Manager, submission_id: UUID) -> str:
    with app.database.reading() as db:
        if submissions.exists(db, site.name, str(submission_id)):
            return str(submission_id)
    raise HTTPException(HTTPStatus.NOT_FOUND, NO_SUCH_SUBMISSION)


ExistingSubmission = Annotated[str, Depends(_existing_submission)]


async def _read_decision(request: Request, _: ExistingSubmission) -> Word:
    """Parses the body. FastAPI itself would read one of any size, and before it looks at the key."""
    too_large = HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A decision may be at most {_MOST_KB} KB.")
    body = await in_memory(request, _MOST_KB * 1024, too_large)
    try:
        return Word.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError([one | {"loc": ("body", *one["loc"])} for one in error.errors()[:10]]) from None


def _openapi_body() -> dict[str, Any]:
    schema = Word.model_json_schema()
    schema["properties"]["filings"]["items"] = schema.pop("$defs")["Filed"]
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


@router.post(
    "/v1/submissions/{submission_id}/release", summary="Release pages", responses=problems.responses_for(409, 410)
)
def release(app: AppContext, site: Manager, key: CallerKey, found: ExistingSubmission, page: Pages = None) -> Released:
    """Print repeats, blank pages or old covers after all. Asking twice prints them once."""
    erased, refused = unless_erased(app.database, site.name, found), problems.refused_as(HTTPStatus.CONFLICT)
    with erased, app.database.transaction() as db, refused:
        return duplicates.release(db, submissions.get(db, site.name, found), page, key.actor)


@router.post(
    "/v1/submissions/{submission_id}/decision",
    summary="Decide, refile or withdraw",
    responses={202: {"model": Answer, "description": "It waits for a second person."}}
    | problems.responses_for(409, 410)
    | bodies.PROBLEMS,
    openapi_extra=_openapi_body(),
)
def decide(
    app: AppContext,
    site: Manager,
    key: CallerKey,
    found: ExistingSubmission,
    word: Annotated[Word, Depends(_read_decision)],
    response: Response,
) -> Answer:
    """It supersedes the present decision, and what has gone out under that is corrected.

    Pages that it does not name stay as they are, open or filed, and nothing is printed again for them. `warnings` has
    any doubts, such as a page that shows another AWB, and says what becomes of other files that repeat its pages.
    """
    with unless_erased(app.database, site.name, found), app.database.transaction() as db:
        filings = tuple(Filing(manual_entry.number(one.awb, site), tuple(one.pages)) for one in word.filings)
        unfiled = tuple(word.left_out_pages), tuple(word.not_printed_pages)
        ruling = ManualDecision(word.supersedes, filings, word.why, *unfiled, word.accept, word.whole_file)
        try:
            decided = review.decide(db, site, found, ruling, key.actor)
        except manual_review.PartlyFiled as doubt:
            raise Refused(f"{doubt} Send whole_file for that, or else left_out_pages.") from None
        result = results.one(db, site.name, found)
    assert result
    response.status_code = HTTPStatus.ACCEPTED if decided.awaits_approval else HTTPStatus.OK
    return Answer(decided.awaits_approval, result, decided.warnings)
