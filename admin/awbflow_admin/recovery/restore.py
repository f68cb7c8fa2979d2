"""Restores an embedded folder. The backup is checked and cleared of erased data aside, before any of it goes in.

The folder's store is added to, so nothing that it has received is lost. Its database is replaced last, by one rename:
until then the folder works as before, and the same command starts again.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from sqlalchemy import exc

from awbflow.audit import store as audit
from awbflow.db import migrations
from awbflow.db.database import Database
from awbflow.decisions import results_file
from awbflow.domain.errors import Refused
from awbflow.domain.roles import EVERY_SITE
from awbflow.infra.disk import disk_outages, disk_refusals, make_folder, make_private, sync_folder
from awbflow.infra.encryption.master_keys import master_at
from awbflow.infra.objects import keys
from awbflow.infra.objects.encrypted import EncryptedObjects
from awbflow.infra.objects.folder import FolderObjects
from awbflow.infra.ports import STATE_FOLDER, Ports
from awbflow.infra.settings import Settings
from awbflow.operations.setup import set_up
from awbflow.retention import checkpoints, journal, replace_originals
from awbflow_admin import locks
from awbflow_admin.recovery import backup_registry, merge_newer_store, reapply_erasures, reconcile, tar
from awbflow_admin.recovery.reconcile import Reconciled
from awbflow_admin.recovery.salvage import Salvage
from awbflow_admin.recovery.tar import DATABASE, OBJECTS, Label

STAGING = "restoring"
_NO_LEDGER = (
    "Nothing here tells of the erasures and holds since that backup, so erased data could come back. Name a later "
    "backup or a copy of the ledger with --ledger PATH. If there have been none, say so with --no-later-erasures."
)


def restore(
    backup: Path, home: Path, ledgers: Sequence[Path], settings: Settings, by: str, *, over: bool, none_later: bool
) -> tuple[Label, Reconciled]:
    state = home / STATE_FOLDER
    with _staging_folder(home, over=over) as aside:
        label = tar.unpack(backup, aside / STATE_FOLDER)
        _check_database(aside / STATE_FOLDER / DATABASE)
        staged, live = Ports.embedded(aside, settings), Ports.embedded(home, settings)
        with closing(staged.database), closing(live.database):
            set_up(staged)
            live.objects.set_up()
            if not (ledgers or none_later or backup_registry.is_known(live.objects, label.name)):
                raise Refused(_NO_LEDGER)
            salvage = _merge_newer(staged, label, ledgers, state, settings)
            reapply_erasures.run(staged, settings.attestation_key)
            staged.objects.keyring.check()

            _move_objects(staged, aside / STATE_FOLDER / OBJECTS, live.objects, state / OBJECTS)
            restored = replace(staged, objects=live.objects)
            done = reconcile.after_restore(restored, settings.attestation_key, salvage, by)
            checkpoints.accept(restored)
            with staged.database.transaction() as db:
                audit.record(db, EVERY_SITE, by, "backup.restored", backup=label.name, **done.facts)
            audit.seal(staged.database)
            staged.database.truncate_wal()
            staged.database.close()

            for suffix in "-wal", "-shm":  # the old one's log would be played into the new one
                (state / f"{DATABASE}{suffix}").unlink(missing_ok=True)
            (aside / STATE_FOLDER / DATABASE).replace(state / DATABASE)
            sync_folder(state)
            checkpoints.write(live)
            results_file.refresh(live)
    return label, done


def check(backup: Path, scratch: Path) -> Label:
    label = tar.unpack(backup, scratch, lambda member: member == DATABASE)
    _check_database(scratch / DATABASE)
    return label


@contextmanager
def _staging_folder(home: Path, *, over: bool) -> Iterator[Path]:
    """Locks the folder, and yields a staging folder on the same disk."""
    state = home / STATE_FOLDER
    aside, is_new = state / STAGING, not state.exists()
    with disk_refusals(f"Cannot use {home} as the output folder"):
        make_folder(state, private=True)
        make_private(state)
    is_ours = False
    try:
        with locks.held(home, *locks.EVERY), disk_outages(f"restoring {home}"):
            if (state / DATABASE).exists() and not over:
                raise Refused(f"{home} has a database, and what was decided since the backup would go: see --replace.")
            is_ours = is_new
            shutil.rmtree(aside, ignore_errors=True)
            try:
                yield aside
            finally:
                shutil.rmtree(aside, ignore_errors=True)
    finally:
        if is_ours and not (state / DATABASE).exists():
            shutil.rmtree(state, ignore_errors=True)


def _check_database(path: Path) -> None:
    try:
        with closing(Database.sqlite(path)) as database, database.reading() as db:
            verdict, revision = db.exec_driver_sql("PRAGMA integrity_check(1)").scalar(), migrations.revision(db)
    except exc.DBAPIError:
        verdict, revision = None, ""
    if verdict != "ok" or not revision:
        raise tar.Damaged("The backup's database is damaged. Take an earlier backup, and name this one with --ledger.")
    if revision > migrations.HEAD:
        raise Refused("A newer release made that backup: restore it with that release.")


def _merge_newer(staged: Ports, label: Label, ledgers: Sequence[Path], state: Path, settings: Settings) -> Salvage:
    masters = [master_at(one) for one in (settings.master_key, settings.previous_master_key) if one]
    store = staged.objects.store
    folders = [
        merge_newer_store.locate(path, label, staged.home / f"later-{at}", store) for at, path in enumerate(ledgers)
    ]
    for folder in folders:
        merge_newer_store.add_originals(FolderObjects(folder), store)
    for folder in (*folders, state / OBJECTS):
        merge_newer_store.add_records(FolderObjects(folder), store, masters)
    salvage = Salvage([folder.with_name(DATABASE) for folder in (*folders, state / OBJECTS)])
    known = set(journal.erasure_ids(store))
    for order in salvage.unfinished_orders():
        if order.erasure.id not in known:
            journal.write_erasure(store, order)
    return salvage


def _move_objects(staged: Ports, source: Path, live: EncryptedObjects, target: Path) -> None:
    """Moves the staged objects into the live store. Backups' names go last, since they vouch for the journal."""
    store = staged.objects.store
    with staged.database.reading() as db:
        remade = replace_originals.keys_in_use(db)  # the live store's may have the same pages in other bytes
    most = (one.key for prefix in (*backup_registry.VOUCHED_FOR, "schemas/", keys.SITES) for one in store.under(prefix))
    for moving in most, (one.key for one in store.under(backup_registry.BACKUPS)):
        tar.sync_disks()
        for key in moving:
            if key in remade or not (key.startswith(keys.SITES) and live.is_sound(key)):
                (target / key).parent.mkdir(parents=True, exist_ok=True)
                (source / key).replace(target / key)
    tar.sync_disks()
