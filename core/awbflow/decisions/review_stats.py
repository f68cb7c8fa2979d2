"""Counts how often people confirmed the system's numbers.

Each number counts once for a file, by its latest weighing. Its documents there are right or wrong together, so to
count each would claim more certainty than there is.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, select

from awbflow.db.tables import decisions, submissions
from awbflow.decisions import filings
from awbflow.domain.decisions import SYSTEM, Disposition, Document, Weighing
from awbflow.domain.dispositions import open_pages, pages_of
from awbflow.domain.outcomes import HELD, Reason

_FILES_A_PAGE = 1000


class ReviewOutcome(Enum):
    RIGHT = auto()
    """A person filed its pages under the system's number, and none of them under another."""
    WRONG = auto()
    """A person chose another number for some, or rejected them all."""
    WAITING = auto()
    UNSEEN = auto()
    """It was filed automatically, or along with a copy of it."""


class Kind(NamedTuple):
    slice: str
    held_for: Reason | None
    fate: ReviewOutcome


@dataclass(frozen=True)
class Window:
    since: datetime | None = None
    until: datetime | None = None

    def holds(self, time: datetime) -> bool:
        return (not self.since or time >= self.since) and (not self.until or time < self.until)


@dataclass(frozen=True)
class _Made:
    submission_id: str
    pages: int | None
    version: int
    status: str
    reason: Reason | None
    weighing: Weighing | None
    documents: list[Document] | None
    decided_by: str
    decided_at: datetime

    def leaves_open(self, pages: set[int]) -> bool:
        return self.status in HELD and not pages.isdisjoint(open_pages(self.documents or ()) or pages)


@dataclass(frozen=True)
class _Weighed:
    awb: str
    slice: str
    held_for: Reason | None
    made: _Made = field(compare=False)


def counts(db: Connection, site: str, window: Window) -> Counter[Kind]:
    """The counts by slice, reason and outcome."""
    files = groupby(_decisions(db, site, window), lambda one: one.submission_id)
    return Counter(kind for _, its in files for kind in _kinds(db, list(its), window))


def _decisions(db: Connection, site: str, window: Window) -> Iterator[_Made]:
    """Every decision of the files that were decided in the window, a page at a time, since a site has millions."""
    own = decisions.c
    ids = select(own.submission_id).distinct().where(own.site == site).order_by(own.submission_id).limit(_FILES_A_PAGE)
    ids = ids.where(own.decided_at >= window.since) if window.since else ids
    columns = own["submission_id", "version", "status", "reason", "weighing", "documents", "decided_by", "decided_at"]
    query = select(*columns, submissions.c.pages).join(submissions).order_by(own.submission_id, own.version)
    last = ""
    while page := db.scalars(ids.where(own.submission_id > last)).all():
        rows = db.execute(query.where(own.submission_id.in_(page))).all()
        yield from (msgspec.convert(row, _Made, from_attributes=True) for row in rows)
        last = page[-1]


def _kinds(db: Connection, made: Sequence[_Made], window: Window) -> Iterator[Kind]:
    latest: dict[int, _Weighed] = {}
    for decision in made:
        for weighing, reason, pages in _weighings(decision):
            weighed = _Weighed(weighing.awb, weighing.slice, reason, decision)
            # A decision on the open pages carries the other documents along, and has not weighed them again.
            latest |= {page: weighed for page in pages if not (decision.documents and latest.get(page) == weighed)}
    by_number = defaultdict(set)
    for page in latest.keys() - pages_of(made[-1].documents or (), Disposition.ERASED):
        by_number[latest[page]].add(page)
    last_word = next((one for one in reversed(made) if one.decided_by != SYSTEM), None)
    filed = filings.by_version(db, last_word.submission_id)[last_word.version] if last_word and latest else []
    for weighed, its in by_number.items():
        under = {one.awb for one in filed if not its.isdisjoint(one.pages)}
        if last_word and last_word.version > weighed.made.version and not last_word.leaves_open(its):
            fate = ReviewOutcome.RIGHT if under == {weighed.awb} else ReviewOutcome.WRONG
        else:
            fate = ReviewOutcome.WAITING if made[-1].leaves_open(its) else ReviewOutcome.UNSEEN
        if window.holds(weighed.made.decided_at):
            yield Kind(weighed.slice, weighed.held_for, fate)


def _weighings(decision: _Made) -> Iterator[tuple[Weighing, Reason | None, Sequence[int]]]:
    """What the system weighed, each with why it was held and its pages."""
    if decision.decided_by != SYSTEM:
        return
    for one in decision.documents or ():
        if one.weighing and not (one.reason and one.reason.is_after_filing):
            yield one.weighing, one.reason, one.pages
    if (whole := decision.weighing) and not decision.documents:
        every_page = range(1, (decision.pages or 1) + 1)
        yield from ((one, decision.reason, one.pages or every_page) for one in (whole, *whole.others))
