"""The shift report's totals. Each file's outcome is proved from its own records, so the totals can disagree."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Text, case, func, literal, select, union_all

from awbflow.batches import batch_progress
from awbflow.batches.batch_progress import Progress
from awbflow.db.tables import batch_parts as parts, batches, cases, decisions, filings, screenings, submissions
from awbflow.decisions import document_counts
from awbflow.decisions.document_counts import DocumentCounts
from awbflow.domain.decisions import SYSTEM, Disposition
from awbflow.domain.ids import now
from awbflow.domain.outcomes import HELD, Status
from awbflow.domain.screening import Screened

QUEUED_WITHIN = timedelta(minutes=10)
MOST_NAMED = 20
_FILE = submissions.c


class FileOutcome(StrEnum):
    READING = "pending"
    REVIEW = "needs_review"
    QUARANTINED = "quarantined"
    UNPACKED = "expanded"
    REJECTED = "rejected"
    ERASED = "erased"
    # A file with several filings has the last, in this order, of theirs.
    KEPT = "0 kept without printing"
    REPEAT = "1 repeat"
    PRINTED = "2 printed"
    DELIVERED = "3 delivered"
    TO_PRINT = "4 to print"
    UNDELIVERED = "5 undelivered"
    DROPPED = "6 dropped"
    LOST = "7 unaccounted for"


_IN_A_BATCH = {
    Progress.PRINTED: FileOutcome.PRINTED,
    Progress.DELIVERED: FileOutcome.DELIVERED,
    Progress.UNDELIVERED: FileOutcome.UNDELIVERED,
    Progress.DROPPED: FileOutcome.DROPPED,
}
_FILED = FileOutcome.KEPT, FileOutcome.REPEAT, FileOutcome.TO_PRINT, *_IN_A_BATCH.values()


@dataclass(frozen=True)
class Totals:
    received: int
    members: int
    """Of those received, how many came out of a container."""
    fates: Counter[FileOutcome]
    touchless: int
    refiled: int
    """Both are of the files that are filed."""
    at_first: DocumentCounts
    """The documents in all of them, as first decided."""

    @property
    def filed(self) -> int:
        return sum(self.fates[one] for one in _FILED)

    @property
    def open(self) -> int:
        return self.fates[FileOutcome.READING] + self.fates[FileOutcome.REVIEW] + self.fates[FileOutcome.QUARANTINED]

    @property
    def accounted_for(self) -> int:
        return self.fates.total() - self.fates[FileOutcome.LOST]


@dataclass(frozen=True)
class WorkDone:
    """What was done in the time range, to files of any age."""

    batches: int
    reprints: int
    by_people: list[tuple[str, int, int]]
    """Who, and how many they filed and rejected."""
    open_from_before: int


def totals(db: Connection, site: str, start: datetime, end: datetime) -> Totals:
    """Counts the files received in a range by outcome, in one statement, so that one which moves on is counted once."""
    fated = _outcomes(db, site, start, end).subquery().c
    by_fate = select(fated.fate, func.count(), func.count().filter(fated.version == 1), func.count(fated.refiled))
    everything = select(literal(""), func.count(), literal(0), literal(0)).where(*_received(site, start, end))
    members = everything.with_only_columns(literal("members"), func.count(), literal(0), literal(0))
    members = members.where(_FILE.parent_id.is_not(None))
    rows = {name: counts for name, *counts in db.execute(union_all(by_fate.group_by(fated.fate), everything, members))}
    fates = Counter({fate: rows[fate][0] for fate in FileOutcome if fate in rows})
    filed = [rows[fate] for fate in _FILED if fate in rows]
    at_once, refiled = (sum(one[column] for one in filed) for column in (1, 2))
    at_first = document_counts.of_first_decisions(db, *_received(site, start, end), joined=True)
    return Totals(rows[""][0], rows["members"][0], fates, at_once, refiled, at_first)


def unaccounted_for(db: Connection, site: str, start: datetime, end: datetime) -> list[str]:
    fated = _outcomes(db, site, start, end).subquery().c
    return list(db.scalars(select(fated.id).where(fated.fate == FileOutcome.LOST).limit(MOST_NAMED)))


def work(db: Connection, site: str, start: datetime, end: datetime) -> WorkDone:
    closed = select(func.count(), func.count(batches.c.reprint_of)).filter_by(site=site)
    closed = closed.where(batches.c.closed_at >= start, batches.c.closed_at < end, batches.c.built_at.is_not(None))
    built, reprints = db.execute(closed).one()
    decided = decisions.c
    each = (func.count().filter(how) for how in (decided.status != Status.REJECTED, decided.status == Status.REJECTED))
    people = select(decided.decided_by, *each).filter_by(site=site).where(decided.decided_by != SYSTEM)
    people = people.where(decided.decided_at >= start, decided.decided_at < end).group_by(decided.decided_by)
    by_people = [(who, filed, rejected) for who, filed, rejected in db.execute(people.order_by(decided.decided_by))]
    older = select(func.count()).where(_FILE.site == site, _FILE.status.in_((Status.PENDING, *HELD)))
    return WorkDone(built - reprints, reprints, by_people, db.scalar(older.where(_FILE.received_at < start)) or 0)


def _received(site: str, start: datetime, end: datetime) -> list[ColumnElement[bool]]:
    return [_FILE.site == site, _FILE.received_at >= start, _FILE.received_at < end]


def _outcomes(db: Connection, site: str, start: datetime, end: datetime) -> Select[Any]:
    """A query for each file's outcome. Only those refiled, or not wholly batched, are followed one by one."""
    if db.dialect.name == "postgresql":  # it takes all to be followed, and would compile for longer than it runs
        db.exec_driver_sql("BEGIN; SET LOCAL jit = off")
    # A file that arrived out of turn lies beyond these two, and is followed.
    one = select(_FILE.arrival).where(*_received(site, start, end)).limit(1)
    first, last = (db.scalar(one.order_by(order)) for order in (_FILE.received_at, _FILE.received_at.desc()))
    ours = parts.c.site == site, parts.c.batch_id.is_not(None), parts.c.arrival.between(first or 0, last or 0)
    theirs = select(parts.c.batch_id).where(*ours).distinct().subquery().c
    # Asked once for each batch, and not for each file.
    of_batch = (
        select(theirs.batch_id, _outcome_in_batch(theirs.batch_id).label("fate")).cte().prefix_with("MATERIALIZED")
    )
    summed = func.sum(parts.c.page_count).label("pages"), func.max(of_batch.c.fate).label("fate")
    in_batches = select(parts.c.arrival, *summed).join(of_batch, of_batch.c.batch_id == parts.c.batch_id)
    batched = in_batches.where(*ours).group_by(parts.c.arrival).subquery()
    withdrawn = select(filings.c.submission_id).where(filings.c.site == site, filings.c.withdrawn_at >= start)
    refiled = withdrawn.distinct().subquery()

    is_plain = (batched.c.pages == _FILE.pages) & refiled.c.submission_id.is_(None)
    has_case = select(cases.c.submission_id).filter_by(submission_id=_FILE.id).scalar_subquery().is_not(None)
    by_filings = _outcome_of_filings()
    standing = select(decisions.c.documents.cast(Text)).filter_by(submission_id=_FILE.id, version=_FILE.version)
    files_nothing = ~standing.scalar_subquery().contains(f'"{Disposition.FILED}"')
    without_filings = case((files_nothing, FileOutcome.KEPT), else_=FileOutcome.LOST)
    is_lost = ~has_case | by_filings.is_not_distinct_from(FileOutcome.LOST)
    fate = case(
        (
            _FILE.status == Status.MATCHED,
            case((is_plain, batched.c.fate), else_=func.coalesce(by_filings, without_filings)),
        ),
        (_FILE.status.in_(HELD), case((is_lost, FileOutcome.LOST), else_=_FILE.status)),
        else_=_FILE.status,
    )
    query = select(_FILE.id, _FILE.version, refiled.c.submission_id.label("refiled"), fate.label("fate"))
    query = query.outerjoin_from(submissions, batched, batched.c.arrival == _FILE.arrival)
    return query.outerjoin(refiled, refiled.c.submission_id == _FILE.id).where(*_received(site, start, end))


def _outcome_in_batch(batch_id: ColumnElement[str]) -> ColumnElement[str]:
    fates = {progress.value: fate.value for progress, fate in _IN_A_BATCH.items()}
    return case(fates, value=batch_progress.of_pages_in(batch_id), else_=FileOutcome.TO_PRINT.value)


def _outcome_of_filings() -> ColumnElement[str]:
    fate = case(
        (parts.c.batch_id.is_not(None), _outcome_in_batch(parts.c.batch_id)),
        (parts.c.id.is_not(None) | screenings.c.filing_id.is_(None), FileOutcome.TO_PRINT),
        (screenings.c.outcome == Screened.REJECTED, FileOutcome.REPEAT),
        (screenings.c.screened_at > now() - QUEUED_WITHIN, FileOutcome.TO_PRINT),
        else_=FileOutcome.LOST,
    )
    theirs = select(func.max(fate)).select_from(filings).filter_by(submission_id=_FILE.id, withdrawn_at=None)
    return theirs.outerjoin(screenings).outerjoin(parts).correlate(submissions).scalar_subquery()
