"""Marks submissions and their waiting pages urgent, by the list's priorities and cut-offs."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, select

from awbflow.batches import print_queue, store as batches
from awbflow.db import tables
from awbflow.decisions import cases
from awbflow.domain.ids import now
from awbflow.domain.outcomes import HELD
from awbflow.domain.shipment_list import Urgency
from awbflow.lists import store as lists
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.store import Submission

_NUMBER = re.compile(r"(?<![0-9])(?:[0-9]{10,12}|[0-9]{4}[ _-][0-9]{4}[ _-][0-9]{4}|[0-9]{3}-[0-9]{8})(?![0-9])")
_PART, _ENTRY = tables.batch_parts.c, tables.list_entries.c
_NOT_YET_URGENT = (
    select(_PART.site, _PART.awb, _ENTRY.is_priority, _ENTRY.cut_off)
    .join(tables.list_entries, (_ENTRY.site == _PART.site) & (_ENTRY.awb == _PART.awb) & _ENTRY.removed_in.is_(None))
    .where(_PART.batch_id.is_(None), ~_PART.urgent, _ENTRY.is_priority | _ENTRY.cut_off.is_not(None))
    .distinct()
)


def mark_by_name(db: Connection, submission: Submission) -> None:
    """Sets its urgency by the numbers in its names and subject. A rough look will do: a wrong guess only hurries it."""
    names = submission.name, submission.subject, submission.context.folder, submission.context.given_awb
    found = _NUMBER.findall("\n".join(filter(None, names)))
    mark_by_numbers(db, submission, {re.sub("[ _-]", "", number) for number in found})


def mark_by_numbers(db: Connection, submission: Submission, awbs: Collection[str]) -> Submission:
    """Sets its urgency and cut-off by these numbers' entries on the list. Once urgent, it stays so."""
    listed = lists.urgency(db, submission.site, awbs)
    if not (listed.is_priority or listed.cut_off):
        return submission
    within = timedelta(minutes=sites.get(db, submission.site).urgent_within_minutes)
    urgent = submission.urgent or listed.is_urgent_at(now(), within)
    submissions.set_urgency(db, submission.id, listed.cut_off, urgent=urgent)
    if urgent and submission.status in HELD:
        cases.mark_urgent(db, submission.id)
    return replace(submission, urgent=urgent)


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
    batches.lock_series(db, site)
    print_queue.mark_urgent(db, site, awb)
