"""The references that open cases wait for the list to gain. They are page text, so only short hashes are kept."""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import Connection, delete, select

from awbflow.db import statements
from awbflow.db.tables import awaited_references as awaited, submissions
from awbflow.domain.outcomes import Status
from awbflow.domain.reference_entries import short_hash
from awbflow.lists import references


def record(db: Connection, submission_id: str, hashes: Iterable[int]) -> None:
    statements.put(db, awaited, {"submission_id": submission_id, "short_hashes": sorted(set(map(short_hash, hashes)))})


def of(db: Connection, submission_ids: Collection[str]) -> dict[str, list[int]]:
    """The short hashes of those that have a record."""
    return dict(db.execute(select(awaited).where(awaited.c.submission_id.in_(submission_ids))).all())


def take_affected(db: Connection, site: str, versions_seen: Mapping[str, int]) -> set[str]:
    """The cases for whose references the list has changed since the version that each saw last.

    One with no record, as release 0.1.0 and replays leave them, is given once. Deciding it again makes its record.
    """
    if not versions_seen or not references.has_any(db, site):
        return set()
    known = of(db, versions_seen)
    for case in (unknown := versions_seen.keys() - known):
        record(db, case, ())
    asked = {case: {(short, versions_seen[case]) for short in shorts} for case, shorts in known.items()}
    changed = references.changed_since(db, site, set().union(*asked.values()))
    return unknown | {case for case, pairs in asked.items() if not changed.isdisjoint(pairs)}


def forget_closed(db: Connection) -> int:
    """Deletes the records of cases that no longer wait, and counts them."""
    status = select(submissions.c.status).where(submissions.c.id == awaited.c.submission_id).scalar_subquery()
    return db.execute(delete(awaited).where(status.not_in([Status.NEEDS_REVIEW, Status.PENDING]))).rowcount
