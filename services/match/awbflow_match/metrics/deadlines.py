"""Finds which submissions, cases and actions due in a time range met their SLO. Each query reads only that range."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, ScalarSelect, func, select

from awbflow.db.tables import actions, decisions, submissions
from awbflow.domain.actions import Kind
from awbflow.domain.outcomes import HELD, Status
from awbflow.domain.slos import DECISION, DELIVERY, REVIEW, is_decided_well

_CLOCKS_DIFFER_BY = timedelta(minutes=1)


@dataclass(frozen=True)
class Span:
    start: datetime
    end: datetime

    def earlier(self, by: timedelta) -> "Span":
        return Span(self.start - by, self.end - by)

    def holds(self, time: ColumnElement[datetime]) -> ColumnElement[bool]:
        return (time >= self.start) & (time < self.end)


def submissions_due(db: Connection, site: str, span: Span) -> Iterator[bool]:
    """Whether each submission was decided well and in time.

    A container that is opened in time leaves its place to its members. One that is not counts once, as bad.
    An erased file has lost its decisions, so it cannot be judged.
    """
    own = submissions.c
    when, what, why = (_first_decision(own.id, column) for column in ("decided_at", "status", "reason"))
    query = select(own.received_at, when, what, why, _first_decision(own.parent_id, "decided_at"))
    query = query.where(own.site == site, span.earlier(DECISION.within).holds(own.received_at))
    query = query.where(own.status != Status.ERASED)
    for received_at, decided_at, status, reason, unpacked_at in db.execute(query):
        is_good = is_decided_well(received_at, decided_at, reason)
        existed_in_time = unpacked_at is None or DECISION.is_met(received_at, unpacked_at)
        if existed_in_time and not (is_good and status == Status.EXPANDED):
            yield is_good


def cases_due(db: Connection, site: str, span: Span) -> Iterator[bool]:
    """Whether each case closed in time. It opens with a decision that holds its file, and lasts while later ones do."""
    own, other = decisions.c, decisions.alias().c
    same_file = other.submission_id == own.submission_id
    before = select(other.status).where(same_file, other.version == own.version - 1).scalar_subquery()
    closed = select(other.decided_at).where(same_file, other.version > own.version, other.status.not_in(HELD))
    query = select(own.decided_at, before, closed.order_by(other.version).limit(1).scalar_subquery())
    query = query.where(own.site == site, span.earlier(REVIEW.within).holds(own.decided_at), own.status.in_(HELD))
    return (REVIEW.is_met(opened, closed_at) for opened, was, closed_at in db.execute(query) if was not in HELD)


def actions_due(db: Connection, span: Span) -> Iterator[tuple[str, bool]]:
    """Each action's site, and whether it was on time. Not the day's workbook and list, which wait on purpose."""
    own, made = actions.c, span.earlier(DELIVERY.within)
    first, last = (_number_at(db, time) for time in (made.start - _CLOCKS_DIFFER_BY, made.end + _CLOCKS_DIFFER_BY))
    query = select(own.site, own.created_at, own.done_at).where(own.number.between(first, last))
    rows = db.execute(query.where(made.holds(own.created_at), own.kind != Kind.REFRESH))
    return ((site, DELIVERY.is_met(created_at, done_at)) for site, created_at, done_at in rows)


def _first_decision(submission_id: ColumnElement[str], column: str) -> ScalarSelect[Any]:
    query = select(decisions.c[column]).where(decisions.c.submission_id == submission_id, decisions.c.version == 1)
    return query.scalar_subquery()


def _number_at(db: Connection, time: datetime) -> int:
    """Bisects for the first action number at a time. Some twenty look-ups by key spare every insert an index."""

    def is_reached(number: int) -> bool:
        query = select(actions.c.created_at).where(actions.c.number >= number).order_by(actions.c.number).limit(1)
        created_at = db.scalar(query)
        return created_at is None or created_at >= time

    return bisect_left(range((db.scalar(select(func.max(actions.c.number))) or 0) + 1), True, key=is_reached)
