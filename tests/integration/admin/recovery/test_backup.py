import errno
import hashlib
import json
import shutil
import sqlite3
import tarfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from io import BytesIO
from itertools import count
from pathlib import Path
from threading import Event, Thread
from unittest import mock

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, given, settings, strategies as st

from awbflow.audit import verify
from awbflow.db import migrations, tables
from awbflow.db.database import Database
from awbflow.db.migrations import runner
from awbflow.domain import ids
from awbflow.domain.errors import Conflict, Refused, Unavailable
from awbflow.infra.encryption import master_keys
from awbflow.infra.objects import keys
from awbflow.infra.objects.folder import FolderObjects
from awbflow.operations.setup import set_up
from awbflow.retention import erase_objects, hold_store, holds
from awbflow_admin.recovery import backup, restore as recovery_restore, tar as recovery_tar
from awbflow_ingress.sweep import sweep
from devstack.samples import awb, invoice
from tests.support.basics import receive, rows
from tests.support.commands import command
from tests.support.erasure import MARKER, age, erase, in_the_clear, marked, order, showing, stored, with_the_key
from tests.support.product import names
from tests.support.recovery import back_up, files, hold, on_disk, opened, restore, verified
from tests.support.station import Station

NAME, SECRET = "Wombat.pdf", MARKER.encode()
LABEL = recovery_tar.Label("awbflow-20260101T000000Z-000000", datetime(2026, 1, 1, tzinfo=UTC), "0")


def assert_erased(home, submission_id):
    with opened(home) as ports:
        assert files(ports)[submission_id].status == "erased"
        assert showing(MARKER, with_the_key(ports)) == showing(NAME, in_the_clear(ports)) == set()
        assert verified(ports)[0] == {}


def contents(ports):
    return sorted(ports.objects.read(row.original) for row in files(ports).values() if row.original)


def test_a_restored_folder_goes_on_without_what_was_erased_and_with_what_came_later(small_station, vault, master_key):
    station, ports = small_station, small_station.ports
    with station.live(delivering=True):
        station.take("neighbour.pdf", invoice(awb(2), seed=5))
        station.take(NAME, marked(awb(1)))
    backup = back_up(ports, vault)
    with tarfile.open(backup) as tar:
        assert set(tar.getnames()) >= {f"objects/{key}" for key in stored(ports, "")}
    assert SECRET not in backup.read_bytes()
    assert master_key.read_bytes().strip() not in backup.read_bytes()
    assert (names(vault), backup.stat().st_mode & 0o077) == ([backup.name], 0)
    with station.live(delivering=True):
        station.take("later.pdf", invoice(awb(3), seed=6))
        erase(ports, station.ids[NAME])
    list(erase_objects.attest_changed(ports, None))
    attestation = rows(ports, tables.erasures)[0].attestation
    (listed,) = [one for one in json.loads(attestation)["statement"]["elsewhere"] if one["way"] == "backed_up"]
    assert listed["names"] == [backup.stem]
    held, printed = hold(ports, station.ids["later.pdf"]), names(station.out / "PENDING_PRINT")
    ports.database.close()

    assert "taken in again: 1." in restore(backup, ports.home, "--replace")

    assert_erased(ports.home, station.ids[NAME])
    with opened(ports.home) as ports:
        with (again := Station(ports, station.out)).live(delivering=True):
            pass
        assert {row.name: (row.id, row.status) for row in files(ports).values() if row.name} == {
            name: (station.ids[name], "matched") for name in ("neighbour.pdf", "later.pdf")
        }
        assert [one.id for one in again.do(hold_store.active, "yyz")] == [held.id]
        assert rows(ports, tables.erasures)[0].attestation == attestation
        (new,) = {Path(name).stem for name in names(station.out / "PENDING_PRINT") if name not in printed}
        assert new == f"PRINT_STACK_BATCH_{len(printed) // 2 + 1:03d}"
        assert not showing(MARKER, with_the_key(ports))
        assert verify.verify(ports.database, "yyz").faults == 0
        assert verified(ports)[0] == {}


