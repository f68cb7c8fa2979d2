"""A submission's lineage as its page shows it, and what has become of its original."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from awbflow.batches.store import Batch
from awbflow.db.tables import audit
from awbflow.domain.outcomes import Status
from awbflow.domain.retention import CopyState, ExternalCopies
from awbflow.retention import descendants
from awbflow.submissions import families
from awbflow.submissions.store import Submission
from awbflow_console.retention.subjects import names_of, unaided_among

MOST_TWINS = 10


@dataclass(frozen=True)
class Summary:
    derivatives: Counter[str]
    """By kind."""
    batches: list[Batch]
    twins: dict[str, str]
    """The names, by id, of the first few."""
    elsewhere: list[ExternalCopies]


def of(db: Connection, submission: Submission) -> Summary:
    """What came from a submission and its members, but not from its containers, which have pages of their own."""
    site, line = submission.site, {submission.id}
    family = families.of(db, site, line)
    for one in family:  # a container arrives before its members
        line |= {one.id} if one.parent_id in line else set()
    found = descendants.of(db, site, [one for one in family if one.id in line and one.status != Status.ERASED])
    if unaided_among(db, line):
        own = Counter(one.kind for one in found.derivatives if one.sha256 not in found.cached)
        return Summary(
            own, [], {}, [one for one in found.elsewhere if (one.way, one.what) == (CopyState.DOWNLOADED, "original")]
        )
    first = found.twins[:MOST_TWINS]
    twins = names_of(db, site, set(first) - unaided_among(db, first))
    return Summary(Counter(one.kind for one in found.derivatives), found.batches, twins, found.elsewhere)


def expired_at(db: Connection, submission: Submission) -> datetime | None:
    """When retention took its original. None too for one that was never stored."""
    entry = None if submission.original else audit_entry(db, submission, "original.expired")
    return entry.at if entry else None


def audit_entry(db: Connection, submission: Submission, action: str) -> Row[Any] | None:
    """Its audit entry with that action. SQL does not filter by action, or it might walk all of the site's."""
    theirs = db.execute(select(audit).filter_by(site=submission.site, subject=submission.id)).all()
    return next((one for one in theirs if one.action == action), None)
