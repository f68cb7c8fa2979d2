"""The stages that send couriers and measure their backlog."""

from datetime import timedelta
from threading import Event

import pytest
from prometheus_client import REGISTRY
from sqlalchemy import update

from awbflow.actions import enqueue, outages, queries, store as actions
from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.targets import FolderTarget
from awbflow.infra.settings import Settings
from awbflow.sites import store as sites
from awbflow_outbox.delivery import sender, stage as delivery
from awbflow_outbox.delivery.sender import Sender
from awbflow_outbox.delivery.target_watcher import TargetWatcher
from awbflow_outbox.targets import folder, sequence
from awbflow_outbox.targets.attempt import DeliveryError
from devstack.receiver import Fault, Reply
from tests.support.basics import eventually, working
from tests.support.deliveries import add_webhook, carry, deliver, held, order, post, set_targets, states


def looks(ports, look):
    with ports.database.reading() as db:
        return look(db)


@pytest.fixture
def hung_share(monkeypatch, tmp_path):
    """Writing to it blocks until its event is set."""
    (path := tmp_path / "hung").mkdir()
    real, thaw = folder.write_durably, Event()

    def write(staged, content):
        if path in staged.parents:
            thaw.wait()
        real(staged, content)

    monkeypatch.setattr(folder, "write_durably", write)
    yield FolderTarget(str(path)), thaw
    thaw.set()


def test_hung_and_dead_targets_delay_no_other(ports, hung_share, tmp_path):
    hung, thaw = hung_share
    set_targets(ports, a=hung, dead=FolderTarget(str(tmp_path / "unmounted")))
    for number in range(8):
        order(ports, bytes([number]), f"{number}.pdf")
    with working(ports, *delivery.stages(Settings(delivery_lease_seconds=3600))):
        eventually(lambda: states(ports, "folder") == ["done"] * 8)
        assert "done" not in states(ports, "a") + states(ports, "dead")
        thaw.set()
        eventually(lambda: states(ports, "a") == ["done"] * 8)
    assert len(held(tmp_path / "hung" / "REJECTED")) == 8


def test_a_hung_share_counts_as_down_so_that_a_run_can_end(embedded, hung_share, tmp_path):
    hung, thaw = hung_share
    set_targets(embedded, folder=hung)
    for number in range(8):
        order(embedded, bytes([number]), f"{number}.pdf")
    with working(embedded, *delivery.stages(Settings(delivery_lease_seconds=0.5))):
        eventually(lambda: not looks(embedded, queries.any_deliverable), 20)
        assert looks(embedded, queries.failure_causes) == [("target folder has not answered in 0.5 seconds", True)]
        thaw.set()
    deliver(embedded)
    assert sorted(held(tmp_path / "hung" / "REJECTED")) == [f"{number}.pdf" for number in range(8)]


def test_a_report_that_the_target_refuses_does_not_rest_the_target(embedded, monkeypatch):
    def refuse(*_):
        raise DeliveryError("no overwriting here", is_outage=True)

    monkeypatch.setattr(folder.Folder, "refresh", refuse)
    with embedded.database.transaction() as db:
        enqueue.refresh(db, sites.get(db, "yyz"), "day", "SEQUENCE/day/list", 1, timedelta())
    order(embedded)
    carry(embedded)
    assert states(embedded, "folder") == ["pending", "done"]
    assert looks(embedded, lambda db: outages.get(db, "yyz", "folder")) is None
    assert looks(embedded, queries.failure_causes) == [("no overwriting here", False)]


def test_an_action_that_was_never_tried_is_a_trouble_too(embedded):
    order(embedded)
    assert looks(embedded, queries.failure_causes) == [("target folder has yet to be tried again", True)]


def test_metrics_show_the_oldest_action_the_unknowns_and_the_oldest_uncollected_batch(ports, receiver, tmp_path):
    def gauge(name, target):
        survey.tick(ports)
        return REGISTRY.get_sample_value(f"awbflow_{name}", {"site": "yyz", "target": target})

    def hours_uncollected():
        return gauge("oldest_uncollected_batch_seconds", "folder") // 3600

    survey = TargetWatcher(Settings())
    add_webhook(ports, receiver)
    receiver.replies = [Reply(fault=Fault.HANG_UP)]
    post(ports, "1"), post(ports, "1")
    for hours in 3, 2:
        order(ports, bytes([hours]), f"{hours}.pdf", folder="PENDING_PRINT")
    carry(ports)
    with ports.database.transaction() as db:
        db.execute(update(tables.actions).values(created_at=now() - timedelta(hours=5)))
        for hours in 3, 2:
            since = now() - timedelta(hours=hours)
            waiting = update(tables.actions).where(tables.actions.c.uncollected_since.is_not(None))
            db.execute(waiting.filter_by(name=f"{hours}.pdf").values(uncollected_since=since))

    assert [gauge("oldest_action_seconds", target) // 3600 for target in ("hook", "folder")] == [5, 0]
    assert [gauge("unknown_actions", target) for target in ("hook", "folder")] == [1, 0]
    assert hours_uncollected() == 3
    for name, hours in ("3.pdf", 2), ("2.pdf", 0):
        (tmp_path / "out" / "yyz" / "PENDING_PRINT" / name).unlink()
        eventually(lambda: hours_uncollected() == hours)  # noqa: B023


def order_report(ports, delay=timedelta(), cause=1):
    with ports.database.transaction() as db:
        enqueue.refresh(db, sites.get(db, "yyz"), "day", "SEQUENCE/2026-07-02/awb_list.csv", cause, delay)


def test_a_report_that_is_being_written_holds_up_no_delivery(ports, monkeypatch):
    is_begun, thaw = Event(), Event()
    monkeypatch.setattr(sequence, "write", lambda *_: (is_begun.set(), thaw.wait()))
    monkeypatch.setattr(delivery, "_SENDERS_PER_TARGET", 1)
    order_report(ports)
    with working(ports, *delivery.stages(Settings())):
        try:
            eventually(is_begun.is_set)
            order(ports)
            eventually(lambda: states(ports, "folder") == ["pending", "done"])
        finally:
            thaw.set()
        eventually(lambda: states(ports, "folder") == ["done", "done"])


def test_a_report_does_not_wait_behind_deliveries_and_one_serves_every_order(ports):
    order(ports)
    for cause, hours in enumerate((2, 0, 1)):
        order_report(ports, timedelta(hours=hours), cause)
    Sender(ports, Settings(), Event()).send_next("yyz", "folder", reports=True)
    assert states(ports, "folder") == ["pending", "done"]


def test_a_report_keeps_its_lease_for_as_long_as_it_gets_on(ports, monkeypatch):
    def write(database, site, path, output, on_progress):
        for step in range(1, 4):
            for module in actions, sender:
                monkeypatch.setattr(module, "now", lambda step=step: now() + step * timedelta(seconds=50))
            courier.report_hung()
            overtaken.append(looks(ports, actions.targets_with_due_reports))
            on_progress()

    courier, overtaken = Sender(ports, Settings(), Event()), []
    monkeypatch.setattr(sequence, "write", write)
    order_report(ports)
    courier.send_next("yyz", "folder", reports=True)
    assert (overtaken, states(ports, "folder")) == ([[], [], []], ["done"])
