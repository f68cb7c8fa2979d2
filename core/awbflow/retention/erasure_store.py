"""Erasures, from their order to their attestation."""

from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from sqlalchemy import ColumnElement, Connection, select

from awbflow.db import records, statements
from awbflow.db.tables import erasures
from awbflow.domain.ids import now
from awbflow.domain.retention import Extent, ExternalCopies, Subject


@dataclass
class Tally:
    """What an erasure has taken, and has yet to clear from the store. It is kept for ever, so it names nobody."""

    removed: dict[str, int] = field(default_factory=dict)
    """By kind."""
    batch_ids: list[str] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    """The keys of resumable uploads' pieces that the sweep had not come to."""
    cached: list[str] = field(default_factory=list)
    """The hashes of files that were fetched from the archive."""
    pages: dict[str, list[int]] = field(default_factory=dict)
    """By submission: the pages that it takes out of each file that stays."""
    remaining: dict[str, str] = field(default_factory=dict)
    """Submissions that are related and were left, each with how."""
    elsewhere: list[ExternalCopies] = field(default_factory=list)
    taken_back: list[ExternalCopies] = field(default_factory=list)
    """From targets."""
    awaiting_removal: int = 0
    """Files at targets that had yet to be taken back when it was last attested."""
    oldest_at: datetime | None = None
    """The earliest receipt. Any backup since then has something of it."""


@dataclass(frozen=True)
class Erasure:
    id: str
    site: str
    extent: Extent | None
    """None for retention's."""
    name: str | None
    ordered_by: str
    ordered_at: datetime
    tally: Tally = field(default_factory=Tally)
    finished_at: datetime | None = None
    attestation: str | None = None

    @property
    def subject(self) -> Subject | None:
        return Subject(self.site, self.extent, self.name) if self.extent and self.name else None

    @property
    def attested_elsewhere(self) -> list[ExternalCopies]:
        """The tally's, with backups and the files that had yet to be taken back."""
        signed = msgspec.json.decode(self.attestation)["statement"]["elsewhere"] if self.attestation else []
        return msgspec.convert(signed, list[ExternalCopies])


def add(db: Connection, erasure: Erasure) -> bool:
    """Records an erasure. False if it is known."""
    return statements.add_if_new(db, erasures, vars(erasure) | {"due_at": now()}) is not None


def find(db: Connection, erasure_id: str, *, lock: bool = False) -> Erasure | None:
    query = select(erasures).filter_by(id=erasure_id)
    return records.first(db, Erasure, query.with_for_update(key_share=True) if lock else query)


def get(db: Connection, erasure_id: str, *, lock: bool = False) -> Erasure:
    found = find(db, erasure_id, lock=lock)
    assert found
    return found


def ordered(db: Connection, site: str, most: int | None = None, *conditions: ColumnElement[bool]) -> list[Erasure]:
    """The erasures that people have ordered, newest first."""
    query = select(erasures).filter_by(site=site).where(erasures.c.extent.is_not(None), *conditions)
    return records.every(db, Erasure, query.order_by(erasures.c.ordered_at.desc()).limit(most))


def due(db: Connection, most: int) -> list[str]:
    """The ids of the erasures that are due, people's unfinished ones first."""
    order = erasures.c.finished_at.is_not(None), erasures.c.extent.is_(None), erasures.c.due_at
    return list(db.scalars(select(erasures.c.id).where(erasures.c.due_at <= now()).order_by(*order).limit(most)))


def change(db: Connection, erasure_id: str, **values: object) -> None:
    statements.change(db, erasures, values, id=erasure_id)
