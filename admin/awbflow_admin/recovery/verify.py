"""Checks objects against records, and then records against objects.

The system may be at work, so whatever looks wrong is looked at again, on the side that changes first.
"""

import hashlib
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace
from typing import Any, BinaryIO, cast

from sqlalchemy import Select, select

from awbflow.db import paging
from awbflow.db.tables import batches, derivatives, submissions
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import DamagedObject, MissingObject
from awbflow.infra.ports import STATE_FOLDER, Ports
from awbflow.retention import checkpoints
from awbflow.sites import store as sites
from awbflow.submissions import tombstones
from awbflow.submissions.derivatives import CONVERTED, KEPT, UNLOCKED
from awbflow.submissions.pending_objects import LONGEST_WRITE
from awbflow_admin.recovery import erasure_check, records, restore
from awbflow_admin.recovery.erasure_check import ErasureIndex
from awbflow_admin.recovery.findings import Counts, Finding, Kind

_STAND_INS = {UNLOCKED: Kind.UNLOCKED_COPY_LOST, CONVERTED: Kind.CONVERTED_COPY_LOST}
_READERS = 8


@dataclass(frozen=True)
class _ObjectState:
    is_there: bool
    is_sound: bool = False
    is_clear: bool = False


class Verifier:
    def __init__(self, ports: Ports, *, quick: bool) -> None:
        self.counts = Counts(in_the_clear=None if quick else 0)
        self._ports = ports
        self._quick = quick
        self._listed = sqlite3.connect("")  # a nameless file, since the keys of years fit in no memory
        self._listed.execute("CREATE TABLE listed (key TEXT PRIMARY KEY) WITHOUT ROWID")
        self._readers = ThreadPoolExecutor(_READERS)

    def findings(self, only: str | None) -> Iterator[Finding]:
        ports = self._ports
        with closing(self._listed), self._readers:
            try:
                checkpoints.check(ports)
            except checkpoints.StaleDatabase:
                yield Finding(Kind.DATABASE_STALE, "", keys.CHECKPOINTS)
            with ports.database.reading() as db:
                chosen = [sites.get(db, only)] if only else sites.every(db)
            yield from (one for one in erasure_check.unknown_to_the_database(ports) if only in (None, one.site))
            if ports.database.is_sqlite and (ports.home / STATE_FOLDER / restore.STAGING).exists():
                yield Finding(Kind.RESTORE_UNFINISHED, "", f"{STATE_FOLDER}/{restore.STAGING}")
            yield from () if self._quick else self._keys(only)
            yield from self._objects(keys.of_site(only) if only else keys.SITES)
            for site in chosen:
                yield from erasure_check.of_site(ports, site.name)
                yield from self._originals(site.name)
                yield from self._derivatives(site)
                yield from self._batch_files(site.name)

    def _keys(self, only: str | None) -> Iterator[Finding]:
        keyring = self._ports.objects.keyring
        for site, key_id in keyring.ids(only):
            try:
                keyring.named(site, key_id)
            except MissingObject as error:
                if isinstance(error, DamagedObject):
                    yield Finding(Kind.KEY_DAMAGED, site, error.key)

    def _objects(self, prefix: str) -> Iterator[Finding]:
        objects, database = self._ports.objects, self._ports.database
        with database.reading() as db:
            left = ErasureIndex(db)
        for page in records.pages(objects.under(prefix)):
            names = [one.key for one in page]
            self._listed.executemany("INSERT OR IGNORE INTO listed VALUES (?)", ((key,) for key in names))
            with database.reading() as db:
                originals = [key for key in names if records.kind_of(key) == records.ORIGINALS]
                known = {*records.claims(db, originals), *records.recorded(db, names)}
                banned = erasure_check.tombstoned_among(db, names)
                doubtful = [one for one in page if one.key not in known or one.key in banned]
                theirs = [left.erasures_of(db, one, is_recorded=one.key in known) for one in doubtful]
            for one, erasures in zip(doubtful, theirs, strict=True):
                site = records.site_of(one.key)
                if erasures:
                    if erasure_check.is_overdue(one, erasures) and objects.exists(one.key):
                        yield Finding(Kind.ERASED_OBJECT_LEFT, site, one.key, erasures[0].id)
                elif one.key in originals:
                    if objects.exists(one.key):
                        yield Finding(Kind.ORIGINAL_UNRECORDED, site, one.key)
                else:
                    self.counts.orphans += one.key not in known and one.written_at < now() - LONGEST_WRITE

    def _originals(self, site: str) -> Iterator[Finding]:
        file = submissions.c
        query = select(*file["arrival", "id", "original", "sha256"]).where(
            file.site == site, file.original.is_not(None)
        )
        for page in paging.pages(self._ports.database, query, records.AT_A_TIME, file.arrival):
            self.counts.originals += len(page)
            for row, look in zip(page, self._look_at({row.original: row.sha256 for row in page}), strict=True):
                if not look.is_sound and self._is_still_recorded(site, query.where(file.id == row.id)):
                    kind = Kind.ORIGINAL_DAMAGED if look.is_there else Kind.ORIGINAL_MISSING
                    yield Finding(kind, site, row.original, row.id)

    def _derivatives(self, site: Site) -> Iterator[Finding]:
        """Checks derivatives. One is recorded before it is written, and removed before its record when it expires."""
        made = derivatives.c
        query, expiring = select(made.key, made.recorded_at), now() - timedelta(days=site.retention.derivative_days)
        for page in paging.pages(self._ports.database, query.filter_by(site=site.name), records.AT_A_TIME, made.key):
            self.counts.derivatives += len(page)
            for row, look in zip(page, self._look_at({row.key: None for row in page}), strict=True):
                lost = _STAND_INS.get(row.key.rpartition("/")[2])
                is_due = row.recorded_at < now() - LONGEST_WRITE and (lost or row.recorded_at > expiring)
                is_wrong = not look.is_sound and (look.is_there or is_due or row.recorded_at == KEPT)
                if is_wrong and self._is_still_recorded(site.name, query.filter_by(key=row.key)):
                    kind = Kind.DERIVATIVE_DAMAGED if look.is_there else Kind.DERIVATIVE_MISSING
                    yield Finding(lost or kind, site.name, row.key)

    def _batch_files(self, site: str) -> Iterator[Finding]:
        batch = batches.c
        query = select(*batch["id", "pdf", "tiff"]).where(batch.site == site, batch.pdf.is_not(None))
        for page in paging.pages(self._ports.database, query, records.AT_A_TIME, batch.id):
            files = {key: row for row in page for key in (row.pdf, row.tiff)}
            self.counts.batch_files += len(files)
            looks = zip(files, self._look_at(dict.fromkeys(files)), strict=True)
            if wrong := {key: look for key, look in looks if not look.is_sound}:
                with self._ports.database.reading() as db:
                    being_remade = ErasureIndex(db).being_remade
                for key, look in wrong.items():
                    row, kind = files[key], Kind.BATCH_FILE_DAMAGED if look.is_there else Kind.BATCH_FILE_MISSING
                    is_expected = not look.is_there and row.id in being_remade
                    if not is_expected and self._is_still_recorded(
                        site, query.where(batch.id == row.id, batch.pdf == row.pdf)
                    ):
                        yield Finding(kind, site, key, row.id)

    def _look_at(self, wanted: dict[str, str | None]) -> list[_ObjectState]:
        """Checks stored objects, given their keys, each with the hash that its record gives."""
        if self._quick:
            listed = (self._listed.execute("SELECT 1 FROM listed WHERE key = ?", (key,)).fetchone() for key in wanted)
            there = (bool(was) or self._ports.objects.exists(key) for key, was in zip(wanted, listed, strict=True))
            return [_ObjectState(one, one) for one in there]
        looks = list(self._readers.map(self._read, wanted, wanted.values()))
        self.counts.in_the_clear = (self.counts.in_the_clear or 0) + sum(one.is_clear for one in looks)
        return looks

    def _read(self, key: str, sha256: str | None) -> _ObjectState:
        digest = hashlib.sha256()
        try:
            is_encrypted = self._ports.objects.copy(key, cast(BinaryIO, SimpleNamespace(write=digest.update)))
        except MissingObject as error:
            return _ObjectState(is_there=isinstance(error, DamagedObject))
        return _ObjectState(True, sha256 in (None, digest.hexdigest()), not is_encrypted)

    def _is_still_recorded(self, site: str, record: Select[*tuple[Any, ...]]) -> bool:
        with self._ports.database.reading() as db:
            return db.execute(record).first() is not None and not tombstones.is_site_erased(db, site)
