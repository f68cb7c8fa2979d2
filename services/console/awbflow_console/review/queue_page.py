"""Routes for the review queue's page, and for claiming the next case."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Annotated, Literal
from uuid import UUID

import msgspec
from fastapi import APIRouter, Form, HTTPException, Response

from awbflow.domain.errors import Refused
from awbflow.domain.roles import Role
from awbflow.sites import store as sites
from awbflow_console import paths
from awbflow_console.auth import SignedIn, UserRequest
from awbflow_console.review import queue
from awbflow_console.review.filters import Filtered, Filters

router = APIRouter(prefix="/review")
Tab = Literal["queue", "waiting", "approvals"]
_MOST_SKIPPED = 500


@router.get("")
def queue_page(req: SignedIn, filters: Filtered, tab: Tab = "queue", after: str = "") -> Response:
    if not req.roles:
        return req.redirect(paths.to("/"))
    wanted = filters.wanted(req, Role.VIEWER)
    with req.database.reading() as db:
        if tab == "approvals":
            rows: list[queue.Row] | list[queue.ApprovalRequest] = queue.approval_requests(db, wanted.sites)
        else:
            rows = queue.page(db, wanted, _parse_cursor(after) if after else None, waiting=tab == "waiting")
        cases = [row for row in rows if isinstance(row, queue.Row)]
        partly_open, further_reasons = queue.partly_open(db, cases), queue.further_reasons_of(db, cases)
        counts, reasons = queue.counts(db, wanted), queue.reasons(db, wanted.sites)
        owners = {name: sites.get(db, name) for name in {row.site for row in rows}}
    last = rows[queue.PAGE - 1] if len(rows) > queue.PAGE else None
    return req.page(
        "review/queue.html",
        tab=tab.title(),
        chosen=filters.query,
        rows=rows[: queue.PAGE],
        owners=owners,
        partly_open=partly_open,
        further_reasons=further_reasons,
        is_first=not after,
        has_more=last is not None,
        later=msgspec.json.encode(last.place).decode() if isinstance(last, queue.Row) else None,
        counts=dict(zip(("Queue", "Waiting", "Approvals"), map(_capped_count, counts), strict=True)),
        reasons=sorted({*reasons, *filter(None, [wanted.reason])}),
        may_review=bool(filters.wanted(req, Role.REVIEWER).sites),
    )


@router.post("/start")
def start(req: SignedIn, filters: Filtered) -> Response:
    if found := _claim(req, filters, []):
        return req.redirect(str(found["screen"]))
    return req.redirect(paths.to("/review", **filters.query), "No case is free for you at the moment.")


@router.post("/next")
def next_case(
    req: SignedIn, filters: Filtered, skipped: Annotated[list[UUID] | None, Form(max_length=_MOST_SKIPPED)] = None
) -> dict[str, str | int]:
    """Claims the next case, so that each reviewer loads another one ahead. With none free, the answer is empty."""
    return _claim(req, filters, [str(one) for one in skipped or ()])


def _claim(req: UserRequest, filters: Filters, skipped: list[str]) -> dict[str, str | int]:
    wanted = filters.wanted(req, Role.REVIEWER)
    if not wanted.sites:
        raise HTTPException(HTTPStatus.FORBIDDEN, "This needs the reviewer role. Ask an administrator.")
    supervised = filters.wanted(req, Role.SUPERVISOR).sites
    with req.database.transaction() as db:
        if (found := queue.claim_next(db, wanted, skipped, supervised)) is None:
            return {}
    site, submission_id, claim = found
    path = f"/cases/{submission_id}"
    screen = paths.at(site, path, **filters.query)
    return {"id": submission_id, "path": paths.at(site, path), "screen": screen, "claim": claim.version}


def _parse_cursor(text: str) -> queue.Cursor:
    try:
        routine, opened_at, submission_id = msgspec.json.decode(text, type=tuple[bool, datetime, UUID])
        return routine, opened_at.astimezone(UTC), str(submission_id)
    except (ValueError, OverflowError):
        raise Refused("That is no place in the queue. Start from its first page.") from None


def _capped_count(count: int) -> str:
    return f"{min(count, queue.MOST_COUNTED):,}{'+' * (count > queue.MOST_COUNTED)}" if count else ""
