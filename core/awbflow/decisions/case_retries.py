"""Retries many cases. A request only queues them, and match then sends them on a few at a time.

Each few wait for the next tick, so that new files are not held up behind old cases. A case whose file still lies in a
hot folder's SET_ASIDE waits for that folder's watcher instead.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Select, and_, delete, func, select

from awbflow.db import tables
from awbflow.db.database import Database, upsert
from awbflow.db.tables import approvals, cases, retries, submissions
from awbflow.decisions import case_documents, manual_review, store as decisions
from awbflow.decisions.cases import has_reason, is_unclaimed
from awbflow.domain import dispositions
from awbflow.domain.channels import Channel
from awbflow.domain.errors import Locked, Refused
from awbflow.domain.ids import now
from awbflow.domain.outcomes import ONLY_A_PERSON_RELEASES, Reason, Status
from awbflow.domain.priorities import Priority
from awbflow.domain.sites import Site

_CASES_PER_TICK = 100
_LOOKS_FINAL = cases.c.reason.in_(ONLY_A_PERSON_RELEASES)
_FILE, _DECISION = submissions.c, tables.decisions.c
_IS_SET_ASIDE = and_(_FILE.sha256.is_(None), _FILE.channel == Channel.FOLDER, _FILE.parent_id.is_(None))
_QUEUED = select(retries.c.submission_id).join(submissions)


@dataclass(frozen=True)
class Queued:
    """How many of the chosen cases will be retried, and how many cannot be."""

    retried: int
    set_aside: int
    """Of those that are retried, the files that must first be fetched from SET_ASIDE."""
    for_a_person: int
    not_stored: int


def could_change(db: Connection, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Whether one of the cases that meet the conditions has an open page that the system may still decide."""
    cut = case_documents.of(db, _LOOKS_FINAL, *conditions)
    mixed = [case for case, documents in cut.items() if not dispositions.is_final(Status.NEEDS_REVIEW, documents)]
    return and_(*conditions, ~_LOOKS_FINAL | cases.c.submission_id.in_(mixed))


def queue(db: Connection, site: Site, reasons: Collection[Reason] = ()) -> Queued:
    """Queues the site's cases whose outcome could change: all, or those with one of these reasons."""
    chosen = [cases.c.site == site.name]
    if reasons:
        chosen.append(has_reason([site.name], *reasons))
    is_open = could_change(db, *chosen)
    is_at_hand = _FILE.original.is_not(None) | _FILE.pages.is_not(None) | (_IS_SET_ASIDE & bool(site.hot_folders))
    theirs = select(cases.c.submission_id, cases.c.site).join(submissions).where(is_open, is_at_hand)
    db.execute(upsert(db, retries).from_select(["submission_id", "site"], theirs).on_conflict_do_nothing())
    kinds = is_open & is_at_hand, is_open & is_at_hand & _IS_SET_ASIDE, ~is_open, is_open & ~is_at_hand
    counts = select(*(func.count().filter(kind) for kind in kinds)).select_from(cases.join(submissions))
    return Queued(*map(int, db.execute(counts.where(*chosen)).one()))


def is_any_ready(db: Connection) -> bool:
    return db.scalar(_QUEUED.where(~_IS_SET_ASIDE).limit(1)) is not None


def send_some(database: Database, logic: str) -> None:
    """Retries a few queued cases, but none that someone has open or has asked a second person about.

    One that was read to the end, and decided by today's `logic`, is only decided again. Any other is read again.
    """
    with database.reading() as db:
        some = db.execute(_QUEUED.add_columns(retries.c.site).where(~_IS_SET_ASIDE).limit(_CASES_PER_TICK)).all()
    for site in {row.site for row in some}:
        with suppress(Locked), database.transaction() as db:  # the other sites go on
            _send(db, [row.submission_id for row in some if row.site == site], logic)


def _send(db: Connection, some: Collection[str], logic: str) -> None:
    ours = db.scalars(delete(retries).where(retries.c.submission_id.in_(some)).returning(retries.c.submission_id))
    read = []
    for case in db.execute(_free_cases().where(could_change(db, cases.c.submission_id.in_(ours.all())))).all():
        is_read = case.status == Status.NEEDS_REVIEW and case.reason != Reason.PROCESSING_INCOMPLETE
        if is_read and case.pins["observations"] and (case.pins["logic"] == logic or not case.original):
            read.append(case.id)
        else:
            with suppress(Refused):  # it has been decided meanwhile
                manual_review.retry(db, case.site, case.id, priority=Priority.BULK)
    decisions.decide_again(db, read, Priority.BULK)


def waiting_for(db: Connection, reason: Reason) -> list[tuple[str, str]]:
    """The site and id of a few cases with that reason, which are not already being read again."""
    is_due = cases.c.waits_until.is_(None) | (cases.c.waits_until < now())
    theirs = cases.c.site.in_(select(tables.sites.c.name)), cases.c.reason == reason
    query = select(cases.c.site, cases.c.submission_id).join(submissions).where(*theirs, is_due)
    return [(site, case) for site, case in db.execute(query.where(_FILE.original.is_not(None)).limit(_CASES_PER_TICK))]


def set_aside(db: Connection) -> list[tuple[str, str]]:
    """The site and id of the queued cases whose files are to be fetched from SET_ASIDE."""
    query = _QUEUED.with_only_columns(retries.c.site, retries.c.submission_id).where(_IS_SET_ASIDE)
    return [(row.site, row.submission_id) for row in db.execute(query)]


def forget(db: Connection, submission_id: str) -> None:
    db.execute(delete(retries).filter_by(submission_id=submission_id))


def _free_cases() -> Select[tuple[object, ...]]:
    is_current = (_DECISION.submission_id == _FILE.id) & (_DECISION.version == _FILE.version)
    is_asked_about = select(approvals).filter_by(submission_id=cases.c.submission_id).exists()
    query = select(*_FILE["id", "site", "status", "original"], cases.c.reason, _DECISION.pins)
    joined = cases.join(submissions).join(tables.decisions, is_current)
    return query.select_from(joined).where(is_unclaimed(), ~is_asked_about)
