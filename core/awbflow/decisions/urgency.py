"""Marks submissions, cases and waiting pages urgent, by the list's priorities and cut-offs.

A file that holds an urgent shipment goes first through every stage. Its other shipments and open pages are not urgent.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, select

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.domain.decisions import Disposition, Document
from awbflow.domain.dispositions import open_pages, pages_of
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason
from awbflow.domain.shipment_list import Urgency
from awbflow.duplicates import screenings
from awbflow.lists import store as lists
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission

_NUMBER = re.compile(r"(?<![0-9])(?:[0-9]{10,12}|[0-9]{4}[ _-][0-9]{4}[ _-][0-9]{4}|[0-9]{3}-[0-9]{8})(?![0-9])")
_HOUSE = re.compile(r"(?<![A-Z0-9])[A-Z]{1,6}[ _-]?[0-9]{3,}(?![0-9])")
_PART, _ENTRY, _SEEN = tables.batch_parts.c, tables.list_entries.c, tables.observations.c
_NOT_YET_URGENT = (
    select(_PART.site, _PART.awb, _ENTRY.is_priority, _ENTRY.cut_off)
    .join(tables.list_entries, (_ENTRY.site == _PART.site) & (_ENTRY.awb == _PART.awb) & _ENTRY.removed_in.is_(None))
    .where(_PART.batch_id.is_(None), ~_PART.urgent, _ENTRY.is_priority | _ENTRY.cut_off.is_not(None))
    .distinct()
)


def mark_by_name(db: Connection, submission: Submission) -> None:
    """Sets its urgency by the numbers in its names and subject. A rough look will do: a wrong guess only hurries it."""
    names = submission.name, submission.subject, submission.context.folder
    text = "\n".join(filter(None, names)).upper()
    found = [*_NUMBER.findall(text), *_HOUSE.findall(text), *filter(None, [submission.context.given_awb])]
    mark_by_numbers(db, submission, {re.sub("[ _-]", "", number) for number in found})


def mark_by_numbers(db: Connection, submission: Submission, awbs: Collection[str]) -> Submission:
    """Sets its urgency and cut-off by these numbers' entries on the list. Once urgent, it stays so."""
    listed = lists.urgency(db, submission.site, awbs)
    if not (listed.is_priority or listed.cut_off):
        return submission
    if not submission.urgent and _is_due(db, submission.site, listed):
        submission = replace(submission, urgent=True, is_urgent_by_list=True)
    submissions.set_urgency(db, submission, listed.cut_off)
    return submission


def is_urgent_under(db: Connection, submission: Submission, awbs: Collection[str]) -> bool:
    """Whether those of the file's pages are urgent that belong to one of these shipments."""
    if not submission.is_urgent_by_list:
        return submission.urgent
    return _is_due(db, submission.site, lists.urgency(db, submission.site, awbs))


def is_case_urgent(db: Connection, submission: Submission, sets: Sequence[str], documents: Sequence[Document]) -> bool:
    """Whether the open pages are urgent. `sets` are the decision's observations."""
    if not submission.is_urgent_by_list or set(pages_of(documents, Disposition.FILED)) <= set(open_pages(documents)):
        return submission.urgent
    return is_urgent_under(db, submission, numbers_for_open_pages(db, sets, documents))


def numbers_for_open_pages(db: Connection, sets: Sequence[str], documents: Sequence[Document]) -> set[str]:
    """The numbers that open pages may belong under: shown on them, in the file's names, proposed, or tied to them."""
    waiting, pages = [one for one in documents if one.disposition is Disposition.OPEN], {None, *open_pages(documents)}
    shown = select(_SEEN.value, _SEEN.detail["page"].as_integer()).where(_SEEN.set_id.in_(sets)).distinct()
    shown = shown.where(_SEEN.detail["hidden"].as_string().is_(None))
    tied = documents if any(one.reason is Reason.SEVERAL_TIES for one in waiting) else waiting
    return {value for value, page in db.execute(shown) if page in pages} | {one.awb for one in tied if one.awb}


def _is_due(db: Connection, site: str, listed: Urgency) -> bool:
    return listed.is_urgent_at(now(), timedelta(minutes=sites.get(db, site).urgent_within_minutes))


def overdue_for_printing(db: Connection) -> list[tuple[str, str]]:
    """The site and AWB of each shipment that has become urgent by the list while its pages wait for a batch."""
    rows = db.execute(_NOT_YET_URGENT).all()
    within = {name: timedelta(minutes=sites.get(db, name).urgent_within_minutes) for name in {row.site for row in rows}}
    return sorted(
        (site, awb)
        for site, awb, is_priority, cut_off in rows
        if Urgency(is_priority, cut_off and datetime.fromtimestamp(cut_off, UTC)).is_urgent_at(now(), within[site])
    )


def mark_printing_urgent(db: Connection, site: str, awb: str) -> None:
    screenings.lock_shipment(db, site, awb)
    print_queue.mark_urgent(db, site, awb)
