"""The route that unlocks a PDF. Its password is used once, in the sandbox, and is neither stored nor logged."""

from uuid import UUID

from fastapi import APIRouter

from awbflow.db import cases, reviewing, submissions
from awbflow.derivatives import UNLOCKED, Derivatives
from awbflow.disk import scratch_file
from awbflow.domain.errors import BadDocument, Conflict, Refused
from awbflow.domain.outcomes import Reason, Status
from awbflow_console.fields import Secret
from awbflow_console.review.subjects import CASE, Done, open_case, submission_at
from awbflow_console.visits import Reviewer

router = APIRouter(prefix=CASE)


@router.post("/unlock")
def unlock(desk: Reviewer, submission_id: UUID, password: Secret) -> Done:
    """Stores an unlocked copy and retries the case. Render uses that copy whenever it meets these bytes again."""
    with desk.database.transaction() as db:
        case, submission = open_case(db, desk, submission_id), submission_at(db, desk, submission_id)
    if case.reason is not Reason.PASSWORD_PROTECTED or not (submission.sha256 and submission.original):
        raise Conflict("It is no locked PDF, so a password is of no use.")

    with scratch_file() as unlocked:
        try:
            with desk.ports.objects.open(submission.original) as original, desk.here.sandboxes.one() as sandbox:
                sandbox.run("unlock", type(None), {"password": password}, source=original, output=unlocked)
        except BadDocument as refused:
            if refused.reason is not Reason.PASSWORD_PROTECTED:
                raise
            with desk.database.transaction() as db:
                desk.record(db, "case.unlock_failed", submission.id)
            raise Refused("That password does not open it.") from None
        derivatives = Derivatives(desk.ports, submission.site, submission.sha256)
        derivatives.store({derivatives.key(UNLOCKED): unlocked})

    with desk.database.transaction() as db:
        open_case(db, desk, submission_id)
        twins = (cases.find(db, one.id) for one in submissions.twins_of(db, submission, [Status.QUARANTINED]))
        for one in (case, *(twin for twin in twins if twin and twin.reason is case.reason)):
            reviewing.retry(db, one.site, one.submission_id)
            cases.set_aside_to_reread(db, one.submission_id)
            desk.record(db, "case.unlocked", one.submission_id)
    return Done("Unlocked. It is being read, and comes back only if it still needs a person.")
