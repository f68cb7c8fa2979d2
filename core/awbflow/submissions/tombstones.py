"""What has been erased. A tombstone commits before anything is removed, and stops whatever is still in flight."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Executable, bindparam, delete, select

from awbflow.db import statements
from awbflow.db.tables import erasures, submissions, tombstones
from awbflow.domain.ids import derived_id
from awbflow.domain.outcomes import Status
from awbflow.domain.retention import Extent

_OF_SITE = select(erasures.c.id).filter_by(site=bindparam("site"), extent=Extent.SITE)
_OF_SITE = _OF_SITE.where(erasures.c.extent.is_not(None)).limit(1)  # as its index says
_OF_CONTENT, _HAS_TWIN = (
    select(table.c.site).filter_by(site=bindparam("site"), sha256=bindparam("sha256")).exists()
    for table in (tombstones, submissions)
)
_BANS = select(_OF_CONTENT & ~_HAS_TWIN)
_REPLACED = "replaced-"


@dataclass(frozen=True)
class Tombstone:
    submission_id: str
    sha256: str | None
    original: str | None
    channel: str | None = None
    source_key: str | None = None
    received_at: datetime | None = None
    """These three are its erased row's, unless it is a member. They let a restored database know a sender's retry."""

    @classmethod
    def of_replaced(cls, erasure_id: str, submission_id: str, sha256: str | None, original: str | None) -> "Tombstone":
        """For the old bytes of a submission that stays, less some pages. It goes by an id that no submission has."""
        return cls(f"{_REPLACED}{derived_id(erasure_id, submission_id, sha256, original)}", sha256, original)

    @property
    def is_of_replaced(self) -> bool:
        return self.submission_id.startswith(_REPLACED)


def add(db: Connection, erasure_id: str, site: str, stones: Sequence[Tombstone]) -> None:
    own = [{"submission_id": one.submission_id, "sha256": one.sha256, "original": one.original} for one in stones]
    if own:
        statements.add_those_new(db, tombstones, [one | {"erasure_id": erasure_id, "site": site} for one in own])


def of(db: Connection, erasure_id: str) -> list[Tombstone]:
    return [Tombstone(*row) for row in db.execute(query_of(erasure_id))]


def query_of(erasure_id: str) -> Executable:
    own, file = tombstones.c, submissions.c
    query = select(*own["submission_id", "sha256", "original"], *file["channel", "source_key", "received_at"])
    query = query.outerjoin_from(tombstones, submissions, (file.id == own.submission_id) & file.parent_id.is_(None))
    return query.where(own.erasure_id == erasure_id).order_by(own.submission_id)


def erasure_of(db: Connection, submission_id: str) -> str | None:
    """The id of the erasure that took it. None too for what retention erased a while ago."""
    return db.scalars(select(tombstones.c.erasure_id).filter_by(submission_id=submission_id)).first()


def forget(db: Connection, erasure_id: str) -> None:
    db.execute(delete(tombstones).filter_by(erasure_id=erasure_id))


def is_erased(db: Connection, site: str, subject_id: str) -> bool:
    """Whether a submission, or the site of a batch, is erased."""
    is_husk = db.scalar(select(submissions.c.status).filter_by(id=subject_id)) == Status.ERASED
    return is_husk or erasure_of(db, subject_id) is not None or is_site_erased(db, site)


def is_site_erased(db: Connection, site: str) -> bool:
    return db.scalar(_OF_SITE, {"site": site}) is not None


def is_content_erased(db: Connection, site: str, sha256: str) -> bool:
    """Whether nothing may be derived from these bytes: they were erased, and no other submission has them."""
    return bool(db.scalar(_BANS, {"site": site, "sha256": sha256}))


def is_replaced(db: Connection, site: str, sha256: str, *, just_now: bool = False) -> bool:
    """Whether an erasure takes pages out of these bytes, or with `just_now` one that is unfinished."""
    theirs = select(tombstones.c.submission_id).filter_by(site=site, sha256=sha256)
    theirs = theirs.join(erasures).where(erasures.c.finished_at.is_(None)) if just_now else theirs
    return any(one.startswith(_REPLACED) for one in db.scalars(theirs).all())


def still_in_use(db: Connection, site: str, hashes: Collection[str]) -> set[str]:
    """Those of the hashes that some submission has. An erased one has no hash."""
    return set(db.scalars(select(submissions.c.sha256).filter_by(site=site).where(submissions.c.sha256.in_(hashes))))
