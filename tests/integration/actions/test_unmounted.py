"""An unmounted share leaves an empty folder, from which nothing may be concluded."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta
from threading import Event

import pytest
from prometheus_client import REGISTRY
from sqlalchemy import delete, update

from awbflow.actions import enqueue, folder_faults
from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.objects.keys import CHECKPOINTS
from awbflow.infra.ports import STATE_FOLDER
from awbflow.infra.settings import Settings
from awbflow.operations import target_folder
from awbflow.operations.target_folder import MARKER, TargetFolder
from awbflow.sites import store as sites
from awbflow_admin.doctor import site_checks
from awbflow_admin.wiring import Service
from awbflow_outbox.delivery.sender import Sender
from awbflow_outbox.targets import folder
from tests.support.basics import rows
from tests.support.commands import command
from tests.support.console import trail
from tests.support.deliveries import DEPLOYMENT, crash_at, deliver, every, held, order, set_targets, states
from tests.support.shares import files_in, mount, survey, unmount, unmounted


@pytest.fixture
def share(tmp_path):
    return tmp_path / "out" / "yyz"


@pytest.fixture
def awbflow(request, monkeypatch):
    """Runs a command. On the cluster, that is the one which these tests share."""

    def run(ports, line):
        if not ports.database.is_sqlite:
            ports.objects.purge(CHECKPOINTS)  # an earlier test's, since which its database has been emptied
            for name, value in request.getfixturevalue("servers").environment(DEPLOYMENT).items():
                monkeypatch.setenv(name, value)
        return command(ports, line)

    return run


def batch(ports, number):
    return order(ports, bytes([number]), f"{number}.pdf", folder="PENDING_PRINT")


def accept(ports):
    with ports.database.transaction() as db:
        target_folder.accept(db, sites.get(db, "yyz"), "folder", "ana")


def reported(ports, site="yyz"):
    with ports.database.reading() as db:
        return folder_faults.of(db, site)


def forget_marks(ports, share):
    """As release 0.1.0 left a station."""
    with ports.database.transaction() as db:
        db.execute(delete(tables.folder_marks))
    for marker in share.glob(f"{MARKER}*"):
        marker.unlink()


def test_every_kind_of_action_waits_with_an_alarm_until_the_share_is_back(ports, share):
    def alarm():
        survey(ports, watcher)
        return REGISTRY.get_sample_value("awbflow_target_unreachable", {"site": "yyz", "target": "folder"})

    batch(ports, 1)
    copy = order(ports)
    deliver(ports)
    watcher = survey(ports)
    with unmounted(share):
        batch(ports, 2)
        with ports.database.transaction() as db:
            enqueue.take_back(db, copy, "REJECTED")
            enqueue.refresh(db, sites.get(db, "yyz"), "day", "SEQUENCE/2026-07-02/awb_list.csv", 1, timedelta())
        for _ in range(3):
            deliver(ports)
        assert states(ports, "folder") == ["done"] * 2 + ["pending"] * 3
        assert (alarm(), list(share.iterdir())) == (1, [])
        assert reported(ports)["folder"].can_accept
        assert rows(ports, tables.actions)[0].uncollected_since
    deliver(ports)
    assert files_in(share)[1:] == ["PENDING_PRINT/1.pdf", "PENDING_PRINT/2.pdf", "SEQUENCE/2026-07-02/awb_list.csv"]
    assert (alarm(), reported(ports)) == (0, {})


def test_a_folder_is_marked_before_its_first_delivery(ports, share):
    survey(ports)
    unmount(share)
    batch(ports, 1)
    deliver(ports)
    assert (states(ports, "folder"), files_in(share)) == (["pending"], [])


def test_a_folder_that_a_clerk_has_emptied_is_no_fault(ports, share):
    batch(ports, 1)
    deliver(ports)
    shutil.rmtree(share / "PENDING_PRINT")
    survey(ports)
    batch(ports, 2)
    deliver(ports)
    assert (held(share / "PENDING_PRINT"), reported(ports)) == ({"2.pdf": b"\2"}, {})
    assert [bool(row.uncollected_since or row.missing_at) for row in rows(ports, tables.actions)] == [False, True]


@pytest.mark.parametrize("step", ["write_durably", "sync_folder", "rename_without_replacing", "_hash_at"])
@pytest.mark.parametrize("stale_folder", [False, True])
def test_a_share_that_vanishes_during_a_delivery_gets_the_file_once(embedded, share, monkeypatch, step, stale_folder):
    real = getattr(folder, step)

    def vanish(*arguments):
        monkeypatch.setattr(folder, step, real)
        unmount(share)
        if stale_folder:
            (share / "REJECTED").mkdir()
        return real(*arguments)

    order(embedded)
    monkeypatch.setattr(folder, step, vanish)
    for _ in range(2):
        deliver(embedded)
    assert states(embedded, "folder") in (["pending"], ["staged"])
    assert files_in(share) == []
    mount(share)
    deliver(embedded)
    assert (held(share / "REJECTED"), states(embedded, "folder")) == ({"B.pdf": b"batch"}, ["done"])


def test_a_staged_file_is_not_taken_for_delivered_on_an_unmounted_share_or_in_a_new_folder(
    ports, share, monkeypatch, awbflow
):
    order(ports)
    crash_at(ports, monkeypatch, "rename_without_replacing", after=False)
    unmount(share)
    (share / "REJECTED").mkdir()
    deliver(ports)
    assert states(ports, "folder") == ["staged"]
    accept(ports)
    deliver(ports)
    (action,) = every(ports)
    assert action.state == "unknown"
    awbflow(ports, f"actions settle {action.id} --not-delivered --site yyz")
    deliver(ports)
    assert held(share / "REJECTED") == {"B.pdf": b"batch"}


def test_a_new_folder_is_accepted_in_one_step_and_says_nothing_of_the_old_ones_files(ports, share, awbflow):
    batch(ports, 1)
    copy = order(ports)
    deliver(ports)
    unmount(share)
    batch(ports, 2)
    with ports.database.transaction() as db:
        enqueue.take_back(db, copy, "REJECTED")
    deliver(ports)
    awbflow(ports, f"targets folder folder {share} --site yyz")  # as a script that sets things up may, at any time
    deliver(ports)
    assert files_in(share) == []

    said = awbflow(ports, "targets accept folder --site yyz")
    assert "not seen to be taken for printing: 1." in said
    assert trail(ports)[-1].action == "target.accepted"
    deliver(ports)
    survey(ports)
    assert held(share / "PENDING_PRINT") == {"2.pdf": b"\2"}
    lost, _, _, removal = rows(ports, tables.actions)
    assert (lost.uncollected_since, bool(lost.missing_at), removal.state) == (None, True, "dropped")

    mount(share)  # it was the mount point that was accepted, by mistake
    batch(ports, 3)
    deliver(ports)
    assert states(ports, "folder")[-1] == "pending"


def test_a_folder_that_only_lost_its_marker_goes_on_telling_what_is_taken(ports, share):
    batch(ports, 1)
    deliver(ports)
    next(share.glob(f"{MARKER}*")).unlink()
    accept(ports)
    survey(ports)
    (share / "PENDING_PRINT" / "1.pdf").unlink()
    survey(ports)
    assert [(row.uncollected_since, row.missing_at) for row in rows(ports, tables.actions)] == [(None, None)]


def test_an_acceptance_that_was_not_needed_does_not_cover_a_later_unmounting(ports, share):
    survey(ports)
    accept(ports)
    survey(ports)
    unmount(share)
    survey(ports)
    assert list(reported(ports)) == ["folder"]


def test_only_a_folder_that_is_there_can_be_accepted(embedded, share):
    share.rmdir()
    for name, why in {"folder": "Mount or create it first", "other": "has no folder target"}.items():
        with pytest.raises(Refused, match=why):
            command(embedded, f"targets accept {name} --site yyz")
    assert rows(embedded, tables.folder_marks) == []


@pytest.mark.parametrize("was_unmounted", [False, True])
def test_a_folder_from_before_markers_carries_on_by_itself_unless_it_looks_unmounted(ports, share, was_unmounted):
    batch(ports, 1)
    deliver(ports)
    forget_marks(ports, share)
    (share / "PENDING_PRINT" / "1.pdf").unlink()
    batch(ports, 2)
    if was_unmounted:
        with unmounted(share):
            (share / "NOT_MOUNTED").touch()
            deliver(ports), survey(ports)
            assert (files_in(share), list(reported(ports))) == (["NOT_MOUNTED"], ["folder"])
    deliver(ports), survey(ports)
    assert (held(share / "PENDING_PRINT"), reported(ports)) == ({"2.pdf": b"\2"}, {})
    assert rows(ports, tables.actions)[0].missing_at is None


def test_a_folder_that_an_earlier_release_made_from_an_address_gets_nothing_more(embedded, tmp_path):
    (junk := tmp_path / "ipp:" / "printer" / "queue" / "PENDING_PRINT").mkdir(parents=True)
    set_targets(embedded, folder=FolderTarget(str(junk.parent)))
    batch(embedded, 1)
    deliver(embedded)
    assert "made from an address" in every(embedded)[0].cause


def test_sites_that_share_a_folder_share_its_marker_and_its_acceptance(ports, share):
    order(ports)
    deliver(ports)
    unmount(share)
    with ports.database.transaction() as db:
        sites.change(db, Site("lej", {"folder": FolderTarget(str(share))}))
    order(ports, b"other", site="lej")
    deliver(ports)
    assert files_in(share) == []
    accept(ports)
    deliver(ports)
    assert held(share / "REJECTED") == {"B.pdf": b"other"}


def test_sites_that_share_a_folder_do_not_write_over_each_others_workbooks(embedded, share):
    with embedded.database.transaction() as db:
        sites.change(db, Site("lej", {"folder": FolderTarget(str(share))}))
        for site in sites.every(db):
            enqueue.refresh(db, site, "day", "SEQUENCE/2026-07-02/awb_list.csv", site.name, timedelta())
    deliver(embedded)
    assert files_in(share / "SEQUENCE") == ["2026-07-02/awb_list_lej.csv", "2026-07-02/awb_list_yyz.csv"]


def test_a_targets_former_folder_says_nothing_while_it_is_unmounted(ports, share, tmp_path, awbflow):
    batch(ports, 1)
    deliver(ports)
    forget_marks(ports, share)
    awbflow(ports, f"targets folder folder {tmp_path}/new --site yyz")
    unmount(share)
    survey(ports)
    (action,) = rows(ports, tables.actions)
    assert (bool(action.uncollected_since), files_in(share), reported(ports)) == (True, [], {})
    accept(ports)  # so the old one is given up, and its batch sets off no alert for ever
    assert rows(ports, tables.actions)[0].missing_at


def test_an_output_folder_that_is_a_share_of_its_own_is_marked_too(embedded, share, tmp_path):
    (printer := tmp_path / "printer").mkdir()
    (share / "PENDING_PRINT").symlink_to(printer)
    batch(embedded, 1)
    deliver(embedded)
    with unmounted(printer):
        batch(embedded, 2)
        deliver(embedded), survey(embedded)
        assert (files_in(printer), list(reported(embedded))) == ([], ["folder"])
        assert rows(embedded, tables.actions)[0].uncollected_since
    deliver(embedded)
    assert files_in(printer)[1:] == ["1.pdf", "2.pdf"]


def test_the_embedded_folder_needs_no_step_when_it_is_moved_or_restored_elsewhere(embedded, tmp_path):
    set_targets(embedded, folder=FolderTarget("."))
    batch(embedded, 1)
    deliver(embedded)
    assert not list(tmp_path.glob(f"{MARKER}*"))
    (restored := tmp_path / "restored" / STATE_FOLDER).mkdir(parents=True)
    elsewhere = replace(embedded, home=restored.parent)
    batch(elsewhere, 2)
    deliver(elsewhere), survey(elsewhere)
    assert (held(elsewhere.home / "PENDING_PRINT"), reported(elsewhere)) == ({"2.pdf": b"\2"}, {})
    assert rows(embedded, tables.actions)[0].missing_at  # nobody saw it taken


def test_a_look_for_batches_that_is_the_first_to_see_an_accepted_folder_calls_none_printed(ports, share):
    batch(ports, 1)
    deliver(ports)
    unmount(share)
    with ports.database.transaction() as db:
        target_folder.accept(db, sites.get(db, "yyz"), "folder", "ann")
    Sender(ports, Settings(), Event()).look_for_collected("yyz", "folder")
    assert rows(ports, tables.actions)[0].missing_at


def test_the_embedded_form_marks_a_folder_as_it_is_given_and_sees_it_go_with_nothing_running(embedded, tmp_path):
    command(embedded, f"targets folder clerks {tmp_path}/clerks --takes review --site yyz")
    unmount(tmp_path / "clerks")
    said = command(embedded, "status", 3)
    assert f"! Site yyz cannot deliver to clerks: {tmp_path}/clerks lacks its marker file" in said
    assert f"run: awbflow targets accept clerks --site yyz --out {tmp_path}\n" in said


def test_in_a_cluster_commands_mark_nothing_and_tell_what_action_outbox_sees(cluster, share, awbflow):
    def findings(service):
        with cluster.database.reading() as db:
            site = sites.get(db, "yyz")
        return [
            one.text for one in site_checks.examine(site, cluster, service, is_embedded=False) if one.level == "failed"
        ]

    awbflow(cluster, f"sites set yyz --folder {share}")
    assert (findings(Service.ACTION_OUTBOX), files_in(share)) == ([], [])
    survey(cluster)
    unmount(share)
    assert "lacks its marker" in findings(Service.ACTION_OUTBOX)[0]
    survey(cluster)
    assert "as action-outbox sees it" in findings(None)[0]
    with cluster.database.transaction() as db:  # that replica has stopped
        db.execute(update(tables.folder_troubles).values(seen_at=now() - timedelta(minutes=2)))
    assert reported(cluster) == {}
    assert "once action-outbox has marked it" in awbflow(cluster, "targets accept folder --site yyz")
    assert files_in(share) == []


def test_a_replica_that_has_the_share_does_not_hide_one_that_lacks_it(embedded, share):
    sound = survey(embedded)
    with unmounted(share):
        survey(embedded)
    survey(embedded, sound)
    assert list(reported(embedded)) == ["folder"]
    assert TargetFolder(embedded.database, embedded.home, FolderTarget(str(share))).trouble() is None
    assert json.loads(command(embedded, "status --json"))["ok"]  # the embedded form looks for itself
