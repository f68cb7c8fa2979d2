"""Counts the work that waits in the database, for the console, the metrics, the commands and an embedded run.

Events that wait for a stage are counted by `queue.lag`.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, FromClause, Label, Subquery, case, func, select

from awbflow.actions import queries
from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.db.tables import actions, batch_parts, batches, cases, decisions, erasures, filings, screenings
from awbflow.decisions import case_retries
from awbflow.domain.actions import Kind, State
from awbflow.domain.ids import now, seconds_since
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.screening import Screened
from awbflow.enrichment import jobs
from awbflow.queue import outbox

MOST_DECISIONS = 1000
"""Screening keeps to the order of decisions, so only this many of the newest are looked at."""
CASE_STATES = QUEUED, WAITING_FOR_LIST, SET_ASIDE = "queued", "waiting_for_list", "set_aside"


@dataclass(frozen=True)
class Waiting:
    """How much waits. A figure that its backlog does not measure keeps its default."""

    count: int = 0
    oldest: datetime | None = None
    failing: int = 0
    unknown: int = 0
    """Deliveries that may or may not have arrived."""
    outage: str | None = None

    @property
    def seconds(self) -> float:
        return seconds_since(self.oldest)


class Backlog:
    """One kind of waiting work: a table's rows that meet the conditions, and how `Waiting`'s figures come from them."""

    def __init__(self, table: FromClause, *conditions: ColumnElement[bool], **figures: ColumnElement[Any]) -> None:
        labelled = (figure.label(name) for name, figure in {"count": func.count(), **figures}.items())
        self._table, self._query = table, select(*labelled).select_from(table).where(*conditions)

    def of(self, db: Connection, **equal: str) -> Waiting:
        return Waiting(**db.execute(self._query.filter_by(**equal)).one()._asdict())

    def by(self, db: Connection, *groups: str | Label[str]) -> defaultdict[Any, Waiting]:
        """The figures for each value of a column, or each tuple of several columns' values."""
        columns = [self._table.c[one] if isinstance(one, str) else one for one in groups]
        found = defaultdict[Any, Waiting](Waiting)
        for row in db.execute(self._query.add_columns(*columns).group_by(*(one.name for one in columns))):
            figures = row._asdict()
            key = tuple(figures.pop(one.name) for one in columns)
            found[key if len(key) > 1 else key[0]] = Waiting(**figures)
        return found

    def oldest(self, db: Connection, **equal: str) -> datetime | None:
        """Counts nothing, so an index can answer at once however many wait."""
        query = self._query.filter_by(**equal).with_only_columns(self._query.selected_columns.oldest)
        return db.scalars(query).first()


_file, _notice, _is_unknown = tables.submissions.c, tables.paperless_notices.c, actions.c.state == State.UNKNOWN
UNDECIDED = Backlog(tables.submissions, _file.status == Status.PENDING, oldest=func.min(_file.received_at))
CASES = Backlog(cases, oldest=func.min(cases.c.opened_at))
APPROVALS = Backlog(tables.approvals)
CASE_RETRIES = Backlog(tables.retries)
UNBATCHED = Backlog(batch_parts, batch_parts.c.batch_id.is_(None), oldest=func.min(batch_parts.c.queued_at))
UNBUILT = Backlog(batches, batches.c.finished_at.is_(None), oldest=func.min(batches.c.closed_at))
DELIVERIES = Backlog(
    actions,
    actions.c.done_at.is_(None),
    queries.MATTERS,
    oldest=func.min(actions.c.created_at),
    failing=func.count(actions.c.cause).filter(~_is_unknown),
    unknown=func.count().filter(_is_unknown),
)
UNCOLLECTED = Backlog(actions, actions.c.uncollected_since.is_not(None), oldest=func.min(actions.c.uncollected_since))
ERASURES = Backlog(
    erasures, erasures.c.due_at.is_not(None), erasures.c.finished_at.is_(None), oldest=func.min(erasures.c.ordered_at)
)
DEAD_LETTERS = Backlog(tables.dead_letters, tables.dead_letters.c.redriven_at.is_(None))
DEFERRED_READS = Backlog(tables.deferred_reads)
ENRICHMENT = Backlog(tables.extras, outage=func.max(tables.extras.c.outage))
FETCHES = Backlog(tables.paperless_notices)
DIGESTS = Backlog(tables.unsent_digests, failing=func.count(tables.unsent_digests.c.trouble))


