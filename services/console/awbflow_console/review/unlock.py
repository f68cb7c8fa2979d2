"""The route that unlocks a PDF. Its password is used once, in the sandbox, and is neither stored nor logged."""

from uuid import UUID

from fastapi import APIRouter

from awbflow.decisions import cases, manual_review
from awbflow.domain import file_kinds
from awbflow.domain.errors import BadDocument, Conflict, Refused
from awbflow.domain.outcomes import Reason, Status
from awbflow.infra.disk import scratch_file
from awbflow.submissions import store as submissions
from awbflow.submissions.derivatives import UNLOCKED, Derivatives
from awbflow_console.auth import Reviewer
from awbflow_console.fields import Secret
from awbflow_console.review.case_lookup import CASE, Done, get_submission, open_case

router = APIRouter(prefix=CASE)


@router.post("/unlock")
def unlock(req: Reviewer, submission_id: UUID, password: Secret) -> Done:
    """Stores an unlocked copy and retries the case. Render uses that copy whenever it meets these bytes again."""
    with req.database.transaction() as db:
        case, submission = open_case(db, req, submission_id), get_submission(db, req, submission_id)
    if case.reason is not Reason.PASSWORD_PROTECTED or not (submission.sha256 and submission.original):
        raise Conflict("It is no locked PDF, so a password is of no use.")

    with scratch_file() as unlocked:
        try:
            with req.ports.objects.open(submission.original) as original, req.app.sandboxes.one() as sandbox:
                if file_kinds.kind_of(original.read(file_kinds.HEAD_BYTES)) is not file_kinds.PDF:
                    raise Conflict("Only a PDF can be unlocked here. Save it without its password, and upload that.")
                sandbox.run("unlock", type(None), {"password": password}, source=original, output=unlocked)
        except BadDocument as refused:
            if refused.reason is not Reason.PASSWORD_PROTECTED:
                raise
            with req.database.transaction() as db:
                req.record(db, "case.unlock_failed", submission.id)
            raise Refused("That password does not open it.") from None
        derivatives = Derivatives(req.ports, submission.site, submission.sha256)
        derivatives.store({derivatives.key(UNLOCKED): unlocked})

    with req.database.transaction() as db:
        open_case(db, req, submission_id)
        twins = (cases.find(db, one.id) for one in submissions.twins_of(db, submission, [Status.QUARANTINED]))
        for one in (case, *(twin for twin in twins if twin and twin.reason is case.reason)):
            manual_review.retry(db, one.site, one.submission_id)
            cases.hide_while_rereading(db, one.submission_id)
            req.record(db, "case.unlocked", one.submission_id)
    return Done("Unlocked. It is being read, and comes back only if it still needs a person.")
