"""What the case routes share: looking up their submission or case, and their reply."""

from dataclasses import dataclass
from http import HTTPStatus
from uuid import UUID

from fastapi import HTTPException
from sqlalchemy import Connection

from awbflow.decisions import cases
from awbflow.decisions.cases import Case
from awbflow.domain.errors import Conflict, Erased
from awbflow.domain.outcomes import Status
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission
from awbflow_console import paths
from awbflow_console.auth import SiteRequest

CASE = paths.SITE + "/cases/{submission_id}"


@dataclass(frozen=True)
class Done:
    said: str
    stays: bool = False
    """The person has more to do here, and does not go on to the next case."""
    warns: bool = False


def get_submission(db: Connection, req: SiteRequest, submission_id: UUID, *, lock: bool = False) -> Submission:
    """The submission, unless it is erased. Lock it to store a person's words, so that an erasure cannot miss them."""
    if (submission := get_even_if_erased(db, req, submission_id, lock=lock)).status == Status.ERASED:
        raise Erased
    return submission


def get_even_if_erased(db: Connection, req: SiteRequest, submission: UUID | str, *, lock: bool = False) -> Submission:
    if not submissions.exists(db, req.site.name, str(submission)):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return submissions.get(db, req.site.name, str(submission), lock=lock)


def open_case(db: Connection, req: SiteRequest, submission_id: UUID, *, if_free: bool = True) -> Case:
    """The submission's open case. The submission is locked first, as deciding does."""
    submission = get_submission(db, req, submission_id, lock=True)
    if if_free:
        cases.check_free_for(db, submission.id, req.actor, None)
    if (case := cases.find(db, submission.id)) is None:
        raise Conflict("This case has been settled meanwhile.")
    return case