def case_state() -> Label[str]:
    """Which of `CASE_STATES` a case is in, to group `CASES` by."""
    waits = cases.c.waits_until > now()
    is_unlisted = (cases.c.reason == Reason.NOT_LISTED) & cases.c.parked_by.is_(None)
    return case((waits & is_unlisted, WAITING_FOR_LIST), (waits, SET_ASIDE), else_=QUEUED).label("state")


def cases_by_site(db: Connection) -> tuple[defaultdict[str, Waiting], defaultdict[str, Waiting]]:
    """The cases in the review queue, and those not yet in it. Grouping by `case_state` would have to sort them all."""
    is_later = cases.c.waits_until > now()
    queued = Backlog(cases, cases.c.waits_until.is_(None) | ~is_later, oldest=func.min(cases.c.opened_at))
    return queued.by(db, "site"), Backlog(cases, is_later).by(db, "site")


def cases_within(db: Connection, site: str, ages: list[timedelta]) -> tuple[Waiting, int, list[int]]:
    """A site's cases in one pass: all of them, how many are urgent, and how many are younger than each age."""
    kinds = ~cases.c.routine, *(cases.c.opened_at > now() - age for age in ages)
    query = select(func.count(), func.min(cases.c.opened_at), *(func.count().filter(kind) for kind in kinds))
    count, oldest, urgent, *younger = db.execute(query.filter_by(site=site)).one()
    return Waiting(count, oldest), urgent, younger


def unscreened(db: Connection, site: str) -> Waiting:
    """The decisions with a filing that has yet to be screened."""
    decided = _newest_matched(site)
    own = select(filings.c.id).filter_by(submission_id=decided.c.submission_id, version=decided.c.version)
    own = own.filter_by(withdrawn_at=None).outerjoin(screenings).where(screenings.c.filing_id.is_(None))
    return Backlog(decided, own.limit(1).scalar_subquery().is_not(None), oldest=func.min(decided.c.decided_at)).of(db)


def oldest_unqueued(db: Connection, site: str, late: datetime) -> datetime | None:
    """The oldest decision before `late` with a filing that is still in no batch's queue, as if its event were lost."""
    decided = _newest_matched(site, decisions.c.decided_at < late).c
    is_unqueued = (screenings.c.outcome != Screened.REJECTED) & (screenings.c.screened_at < late)
    stalled = select(filings.c.id).filter_by(submission_id=decided.submission_id, withdrawn_at=None)
    stalled = stalled.outerjoin(screenings).outerjoin(batch_parts).where(batch_parts.c.id.is_(None))
    stalled = stalled.where(screenings.c.filing_id.is_(None) | is_unqueued)
    is_decided_since = select(decisions.c.version).filter_by(submission_id=decided.submission_id)
    is_decided_since = is_decided_since.where(decisions.c.decided_at >= late)
    query = select(func.min(decided.decided_at)).where(stalled.limit(1).scalar_subquery().is_not(None))
    return db.scalars(query.where(~is_decided_since.exists())).first()


def paperless_failing(db: Connection, site: str, threshold: timedelta) -> dict[str, int]:
    """How many fetches (in) and updates (out) have been failing for longer than that."""
    since, action = now() - threshold, actions.c
    fetches = Backlog(tables.paperless_notices, _notice.failing_since.is_not(None), _notice.failing_since < since)
    is_failing = action.done_at.is_(None) & action.cause.is_not(None)
    updates = Backlog(actions, is_failing, action.kind == Kind.UPDATE, action.created_at < since)
    return {"in": fetches.of(db, site=site).count, "out": updates.of(db, site=site).count}


def has_ready_work(db: Connection) -> bool:
    """Whether the database holds work that can go on: not a batch that is not full, or a target that is broken."""
    in_flight = not outbox.is_all_sent(db) or DEFERRED_READS.of(db).count > 0 or case_retries.is_any_ready(db)
    return in_flight or queries.any_deliverable(db) or print_queue.any_flushed(db) or jobs.is_any_ready(db)


def _newest_matched(site: str, *conditions: ColumnElement[bool]) -> Subquery:
    matched = select(*decisions.c["submission_id", "version", "decided_at"]).filter_by(site=site)
    matched = matched.where(decisions.c.status.in_((Status.MATCHED, Status.NEEDS_REVIEW)))  # a case may have filings
    return matched.where(*conditions).order_by(decisions.c.decided_at.desc()).limit(MOST_DECISIONS).subquery()
