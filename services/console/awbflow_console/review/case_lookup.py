"""What the case routes share: looking up their submission or case, and their reply."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from fastapi import HTTPException, Query
from sqlalchemy import Connection

from awbflow.decisions import cases, manual_review
from awbflow.decisions.cases import Case
from awbflow.domain.errors import Conflict, Erased
from awbflow.domain.manual_decisions import pages_in
from awbflow.domain.outcomes import Status
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow_console import paths
from awbflow_console.auth import SiteRequest

CASE = paths.SITE + "/cases/{submission_id}"
PageRanges = Annotated[str, Query(min_length=1, max_length=20_000)]


@dataclass(frozen=True)
class Done:
    said: str
    stays: bool = False
    """The person has more to do here, and does not go on to the next case."""
    warns: bool = False
    is_decided: bool = False
    """The screen's half-made split has been used, and can be forgotten."""


def get_submission(db: Connection, req: SiteRequest, submission_id: UUID, *, lock: bool = False) -> Submission:
    """The submission, unless it is erased. Lock it to store a person's words, so that an erasure cannot miss them."""
    if (submission := get_even_if_erased(db, req, submission_id, lock=lock)).status == Status.ERASED:
        raise Erased
    return submission


def get_even_if_erased(db: Connection, req: SiteRequest, submission: UUID | str, *, lock: bool = False) -> Submission:
    if not submissions.exists(db, req.site.name, str(submission)):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return submissions.get(db, req.site.name, str(submission), lock=lock)


def clean_pages(
    db: Connection, req: SiteRequest, submission_id: UUID, ranges: str
) -> tuple[Submission, str, tuple[int, ...]]:
    """The submission, the key of its clean copy, and its pages in ranges such as 1-3, 7."""
    submission = get_submission(db, req, submission_id)
    clean = manual_review.clean_key_of(db, submission.id) if submission.pages else None
    if not (clean and (pages := pages_in(ranges, submission.pages or 0))):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return submission, clean, pages


def open_case(db: Connection, req: SiteRequest, submission_id: UUID, *, if_free: bool = True) -> Case:
    """The submission's open case. The submission is locked first, as deciding does."""
    submission = get_submission(db, req, submission_id, lock=True)
    if if_free:
        cases.check_free_for(db, submission.id, req.actor, None)
    if (case := cases.find(db, submission.id)) is None:
        raise Conflict("This case has been settled meanwhile.")
    return case
