"""`status` never says that all is well while work is stuck."""

import errno
import json
import shutil
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest
from filelock import FileLock
from msgspec.structs import replace
from sqlalchemy import delete, insert, update

from awbflow.db import tables
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.shipment_list import Layout
from awbflow.domain.sites import FolderChannel
from awbflow.infra.objects.s3 import S3Objects
from awbflow.infra.ports import STATE_FOLDER
from awbflow.infra.settings import Settings
from awbflow.lists import list_watches
from awbflow.retention import checkpoints
from awbflow.sites import store as sites
from awbflow_admin import deployment, status
from awbflow_admin.doctor import dependencies
from awbflow_batch.assemble import Assembler
from awbflow_cli.output import status_text
from awbflow_ingress.hot_folder import watcher
from tests.support.basics import eventually, receive, rows, working
from tests.support.commands import command, execute
from tests.support.dashboard import held
from tests.support.deliveries import deliver, order
from tests.support.lag import lag_is_known, matched
from tests.support.print_room import ONE, Room
from tests.support.stages import flush

AWAITS = "Work is waiting, but no awbflow run or serve"


def problems(ports):
    """With every event lost, and as if a process were at work."""
    with ports.database.transaction() as db:
        db.execute(delete(tables.outbox))
    eventually(lambda: lag_is_known(ports))
    with serving(ports):
        found = status.collect(ports, Settings(), is_embedded=ports.database.is_sqlite)
    return "\n".join(status_text.problems(found))


@contextmanager
def serving(ports):
    with FileLock(ports.home / STATE_FOLDER / "lock"):
        yield


def age(ports, column):
    with ports.database.transaction() as db:
        db.execute(update(column.table).values({column.name: now() - timedelta(hours=3)}))


def test_a_store_that_answers_but_takes_no_write_is_an_outage(ports, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def full_bucket(*_):
        raise Unavailable("object store: PutObject answered XMinioStorageFull")

    assert (problems(ports), list(ports.objects.under("doctor/"))) == ("", [])
    monkeypatch.setattr("awbflow.infra.objects.folder.write_durably", full_disk)
    monkeypatch.setattr(S3Objects, "put", full_bucket)
    assert list(json.loads(command(ports, "status --json", 1))["outages"]) == ["objects"]


def test_a_database_that_answers_but_takes_no_write_is_an_outage(cluster):
    eventually(lambda: lag_is_known(cluster))
    execute(cluster, f'ALTER DATABASE "{cluster.database.engine.url.database}" SET default_transaction_read_only = on')
    assert "read-only" in json.loads(command(cluster, "status --json", 1))["outages"]["database"]


def test_a_folder_too_full_to_open_still_gets_its_report(embedded, monkeypatch):
    def full(*_):
        raise Unavailable("database: disk I/O error")

    usage = shutil.disk_usage(embedded.home)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    monkeypatch.setattr(deployment, "set_up", full)
    assert list(json.loads(command(embedded, "status --json", 1))["outages"]) == ["database"]
    assert "has 0 MB free" in command(embedded, "status", 1)


def test_a_database_that_is_older_than_the_store_is_an_outage(embedded):
    checkpoints.write(embedded)
    execute(embedded, "DELETE FROM checkpoints")
    assert "awbflow recover --after-restore" in command(embedded, "status", 1)
    found = dependencies.examine(embedded, Settings(), None)
    assert [one.area for one in found if one.level == "failed"] == ["restore"]


def test_a_disk_that_is_about_to_be_full_needs_attention(embedded, monkeypatch):
    usage = shutil.disk_usage(embedded.home)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=300 << 20))
    assert "has 300 MB free, and one large file needs 1,000." in command(embedded, "status", 3)


