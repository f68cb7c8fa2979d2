"""A database that is older than the store is refused until it has been recovered."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from io import BytesIO

import psycopg
import pytest
from sqlalchemy import delete, insert
from typer.testing import CliRunner

from awbflow.audit import store as audit
from awbflow.batches import store as batches
from awbflow.db import tables
from awbflow.db.tables.access import emergency_permits
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import new_id
from awbflow.domain.roles import Role
from awbflow.infra.bus.sqlite import SqliteBus
from awbflow.infra.objects import keys
from awbflow.retention import checkpoints
from awbflow.retention.checkpoints import StaleDatabase
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.recovery import reconcile
from awbflow_admin.recovery.salvage import Salvage
from awbflow_cli.main import app
from awbflow_console.access import accounts, grants
from awbflow_console.access.grants import Grant, Kind
from devstack.samples import awb, invoice
from tests.support.basics import receive, rows
from tests.support.commands import command
from tests.support.erasure import stored
from tests.support.recovery import back_up, opened, restore, verified
from tests.support.station import Station


@pytest.fixture
def snapshot(ports, tmp_path):
    """Copies the database, and returns a function that puts the copy back behind awbflow's back."""
    url = ports.database.engine.url

    def of_sqlite(source, target):
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)

    def of_postgresql(source, target):
        server = url.set(drivername="postgresql", database="postgres").render_as_string(hide_password=False)
        with psycopg.connect(server, autocommit=True) as db:
            db.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [source])
            db.execute(f"DROP DATABASE IF EXISTS {target} WITH (FORCE)")
            db.execute(f"CREATE DATABASE {target} TEMPLATE {source}")

    def take():
        copy = of_sqlite if ports.database.is_sqlite else of_postgresql
        copy(url.database, f"{url.database}_old")
        return lambda: copy(f"{url.database}_old", url.database)

    return take


def recover(ports):
    """In a cluster without the command's steps for Kafka, which are slow and tested with the rest of that procedure."""
    if ports.database.is_sqlite:
        return command(ports, "recover --after-restore")
    with deployment.connect(None, checked=False) as (fresh, _):
        done = reconcile.after_restore(fresh, None, Salvage(), "ann")
        checkpoints.accept(fresh)
    return "\n".join(done.lines())


def deed(ports):
    with ports.database.transaction() as db:
        audit.record(db, "yyz", "user ann", "case.parked")
    checkpoints.write(ports)


@pytest.mark.parametrize("ports", ["embedded"], indirect=True)  # the counters are tested on both, with access
def test_batch_numbers_go_on_after_a_restore_even_if_their_files_are_gone(ports, snapshot, tmp_path):
    station = Station(ports, tmp_path / "out" / "yyz")
    with station.live(delivering=True):
        station.take("first.pdf", invoice(awb(1)))
    put_back = snapshot()
    with station.live(delivering=True):
        station.take("second.pdf", invoice(awb(2), seed=2))
    checkpoints.write(ports)
    for batch in rows(ports, tables.batches)[1:]:
        ports.objects.purge(keys.of_batch("yyz", batch.id))  # as when it has been printed and cleared
    put_back()

    for line in "batch flush --site yyz", "keys create --site yyz":
        with pytest.raises(StaleDatabase, match="recover --after-restore"):
            command(ports, line)
    assert "database_stale" in verified(ports, "--mend", code=1)[0].values()
    assert "taken in again: 1." in recover(ports)
    station.ports = replace(ports, bus=SqliteBus(ports.database))  # the old one remembers where it stood
    with station.live(delivering=True):
        pass
    assert sorted(path.stem[-3:] for path in station.out.glob("PENDING_PRINT/*.pdf")) == ["001", "002", "003"]
    assert verified(ports)[0] == {}


def test_a_running_service_stops_using_a_database_that_goes_back(ports, snapshot, monkeypatch):
    if ports.database.is_sqlite:  # a failover ends PostgreSQL's connections, and a new one is never trusted
        monkeypatch.setattr(checkpoints, "_TRUSTED_SECONDS", 0)
    checkpoints.guard(ports)
    put_back = snapshot()
    receive(ports)
    checkpoints.write(ports)
    put_back()
    for work in lambda: receive(ports, b"more"), lambda: rows(ports, tables.sites), lambda: checkpoints.write(ports):
        with pytest.raises(StaleDatabase):
            work()
    checkpoints.guard(ports)  # as at a restart
    with pytest.raises(StaleDatabase):
        rows(ports, tables.sites)
    recover(ports)
    assert len(rows(ports, tables.submissions)) == 1


def test_a_file_that_is_swapped_under_a_running_process_is_not_used(embedded, monkeypatch):
    monkeypatch.setattr(checkpoints, "_TRUSTED_SECONDS", 0)
    checkpoints.guard(embedded)
    live = embedded.home / ".awbflow" / "awbflow.sqlite"
    os.replace(shutil.copy(live, embedded.home / "copy"), live)  # noqa: PTH105
    with pytest.raises(Unavailable, match="replaced while in use"):
        receive(embedded)


