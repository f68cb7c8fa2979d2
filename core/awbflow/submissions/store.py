"""Stores submissions, and looks them up."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, func, select, update

from awbflow.audit import store as audit
from awbflow.db import statements
from awbflow.db.tables import sites, submissions
from awbflow.domain.containers import Skipped
from awbflow.domain.decisions import SYSTEM, PageKind, Recommendation
from awbflow.domain.families import Context
from awbflow.domain.outcomes import Status
from awbflow.domain.reading import Depth


@dataclass(frozen=True)
class Submission:
    id: str
    site: str
    channel: str
    source_key: str
    name: str
    size: int
    sha256: str | None
    original: str | None
    received_at: datetime
    status: str = Status.PENDING
    version: int = 0
    arrival: int = 0
    """Its place in the order of arrival, given by the database."""
    depth: int | None = None
    """Of the latest reading that has come or been asked for."""
    parent_id: str | None = None
    root_id: str | None = None
    """The file that arrived, if this is a member of it or of a container inside it."""
    nesting: int = 0
    sender: str | None = None
    subject: str | None = None
    """None unless it came in a mail."""
    urgent: bool = False
    is_retried: bool = False
    pages: int | None = None
    hints: str | None = None
    """The numbers in paperless's text for it, parted by spaces."""
    came_with: dict[str, Any] | None = None
    is_urgent_by_list: bool | None = None
    """It was not sent as urgent, so of its pages only an urgent shipment's are."""
    skipped: list[Any] | None = None
    """Its parts that are left out. None until it has been unpacked."""

    @property
    def is_in_family(self) -> bool:
        """Whether it came out of another file, or others may have come out of it."""
        return self.root_id is not None or self.skipped is not None

    @property
    def context(self) -> Context:
        return msgspec.convert(self.came_with or {}, Context)


_ID = select(submissions.c.id)
_WHOLE = select(*(submissions.c[field.name] for field in fields(Submission)))
_LOCKED = _WHOLE.with_for_update(key_share=True)
_OTHERS = _ID.where(submissions.c.id != bindparam("but"), submissions.c.status.in_(bindparam("statuses")))
_OTHERS = _OTHERS.order_by(submissions.c.arrival)
# The index starts with the site.
_PENDING = _ID.filter_by(status=Status.PENDING).where(submissions.c.site.in_(select(sites.c.name))).limit(1)
_PENDING_SINCE = _PENDING.where(submissions.c.received_at > bindparam("since"))
_CHANGE_UNREAD = update(submissions).filter_by(pages=None)


def add(db: Connection, submission: Submission, by: str = SYSTEM) -> bool:
    """Records a submission. False if the site already has one with that source key."""
    values = {name: value for name, value in vars(submission).items() if name != "arrival"}
    if is_new := statements.add_if_new(db, submissions, values | {"list_seen": 0}) is not None:
        facts = {name: values[name] for name in ("channel", "sha256", "size", "parent_id", "urgent")}
        audit.record(db, submission.site, by, "submission.received", submission.id, **facts)
    return is_new


def supply(db: Connection, submission: Submission, sha256: str, original: str) -> Submission | None:
    """Records the bytes of a file that was quarantined without them. None if it has been settled meanwhile."""
    stored = {"sha256": sha256, "original": original}
    lacking = update(submissions).filter_by(id=submission.id, status=Status.QUARANTINED, sha256=None)
    if not db.execute(lacking.values(stored)).rowcount:
        return None
    audit.record(db, submission.site, SYSTEM, "submission.stored", submission.id, sha256=sha256)
    return get(db, submission.site, submission.id)


def unstored(db: Connection, site: str, size: int) -> list[Submission]:
    """The site's files of that size whose bytes were never stored."""
    return [Submission(*row) for row in db.execute(_WHOLE.filter_by(site=site, sha256=None, size=size))]


def by_source(db: Connection, site: str, source_key: str) -> str | None:
    return statements.where(db, _ID, site=site, source_key=source_key).scalar_one_or_none()


def get(db: Connection, site: str, submission_id: str, *, lock: bool = False) -> Submission:
    return Submission(*statements.where(db, _LOCKED if lock else _WHOLE, site=site, id=submission_id).one())


def exists(db: Connection, site: str, submission_id: str) -> bool:
    return db.scalar(select(submissions.c.id).filter_by(site=site, id=submission_id)) is not None


def count_pending(db: Connection, site: str) -> int:
    return db.scalar(select(func.count()).select_from(submissions).filter_by(site=site, status=Status.PENDING)) or 0


