"""Every committed event reaches its stage, whichever process or server fails on the way."""

from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import update

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.topology import LIVE_GROUPS
from awbflow.infra.bus.port import Lag, Record
from awbflow.infra.settings import Settings
from awbflow.queue import lost_events, outbox
from awbflow.worker import publisher
from awbflow.worker.publisher import Publisher
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from awbflow_match import backlog
from devstack.samples import awb, invoice
from tests.support.basics import eventually, receive, rows, working
from tests.support.lag import expire, lag_is_known
from tests.support.scripted_stage import Script, passed_on
from tests.support.stages import set_list


def on_bus(ports, topic="submitted"):
    return ports.bus.lags("live", LIVE_GROUPS)[topic].events


def change_rows(ports, **values):
    with ports.database.transaction() as db:
        db.execute(update(tables.outbox).values(values))


def publish_all(ports):
    with working(ports, publisher.stage()):
        eventually(lambda: all(row.sent_at for row in rows(ports, tables.outbox)))


def test_files_are_batched_without_action_outbox_or_the_console(ports):
    set_list(ports, awb(1), awb(2))
    services = Service.RENDER, Service.MATCH, Service.DEDUP, Service.BATCH
    with working(ports, *(one for each in services for one in wiring.stages(each, Settings(), 1)), publisher.stage()):
        for serial in 1, 2:
            receive(ports, invoice(awb(serial), seed=serial))
        eventually(lambda: len(rows(ports, tables.batch_parts)) == 2)
        with ports.database.transaction() as db:
            print_queue.flush(db)
        eventually(lambda: lag_is_known(ports) and on_bus(ports, "batched"))
    assert [bool(row.built_at) for row in rows(ports, tables.batches)] == [True]


def test_what_a_process_commits_and_dies_without_publishing_is_sent_by_another_once_its_lease_ends(ports):
    eventually(lambda: lag_is_known(ports))
    Publisher("live").tick(ports)  # it is handed the process's events from now on, and never runs again
    receive(ports)
    (other := Publisher("live")).tick(ports)
    assert on_bus(ports) == 0
    change_rows(ports, due_at=now())
    eventually(lambda: other.tick(ports) or rows(ports, tables.outbox)[0].sent_at)
    assert on_bus(ports) == 1


def test_a_commit_is_published_at_once_and_a_rollback_never(embedded, monkeypatch):
    (relay := Publisher("live")).tick(embedded)
    monkeypatch.setattr(outbox, "LEASE", timedelta(days=1))
    receive(embedded)
    (row,) = rows(embedded, tables.outbox)

    def roll_back():
        with embedded.database.transaction() as db:
            outbox.add_again(db, row.site, "another", Record(row.lane, row.topic, row.key, row.payload))
            raise KeyError

    with pytest.raises(KeyError):
        roll_back()
    relay.tick(embedded)
    assert on_bus(embedded) == 1


def test_events_wait_in_the_outbox_while_the_bus_is_down(embedded, monkeypatch):
    def refuse(_):
        raise Unavailable("Kafka: down")

    monkeypatch.setattr(outbox, "LEASE", timedelta())
    (relay := Publisher("live")).tick(embedded)
    with monkeypatch.context() as outage:
        outage.setattr(embedded.bus, "publish", refuse)
        receive(embedded)
        with pytest.raises(Unavailable):
            relay.tick(embedded)
        receive(embedded)
    eventually(lambda: relay.tick(embedded) or all(row.sent_at for row in rows(embedded, tables.outbox)))
    assert len({row.key for row in rows(embedded, tables.bus_records)}) == 2


def test_a_late_mark_does_not_take_a_retry_for_sent(ports):
    receive(ports)
    leased = outbox.claim_due(ports.database, "live", 9, None)
    (row,) = rows(ports, tables.outbox)
    with ports.database.transaction() as db:
        outbox.add_again(db, "yyz", row.event_id, leased.records[0], timedelta(minutes=1))
    with ports.database.transaction() as db:
        outbox.mark_sent(db, "live", [leased.lease])
    assert [row.sent_at for row in rows(ports, tables.outbox)] == [None]


def test_a_backlog_that_the_bus_has_dropped_is_sent_again_and_one_that_waits_is_not(ports):
    eventually(lambda: lag_is_known(ports))
    for name in b"dropped 1", b"dropped 2":
        receive(ports, name)
    publish_all(ports)
    change_rows(ports, sent_at=now() - timedelta(days=8))
    expire(ports, "submitted")
    receive(ports, b"waiting")
    publish_all(ports)

    _, resending = backlog.stages(Settings())
    with working(ports, replace(resending, tick_seconds=0.2), publisher.stage()):
        eventually(lambda: on_bus(ports) == 3)
    publish_all(ports)
    assert (lost_events.resend(ports, margin=timedelta()), on_bus(ports)) == (0, 3)
    with working(ports, (script := Script()).stage, publisher.stage()):
        eventually(lambda: len(passed_on(ports)) == 3)
    assert set(script.calls.values()) == {1}


def test_a_backlog_of_unknown_age_is_not_sent_again(embedded, monkeypatch):
    receive(embedded)
    publish_all(embedded)
    monkeypatch.setattr(embedded.bus, "lags", lambda *_: {"submitted": Lag(1, None)})
    assert lost_events.resend(embedded, margin=timedelta()) == 0
