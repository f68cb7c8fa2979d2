import dataclasses
import errno
import io
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import closing
from email.message import EmailMessage
from pathlib import Path
from statistics import median

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image
from sqlalchemy import event

from awbflow.db import tables
from awbflow.domain.errors import Refused, Unavailable
from awbflow.domain.limits import Limits
from awbflow.domain.sites import FolderChannel
from awbflow.domain.targets import FolderTarget
from awbflow.infra.ports import STATE_FOLDER
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.operations.intake import Intake
from awbflow.operations.target_folder import MARKER
from awbflow.queue import pauses
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow_ingress import list_watcher
from awbflow_ingress.hot_folder import watcher
from awbflow_ingress.hot_folder.completeness import Completeness, CompletenessChecker
from awbflow_ingress.hot_folder.inbox import Inbox, QuietPeriods
from awbflow_ingress.hot_folder.layout import CLAIMS
from awbflow_ingress.mail import stage as mail_stage
from awbflow_ingress.paperless import stage as paperless
from devstack.ports import free_port
from devstack.samples import awb, invoice
from tests.support.basics import eventually, rows, working

LIMITS = Limits(file_bytes=200_000)
EAGER = QuietPeriods(unfinished=600, whole=0, ended=0)
HASTY = QuietPeriods(0, 0, 0)
PDF = invoice(awb(1))


def image(kind, pages=1):
    noise = Image.fromarray(np.random.default_rng(1).integers(0, 255, (90, 90), np.uint8))
    more = {"save_all": True, "append_images": [noise] * (pages - 1)} if pages > 1 else {}
    noise.save(file := io.BytesIO(), kind, **more)
    return file.getvalue()


def zipped(comment=b""):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.pdf", PDF)
        archive.comment = comment
    return file.getvalue()


def mail():
    message = EmailMessage()
    message["From"], message["Subject"] = "shipper@example.com", "Papers"
    message.set_content("Attached.")
    message.add_attachment(PDF, "application", "pdf", filename="a.pdf")
    return message.as_bytes()


@pytest.fixture(scope="module")
def looker():
    with closing(CompletenessChecker(LIMITS)) as looker:
        yield looker


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    return tmp_path / "scans"


@pytest.fixture
def inbox(embedded, folder, looker):
    return Inbox("yyz", folder, Intake(embedded, LIMITS), looker, EAGER)


def received(ports):
    return [(row.name, row.original and ports.objects.read(row.original)) for row in rows(ports, tables.submissions)]


def left_in(folder):
    """Apart from the files that have been received."""
    return sorted(name for at, _, names in os.walk(folder) if Path(at).parent.name != "received" for name in names)


def is_alarmed():
    return metrics.INBOX_MISSING.labels("lej").collect()[0].samples[0].value


def watching(ports, replicas=1):
    stages = [dataclasses.replace(watcher.stage(Settings(), EAGER), tick_seconds=0.05) for _ in range(replicas)]
    return working(ports, *stages)


def watch(ports, site, folder, **options):
    with ports.database.transaction() as db:
        sites.change(db, replace(sites.get(db, site), channels={"inbox": FolderChannel(str(folder), **options)}))


