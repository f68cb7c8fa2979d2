"""Salvages records from a newer database for a restored one. It may be damaged, so nothing depends on it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Executable, Row, exc, select

from awbflow.db.database import Database
from awbflow.db.tables import batch_series, erasures, submissions
from awbflow.domain.errors import Unavailable
from awbflow.domain.retention import Extent
from awbflow.retention.checkpoint_store import Counters
from awbflow.retention.erasure_store import Erasure
from awbflow.retention.journal import ErasureEntry
from awbflow.submissions import tombstones
from awbflow.submissions.tombstones import Tombstone

_DAMAGE = Unavailable, exc.DBAPIError, ValueError


@dataclass(frozen=True)
class Salvage:
    paths: Sequence[Path] = ()

    def unfinished_orders(self) -> Iterator[ErasureEntry]:
        """The unfinished erasures, since each reaches the journal only a moment after it is ordered."""
        for row in self._rows(select(erasures).filter_by(finished_at=None).where(erasures.c.extent.is_not(None))):
            erasure = msgspec.convert(row, Erasure, from_attributes=True)
            stones = [] if erasure.extent is Extent.SITE else self._rows(tombstones.query_of(erasure.id))
            yield ErasureEntry(erasure, msgspec.convert(stones, list[Tombstone], from_attributes=True))

    def submissions(self, originals: Collection[str]) -> dict[str, Row[Any]]:
        known = "original", "id", "channel", "source_key", "name", "sender", "urgent", "parent_id"
        found = self._rows(select(*submissions.c[known]).where(submissions.c.original.in_(originals)))
        return {row.original: row for row in found}

    def series(self) -> list[Counters]:
        return msgspec.convert(self._rows(select(batch_series)), list[Counters], from_attributes=True)

    def _rows(self, query: Executable) -> list[Row[Any]]:
        found: list[Row[Any]] = []
        for path in filter(Path.is_file, self.paths):
            with closing(Database.sqlite(path)) as database, suppress(*_DAMAGE), database.reading() as db:
                found += db.execute(query).all()
        return found