def test_work_whose_event_is_lost_shows_at_each_step(ports):
    with closing(Assembler(Settings().limits)) as printer:
        room = Room(ports, printer)
        room.add(ONE), flush(ports), room.add(ONE, "b")
        unqueued = room.add(ONE, "c")
    receive(ports)
    with ports.database.transaction() as db:
        theirs = tables.filings.select().with_only_columns(tables.filings.c.id).filter_by(submission_id=unqueued)
        db.execute(delete(tables.batch_parts).where(tables.batch_parts.c.filing_id.in_(theirs)))
    age(ports, tables.decisions.c.decided_at)
    assert problems(ports) == ""
    for column, said in {
        tables.submissions.c.received_at: "A file of site yyz has had no decision for 3h",
        tables.screenings.c.screened_at: "A document of site yyz was filed 3h ago, and is in no batch's queue",
        tables.batch_parts.c.queued_at: "Pages of site yyz have waited 3h for a batch.",
        tables.batches.c.closed_at: "A batch of site yyz closed 3h ago, and has not set out",
    }.items():
        age(ports, column)
        assert said in problems(ports)
    room.change(is_paused=True)
    assert "for a batch, since batching is paused: see awbflow batch resume --site yyz" in problems(ports)


def test_a_failing_delivery_list_mailbox_or_notification_needs_attention(ports, tmp_path):
    (tmp_path / "out" / "yyz" / "REJECTED").touch()
    order(ports), deliver(ports), held(ports, "not_listed")
    assert "Site yyz has deliveries that fail" in problems(ports)
    assert "Site yyz has no list, so nothing can be filed" in problems(ports)
    command(ports, "mail add desk --user desk --host 127.0.0.1 --password env:SECRET --site yyz")
    with ports.database.transaction() as db:
        list_watches.start(db, "yyz", "list.csv", Layout())
        list_watches.set_state(db, "yyz", unreachable="it is missing")
        failing = {"site": "yyz", "due_at": now(), "trouble": "refused"}
        db.execute(insert(tables.mailboxes).values(name="desk", failures=1, **failing))
        db.execute(insert(tables.unsent_digests).values(recipient="a@example.com", digest={}, attempts=1, **failing))
    said = problems(ports)
    for part in "cannot use its list's file", "cannot take mail from desk", "cannot mail its notifications":
        assert part in said


def test_a_hot_folder_that_cannot_be_read_needs_attention(ports, tmp_path):
    command(ports, f"sites set yyz --inbox {tmp_path}/scans")
    (tmp_path / "scans").rmdir()
    with working(ports, watcher.stage(Settings())):
        eventually(lambda: "Site yyz cannot take files from its hot folder" in problems(ports))


def test_a_hot_folder_that_was_mended_after_serve_stopped_needs_no_attention(embedded, tmp_path):
    command(embedded, f"sites set yyz --inbox {tmp_path}/scans")
    (tmp_path / "scans").rmdir()
    with working(embedded, watcher.stage(Settings())):
        eventually(lambda: rows(embedded, tables.folder_troubles))
    (tmp_path / "scans").mkdir()
    assert "All is well" in command(embedded, "status")


def test_the_embedded_forms_own_inbox_is_made_again_when_it_is_deleted(embedded):
    with embedded.database.transaction() as db:
        sites.change(db, replace(sites.get(db, "yyz"), channels={"inbox": FolderChannel("INBOX")}))
    with working(embedded, watcher.stage(Settings())):
        eventually((inbox := embedded.home / "INBOX").is_dir)
        inbox.rename(embedded.home / "thrown away")
        eventually(inbox.is_dir)


@pytest.mark.parametrize("where", ["bus", "outbox", "delivery"])
def test_status_and_flush_see_work_wherever_a_killed_run_left_it(embedded, where):
    assert "awaits" not in command(embedded, "batch flush")
    {"bus": lambda one: one.bus.publish([matched(1)]), "outbox": receive, "delivery": order}[where](embedded)
    assert AWAITS in command(embedded, "status", 3)
    assert "awaits the next awbflow run or serve" in command(embedded, "batch flush")
    with serving(embedded):
        assert "awaits" not in command(embedded, "batch flush")


def test_a_file_in_the_hot_folder_waits_for_serve(embedded):
    (embedded.home / "INBOX").mkdir()
    assert command(embedded, "status").endswith("All is well.\n")
    (embedded.home / "INBOX" / "scan.pdf").write_bytes(b"bytes")
    assert AWAITS in command(embedded, "status", 3)
