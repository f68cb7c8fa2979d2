"""Queries on the review queue: urgent cases first, and then the oldest."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Select, func, select, true, tuple_

from awbflow.db.tables import approvals, cases, further_reasons, submissions
from awbflow.decisions import case_documents, cases as leases
from awbflow.decisions.cases import Case, Claim
from awbflow.decisions.manual_review import Approval
from awbflow.domain.decisions import Disposition
from awbflow.domain.dispositions import open_pages, pages_of
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason

PAGE = 50
MOST_COUNTED = 5000
Cursor = tuple[bool, datetime, str]
"""Of a case in the queue. It outlasts the case, so a later page can be asked for while people work."""
_ORDER = cases.c.routine, cases.c.opened_at, cases.c.submission_id
_IS_ESCALATED = cases.c.escalated_by.is_not(None)
_ABOUT = submissions.c["name", "sender", "channel", "pages"]
_IS_CURRENT = (submissions.c.id == approvals.c.submission_id) & (
    submissions.c.version == approvals.c.ruling["supersedes"].as_integer()
)


class Only(StrEnum):
    MINE = "mine"
    ESCALATED = "escalated"


@dataclass(frozen=True)
class QueueFilter:
    sites: Sequence[str]
    by: str = ""
    """Whose queue it is."""
    reason: Reason | None = None
    only: Only | None = None


@dataclass(frozen=True)
class Row(Case):
    name: str
    sender: str | None
    channel: str
    pages: int | None

    @property
    def place(self) -> Cursor:
        return self.routine, self.opened_at, self.submission_id


@dataclass(frozen=True)
class ApprovalRequest(Approval):
    site: str
    name: str


def page(db: Connection, wanted: QueueFilter, after: Cursor | None = None, *, waiting: bool = False) -> list[Row]:
    """A page of cases, and one more if there is a next page."""
    found = _cases(wanted, waiting=waiting).where(tuple_(*_ORDER) > after if after else true())
    first = found.order_by(*_ORDER).limit(PAGE + 1).subquery()
    query = select(first, *_ABOUT).join(submissions, submissions.c.id == first.c.submission_id)
    return sorted(msgspec.convert(db.execute(query).all(), list[Row], from_attributes=True), key=lambda row: row.place)


def partly_open(db: Connection, rows: Sequence[Row]) -> dict[str, int]:
    """How many pages are open, for each of these cases whose other pages are not merely blanks and covers."""
    cut = case_documents.of(db, cases.c.submission_id.in_([row.submission_id for row in rows]))
    settled = (Disposition.FILED, Disposition.LEFT_OUT, Disposition.NOT_PRINTED, Disposition.ERASED)
    return {case: len(open_pages(documents)) for case, documents in cut.items() if pages_of(documents, *settled)}


def further_reasons_of(db: Connection, rows: Sequence[Row]) -> dict[str, list[Reason]]:
    found = defaultdict(list)
    theirs = further_reasons.c.submission_id.in_([row.submission_id for row in rows])
    for row in db.execute(select(further_reasons).where(theirs).order_by(further_reasons.c.reason)):
        found[row.submission_id].append(Reason(row.reason))
    return found


def claim_next(
    db: Connection, wanted: QueueFilter, skipped: Collection[str] = (), supervised: Collection[str] = ()
) -> tuple[str, str, Claim] | None:
    """The site, id and lease of the first case that is free for this person. An escalated one is for a supervisor."""
    is_theirs = cases.c.assignee == wanted.by
    is_anyones = ~_IS_ESCALATED | cases.c.site.in_(supervised)
    free = _cases(wanted).where(leases.is_unclaimed(), cases.c.submission_id.not_in(skipped))
    free = free.where(is_theirs | (cases.c.assignee.is_(None) & is_anyones))
    case = db.execute(free.order_by(*_ORDER).limit(1).with_for_update(skip_locked=True, of=cases)).first()
    claim = leases.claim(db, case.submission_id, wanted.by) if case else None
    return (case.site, case.submission_id, claim) if case and claim else None


def approval_requests(db: Connection, sites: Sequence[str]) -> list[ApprovalRequest]:
    """The decisions that wait for a second person, oldest first, and as many as `page` gives."""
    query = _pending_approvals(sites).add_columns(*approvals.c["site", "ruling", "weighty", "asked_by", "asked_at"])
    rows = db.execute(query.add_columns(submissions.c.name).order_by(approvals.c.asked_at).limit(PAGE + 1)).all()
    return msgspec.convert(rows, list[ApprovalRequest], from_attributes=True)


def counts(db: Connection, wanted: QueueFilter) -> list[int]:
    """Counts the queue, the waiting cases and the approval requests, each up to one more than `MOST_COUNTED`."""
    each = _cases(wanted), _cases(wanted, waiting=True), _pending_approvals(wanted.sites)
    return [db.scalar(select(func.count()).select_from(one.limit(MOST_COUNTED + 1).subquery())) or 0 for one in each]


def reasons(db: Connection, sites: Sequence[str]) -> list[Reason]:
    """The reasons that some case has, by one step down the index for each, and no pass over the table."""
    first, further = (select(table.c.reason).where(table.c.site.in_(sites)) for table in (cases, further_reasons))
    has = (first.filter_by(reason=one).exists() | further.filter_by(reason=one).exists() for one in Reason)
    found = db.execute(select(*has)).one()
    return [reason for reason, is_found in zip(Reason, found, strict=True) if is_found]


def _cases(wanted: QueueFilter, *, waiting: bool = False) -> Select[Any]:
    waits = cases.c.waits_until > now()
    conditions: list[ColumnElement[bool]] = [
        cases.c.site.in_(wanted.sites),
        waits if waiting else cases.c.waits_until.is_(None) | ~waits,
        cases.c.submission_id.not_in(_pending_approvals(wanted.sites)),
    ]
    if wanted.reason:
        conditions.append(leases.has_reason(wanted.sites, wanted.reason))
    if wanted.only:
        conditions.append(cases.c.assignee == wanted.by if wanted.only is Only.MINE else _IS_ESCALATED)
    return select(cases).where(*conditions)


def _pending_approvals(sites: Sequence[str]) -> Select[Any]:
    """The approval requests, without those that a later decision has overtaken."""
    return select(approvals.c.submission_id).join(submissions, _IS_CURRENT).where(approvals.c.site.in_(sites))
