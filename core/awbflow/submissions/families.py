"""A family is a file that arrived, with all that was unpacked from it. Its bytes are in each container above it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, func, select

from awbflow.db.tables import submissions
from awbflow.domain.outcomes import Status

ROOT = func.coalesce(submissions.c.root_id, submissions.c.id)


@dataclass(frozen=True)
class Relative:
    id: str
    site: str
    name: str
    status: str
    received_at: datetime
    sha256: str | None
    original: str | None
    parent_id: str | None
    root_id: str | None

    @property
    def root(self) -> str:
        return self.root_id or self.id


_COLUMNS = [submissions.c[field.name] for field in fields(Relative)]


def roots_of(db: Connection, site: str, submission_ids: Collection[str]) -> set[str]:
    found = db.execute(select(ROOT, submissions.c.site).where(submissions.c.id.in_(submission_ids)))
    return {root for root, its_site in found if its_site == site}


def of(db: Connection, site: str, submission_ids: Collection[str], *, lock: bool = False) -> list[Relative]:
    """The whole families, in order of arrival. With `lock`, no stage commits anything about them meanwhile."""
    roots = roots_of(db, site, submission_ids)
    query = select(*_COLUMNS).where(submissions.c.id.in_(roots) | submissions.c.root_id.in_(roots))
    query = query.order_by(submissions.c.arrival)
    if lock:  # first the roots, whose lock unpacking takes, so that no member comes after the look
        db.execute(select(submissions.c.id).where(submissions.c.id.in_(roots)).order_by("arrival").with_for_update())
    return [Relative(*row) for row in db.execute(query.with_for_update() if lock else query)]


def carriers_of(family: Collection[Relative], submission_ids: Collection[str]) -> list[Relative]:
    """The PDFs that these were attached inside, at any depth. Unlike a container, each is a document itself."""
    parents = {one.parent_id for one in with_containers(family, submission_ids)}
    return [one for one in family if one.id in parents and one.status not in (Status.EXPANDED, Status.ERASED)]


def with_containers(family: Collection[Relative], submission_ids: Collection[str]) -> list[Relative]:
    """These, and the files that they came in."""
    parents = {one.id: one.parent_id for one in family}
    above = {one for submission_id in submission_ids for one in _line(parents, submission_id)}
    return [one for one in family if one.id in above]


def with_containers_and_members(family: Collection[Relative], submission_ids: Collection[str]) -> list[Relative]:
    """These, what came out of them, and the containers that they came in."""
    parents, wanted = {one.id: one.parent_id for one in family}, set(submission_ids)
    return with_containers(family, [one.id for one in family if not wanted.isdisjoint(_line(parents, one.id))])


def _line(parents: Mapping[str, str | None], submission_id: str | None) -> list[str]:
    return [submission_id, *_line(parents, parents.get(submission_id))] if submission_id else []