def any_pending_since(db: Connection, since: datetime) -> bool:
    return db.scalar(_PENDING_SINCE, {"since": since}) is not None


def are_many_pending(db: Connection, most: int) -> bool:
    """Whether more than so many wait for a decision, at all sites together."""
    return db.scalar(_PENDING.offset(most)) is not None


def ids_named(db: Connection, site: str, name: str) -> list[str]:
    """The ids of those with this file name, newest first."""
    query = select(submissions.c.id).filter_by(site=site, name=name)
    return list(db.scalars(query.order_by(submissions.c.arrival.desc())))


def unpacked_from(db: Connection, root_id: str) -> tuple[int, int]:
    """How many members have come out of a file, at any depth, and their size."""
    totals = select(func.count(), func.sum(submissions.c.size)).where(submissions.c.root_id == root_id)
    members, size = db.execute(totals).one()
    return members, int(size or 0)


def set_contents(db: Connection, submission_id: str, skipped: Sequence[Skipped], sender: str | None) -> None:
    db.execute(update(submissions).filter_by(id=submission_id).values(skipped=skipped, sender=sender))


def add_skipped(db: Connection, submission_id: str, more: Sequence[Skipped]) -> None:
    known = msgspec.convert(db.scalar(select(submissions.c.skipped).filter_by(id=submission_id)) or [], list[Skipped])
    db.execute(update(submissions).filter_by(id=submission_id).values(skipped=list(dict.fromkeys((*known, *more)))))


def set_clean(db: Connection, submission_id: str, key: str, pages: int) -> None:
    """Records its clean copy before its scans are read, so that a person can file it even if they never are."""
    unread = {"clean": key, "pages": pages, "page_kinds": [PageKind.OTHER] * pages}
    statements.where(db, _CHANGE_UNREAD, unread, id=submission_id)


def set_pages(db: Connection, submission_id: str, kinds: Sequence[PageKind], depth: Depth | None = None) -> None:
    read = {"pages": len(kinds), "page_kinds": kinds} | ({} if depth is None else {"depth": int(depth)})
    statements.change(db, submissions, read, id=submission_id)


def set_urgency(db: Connection, submission: Submission, cut_off: datetime | None) -> None:
    urgency = {"urgent": submission.urgent, "is_urgent_by_list": submission.is_urgent_by_list, "cut_off": cut_off}
    db.execute(update(submissions).filter_by(id=submission.id).values(urgency))


def reset_depth(db: Connection, submission_id: str) -> None:
    db.execute(update(submissions).filter_by(id=submission_id).values(depth=None))


def twins_of(db: Connection, submission: Submission, statuses: Collection[str]) -> list[Submission]:
    """The site's others with the same bytes, locked, in order of arrival."""
    others = {"but": submission.id, "statuses": list(statuses)}
    ids = statements.where(db, _OTHERS, others, site=submission.site, sha256=submission.sha256).scalars().all()
    return [twin for one in ids if (twin := get(db, submission.site, one, lock=True)).status in statuses]


def copy_pages(db: Connection, source_id: str, submission_id: str) -> None:
    source = db.execute(select(submissions.c.pages, submissions.c.page_kinds).filter_by(id=source_id)).one()
    db.execute(update(submissions).filter_by(id=submission_id).values(source._asdict()))


def set_depth(db: Connection, submission_id: str, depth: Depth) -> None:
    statements.change(db, submissions, {"depth": int(depth)}, id=submission_id)


def advance(db: Connection, submission_id: str, version: int, outcome: Recommendation, list_seen: int) -> bool:
    """Point at a new decision. False if the one it supersedes is no longer current."""
    state = {"version": version, "status": outcome.status, "reason": outcome.reason, "list_seen": list_seen}
    return statements.change(db, submissions, state, id=submission_id, version=version - 1) == 1


def mark_retried(db: Connection, submission_ids: Collection[str], *, is_retried: bool) -> list[str]:
    """Sets whether they have been sent to be decided again. Returns those that this changed."""
    others = update(submissions).where(submissions.c.id.in_(submission_ids), submissions.c.is_retried != is_retried)
    return list(db.scalars(others.values(is_retried=is_retried).returning(submissions.c.id)))


def mark_list_seen(db: Connection, submission_ids: Collection[str], list_version: int) -> None:
    db.execute(update(submissions).where(submissions.c.id.in_(submission_ids)).values(list_seen=list_version))
