"""Batches, their numbering and their covers."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import ColumnElement, Connection, func, select, tuple_, update

from awbflow.actions import store as actions
from awbflow.audit import store as audit
from awbflow.db import statements, tables
from awbflow.db.tables import batch_covers, batch_parts, batch_series, batches, filings, submissions
from awbflow.domain.actions import Kind
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Refused
from awbflow.domain.ids import new_id, now
from awbflow.domain.printing import SERIES, Note, Tier
from awbflow.domain.priorities import Priority
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import BatchClosed
from awbflow.queue import outbox


@dataclass(frozen=True)
class Batch:
    id: str
    site: str
    name: str
    closed_at: datetime
    reprint_of: str | None = None
    built_at: datetime | None = None
    pdf: str | None = None
    tiff: str | None = None
    """Both are None until it is built, and again once it has been cleared."""

    def file_for(self, name: str) -> str | None:
        """The key of the PDF or the TIFF, whichever is delivered under this name."""
        return self.pdf if name.endswith(".pdf") else self.tiff

    @property
    def first_id(self) -> str:
        """The id of the batch whose covers and parts it has: its own, or for a reprint the one that it repeats."""
        return self.reprint_of or self.id


@dataclass(frozen=True)
class CoverEntry:
    """A shipment's place in a batch."""

    awb: str
    seq: int
    tier: Tier
    urgent: bool
    notes: tuple[Note, ...]


@dataclass
class Series:
    """A series' batch and cover counters. They are rows, not sequences, so that a rollback leaves no gap."""

    site: str
    name: str
    last_number: int
    last_seq: int

    def next_seq(self) -> int:
        self.last_seq += 1
        return self.last_seq

    def next_batch(self, db: Connection) -> Batch:
        self.last_number += 1
        name = f"{self.name}_{self.last_number:03d}"
        return _add(db, Batch(new_id(), self.site, name, _next_closed_at(db, self.site)))

    def save(self, db: Connection) -> None:
        counters = {"last_number": self.last_number, "last_seq": self.last_seq}
        statements.change(db, batch_series, counters, site=self.site, series=self.name)


_COLUMNS = [batches.c[field.name] for field in fields(Batch)]
_IS_IDLE = (tables.actions.c.attempts == 0) | tables.actions.c.cause.is_not(None)
_LOCKED_COUNTERS = select(batch_series.c.last_number, batch_series.c.last_seq).with_for_update()
_LAST_CLOSED_AT = select(batches.c.closed_at).order_by(batches.c.closed_at.desc()).limit(1)


def lock_series(db: Connection, site: str, name: str = SERIES) -> Series:
    """Locks a site's numbering for all its series, since a shipment can move between them. Returns this one's."""
    for series in dict.fromkeys((SERIES, name)):
        while (last := statements.where(db, _LOCKED_COUNTERS, site=site, series=series).first()) is None:
            statements.add_if_new(db, batch_series, {"site": site, "series": series, "last_number": 0, "last_seq": 0})
        counters = last
    return Series(site, name, *counters)


def priority_for(covers: list[CoverEntry]) -> Priority:
    return Priority.URGENT if any(one.urgent for one in covers) else Priority.NORMAL


def add_covers(db: Connection, batch: Batch, covers: list[CoverEntry]) -> None:
    place = {"batch_id": batch.id, "site": batch.site}
    statements.add(db, batch_covers, [place | vars(one) | {"position": at} for at, one in enumerate(covers)])
    audit.record(db, batch.site, SYSTEM, "batch.closed", batch.id, name=batch.name, awbs=[one.awb for one in covers])
    outbox.add(db, Envelope.new(batch.site), BatchClosed(batch.id), priority_for(covers))


def covers(db: Connection, batch: Batch) -> list[CoverEntry]:
    return covers_by_batch(db, [batch.first_id])[batch.first_id]


def covers_by_batch(db: Connection, batch_ids: Collection[str]) -> dict[str, list[CoverEntry]]:
    found: dict[str, list[CoverEntry]] = {batch_id: [] for batch_id in batch_ids}
    theirs = select(batch_covers).where(batch_covers.c.batch_id.in_(batch_ids))
    for row in db.execute(theirs.order_by(batch_covers.c.position)):
        found[row.batch_id].append(msgspec.convert(row, CoverEntry, from_attributes=True))
    return found