@pytest.mark.parametrize("source", ["later backup", "old folder", "ledger alone", "broken database"])
def test_later_erasures_are_learnt_from(embedded, vault, source):
    gone, _ = receive(embedded, SECRET, NAME), receive(embedded, b"kept")
    backup, home = back_up(embedded, vault), vault / "new"
    came_and_went, _ = receive(embedded, SECRET + b"2", NAME), receive(embedded, b"later")
    erase(embedded, gone), erase(embedded, came_and_went)
    option = f"--ledger {back_up(embedded, vault) if source == 'later backup' else embedded.home}"
    if source == "ledger alone":
        for part in "erasures", "backups":
            shutil.copytree(embedded.home / ".awbflow/objects" / part, vault / "ledger" / part)
        option = f"--ledger {vault / 'ledger'}"
    if source == "broken database":
        embedded.database.close()
        (embedded.home / ".awbflow/awbflow.sqlite").write_bytes(b"rubbish" * 999)
        home, option = embedded.home, "--replace"
    restore(backup, home, option)
    assert_erased(home, gone)
    with opened(home) as ports:
        assert contents(ports) == [b"kept", b"later"][: 1 if source == "ledger alone" else 2]
        assert came_and_went in files(ports)  # as erased
        (deed,) = [row for row in rows(ports, tables.audit) if row.action == "backup.restored"]
        assert (deed.facts["backup"], deed.actor[:9]) == (backup.stem, "command (")
        made = [row.facts["backup"] for row in rows(ports, tables.audit) if row.action == "backup.made"]
        assert sorted(made) == sorted(path.stem for path in vault.glob("*.tar"))


def test_it_refuses_to_guess_and_to_destroy(embedded, vault, monkeypatch):
    receive(embedded, b"kept")
    earlier, backup, home = back_up(embedded, vault), back_up(embedded, vault), vault / "new"
    for options, said in ("", "--no-later-erasures"), (f"--ledger {earlier}", "older"), (f"--ledger {backup}", "same"):
        with pytest.raises(Refused, match=said):
            restore(backup, home, options)
        assert names(home) == []
    with opened(home) as fresh:  # as when serve is started after a disk is lost
        (home / ".awbflow").mkdir()
        set_up(fresh)
    with pytest.raises(Refused, match="--no-later-erasures"):
        restore(backup, home, "--replace")

    receive(embedded, b"later")
    embedded.database.close()
    before = {path: content for path, content in on_disk(embedded.home).items() if content}
    with pytest.raises(Refused, match="--replace"):
        restore(backup, embedded.home)
    with FileLock(embedded.home / ".awbflow/lock"), pytest.raises(Conflict, match="Another awbflow"):
        restore(backup, embedded.home, "--replace")
    with pytest.raises(Refused, match="outside"):
        back_up(embedded, embedded.home / "INBOX")
    monkeypatch.setenv("OTHER", master_keys.new_key())
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", "env:OTHER")
    with pytest.raises(Unavailable, match="another master key"):
        restore(backup, embedded.home, "--replace")
    assert {path: content for path, content in on_disk(embedded.home).items() if content} == before


def test_an_erased_sites_keys_stay_gone_though_the_backup_has_a_hold_on_it(embedded, vault):
    gone, _ = receive(embedded, SECRET, NAME), receive(embedded, b"kept", site="lej")
    held = hold(embedded, "yyz", "site")
    backup = back_up(embedded, vault)
    holds.lift(embedded, "yyz", held.id, "ann", "settled")
    erase(embedded, "yyz", "site")
    restore(backup, vault / "new", f"--ledger {embedded.home}")
    assert_erased(vault / "new", gone)
    with opened(vault / "new") as ports:
        assert stored(ports, "keys/yyz/") == stored(ports, "sites/yyz/") == stored(ports, keys.HOLDS) == set()
        assert contents(ports) == [b"kept"]


def test_an_erasure_that_was_only_ordered_is_finished(embedded, vault):
    gone = receive(embedded, SECRET, NAME)
    before = back_up(embedded, vault)
    order(embedded, gone)
    restore(back_up(embedded, vault), vault / "during", "--no-later-erasures")
    restore(before, vault / "before", f"--ledger {embedded.home}")
    for home in "during", "before":
        assert_erased(vault / home, gone)


def test_a_file_that_was_erased_under_its_recovered_id_is_erased_under_its_first(embedded, vault):
    first = back_up(embedded, vault)
    gone = receive(embedded, SECRET, NAME)
    second = back_up(embedded, vault)
    embedded.database.close()
    (embedded.home / ".awbflow/awbflow.sqlite").unlink()
    restore(first, embedded.home)
    (alias,) = files(embedded)
    assert alias != gone
    erase(embedded, alias)
    embedded.database.close()
    restore(second, embedded.home, "--replace")
    assert_erased(embedded.home, gone)


