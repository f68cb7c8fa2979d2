"""Lag, pauses and overload, through the real stages."""

from datetime import timedelta

import pytest
from prometheus_client import REGISTRY
from sqlalchemy import update

from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.domain.overload import Shedding, SheddingPolicy
from awbflow.domain.shipment_list import AwbList
from awbflow.domain.topology import LIVE_GROUPS, PAUSABLE
from awbflow.infra.messages.events import Submitted
from awbflow.infra.settings import Settings
from awbflow.lists import store as lists
from awbflow.operations import backlogs
from awbflow.queue import lag, load_shedding, lost_events, pauses
from awbflow.worker import publisher
from awbflow.worker.stage import Stage
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from awbflow_match import backlog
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
    assert {one.name: one.topics("live") for one in stages if one.consumes} == LIVE_GROUPS
    assert set(PAUSABLE) <= {one.name for one in stages}


def consumer_lag(ports, stage):
    return sum(wait.events for wait in lag.on_bus(ports) if wait.stage == stage)


def test_a_paused_stage_takes_nothing_and_its_consumer_lag_is_its_backlog(ports):
    eventually(lambda: lag_is_known(ports))
    seen, started = [], now()
    stage = Stage("render", (Submitted,), lambda event, _: seen.append(event.submission_id))
    with working(ports, stage, publisher.stage()) as crew:
        first = receive(ports)
        eventually(lambda: seen and not consumer_lag(ports, "render"))
        with ports.database.transaction() as db:
            assert [pauses.pause(db, "render", "ann") for _ in range(2)] == [True, False]
        eventually(lambda: crew.heartbeats[0].paused_by_hand)
        waiting = [receive(ports, urgent=at < 2) for at in range(40)] + [receive(ports, site="lej")]
        assert len({row.topic for row in rows(ports, tables.outbox)}) == 3
        eventually(lambda: all(row.sent_at for row in rows(ports, tables.outbox)))

        assert lost_events.resend(ports, margin=timedelta()) == 0  # they only wait
        backlog.watch(None, ports)
        assert consumer_lag(ports, "render") == gauge("backlog_events", stage="render") == 41
        assert [gauge("site_backlog_events", site=site) for site in ("yyz", "lej")] == [40, 1]
        assert 0 < gauge("lag_seconds", stage="render") < (now() - started).total_seconds()
        assert (seen, gauge("backlog_events", stage="ocr")) == ([first], 0)

        with ports.database.transaction() as db:
            assert pauses.resume(db, "render")
        eventually(lambda: not consumer_lag(ports, "render"))
    assert sorted(seen[1:]) == sorted(waiting)
    assert not rows(ports, tables.outbox)


def test_only_the_site_that_is_behind_gets_429_and_only_for_new_files(ports):
    eventually(lambda: lag_is_known(ports))
    yyz, lej = client(ports), client(ports, "lej")
    upload = yyz.post(UPLOADS, headers={"Upload-Length": "1"}).headers["Location"]
    taken = [receive(ports) for _ in range(3)]
    backlog.watch(AT_ONCE, ports)
    for refusal in yyz.post(URL, files=FILE), yyz.post(UPLOADS, headers={"Upload-Length": "1"}):
        assert refusal.status_code == 429
        assert 30 <= int(refusal.headers["Retry-After"]) <= 90
    assert len(rows(ports, tables.submissions)) == 3
    rest = {"Content-Type": "application/offset+octet-stream", "Upload-Offset": "0"}
    assert yyz.patch(upload, content=b"x", headers=rest).is_success
    assert yyz.get(f"{URL}/{taken[0]}").is_success
    assert lej.post(URL, files=FILE).status_code == 202
    assert (gauge("shedding", site="yyz"), gauge("shedding", site="lej")) == (4, 0)

    with working(ports, Stage("render", (Submitted,), lambda *_: None), publisher.stage()):
        eventually(lambda: not rows(ports, tables.outbox))
    backlog.watch(AT_ONCE, ports)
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
        backlog.watch(AT_ONCE, cluster)
    assert (gauge("shedding", site="yyz"), gauge("backlog_events", stage="render")) == (0, 3)


@pytest.fixture
def reading(ports):
    with ports.database.transaction() as db:
        lists.replace(db, "yyz", AwbList({awb(1)}))
    services = Service.RENDER, Service.OCR, Service.MATCH
    with working(ports, *(one for each in services for one in wiring.stages(each, Settings(), 1)), publisher.stage()):
        yield ports


def test_a_shed_deep_read_goes_to_review_and_is_finished_later(reading):
    shed(reading, yyz=Shedding.DEEP_READS)
    hard, urgent = (receive(reading, scanned(invoice("", seed=n)), urgent=bool(n)) for n in range(2))
    easy = receive(reading, scanned(invoice(awb(1))))

    def outcomes():
        return [(one.status, one.reason) for one in (result(reading, each) for each in (hard, urgent, easy))]

    eventually(lambda: shed(reading, yyz=Shedding.DEEP_READS) or "pending" not in dict(outcomes()))
    assert outcomes() == [("needs_review", "processing_incomplete"), ("needs_review", "no_number"), ("matched", None)]

    eventually(lambda: backlog.watch(None, reading) or outcomes()[0] == ("needs_review", "no_number"))
    told = [(one.version, one.reason) for _, one in emitted(reading, "decided") if one.submission_id == hard]
    assert told == [(1, "processing_incomplete"), (2, "no_number")]
    with reading.database.reading() as db:
        assert backlogs.DEFERRED_READS.by(db, "site") == {}