def reprint(db: Connection, batch: Batch) -> Batch:
    """Orders a reprint, which takes no number of its own. While one is being built, asking again gives that one."""
    lock_series(db, batch.site)
    first = get(db, batch.site, batch.first_id)
    theirs = batches.c.site == batch.site, (batches.c.id == first.id) | (batches.c.reprint_of == first.id)
    if unfinished := newest(db, 1, *theirs, batches.c.finished_at.is_(None)):
        if unfinished[0].reprint_of is None:
            raise Refused(f"{first.name} is still being built.")
        return unfinished[0]
    if first.built_at is None:
        raise Refused(f"{first.name} could not be built, and so holds no document.")
    theirs_expired = select(submissions.c.id).join_from(batch_parts, filings).join(submissions).filter_by(original=None)
    if db.scalar(theirs_expired.where(batch_parts.c.batch_id == first.id, filings.c.withdrawn_at.is_(None)).limit(1)):
        raise Refused(f"{first.name} cannot be reprinted: the originals of its documents are past their retention.")
    number = db.scalar(select(func.count()).select_from(batches).where(*theirs))
    again = _add(
        db, Batch(new_id(), first.site, f"{first.name}_REPRINT_{number}", _next_closed_at(db, first.site), first.id)
    )
    outbox.add(db, Envelope.new(first.site), BatchClosed(again.id), Priority.URGENT)  # someone waits at the printer
    return again


def get(db: Connection, site: str, batch_id: str, *, lock: bool = False) -> Batch:
    query = select(*_COLUMNS).filter_by(site=site, id=batch_id)
    return Batch(*db.execute(query.with_for_update(key_share=True) if lock else query).one())


def find(db: Connection, site: str, id_or_name: str) -> Batch | None:
    """Finds a batch by id or name. A name may be in any letter case, and end as a file's does."""
    name = id_or_name.upper().removesuffix(".PDF").removesuffix(".TIFF")
    found = newest(db, 1, batches.c.site == site, (batches.c.id == id_or_name) | (batches.c.name == name))
    return found[0] if found else None


def newest(db: Connection, most: int | None, *conditions: ColumnElement[bool]) -> list[Batch]:
    query = select(*_COLUMNS).where(*conditions).order_by(batches.c.closed_at.desc(), batches.c.name.desc())
    return [Batch(*row) for row in db.execute(query.limit(most))]


def with_reprints(db: Connection, ids: Collection[str], *conditions: ColumnElement[bool]) -> list[Batch]:
    """These batches and their reprints, oldest first."""
    return newest(db, None, batches.c.id.in_(ids) | batches.c.reprint_of.in_(ids), *conditions)[::-1]


def older_than(batch: Batch) -> ColumnElement[bool]:
    return tuple_(batches.c.closed_at, batches.c.name) < (batch.closed_at, batch.name)


def mark_built(db: Connection, batch_id: str, pdf: str, tiff: str) -> None:
    db.execute(update(batches).filter_by(id=batch_id).values(built_at=now(), pdf=pdf, tiff=tiff))


def replace_files(db: Connection, batch: Batch, pdf: str, tiff: str) -> None:
    """Points a batch and its waiting deliveries at new files. An erasure that waits to swap them in goes ahead."""
    db.execute(update(batches).filter_by(id=batch.id).values(pdf=pdf, tiff=tiff))
    for old, new in (batch.pdf, pdf), (batch.tiff, tiff):
        actions.replace_object(db, batch.id, old, new)
    action, deliveries = tables.actions.c, tables.actions.alias()
    its = select(deliveries.c.id).filter_by(subject_id=batch.id)
    actions.make_due(db, action.site == batch.site, action.kind == Kind.ERASE, action.undoes.in_(its), _IS_IDLE)


def mark_finished(db: Connection, batch_id: str) -> None:
    """Records that its deliveries are queued, or that it has been given up."""
    db.execute(update(batches).filter_by(id=batch_id).values(finished_at=now()))


def mark_cleared(db: Connection, batch: Batch) -> bool:
    """Records that its files are deleted. False if they were already."""
    return db.execute(update(batches).filter_by(id=batch.id, pdf=batch.pdf).values(pdf=None, tiff=None)).rowcount == 1


def is_undelivered(db: Connection, batch: Batch) -> bool:
    is_unplanned = db.scalar(select(batches.c.finished_at).filter_by(id=batch.id)) is None
    return is_unplanned or bool(actions.where(db, actions.OPEN, tables.actions.c.subject_id == batch.id))


def follows_an_unfinished(db: Connection, batch: Batch) -> bool:
    """Whether an earlier batch of one of its shipments has yet to set out."""
    ours = select(batch_covers.c.awb).filter_by(batch_id=batch.id)
    earlier = select(batches.c.id).where(batches.c.finished_at.is_(None), batches.c.closed_at < batch.closed_at)
    sharing = earlier.join(batch_covers).where(batch_covers.c.site == batch.site, batch_covers.c.awb.in_(ours))
    return db.scalar(sharing.limit(1)) is not None


def _next_closed_at(db: Connection, site: str) -> datetime:
    """A time after the site's last batch: batches are ordered by time, and a replica's clock may be behind."""
    last = statements.where(db, _LAST_CLOSED_AT, site=site).scalar()
    return max(now(), last + timedelta(microseconds=1)) if last else now()


def _add(db: Connection, batch: Batch) -> Batch:
    statements.add(db, batches, vars(batch))
    return batch
