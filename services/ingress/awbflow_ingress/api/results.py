"""Routes that search submissions, and give a result or its lineage."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from awbflow.decisions import lineage, results
from awbflow.decisions.lineage import Lineage
from awbflow.decisions.results import Result, Search
from awbflow.domain.errors import Erased
from awbflow.domain.outcomes import Status
from awbflow.submissions import mail_texts, shipment_search, store as submissions
from awbflow.submissions.mail_texts import ShownMail
from awbflow.web import downloads
from awbflow.web.erased import unless_erased
from awbflow.web.not_found import or_404
from awbflow_ingress.api.auth import CallerKey, Reader
from awbflow_ingress.api.context import AppContext

router = APIRouter(prefix="/v1/submissions", tags=["Submissions"])
NO_SUCH_SUBMISSION = "This site has no such submission."


def _time(text: str) -> datetime:
    try:
        # A bare + arrives as a space.
        time = datetime.fromisoformat(re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d)", r"\1+", text))
        if time.tzinfo:
            return time.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError("give a time with its zone, such as 2026-03-01T08:00:00Z")


def _awb(text: str) -> str:
    if not (awb := shipment_search.whole_number(text)):
        raise ValueError("give a whole number, such as 794627639561")
    return awb


Time = Annotated[datetime, BeforeValidator(_time)]


class Wanted(BaseModel, extra="forbid"):  # a misspelt filter must not find everything
    awb: Annotated[str, AfterValidator(_awb)] | None = Field(
        None, description="Filed under this number, or in review with it."
    )
    status: Status | None = None
    since: Time | None = Field(None, alias="from", description="Received at this time or later.")
    until: Time | None = Field(None, alias="to", description="Received before this time.")
    parent: UUID | None = Field(None, description="Members of this container.")
    limit: int = Field(100, ge=1, le=500, description="The most on a page.")
    cursor: str | None = Field(None, pattern=r"^[0-9A-Za-z_-]+$", description="The previous page's `next_cursor`.")


@dataclass(frozen=True)
class Page:
    items: list[Result]
    next_cursor: str | None


@dataclass(frozen=True)
class Mails:
    items: list[ShownMail]


@router.get("", summary="Search submissions", response_description="A page of results.")
def search(app: AppContext, site: Reader, wanted: Annotated[Wanted, Query()]) -> Page:
    """Those that fit every filter, newest first. Files that arrive meanwhile shift no later page."""
    parent = str(wanted.parent) if wanted.parent else None
    asked = Search(wanted.awb, wanted.status, wanted.since, wanted.until, parent)
    with app.database.reading() as db:
        found = results.newest(db, site.name, asked, wanted.limit + 1, after=wanted.cursor)
    items = found[: wanted.limit]
    return Page(items, items[-1].id if len(found) > len(items) else None)


@router.get("/{submission_id}", summary="Get a result", response_description="Its line of results.jsonl.")
def get_result(app: AppContext, site: Reader, submission_id: UUID) -> Result:
    """What has become of a submission so far. Of one that is `erased`, only its id, channel and time are left."""
    with app.database.reading() as db:
        return or_404(results.one(db, site.name, str(submission_id)), NO_SUCH_SUBMISSION)


@router.get("/{submission_id}/lineage", summary="Trace a submission", response_description="Its result and history.")
def get_lineage(app: AppContext, site: Reader, submission_id: UUID) -> Lineage:
    """Where it came from, each decision with what it rests on, what it repeats, and where it went."""
    wanted = site.name, str(submission_id)
    with suppress(Erased), unless_erased(app.database, *wanted), app.database.reading() as db:
        return or_404(lineage.of(db, *wanted), NO_SUCH_SUBMISSION)
    with app.database.reading() as db:  # the first look may have seen some of it from before the erasure
        return or_404(lineage.of(db, *wanted), NO_SUCH_SUBMISSION)


@router.get("/{submission_id}/mail", summary="Get a mail's text", response_description="The mails, outermost first.")
def get_mail(app: AppContext, site: Reader, key: CallerKey, submission_id: UUID) -> Mails:
    """The text of the mail that a submission is or came in, printed or not, with that of any that forwarded it."""
    wanted = site.name, str(submission_id)
    with unless_erased(app.database, *wanted):
        with app.database.reading() as db:
            or_404(submissions.exists(db, *wanted) or None, NO_SUCH_SUBMISSION)
        if mails := mail_texts.shown_with(app.intake.ports, site.name, [str(submission_id)]):
            downloads.record(app.database, site.name, key.actor, "mail text", {one.submission for one in mails})
        return Mails(mails)
