"""This release beside the next one's tables and settings, and migrations beside live traffic."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import pytest
from sqlalchemy import select, text, update
from sqlalchemy.exc import IntegrityError

from awbflow.db import migrations, tables
from awbflow.db.database import Database
from awbflow.db.migrations import runner
from awbflow.db.migrations.indexes import BigIndex
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.policy import Policy
from awbflow.domain.targets import FolderTarget
from awbflow.sites import policies, store as sites
from devstack.migrations import Catalogue, hazards, hazards_within
from devstack.samples import awb, invoice
from tests.support.basics import AWAITED_LOCKS, eventually, receive, rows
from tests.support.commands import command
from tests.support.deliveries import carry, order
from tests.support.migrations import NEXT, next_release
from tests.support.product import printed
from tests.support.station import Station

MADE = {
    "0001": "b8711d0499eb",
    "0002": "2efc9ad2cd96",
    "0003": "ad1c018006ba",
    "0004": "6972b4451f4d",
    "0005": "886289884cb9",
    "0006": "70eda17321c4",
}
"""What each migration leaves. One that has been applied anywhere is never edited: add another, and its line here."""


def value(database, query):
    with database.reading() as db:
        return db.scalar(text(query))


@pytest.fixture
def empty(cluster_environment):
    with closing(Database.postgresql(cluster_environment["AWBFLOW_DATABASE_URL"], 4)) as database:
        yield database


def test_every_migration_leaves_the_release_before_it_running(empty):
    made = {}
    for script in runner.scripts():
        assert hazards(empty, script) == list(getattr(script.module, "harmless", {})), "see docs/developing.md"
        with empty.reading() as db:
            left = Catalogue.of(db)
        shape = sorted((*key, row.type, row.required) for key, row in left.columns.items())
        made[script.revision] = hashlib.sha256(repr((shape, sorted(left.rules | left.indexes))).encode()).hexdigest()[
            :12
        ]
    assert made == MADE


BREAKING = {
    "DROP TABLE pauses": "pauses: dropped or renamed",
    "ALTER TABLE pauses RENAME TO halts": "pauses: dropped or renamed",
    "ALTER TABLE pauses DROP why": "pauses.why: dropped or renamed",
    "ALTER TABLE pauses RENAME why TO cause": "pauses.why: dropped or renamed",
    "ALTER TABLE pauses DROP why, ADD why text": "pauses.why: dropped or renamed",
    "ALTER TABLE pauses ADD site text NOT NULL": "pauses.site: new, NOT NULL and without a default",
    "ALTER TABLE pauses ALTER why SET NOT NULL": "pauses.why: becomes NOT NULL",
    "ALTER TABLE pauses ALTER at DROP NOT NULL": "pauses.at: becomes nullable",
    "ALTER TABLE pauses ALTER why TYPE varchar(9)": "pauses.why: its type changes",
    "ALTER TABLE outbox ALTER id DROP DEFAULT": "outbox.id: loses its default",
    "ALTER TABLE pauses ADD CONSTRAINT c CHECK (why <> '') NOT VALID": "pauses: new constraint c",
    "CREATE UNIQUE INDEX u ON pauses (why)": "pauses: new unique key u",
    "ALTER TABLE pauses DROP CONSTRAINT pauses_pk": "pauses: unique key pauses_pk dropped or renamed",
    "CREATE TABLE t (stage text CONSTRAINT f REFERENCES pauses)": "pauses: deleting is now restrained by f",
    "DROP INDEX outbox_held": "outbox: index outbox_held dropped or renamed",
    "CREATE INDEX i ON outbox (site)": "outbox: read whole under a lock",
    "UPDATE submissions SET sender = NULL": "submissions: read whole under a lock",
    "ALTER TABLE outbox ADD luck float DEFAULT random()": "outbox: rewritten under a lock",
    "TRUNCATE outbox": "outbox: rewritten under a lock",
}
SAFE = (
    "ALTER TABLE outbox ADD note text, ADD tries int NOT NULL DEFAULT 0",
    "CREATE TABLE t (id int PRIMARY KEY, stage text NOT NULL REFERENCES pauses ON DELETE CASCADE)",
    "CREATE INDEX i ON t (stage)",
)


def test_the_check_names_what_would_break_or_stall_it_and_nothing_else(empty, tmp_path):
    migrations.migrate(empty)

    def found(name, *statements):
        with empty.reading() as db:  # never committed
            db.exec_driver_sql("BEGIN")
            return hazards_within(db, runner.scripts(next_release(tmp_path / name, *statements))[-1])

    for number, (statement, hazard) in enumerate(BREAKING.items()):
        assert hazard in found(str(number), statement), statement
    assert found("safe", *SAFE) == []


def test_this_release_sets_up_and_files_on_the_next_ones_tables(cluster, tmp_path):
    wider = (f"ALTER TABLE {name} ADD later text, ADD tries int NOT NULL DEFAULT 0" for name in tables.metadata.tables)
    assert runner.apply_all(cluster.database, next_release(tmp_path / "next", *wider)) == [NEXT]
    assert f"newer release's ({NEXT}" in command(cluster, "setup")
    assert runner.apply_all(cluster.database) == []  # as when the newer setup wins a race
    station = Station(cluster, tmp_path / "out" / "yyz")
    with station.live(delivering=True):
        station.take("a.pdf", invoice(awb(1)))
    assert [(number, times) for (number, _), times in printed(station.out).items()] == [(awb(1), 1)]


def test_a_migration_that_cannot_lock_gives_way_to_traffic_and_goes_on_later(cluster, tmp_path):
    database, folder = cluster.database, next_release(tmp_path / "next", "ALTER TABLE submissions ADD later text")
    with ThreadPoolExecutor() as pool:
        with database.transaction() as backup:
            backup.execute(select(tables.submissions))
            with pytest.raises(Unavailable, match=f"migration {NEXT} could not lock its tables, and changed nothing"):
                runner.apply_all(database, folder, patience_seconds=0)
            migrating = pool.submit(runner.apply_all, database, folder)
            eventually(lambda: value(database, f"SELECT 1 FROM {AWAITED_LOCKS}"))
            assert pool.submit(receive, cluster).result(60)  # it queues behind the migration
            assert not migrating.done()
        assert migrating.result() == [NEXT]


def test_a_big_index_is_built_beside_writers_even_after_an_interrupted_build(cluster, tmp_path):
    database, index = cluster.database, BigIndex("by_sender", "submissions", "site, sender", "sender IS NOT NULL")
    listed = f"from awbflow.db.migrations.indexes import BigIndex\nbig_indexes = [{index!r}]"
    folder = next_release(tmp_path / "next", more=listed)
    is_valid = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass('by_sender')"
    receive(cluster), receive(cluster)
    with database.reading() as db, pytest.raises(IntegrityError):
        db.execute(text("CREATE UNIQUE INDEX CONCURRENTLY by_sender ON submissions (site)"))
    assert value(database, is_valid) is False

    with ThreadPoolExecutor() as pool:
        with database.transaction() as writer:
            writer.execute(update(tables.submissions).values(sender="a"))
            migrating = pool.submit(runner.apply_all, database, folder)
            eventually(lambda: value(database, f"SELECT 1 FROM {AWAITED_LOCKS}"))
            assert pool.submit(receive, cluster).result(60)
            assert not migrating.done()
        assert migrating.result() == [NEXT]
    assert value(database, is_valid) is True
    assert "UNIQUE" not in value(database, "SELECT pg_get_indexdef('by_sender'::regclass)")


def test_a_big_index_is_built_in_the_embedded_form_too(embedded):
    for _ in range(2):
        BigIndex("by_sender", "submissions", "site, sender").build(embedded.database)
    assert value(embedded.database, "SELECT tbl_name FROM sqlite_master WHERE name = 'by_sender'") == "submissions"


def test_a_newer_releases_site_is_worked_with_and_keeps_what_this_one_cannot_read(embedded):
    def stored():
        return next(row.config for row in rows(embedded, tables.sites) if row.name == "yyz")

    newer = stored() | {"retention_days": 30}
    newer["printing"]["duplex"] = True
    newer["channels"]["fax"] = {"kind": "fax", "line": 2}
    newer["targets"]["folder"]["feeds"].append("invoices")
    newer["targets"]["vault"] = {"kind": "sftp", "host": "vault", "feeds": ["batches", "invoices"]}
    policy = msgspec.to_builtins(Policy()) | {"erasure": {"days": 1}}
    policy["numbers"]["strict"] = True
    with embedded.database.transaction() as db:
        db.execute(update(tables.sites).filter_by(name="yyz").values(config=newer))
        db.execute(update(tables.policies).values(policy=policy))
        site = sites.get(db, "yyz")
        assert policies.in_force(db, "yyz", now()).policy == Policy()
    assert (list(site.channels), type(site.targets["folder"])) == (["http"], FolderTarget)

    command(embedded, "sites set yyz --list-wait-minutes 5")
    command(embedded, "batch pause --site yyz")
    assert stored() == newer | {"list_wait_minutes": 5, "printing": newer["printing"] | {"is_paused": True}}
    assert "only a newer release knows its kind" in command(embedded, "doctor")

    order(embedded, folder="PENDING_PRINT")
    carry(embedded)
    assert {one.target: bool(one.done_at) for one in rows(embedded, tables.actions)} == {"folder": True, "vault": False}
    command(embedded, "targets remove vault --site yyz --drop-waiting")
    assert list(stored()["targets"]) == ["folder"]