@pytest.mark.parametrize("line", ["run --awbs awbs.csv", "serve"])
def test_run_and_serve_refuse_a_folder_whose_database_is_old_or_gone(embedded, monkeypatch, line):
    monkeypatch.chdir(embedded.home)
    (embedded.home / "awbs.csv").write_text(f"AWB\n{awb(1)}\n")
    deed(embedded)
    embedded.database.close()
    (embedded.home / ".awbflow" / "awbflow.sqlite").unlink()
    assert isinstance(CliRunner().invoke(app, [*line.split(), "--out", "."]).exception, StaleDatabase)


def test_no_alarm_after_a_crash_beside_other_writers_or_with_no_checkpoint_yet(ports, monkeypatch):
    checkpoints.guard(ports)
    receive(ports)  # as release 0.1.0 leaves it
    checkpoints.check(ports)
    for step in "put", "purge":
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):  # noqa: PT012
            deed(ports)
            patch.setattr(ports.objects, step, lambda *_: 1 / 0)
            deed(ports)
        checkpoints.check(ports)

    def work(_):
        deed(ports)
        checkpoints.check(ports)

    monkeypatch.setattr(checkpoints, "_TRUSTED_SECONDS", 0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(20)))
    deed(ports)
    (last,) = stored(ports, keys.CHECKPOINTS)
    checkpoints.write(ports)
    assert stored(ports, keys.CHECKPOINTS) == {last}  # nothing has happened


def test_a_restore_from_before_the_first_checkpoint_is_told_by_a_batch_that_it_lacks(ports):
    ports.objects.put(keys.batch_file("yyz", new_id(), "edition", "pdf"), BytesIO(b"%PDF-"))
    for step in checkpoints.check, checkpoints.write:
        with pytest.raises(StaleDatabase):
            step(ports)
    recover(ports)
    assert [row.last_number for row in rows(ports, tables.batch_series)] == [1]
    assert verified(ports)[0] == {}


def give_access(ports):
    key_ids = [command(ports, "keys create --site yyz").split("_")[1] for _ in range(2)]
    command(ports, "retention set --decision-years 5 --site yyz")
    with ports.database.transaction() as db:
        for name in "left", "leaked", "lowered", "moved", "raised":
            accounts.create(db, name)
            accounts.set_password(db, name, f"hash of {name}")
            grants.give(db, Grant(name, "yyz", Role.SUPERVISOR))
        db.execute(insert(emergency_permits).values(account="moved", site="lej", role="supervisor"))
    return key_ids


def take_access_away(ports, key_id):
    with ports.database.transaction() as db:
        accounts.set_disabled(db, "left", is_disabled=True)
        accounts.set_password(db, "leaked", "another hash")
        grants.give(db, Grant("lowered", "yyz", Role.VIEWER))
        grants.give(db, Grant("raised", "yyz", Role.ADMINISTRATOR))
        grants.revoke(db, "moved", Kind.GIVEN)
        db.execute(delete(emergency_permits))
        for site in "yyz", "newer":
            replace(batches.lock_series(db, site), last_number=2, last_seq=9).save(db)
    command(ports, "retention set --decision-years forever --original-years 2 --site yyz")
    command(ports, f"keys revoke {key_id}")


def assert_all_is_as_it_was_left(ports, key_id):
    people = rows(ports, tables.accounts)
    assert not rows(ports, emergency_permits)
    assert [(row.last_number, row.last_seq) for row in rows(ports, tables.batch_series)] == [(2, 9)] * 2
    assert [row.id for row in rows(ports, tables.api_keys) if row.revoked_at] == [key_id]
    assert [row.name for row in people if row.disabled_at] == ["left"]
    assert [row.name for row in people if not row.password_hash] == ["leaked"]
    assert {row.account: row.role for row in rows(ports, tables.grants)} == {
        **dict.fromkeys(("left", "leaked", "raised"), "supervisor"),
        "lowered": "viewer",
    }
    with ports.database.reading() as db:
        kept = sites.get(db, "yyz").retention
    assert (kept.original_years, kept.decision_years) == (5, None)


def test_recovery_takes_access_away_again_and_keeps_files_for_the_longer_period(ports, snapshot):
    key_id, _ = give_access(ports)
    put_back = snapshot()
    take_access_away(ports, key_id)
    assert b"leaked" not in ports.objects.read(*stored(ports, keys.CHECKPOINTS))
    put_back()
    assert f"API keys revoked again: {key_id}." in recover(ports)
    assert_all_is_as_it_was_left(ports, key_id)

    with ports.database.transaction() as db:  # an older store must take nothing away
        grants.give(db, Grant("moved", "lej", Role.VIEWER))
    assert "again: moved" not in recover(ports)


@pytest.mark.parametrize("source", ["the folder", "a later backup"])
def test_so_does_a_restore(embedded, vault, source):
    key_id, _ = give_access(embedded)
    backup = back_up(embedded, vault)
    take_access_away(embedded, key_id)
    home, options = embedded.home, "--replace"
    if source == "a later backup":
        home, options = vault / "new", f"--ledger {back_up(embedded, vault)}"
    embedded.database.close()
    restore(backup, home, options)
    with opened(home) as ports:
        assert_all_is_as_it_was_left(ports, key_id)
        assert verified(ports)[0] == {}