def test_a_file_that_was_on_its_way_in_outlasts_the_sweep_and_keeps_its_hold(embedded, vault, monkeypatch):
    put, made = embedded.objects.put, []

    def put_then_back_up(*arguments):
        put(*arguments)
        made.append(back_up(embedded, vault))

    with monkeypatch.context() as patch:
        patch.setattr(embedded.objects, "put", put_then_back_up)
        late = receive(embedded, b"late")
    hold(embedded, late)
    embedded.database.close()
    (embedded.home / ".awbflow/awbflow.sqlite").unlink()
    assert "the whole site is now held" in restore(made[0], embedded.home, code=1)
    age(embedded, tables.strays, "announced_at", 1), sweep(embedded)
    assert contents(embedded) == [b"late"]
    with embedded.database.reading() as db:
        assert hold_store.coverage(db, "yyz").whole_site


def test_a_newer_sites_files_wait_for_it(embedded, vault):
    backup = back_up(embedded, vault)
    command(embedded, f"sites create ams --folder {vault}/ams")

    receive(embedded, b"late", site="ams")
    assert "Site ams is newer" in restore(backup, vault / "new", f"--ledger {embedded.home}", code=1)
    with opened(vault / "new") as ports:
        assert set(verified(ports, code=1)[0].values()) == {"original_unrecorded"}
        command(ports, f"sites create ams --folder {vault}/ams")
        for taken in 1, 0:
            assert f"taken in again: {taken}." in command(ports, "recover --after-restore")
        assert contents(ports) == [b"late"]


def test_an_older_store_brings_back_no_original_that_retention_took(embedded, monkeypatch):
    command(embedded, "retention set --original-years 7 --site yyz")
    with monkeypatch.context() as patch:
        patch.setattr(ids, "now", lambda: datetime(2001, 1, 1, tzinfo=UTC))
        embedded.objects.put(key := keys.original("yyz", ids.new_id()), BytesIO(b"old"))
    assert "taken in again: 0." in command(embedded, "recover --after-restore")
    assert not embedded.objects.exists(key)


def test_keys_that_were_rewrapped_since_need_only_the_new_master_key(embedded, vault, master_key, monkeypatch):
    receive(embedded, b"kept")
    backup = back_up(embedded, vault)
    monkeypatch.setenv("NEW", master_keys.new_key())
    monkeypatch.setenv("AWBFLOW_MASTER_KEY", "env:NEW")
    with monkeypatch.context() as patch:
        patch.setenv("AWBFLOW_PREVIOUS_MASTER_KEY", f"file:{master_key}")
        command(embedded, "encryption rotate")
    restore(backup, vault / "new", f"--ledger {embedded.home}")
    with opened(vault / "new") as ports:
        assert contents(ports) == [b"kept"]


def test_a_restore_can_be_cut_off_at_any_rename(embedded, vault, monkeypatch):
    gone, _ = receive(embedded, SECRET, NAME), receive(embedded, b"kept")
    backup = back_up(embedded, vault)
    erase(embedded, gone), receive(embedded, b"later")
    embedded.objects.delete(next(row.original for row in files(embedded).values() if row.size == 4))
    embedded.database.close()
    real, cut = Path.replace, set()

    def replace(path, target):
        """Once for each kind of thing that goes into the folder."""
        kind = Path(target).relative_to(embedded.home).parts[1:3]
        if kind[0] != recovery_restore.STAGING and kind not in cut:
            cut.add(kind)
            raise KeyboardInterrupt
        return real(path, target)

    for attempt in count(1):
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace)
            with suppress(AssertionError):
                restore(backup, embedded.home, "--replace")
                break
        with opened(embedded.home) as ports:
            assert len(files(ports)) == 3
            assert not showing(MARKER, with_the_key(ports))
        assert len(cut) == attempt
    assert {("awbflow.sqlite",), ("objects", "sites"), ("objects", "erasures")} <= cut
    assert_erased(embedded.home, gone)
    assert contents(embedded) == [b"kept", b"later"]


