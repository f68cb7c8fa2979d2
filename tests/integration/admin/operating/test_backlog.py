"""Lag, pauses and overload, through the real stages."""

import time
from contextlib import closing
from datetime import timedelta

import pytest
from awbflow_outbox.relay.admission import Admission
from prometheus_client import REGISTRY
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding, SheddingPolicy
from awbflow.domain.shipment_list import AwbList
from awbflow.domain.topology import PAUSABLE, STAGE_INPUTS
from awbflow.infra.messages.events import Submitted
from awbflow.infra.settings import Settings
from awbflow.lists import store as lists
from awbflow.operations import backlogs
from awbflow.queue import lag, load_shedding, pauses
from awbflow.worker.stage import Stage
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from awbflow_outbox.relay import backlog, stage as relay
from devstack.samples import awb, invoice, scanned
from tests.support.api import FILE, UPLOADS, URL, client
from tests.support.basics import down, emitted, eventually, receive, result, rows, working
from tests.support.lag import lag_is_known

AT_ONCE = SheddingPolicy((1e-6, 1e-6, 1e-6, 1e-6), least_events=3)


def shed(ports, **verdicts):
    with ports.database.transaction() as db:
        load_shedding.replace(db, verdicts)


def gauge(name, **labels):
    return REGISTRY.get_sample_value(f"awbflow_{name}", labels)


def test_the_flow_names_every_stage_that_takes_events():
    workers = [service for service in Service if service != "monitor"]
    stages = [stage for service in workers for stage in wiring.stages(service, Settings(), 1)]
    assert {one.name: tuple(one.topics) for one in stages if one.consumes} == {
        name: inlet.topics for name, inlet in STAGE_INPUTS.items()
    }
    assert set(PAUSABLE) <= {one.name for one in stages}


def test_lag_counts_the_outbox_and_the_bus_with_no_worker_running(ports):
    eventually(lambda: lag_is_known(ports))
    started = now()
    for _ in range(5):
        receive(ports)
    time.sleep(0.2)
    relay.relay("live", Admission(2), ports)
    (held,) = [wait for wait in lag.in_outbox(ports) if wait.events]
    (published,) = [wait for wait in lag.on_bus(ports) if wait.events]
    assert [(one.stage, one.site, one.events) for one in (held, published)] == [
        ("render", "yyz", 3),
        ("render", None, 2),
    ]
    assert 0.2 <= held.seconds <= (now() - started).total_seconds()
    assert 0 < published.seconds < (now() - started).total_seconds() - 0.19

    with closing(ports.bus.subscribe("live", "render", ["submitted"])) as subscription:
        eventually(lambda: subscription.poll(0.2))
        subscription.acknowledge()
    backlog.watch(None, 2, ports)
    assert (gauge("backlog_events", stage="render"), gauge("backlog_events", stage="ocr")) == (4, 0)
    assert gauge("lag_seconds", stage="render") >= 0.2
    assert gauge("site_backlog_events", site="yyz") == 3


def test_a_paused_stage_takes_nothing_until_it_is_resumed(ports):
    seen = []
    with ports.database.transaction() as db:
        assert [pauses.pause(db, "render", "ann") for _ in range(2)] == [True, False]
    stage = Stage("render", (Submitted,), lambda event, _: seen.append(event.submission_id))
    with working(ports, stage, relay.stage(8)) as crew:
        waiting = receive(ports)
        eventually(lambda: crew.heartbeats[0].paused_by_hand and all(row.sent_at for row in rows(ports, tables.outbox)))
        time.sleep(1.5)
        assert seen == []
        with ports.database.transaction() as db:
            assert pauses.resume(db, "render")
        assert eventually(lambda: seen) == [waiting]


def test_only_the_site_that_is_behind_gets_429_and_only_for_new_files(ports):
    eventually(lambda: lag_is_known(ports))
    yyz, lej = client(ports), client(ports, "lej")
    upload = yyz.post(UPLOADS, headers={"Upload-Length": "1"}).headers["Location"]
    taken = [receive(ports) for _ in range(3)]
    backlog.watch(AT_ONCE, 2, ports)
    for refusal in yyz.post(URL, files=FILE), yyz.post(UPLOADS, headers={"Upload-Length": "1"}):
        assert refusal.status_code == 429
        assert 30 <= int(refusal.headers["Retry-After"]) <= 90
    assert len(rows(ports, tables.submissions)) == 3
    rest = {"Content-Type": "application/offset+octet-stream", "Upload-Offset": "0"}
    assert yyz.patch(upload, content=b"x", headers=rest).is_success
    assert yyz.get(f"{URL}/{taken[0]}").is_success
    assert lej.post(URL, files=FILE).status_code == 202
    assert (gauge("shedding", site="yyz"), gauge("shedding", site="lej")) == (4, 0)

    relay.relay("live", Admission(8), ports)
    backlog.watch(AT_ONCE, 2, ports)
    assert yyz.post(URL, files=FILE).status_code == 202


def test_a_verdict_lapses_when_nobody_renews_it(embedded):
    shed(embedded, yyz=Shedding.INTAKE)
    with embedded.database.transaction() as db:
        db.execute(update(tables.overloads).values(judged_at=now() - timedelta(minutes=2)))
    assert client(embedded).post(URL, files=FILE).status_code == 202


@pytest.mark.long
def test_an_outage_of_kafka_refuses_nothing_and_lag_is_still_told(cluster, servers):
    for _ in range(3):
        receive(cluster)
    cluster.bus.check("live", ["submitted"])
    with down(servers.kafka):
        backlog.watch(AT_ONCE, 2, cluster)
    assert (gauge("shedding", site="yyz"), gauge("backlog_events", stage="render")) == (0, 3)


@pytest.fixture
def reading(ports):
    with ports.database.transaction() as db:
        lists.replace(db, "yyz", AwbList({awb(1)}))
    services = Service.RENDER, Service.OCR, Service.MATCH
    with working(ports, *(one for each in services for one in wiring.stages(each, Settings(), 1)), relay.stage(8)):
        yield ports


def test_a_shed_deep_read_goes_to_review_and_is_finished_later(reading):
    shed(reading, yyz=Shedding.DEEP_READS)
    hard, urgent = (receive(reading, scanned(invoice("", seed=n)), urgent=bool(n)) for n in range(2))
    easy = receive(reading, scanned(invoice(awb(1))))

    def outcomes():
        return [(one.status, one.reason) for one in (result(reading, each) for each in (hard, urgent, easy))]

    eventually(lambda: shed(reading, yyz=Shedding.DEEP_READS) or "pending" not in dict(outcomes()))
    assert outcomes() == [("needs_review", "processing_incomplete"), ("needs_review", "no_number"), ("matched", None)]

    eventually(lambda: backlog.watch(None, 8, reading) or outcomes()[0] == ("needs_review", "no_number"))
    told = [(one.version, one.reason) for _, one in emitted(reading, "decided") if one.submission_id == hard]
    assert told == [(1, "processing_incomplete"), (2, "no_number")]
    with reading.database.reading() as db:
        assert backlogs.DEFERRED_READS.by(db, "site") == {}
