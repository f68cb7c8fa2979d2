"""Batches and their numbering."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, insert, select, update

from awbflow.db.database import upsert
from awbflow.db.tables import batch_series, batches
from awbflow.domain.ids import new_id, now

SERIES = "PRINT_STACK_BATCH"


@dataclass(frozen=True)
class Batch:
    id: str
    name: str
    closed_at: datetime


@dataclass
class Series:
    """A site's counters. They are rows, not sequences, so that a rollback leaves no gap."""

    site: str
    last_number: int
    last_seq: int

    def next_seq(self) -> int:
        self.last_seq += 1
        return self.last_seq

    def next_batch(self, db: Connection) -> Batch:
        self.last_number += 1
        batch = Batch(new_id(), f"{SERIES}_{self.last_number:03d}", now())
        db.execute(insert(batches).values(site=self.site, **vars(batch)))
        return batch

    def save(self, db: Connection) -> None:
        counters = update(batch_series).filter_by(site=self.site, series=SERIES)
        db.execute(counters.values(last_number=self.last_number, last_seq=self.last_seq))


def lock_series(db: Connection, site: str) -> Series:
    """Only one replica at a time closes a site's batches."""
    counters = batch_series.c
    row = upsert(db, batch_series).values(site=site, series=SERIES, last_number=0, last_seq=0)
    locked = row.on_conflict_do_update(index_elements=["site", "series"], set_={"last_seq": counters.last_seq})
    return Series(site, *db.execute(locked.returning(counters.last_number, counters.last_seq)).one())


def get(db: Connection, site: str, batch_id: str) -> Batch:
    return Batch(
        *db.execute(select(batches.c.id, batches.c.name, batches.c.closed_at).filter_by(site=site, id=batch_id)).one()
    )


def exists(db: Connection, site: str, batch_id: str) -> bool:
    return db.scalar(select(batches.c.id).filter_by(site=site, id=batch_id)) is not None


def mark_built(db: Connection, batch_id: str) -> None:
    db.execute(update(batches).filter_by(id=batch_id).values(built_at=now()))
