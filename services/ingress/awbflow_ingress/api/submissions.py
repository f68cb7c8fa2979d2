"""The route that takes a whole file in one request."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Response

from awbflow.domain.channels import Channel
from awbflow.domain.ids import new_id
from awbflow.domain.outcomes import Status
from awbflow.operations.intake import Arrival
from awbflow.submissions import store as submissions
from awbflow_ingress.api import bodies
from awbflow_ingress.api.auth import CallerKey, NewSender
from awbflow_ingress.api.bodies import Sent
from awbflow_ingress.api.context import AppContext
from awbflow_ingress.api.idempotency import receive_once
from awbflow_ingress.api.parameters import IdempotencyKey, Traceparent, is_urgent

router = APIRouter(tags=["Submissions"])
_HEADERS = {
    "Location": {"description": "Where its result is.", "schema": {"type": "string"}},
    "Idempotent-Replayed": {"description": "`true` if it had been received before.", "schema": {"type": "string"}},
}


@dataclass(frozen=True)
class Received:
    id: str
    status: str


@router.post(
    "/v1/submissions",
    summary="Submit a file",
    status_code=HTTPStatus.ACCEPTED,
    response_description="It is stored, and will get an outcome.",
    responses={202: {"headers": _HEADERS}, **bodies.PROBLEMS},
    openapi_extra=bodies.openapi_body(urgent={"type": "boolean", "default": False}, awb={"type": "string"}),
)
def submit(
    app: AppContext,
    site: NewSender,
    caller: CallerKey,
    key: IdempotencyKey,
    traceparent: Traceparent,
    sent: Sent,
    response: Response,
    name: Annotated[str | None, Query(description="The file's name, in place of any that a form gives.")] = None,
    urgent: Annotated[bool, Query(description="It goes ahead of files that are not.")] = False,
    awb: Annotated[
        str | None, Query(description="The AWB that it belongs to, unless its pages speak against it.")
    ] = None,
) -> Received:
    """Send a document, ZIP file or mail, as the form field `file` or as the body itself.

    Without an `Idempotency-Key`, the same bytes sent again are a new submission.
    """
    urgent |= is_urgent(sent.fields.get("urgent"))
    awb = app.intake.given_awb(site.name, awb or sent.fields.get("awb"))
    arrival = Arrival(
        site.name, Channel.HTTP, name or sent.name or "", new_id(), traceparent, urgent=urgent, by=caller.actor, awb=awb
    )
    receipt = receive_once(app.intake, arrival, sent.content, key)
    response.headers["Location"] = f"/v1/submissions/{receipt.submission_id}"
    if receipt.is_new:
        return Received(receipt.submission_id, Status.PENDING)
    response.headers["Idempotent-Replayed"] = "true"
    with app.database.reading() as db:
        return Received(receipt.submission_id, submissions.get(db, site.name, receipt.submission_id).status)