def test_a_backup_under_traffic_is_whole(embedded, vault):
    stop, received = Event(), []

    def traffic():
        while not stop.is_set():
            received.append(receive(embedded, b"%d" % len(received)))
            if len(received) % 5 == 0:
                erase(embedded, received[-3])

    (thread := Thread(target=traffic)).start()
    try:
        while len(received) < 12:
            assert verified(embedded)[0] == {}
        before, backup = set(received), back_up(embedded, vault)
        assert verified(embedded, "--quick")[0] == {}
    finally:
        stop.set(), thread.join()
    restore(backup, vault / "new", "--no-later-erasures")
    with opened(vault / "new") as ports:
        assert set(files(ports)) >= before
        assert verified(ports)[0] == {}


def test_a_backup_that_fails_leaves_nothing_and_a_lost_original_is_reported(embedded, vault):
    lost = receive(embedded)
    full = mock.Mock(side_effect=OSError(errno.ENOSPC, "No space left on device"))
    with mock.patch.object(FolderObjects, "open", full), pytest.raises(Unavailable, match="No space"):
        backup.make(embedded, vault, "ann")
    assert names(vault) == []
    embedded.objects.delete(files(embedded)[lost].original)
    assert "has lost: 1." in command(embedded, f"backup {vault}", 1)
    assert len(names(vault)) == 1


def packed(path, members):
    with path.open("wb") as file, recovery_tar.writing(file, LABEL) as add:
        for name, content in members.items():
            add(name, BytesIO(content))
    return path


@pytest.mark.parametrize("revision", ["0003", "9999"])
def test_an_older_releases_backup_is_migrated_and_a_newer_ones_refused(vault, revision):
    with closing(Database.sqlite(path := vault / "db")) as database, database.transaction() as db:
        for script in runner.scripts()[:3]:
            runner.upgrade(db, script)
        db.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{revision}'")
    backup = packed(vault / "old.tar", {recovery_tar.DATABASE: path.read_bytes()})
    if revision == "9999":
        with pytest.raises(Refused, match="newer release"):
            restore(backup, vault / "new", "--no-later-erasures")
        return
    restore(backup, vault / "new", "--no-later-erasures")
    with closing(sqlite3.connect(vault / "new/.awbflow/awbflow.sqlite")) as db:
        assert db.execute("SELECT version_num FROM alembic_version").fetchone() == (migrations.HEAD,)


@pytest.mark.parametrize("name", ["../out", "objects/../../out", "/out", "objects/a\\..\\b", "lock", "objects/a/b"])
def test_a_member_cannot_lead_out_or_clash_whatever_its_checksum(vault, name):
    backup = packed(
        vault / "bad.tar",
        {recovery_tar.DATABASE: b"", "objects/a": b"", name.replace("/out", f"{vault}/out", name[0] == "/"): b"x"},
    )
    with pytest.raises(Refused, match="damaged"):
        recovery_tar.unpack(backup, vault / "in")
    assert names(vault) == ["bad.tar", "in"]


def test_links_and_a_broken_database_are_refused(vault):
    backup = packed(vault / "bad.tar", {recovery_tar.DATABASE: b"rubbish" * 999})
    assert "database is damaged" in restore(backup, vault / "new", "--check", code=1)
    backup = packed(vault / "bad.tar", {recovery_tar.DATABASE: b"", "objects/a": b""})
    with tarfile.open(backup) as source, tarfile.open(vault / "link.tar", "w") as tar:
        for member in source:
            if member.name == "objects/a":
                member.type, member.linkname = tarfile.SYMTYPE, str(backup)
            tar.addfile(member, source.extractfile(member) if member.isfile() else None)
    with pytest.raises(Refused, match="damaged"):
        recovery_tar.unpack(vault / "link.tar", vault / "in")


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(at=st.integers(0, 4600), bits=st.integers(0, 255))
def test_a_changed_or_cut_backup_is_refused_or_gives_the_same_bytes(vault, at, bits):
    members = {recovery_tar.DATABASE: b"d" * 512, "objects/a/b": b"o" * 512}
    content = bytearray(packed(vault / "b.tar", members).read_bytes())
    assert f"{hashlib.sha256(b'o' * 512).hexdigest()}  objects/a/b\n".encode() in content
    content[at] ^= bits
    (vault / "b.tar").write_bytes(content if bits else content[:at])
    shutil.rmtree(vault / "in", ignore_errors=True)
    with suppress(Refused):  # else it was padding
        assert recovery_tar.unpack(vault / "b.tar", vault / "in") == LABEL
        assert {name: (vault / "in" / name).read_bytes() for name in members} == members
