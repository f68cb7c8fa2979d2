"""What the list says of a submission's shipment makes the submission urgent."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from awbflow.db import cases, lists, sites, submissions
from awbflow.db.submissions import Submission
from awbflow.domain.ids import now
from awbflow.domain.outcomes import HELD

_NUMBER = re.compile(r"(?<![0-9])(?:[0-9]{10,12}|[0-9]{4}[ _-][0-9]{4}[ _-][0-9]{4}|[0-9]{3}-[0-9]{8})(?![0-9])")


def by_name(db: Connection, submission: Submission) -> None:
    """Before it is read. A rough look is enough, since a wrong guess only hurries it."""
    found = _NUMBER.findall(f"{submission.name}\n{submission.subject or ''}")
    by_numbers(db, submission, {re.sub("[ _-]", "", number) for number in found})


def by_numbers(db: Connection, submission: Submission, awbs: Collection[str]) -> Submission:
    """Once urgent, it stays so."""
    listed = lists.urgency(db, submission.site, awbs)
    if not (listed.is_priority or listed.cut_off):
        return submission
    within = timedelta(minutes=sites.get(db, submission.site).urgent_within_minutes)
    urgent = submission.urgent or listed.presses(now(), within)
    submissions.set_urgency(db, submission.id, listed.cut_off, urgent=urgent)
    if urgent and submission.status in HELD:
        cases.hurry(db, submission.id)
    return replace(submission, urgent=urgent)
