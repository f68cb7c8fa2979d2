"""Backs up an embedded folder while it is at work.

The database goes first. An original never changes and is stored before its record, so all that the copy names is
there to be read. The erasure journal goes last, so whatever was erased meanwhile has its erasure in the same backup.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from sqlalchemy import func, select

from awbflow.db.database import Database
from awbflow.db.tables import submissions, tombstones
from awbflow.domain.errors import Refused
from awbflow.domain.ids import derived_id, now
from awbflow.infra.disk import disk_outages, disk_refusals, make_folder, make_private, sync_folder
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.ports import STATE_FOLDER, Ports
from awbflow.retention import checkpoints
from awbflow_admin import locks
from awbflow_admin.recovery import backup_registry, records, tar
from awbflow_admin.recovery.records import ORIGINALS, Claim
from awbflow_admin.recovery.tar import Label

_OWN_RECORDS = "schemas/", backup_registry.BACKUPS, *reversed(backup_registry.VOUCHED_FOR)


@dataclass
class BackupResult:
    path: Path
    objects: int = 0
    originals: int = 0
    """Of submissions."""
    lacking: int = 0
    """Originals that have a record, and were not in the store."""


def make(ports: Ports, folder: Path, by: str) -> BackupResult:
    if folder.resolve().is_relative_to(ports.home.resolve()):
        raise Refused(f"Keep backups outside {ports.home}: they would be lost with it, or taken for paperwork.")
    draft = folder / f".awbflow-{derived_id(ports.home.resolve())}.part"  # so the next clears what a crash left
    with locks.held(ports.home, locks.BACKUP):
        with disk_refusals(f"Cannot put a backup in {folder}"):
            make_folder(folder, private=True)
            make_private(*(one for one in folder.glob("*.tar") if tar.NAME.fullmatch(one.stem)))
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(mode=0o700)
        try:
            with disk_outages(f"writing to {folder}"):
                label = _snapshot(ports, draft / tar.DATABASE, by)
                checkpoints.write(ports)  # so that this backup can tell an earlier one what has changed
                made = _pack(ports, label, draft)
                made.path = made.path.replace(folder / made.path.name)
                sync_folder(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return made


def _snapshot(ports: Ports, path: Path, by: str) -> Label:
    """Copies the database as of its audit entry, so an attestation lists this backup exactly when it has the erased."""
    name, live = backup_registry.register(ports.objects), ports.home / STATE_FOLDER / tar.DATABASE
    try:
        with closing(sqlite3.connect(live, isolation_level=None)) as source, closing(sqlite3.connect(path)) as copy:
            with ports.database.transaction() as db:
                source.execute("BEGIN")
                source.execute("SELECT count(*) FROM sites").fetchall()  # which fixes what it sees
                backup_registry.record(db, name, by)
                label = Label(name, now(), version("awbflow"))
            source.backup(copy)  # writers go on meanwhile
    except sqlite3.Error as error:
        raise OSError(None, str(error)) from error
    return label


def _pack(ports: Ports, label: Label, draft: Path) -> BackupResult:
    made, store = BackupResult(draft / f"{label.name}.tar"), ports.objects.store
    made.path.touch(0o600)  # the database has files' and senders' names in the clear
    with made.path.open("wb") as file, closing(Database.sqlite(draft / tar.DATABASE)) as snapshot:
        with tar.writing(file, label) as add:
            with (draft / tar.DATABASE).open("rb") as database:
                add(tar.DATABASE, database)
            own = ((one.key, False) for prefix in _OWN_RECORDS for one in store.under(prefix))
            for key, is_submissions in chain(_of_sites(store, snapshot, label), own):
                if tar.is_valid_key(key):
                    with suppress(MissingObject), store.open(key) as content:  # else erased or expired meanwhile
                        add(f"{tar.OBJECTS}/{key}", content)
                        made.objects += 1
                        made.originals += is_submissions
        file.flush()
        os.fsync(file.fileno())
        with snapshot.reading() as db:
            last = db.scalar(select(func.max(submissions.c.arrival))) or 0
    with ports.database.reading() as db:
        kept = select(func.count(submissions.c.original)).where(submissions.c.arrival <= last)
        made.lacking = max(0, (db.scalar(kept) or 0) - made.originals)
    return made


def _of_sites(store: Objects, snapshot: Database, label: Label) -> Iterator[tuple[str, bool]]:
    """The keys to back up, each with whether it is a submission's: those recorded, and originals that lost theirs."""
    for page in records.pages(store.under(keys.SITES)):
        originals = {one.key: one.written_at for one in page if records.kind_of(one.key) == ORIGINALS}
        with snapshot.reading() as db:
            claims, others = records.claims(db, originals), records.recorded(db, [one.key for one in page])
            loose = {key for key, at in originals.items() if key not in claims and at < label.made_at}
            if loose:
                loose -= set(db.scalars(select(tombstones.c.original).where(tombstones.c.original.in_(loose))))
        yield from ((key, True) for key, claim in claims.items() if claim is Claim.SUBMISSION)
        yield from ((key, False) for key in sorted(others | loose))
