"""Builds digests of the cases that supervisors have not been notified of. None holds what a sender wrote."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from awbflow.actions import enqueue
from awbflow.actions.enqueue import Message
from awbflow.audit import store as audit
from awbflow.db import tables
from awbflow.db.database import upsert
from awbflow.db.tables import last_digests
from awbflow.decisions import cases, store as decisions
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import new_id, now
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.sites import Site
from awbflow.domain.targets import Feed
from awbflow_console import paths

MOST_NAMED = 20
_CASE = tables.cases.c


class Cause(StrEnum):
    ESCALATED = "escalated"
    QUARANTINED = "quarantined"
    OVERDUE = "overdue"


@dataclass(frozen=True)
class Case:
    submission_id: str
    cause: Cause
    reason: Reason
    urgent: bool
    opened_at: datetime
    url: str
    filed_pages: int = 0
    """How many of its pages are filed meanwhile."""

    @property
    def rank(self) -> tuple[bool, bool, datetime]:
        return not self.urgent, self.cause is not Cause.ESCALATED, self.opened_at


@dataclass(frozen=True)
class Digest:
    id: str
    site: str
    url: str
    counts: dict[Cause, int]
    cases: list[Case]
    """The most pressing of them."""


def is_due(db: Connection, site: Site) -> bool:
    """Whether a site has a digest to make. It only reads, so it holds up no writer."""
    if not (site.notifying.to or enqueue.webhooks(site, Feed.CASES)):
        return False
    last = db.scalar(select(last_digests.c.made_at).filter_by(site=site.name))
    return (last is None or last <= _quiet_since(site)) and db.execute(_unnotified(site).limit(1)).first() is not None


def build(db: Connection, site: Site, origin: str) -> Digest | None:
    """Makes a digest, and marks its cases as notified. None if there are none, or another replica has just made one."""
    # A case that is being decided is left for the next digest, should it still be open then.
    rows = db.execute(_unnotified(site).with_for_update(of=tables.cases, skip_locked=True)).all()
    if not (rows and _claim(db, site)):
        return None
    cases.mark_notified(db, [row.submission_id for row in rows])
    digest = _digest(site, origin, rows)
    digest = replace(digest, cases=[_with_filed_pages(db, one) for one in digest.cases])
    audit.record(db, site.name, SYSTEM, "notification.made", digest.id, **{one: digest.counts[one] for one in Cause})
    return digest


def for_a_test(site: Site, origin: str) -> Digest:
    return _digest(site, origin, [])


def queue_webhooks(db: Connection, site: Site, digest: Digest, kind: str = "cases.waiting") -> None:
    for target in enqueue.webhooks(site, Feed.CASES):
        enqueue.post(db, site, target, digest.id, kind, (), Message(kind, vars(digest)))


def _unnotified(site: Site) -> Select[Any]:
    """The cases due for a notification. One that waits for the list, or is parked, counts from the end of its wait."""
    rules, time, file = site.notifying, now(), tables.submissions.c

    def waited(minutes: int) -> Any:
        since = time - timedelta(minutes=minutes)
        return (_CASE.opened_at <= since) & (_CASE.waits_until.is_(None) | (_CASE.waits_until <= since))

    is_overdue = waited(rules.overdue_minutes) | (~_CASE.routine & waited(rules.urgent_overdue_minutes))
    is_quarantined = select(file.status == Status.QUARANTINED).where(file.id == _CASE.submission_id).scalar_subquery()
    about = _CASE["submission_id", "reason", "routine", "opened_at", "escalated_by"]
    query = select(*about, is_quarantined.label("is_quarantined")).where(_CASE.site == site.name)
    return query.where(
        _CASE.notified_at.is_(None), is_overdue | _CASE.escalated_by.is_not(None) | (waited(0) & is_quarantined)
    )


def _claim(db: Connection, site: Site) -> bool:
    turn = upsert(db, last_digests).values(site=site.name, made_at=now())
    is_old = last_digests.c.made_at <= _quiet_since(site)
    turn = turn.on_conflict_do_update(index_elements=["site"], set_={"made_at": now()}, where=is_old)
    return db.scalar(turn.returning(last_digests.c.site)) is not None


def _with_filed_pages(db: Connection, case: Case) -> Case:
    pages = {page for one in decisions.filed(db, case.submission_id) for page in one.pages}
    return replace(case, filed_pages=len(pages))


def _quiet_since(site: Site) -> datetime:
    return now() - timedelta(minutes=site.notifying.digest_minutes)


def _digest(site: Site, origin: str, rows: Sequence[Row[Any]]) -> Digest:
    def case(row: Row[Any]) -> Case:
        cause = Cause.ESCALATED if row.escalated_by else Cause.QUARANTINED if row.is_quarantined else Cause.OVERDUE
        url = origin + paths.at(site.name, f"/cases/{row.submission_id}")
        return Case(row.submission_id, cause, Reason(row.reason), not row.routine, row.opened_at, url)

    every = sorted(map(case, rows), key=lambda one: one.rank)
    counts = dict.fromkeys(Cause, 0) | Counter(one.cause for one in every)
    return Digest(new_id(), site.name, origin + paths.to("/review", site=site.name), counts, every[:MOST_NAMED])
