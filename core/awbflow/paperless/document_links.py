"""Which document in paperless each submission came from."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, select

from awbflow.actions import enqueue
from awbflow.db import records, statements
from awbflow.db.tables import paperless_links
from awbflow.domain.ids import now
from awbflow.domain.paperless import PAPERLESS, Written
from awbflow.domain.sites import Site
from awbflow.submissions.store import Submission

_COLUMN = paperless_links.c


@dataclass(frozen=True)
class Link:
    submission_id: str
    document_id: int
    added_at: datetime
    """To paperless. With the id it names one document, even if the site is pointed at another server."""
    checksum: str
    """Empty if we do not have those bytes."""
    written: Written = field(default_factory=Written)


def put(db: Connection, site: str, link: Link) -> None:
    statements.put(db, paperless_links, vars(link) | {"site": site, "linked_at": now()})


def of(db: Connection, submission_id: str) -> Link | None:
    return next(iter(_where(db, _COLUMN.submission_id == submission_id)), None)


def latest(db: Connection, site: str, document_id: int) -> Link | None:
    """A document's newest link. Its file can be replaced there, and is then a new submission here."""
    return next(iter(to_documents(db, site, [document_id])), None)


def to_documents(db: Connection, site: str, document_ids: Collection[int]) -> list[Link]:
    return _where(db, _COLUMN.site == site, _COLUMN.document_id.in_(document_ids))


def documents_of(db: Connection, site: str) -> set[int]:
    return set(db.scalars(select(_COLUMN.document_id).filter_by(site=site)))


def note_written(db: Connection, submission_id: str, written: Written) -> None:
    statements.change(db, paperless_links, {"written": written}, submission_id=submission_id)


def wants_text(site: Site, submission: Submission) -> bool:
    """Whether to send paperless our text. Not a member's: that would wipe out the mail's own words there."""
    is_its_document = submission.channel == PAPERLESS and submission.parent_id is None
    return is_its_document and site.paperless is not None and site.paperless.sends_text


def queue_update(db: Connection, site: Site, submission: Submission) -> None:
    """Queues an update of the document that it came from, or that its container did."""
    if submission.channel == PAPERLESS and site.paperless and (link := of(db, submission.root_id or submission.id)):
        enqueue.update(db, site, PAPERLESS, link.submission_id, f"document {link.document_id}")


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[Link]:
    return records.every(db, Link, select(paperless_links).where(*conditions).order_by(_COLUMN.linked_at.desc()))
