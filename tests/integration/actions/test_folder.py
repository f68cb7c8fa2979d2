import errno
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from awbflow.actions import enqueue, store as actions
from awbflow.db import tables
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.settings import Settings
from awbflow.sites import store as sites
from awbflow_outbox.targets import folder
from awbflow_outbox.targets.attempt import Attempt, LeaseLost
from awbflow_outbox.targets.rename import rename_without_replacing
from tests.support.basics import rows
from tests.support.deliveries import Crash, carry, crash_at, deliver, every, held, order, results, states

MINUTE = timedelta(minutes=1)


@pytest.fixture
def tray(tmp_path):
    return tmp_path / "out" / "yyz" / "REJECTED"


@pytest.mark.parametrize(("step", "after"), [("write_durably", True), ("rename_without_replacing", False)])
def test_a_crash_before_the_rename_shows_nothing_and_leaves_no_litter(ports, tray, monkeypatch, step, after):
    order(ports)
    crash_at(ports, monkeypatch, step, after=after)
    assert [name[0] for name in held(tray)] == ["."]
    deliver(ports)
    assert held(tray) == {"B.pdf": b"batch"}


def test_a_file_that_the_printer_took_before_we_recorded_it_is_not_delivered_again(ports, tray, monkeypatch):
    order(ports)
    crash_at(ports, monkeypatch, "rename_without_replacing", after=True)
    (tray / "B.pdf").unlink()
    deliver(ports)
    assert held(tray) == {}
    assert [row.state for row in rows(ports, tables.actions)] == ["done"]


def test_an_unmounted_share_is_not_taken_for_a_delivery_and_holds_up_no_other(ports, tray, monkeypatch, tmp_path):
    order(ports)
    crash_at(ports, monkeypatch, "rename_without_replacing", after=False)
    shutil.move(tray.parent, tmp_path / "away")
    order(ports, b"later", "C.pdf")
    order(ports, b"other", site="lej")
    deliver(ports)
    assert held(tmp_path / "out" / "lej" / "REJECTED") == {"B.pdf": b"other"}
    assert not tray.parent.exists()
    shutil.move(tmp_path / "away", tray.parent)
    deliver(ports)
    assert held(tray) == {"B.pdf": b"batch", "C.pdf": b"later"}


def test_a_share_that_fails_to_find_the_staged_file_has_not_delivered_it(embedded, tray, monkeypatch):
    def fail(_):
        raise OSError(errno.EBADF, "Bad file descriptor")

    order(embedded)
    crash_at(embedded, monkeypatch, "rename_without_replacing", after=False)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "lstat", fail)
        deliver(embedded)
    assert states(embedded, "folder") == ["staged"]


def test_an_equal_file_counts_as_delivered_and_a_different_one_gets_v2(embedded, tray):
    for subject, content in enumerate([b"equal", b"equal", b"other", b"other"]):
        order(embedded, content, "1.pdf", folder="PROCESSED", subject=f"s{subject}")
    deliver(embedded)
    assert held(tray.with_name("PROCESSED")) == {"1.pdf": b"equal", "1_v2.pdf": b"other"}
    assert states(embedded, "folder") == ["done"] * 4


def test_a_staged_file_is_finished_where_it_lies_when_the_target_changes(ports, tray, monkeypatch, tmp_path):
    order(ports)
    crash_at(ports, monkeypatch, "rename_without_replacing", after=False)
    (tmp_path / "new" / "REJECTED").mkdir(parents=True)
    with ports.database.transaction() as db:
        sites.change(db, Site("yyz", {"folder": FolderTarget(str(tmp_path / "new"))}))
    deliver(ports)
    assert held(tray) == {"B.pdf": b"batch"}


def test_replicas_deliver_each_file_once_and_replace_none(ports, tray):
    contents = [f"file {n}".encode() for n in range(12)]
    for content in contents * 2:
        order(ports, content)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(carry, [ports] * 3))
    assert sorted(held(tray).values()) == sorted(contents)
    assert {"B.pdf", "B_v2.pdf", "B_v12.pdf"} <= set(held(tray))


def test_an_attempt_that_outlives_its_lease_delivers_nothing(ports, tray):
    order(ports)
    with ports.database.transaction() as db:
        overtaken, site = actions.claim(db, "yyz", "folder", MINUTE), sites.get(db, "yyz")
    deliver(ports)
    with pytest.raises(LeaseLost):
        folder.Folder(site.targets["folder"], ports, Settings()).send(Attempt(ports, site, overtaken, MINUTE))
    assert held(tray) == {"B.pdf": b"batch"}


def test_taking_back_removes_our_copy_but_not_one_that_a_clerk_changed(ports, tray):
    subjects = [order(ports, b"ours"), order(ports, b"noted")]
    deliver(ports)
    (tray / "B_v2.pdf").write_bytes(b"noted by hand")
    with ports.database.transaction() as db:
        for subject in subjects:
            enqueue.take_back(db, subject, "REJECTED")
    deliver(ports)
    assert held(tray) == {"B_v2.pdf": b"noted by hand"}


def test_the_rename_itself_never_replaces(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    with pytest.raises(FileExistsError):
        rename_without_replacing(tmp_path / "a", tmp_path / "b")
    assert held(tmp_path) == {"a": b"a", "b": b"b"}


def copies(ports, how_many):
    for serial in range(how_many):
        order(ports, b"%d" % serial, f"{serial}.pdf", folder="PROCESSED")
    return {f"{serial}.pdf": b"%d" % serial for serial in range(how_many)}


def test_copies_go_several_at_a_time_and_a_crash_among_them_repeats_none(ports, monkeypatch):
    wanted, tray, real = copies(ports, 5), ports.home / "out" / "yyz" / "PROCESSED", folder.rename_without_replacing

    def rename(staged, path):
        real(staged, path)
        if path.name == "2.pdf":
            raise Crash

    with monkeypatch.context() as patch:
        patch.setattr(folder, "rename_without_replacing", rename)
        with pytest.raises(Crash):
            carry(ports, once=True)
    for name in "0.pdf", "1.pdf", "2.pdf":
        assert (tray / name).read_bytes() == wanted.pop(name)
        (tray / name).unlink()  # collected
    deliver(ports)
    assert held(tray) == wanted
    assert states(ports, "folder") == ["done"] * 5


def test_copies_that_were_claimed_together_all_wait_when_their_target_is_down(ports):
    wanted, root = copies(ports, 3), ports.home / "out" / "yyz"
    root.rmdir()
    carry(ports)
    assert [results(ports, one.id) for one in every(ports)] == [["failed"]] * 3
    root.mkdir()
    deliver(ports)
    assert held(root / "PROCESSED") == wanted