@pytest.mark.parametrize(
    ("content", "look"),
    [
        (PDF, Completeness.ENDED),
        (b"\x1b%-12345X@PJL\n" + PDF, Completeness.ENDED),
        (PDF + b"\n<!-- served in 20 ms -->" * 9, Completeness.WHOLE),
        (image("PNG"), Completeness.ENDED),
        (image("JPEG"), Completeness.ENDED),
        (image("JPEG") + b"a phone's own notes", Completeness.WHOLE),
        (image("TIFF", pages=3), Completeness.WHOLE),
        *((image(kind), Completeness.WHOLE) for kind in ("WEBP", "GIF", "BMP")),
        (zipped(), Completeness.ENDED),
        (zipped(comment=b"Monday"), Completeness.WHOLE),
        (mail(), Completeness.ENDED),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_no_beginning_of_a_file_looks_finished(looker, tmp_path, content, look):
    path = tmp_path / "file"
    for size in (0, 3, *range(400, len(content) - 300, len(content) // 5)):
        for padding in (0, len(content) - size):  # as Windows copies: full size first
            path.write_bytes(content[:size] + bytes(padding))
            assert looker.look(path) is Completeness.UNFINISHED, (size, padding)
    path.write_bytes(content)
    assert looker.look(path) is look


def test_a_paused_half_written_file_waits_for_its_end(embedded, inbox, folder):
    with (folder / "scan.pdf").open("wb", buffering=0) as scanner:
        for piece in (PDF[: len(PDF) // 2], PDF[len(PDF) // 2 :]):
            inbox.poll()
            inbox.poll()
            assert received(embedded) == []
            scanner.write(piece)
    inbox.poll()
    assert (received(embedded), left_in(folder)) == ([("scan.pdf", PDF)], [])


def test_a_file_that_is_never_finished_is_taken_in_the_end(embedded, folder, looker):
    (folder / "cut.pdf").write_bytes(PDF[:500])
    Inbox("yyz", folder, Intake(embedded, LIMITS), looker, HASTY).poll()
    assert (received(embedded), left_in(folder)) == ([("cut.pdf", PDF[:500])], [])


@pytest.mark.parametrize(
    ("first", "both"),
    [(image("TIFF"), image("TIFF", pages=2)), (PDF, PDF + b"\n% a further revision\n%%EOF\n")],
    ids=["TIFF", "PDF"],
)
def test_pages_added_to_a_file_after_it_was_taken_are_not_lost(embedded, inbox, folder, first, both):
    with (folder / "fax").open("wb", buffering=0) as fax:
        fax.write(first)
        inbox.poll()
        assert not (folder / "fax").exists()
        fax.seek(0)
        fax.write(both)
    eventually(lambda: not inbox.poll() and len(received(embedded)) > 1)
    assert received(embedded) == [("fax", first), ("fax", both)]


def test_any_watcher_removes_a_received_file_in_the_end_and_none_takes_it_again(embedded, inbox, folder, looker):
    (folder / "scan.pdf").write_bytes(PDF)
    inbox.poll()
    inbox.poll()
    assert list(folder.rglob("scan.pdf"))
    Inbox("lej", folder, Intake(embedded, LIMITS), looker, HASTY).poll()
    assert (received(embedded), list(folder.rglob("scan.pdf"))) == ([("scan.pdf", PDF)], [])


@pytest.mark.parametrize(
    ("call", "name", "code"),
    [("scandir", "bad", errno.EACCES), ("rename", "a.pdf", errno.EACCES), ("rename", "a.pdf", errno.EBUSY)],
)
def test_what_cannot_be_reached_is_an_alarm_that_holds_up_no_other_file(
    embedded, folder, looker, monkeypatch, call, name, code
):
    real = getattr(os, call)

    def refuse(path, *more):
        if str(path).endswith(name):
            raise OSError(code, os.strerror(code))
        return real(path, *more)

    (folder / "bad").mkdir()
    for age, path in enumerate(("bad/a.pdf", "b.pdf")):
        (folder / path).write_bytes(PDF)
        os.utime(folder / path, (age, age))
    inbox = Inbox("yyz", folder, Intake(embedded, LIMITS), looker, HASTY)
    with monkeypatch.context() as patch:
        patch.setattr(os, call, refuse)
        for _ in range(2):
            inbox.poll(subfolders=True)
    assert (received(embedded), os.strerror(code) in inbox.obstacle) == ([("b.pdf", PDF)], True)
    eventually(lambda: not inbox.poll(subfolders=True) and not inbox.obstacle)
    assert len(received(embedded)) == 2


def test_a_scanner_that_reuses_one_name_makes_a_submission_each_time(embedded, inbox, folder):
    scans = [PDF, invoice(awb(2)), PDF]
    for scan in scans:
        (folder / "scan.pdf").write_bytes(scan)
        os.utime(folder / "scan.pdf", (0, 0))  # and has no clock
        inbox.poll()
    assert (received(embedded), left_in(folder)) == ([("scan.pdf", scan) for scan in scans], [])


def test_hidden_and_temporary_files_and_links_are_left_alone(embedded, inbox, folder):
    for name in (".hidden.pdf", "a.pdf.PART", "~$a.pdf", "a.pdf~", "Thumbs.db"):
        (folder / name).write_bytes(PDF)
    (folder / "link.pdf").symlink_to(folder / ".hidden.pdf")
    inbox.poll()
    assert (received(embedded), len(left_in(folder))) == ([], 6)


def test_urgent_files_go_first_and_subfolders_only_if_asked(embedded, inbox, folder):
    for name in ("a.pdf", "Urgent/b.pdf", "today/URGENT/c.pdf", "monday/d.pdf", "lej/e.pdf", "SET_ASIDE/f.pdf"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(PDF)
    inbox.poll()
    inbox.poll(subfolders=True, left_alone=[folder / "lej"])
    taken = [(row.name, row.urgent) for row in rows(embedded, tables.submissions)]
    assert taken == [("b.pdf", True), ("a.pdf", False), ("c.pdf", True), ("d.pdf", False)]


def test_a_deep_subfolder_is_entered_or_reported(embedded, inbox, folder):
    for depth in 16, 17:
        (deep := folder.joinpath(*"a" * depth)).mkdir(parents=True)
        (deep / f"{depth}.pdf").write_bytes(PDF)
    inbox.poll(subfolders=True)
    assert [row.name for row in rows(embedded, tables.submissions)] == ["16.pdf"]
    assert inbox.obstacle == "a subfolder or file: it lies over 16 folders deep"


def test_a_claim_is_kept_until_its_commit_and_taken_up_once(embedded, inbox, folder, monkeypatch):
    def broken(*_):
        raise Unavailable

    (folder / "scan.pdf").write_bytes(PDF)
    with monkeypatch.context() as patch:
        patch.setattr(submissions, "add", broken)
        with pytest.raises(Unavailable):
            inbox.poll()
    (claimed,) = folder.glob(f"{CLAIMS}/*/scan.pdf")
    inbox.poll()
    (kept,) = folder.glob(f"{CLAIMS}/received/*")
    kept.rename(claimed.parent)  # as if the crash had come just after the commit
    inbox.poll()
    assert (received(embedded), left_in(folder)) == ([("scan.pdf", PDF)], [])


KILLED_AT_COMMIT = """
import os, signal
from awbflow.submissions import store as submissions
from awbflow_cli.main import main
submissions.add = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


def test_sigkill_between_storing_and_committing_loses_and_doubles_nothing(ports, folder, tmp_path):
    watch(ports, "yyz", folder)
    (folder / "URGENT").mkdir()
    (folder / "URGENT/scan.pdf").write_bytes(PDF)
    is_embedded = ports.database.engine.dialect.name == "sqlite"
    command = ["serve", "--out", tmp_path] if is_embedded else ["service", "ingress"]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_COMMIT, *command, "--port", str(free_port())], timeout=90)
    assert (killed.returncode, received(ports), left_in(folder)) == (-signal.SIGKILL, [], ["scan.pdf"])
    with watching(ports):
        eventually(lambda: not left_in(folder))
    assert received(ports) == [("scan.pdf", PDF)]
    assert rows(ports, tables.submissions)[0].urgent


def test_200_files_dropped_at_once_on_two_watchers_are_each_taken_once(ports, folder):
    watch(ports, "yyz", folder)
    files = [(f"scan {number}.pdf", PDF.replace(b"%PDF-", b"%d\n%%PDF-" % number, 1)) for number in range(200)]
    with watching(ports, replicas=2):
        eventually((folder / "URGENT").exists)
        for name, content in files:
            (folder / name).write_bytes(content)
        eventually(lambda: len(rows(ports, tables.submissions)) >= 200 and not left_in(folder))
    assert sorted(received(ports)) == sorted(files)
    assert len(rows(ports, tables.outbox)) == 200


def test_a_vanished_folder_is_an_alarm_that_holds_up_no_other_site(embedded, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "_REST_AFTER_TROUBLE", 0.05)
    watch(embedded, "lej", tmp_path / "share")
    watch(embedded, "yyz", folder)
    (folder / "scan.pdf").write_bytes(PDF)
    with watching(embedded):
        eventually(lambda: is_alarmed() and received(embedded))
        assert not (tmp_path / "share").exists()
        (tmp_path / "share").mkdir()
        eventually(lambda: not is_alarmed())


def many_sites(ports, tmp_path, count):
    folders = [tmp_path / f"share-{number}" for number in range(count)]
    with ports.database.transaction() as db:
        for one in folders:
            one.mkdir()
            sites.create(db, replace(sites.get(db, "yyz"), name=one.name, channels={"inbox": FolderChannel(str(one))}))
    return folders


@pytest.mark.parametrize("is_flooded", [False, True])
def test_many_hung_or_flooded_folders_hold_up_no_other_site(embedded, folder, tmp_path, monkeypatch, is_flooded):
    def poll(inbox, poll=Inbox.poll, **options):
        if inbox.site == "yyz":
            return poll(inbox, **options)
        busy.append(inbox.site)
        return not over.wait(0.02 if is_flooded else 90)

    busy, over, others = [], threading.Event(), many_sites(embedded, tmp_path, 20)
    monkeypatch.setattr(Inbox, "poll", poll)
    watch(embedded, "yyz", folder)
    with watching(embedded):
        eventually(lambda: len(set(busy)) == len(others))
        (folder / "scan.pdf").write_bytes(PDF)
        eventually(lambda: received(embedded))
        assert is_flooded or len(busy) == len(others)
        over.set()


def test_idle_sites_cost_no_query_and_no_thread_each(ports, tmp_path, monkeypatch):
    def poll(inbox, poll=Inbox.poll, **options):
        threads.append(sum(one.name == "inbox" for one in threading.enumerate()))
        return poll(inbox, **options)

    threads, queries, folders = [], [], many_sites(ports, tmp_path, 30)
    monkeypatch.setattr(Inbox, "poll", poll)
    monkeypatch.setattr(watcher, "_SHORTEST_REST", 0.01)
    with closing(inbox := watcher.stage(Settings())):
        inbox.tick(ports)
        event.listen(ports.database.engine, "before_cursor_execute", count := lambda *_: queries.append(1))
        for stage in inbox, list_watcher.stage(Settings()), paperless.stage(Settings()), mail_stage.stage(Settings()):
            stage.tick(ports)
        eventually(lambda: len(threads) > 5 * len(folders))
    event.remove(ports.database.engine, "before_cursor_execute", count)
    assert len(queries) < len(folders)
    assert median(threads) < len(folders) / 2


def test_two_sites_cannot_have_one_hot_folder(embedded, folder):
    watch(embedded, "yyz", folder)
    with pytest.raises(Refused, match="yyz"):
        watch(embedded, "lej", folder)


def test_only_a_true_output_folder_is_left_alone(embedded, folder):
    taken = ["CORRECTIONS/a.pdf", "acme/REJECTED/b.pdf", "acme/SET_ASIDE/c.pdf", "lej/d.pdf"]
    outputs = ["lej/PROCESSED/e.pdf", "marked/PENDING_PRINT/f.pdf", "station/NEEDS_REVIEW/g.pdf"]
    for name in [*outputs, f"marked/{MARKER}1", f"station/{STATE_FOLDER}/state", *taken]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(PDF)
    with embedded.database.transaction() as db:
        sites.change(db, replace(sites.get(db, "lej"), targets={"folder": FolderTarget(str(folder / "lej"))}))
    watch(embedded, "yyz", folder, subfolders=True)
    with working(embedded, watcher.stage(Settings(), HASTY)):
        eventually(lambda: not any((folder / name).exists() for name in taken))
    assert sorted(row.name for row in rows(embedded, tables.submissions)) == ["a.pdf", "b.pdf", "c.pdf", "d.pdf"]
    assert all((folder / name).exists() for name in outputs)


def test_sites_are_kept_apart_however_their_folders_are_spelt(embedded, folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    (folder / "lej").mkdir()
    for name in ("lej/theirs.pdf", "ours.pdf"):
        (folder / name).write_bytes(PDF)
    watch(embedded, "yyz", folder, subfolders=True)
    watch(embedded, "lej", tmp_path / "link")
    with watching(embedded):
        eventually(is_alarmed)
        assert received(embedded) == []
        watch(embedded, "lej", tmp_path / "out/../link/lej")
        eventually(lambda: not left_in(folder) and not is_alarmed())
    taken = {(row.site, row.name) for row in rows(embedded, tables.submissions)}
    assert taken == {("yyz", "ours.pdf"), ("lej", "theirs.pdf")}


def test_the_empty_folder_that_an_unmounted_share_leaves_is_no_inbox(embedded, looker, tmp_path):
    share = tmp_path / "share"
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other_device:
        share.symlink_to(other_device)
        inbox = Inbox("yyz", share, Intake(embedded, LIMITS), looker, EAGER)
        inbox.poll()
    share.unlink()
    share.mkdir()
    with pytest.raises(OSError, match="unmounted"):
        inbox.poll()


def test_a_pause_stops_a_folder_that_is_already_watched(embedded, folder):
    watch(embedded, "lej", folder)
    with watching(embedded):
        (folder / "1.pdf").write_bytes(invoice(None, seed=1))
        eventually(lambda: rows(embedded, tables.submissions) and not left_in(folder))
        with embedded.database.transaction() as db:
            pauses.pause(db, "inbox", "ann")
        (folder / "2.pdf").write_bytes(invoice(None, seed=2))
        time.sleep(2)
        assert (left_in(folder), len(rows(embedded, tables.submissions))) == (["2.pdf"], 1)
        with embedded.database.transaction() as db:
            pauses.resume(db, "inbox")
        eventually(lambda: len(rows(embedded, tables.submissions)) == 2)
