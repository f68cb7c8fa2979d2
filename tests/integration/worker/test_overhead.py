"""What a shipment's first filing costs in statements, and that sharing transactions and caching miss no change."""

import time
from collections import Counter
from datetime import timedelta
from io import BytesIO
from operator import gt
from threading import Event

import pytest
from msgspec.structs import replace
from sqlalchemy import event

from awbflow.db import tables
from awbflow.db.database import lock_until_commit
from awbflow.domain.ids import now
from awbflow.domain.priorities import plain
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.events import Submitted
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry.health import Heartbeat
from awbflow.operations.intake import Arrival, Intake
from awbflow.sites import applicable, store as sites
from awbflow.worker.processor import Processor
from awbflow.worker.publisher import Publisher
from awbflow.worker.stage import Stage
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from awbflow_match.decide import stage as deciding
from devstack.samples import awb, invoice
from tests.support.basics import publish, receive, result, rows
from tests.support.deliveries import carry
from tests.support.stages import set_list

FILES = 8
MOST_STATEMENTS = {  # for a file alone, and for each more in the same turn, with BEGIN
    "intake": (11, 11),
    "render": (14, 14),
    "extract": (15, 4),
    "decide": (25, 13),
    "dedup": (16, 6),
    "batch": (18, 11),
    "deliver": (27, 3),
}


@pytest.fixture(scope="module")
def stages():
    services = Service.RENDER, Service.MATCH, Service.DEDUP, Service.BATCH
    made = [stage for service in services for stage in wiring.stages(service, Settings(), 1)]
    yield {stage.name: stage for stage in made}
    for stage in made:
        stage.close()


def turn(ports, stage, **options):
    """Gives the stage all that waits for it: at once, if it is quick."""
    waiting = [row for row in rows(ports, tables.outbox) if plain(row.topic) == stage.consumes[0].topic]
    records = [Record(row.lane, row.topic, row.key, row.payload) for row in waiting]
    process = Processor(stage, ports, Settings(), Heartbeat(stage.name), Event()).process
    return process(records, **options) if stage.is_quick else [process([record])[0] for record in records]


def statements_for(ports, stages, serials):
    counted, step = Counter(), "intake"

    def count(_db, _cursor, statement, *_):
        counted[step] += not statement.startswith(("SET", "PRAGMA"))

    event.listen(ports.database.engine, "before_cursor_execute", count)
    ids = [receive(ports, invoice(awb(serial), seed=serial)) for serial in serials]
    for step in "render", "extract", "decide", "dedup", "batch":
        assert turn(ports, stages[step]) == ["done"] * len(ids)
    step = "deliver"
    carry(ports)
    event.remove(ports.database.engine, "before_cursor_execute", count)
    for serial in serials:
        assert (ports.home / "out" / "yyz" / "PROCESSED" / f"{awb(serial)}.pdf").exists()
    return counted


def test_a_first_filing_takes_few_statements_and_fewer_under_a_backlog(ports, stages):
    set_list(ports, *map(awb, range(20)))
    statements_for(ports, stages, [1])  # which fills the caches
    alone, together = statements_for(ports, stages, [2]), statements_for(ports, stages, range(3, 4 + FILES))
    taken = {step: (alone[step], (together[step] - alone[step]) // FILES) for step in MOST_STATEMENTS}
    assert {step: both for step, both in taken.items() if any(map(gt, both, MOST_STATEMENTS[step]))} == {}


def test_a_stop_is_not_missed_by_files_that_were_judged_before_it(ports, stages, monkeypatch):
    set_list(ports, *map(awb, range(3)))
    ids, judge = [receive(ports, invoice(awb(serial), seed=serial)) for serial in range(3)], deciding.judgement_of

    def judge_then_stop(_ports, given, *arguments, **options):
        judged = judge(ports, given, *arguments, **options)
        if given.submission.id == ids[-1]:
            with ports.database.transaction() as db:
                sites.change(db, replace(given.site, all_to_review=True))
        return judged

    monkeypatch.setattr(deciding, "judgement_of", judge_then_stop)
    for name in "render", "extract", "decide":
        turn(ports, stages[name])
    assert [result(ports, one).reason for one in ids] == ["all_to_review"] * 3


def test_a_cached_policy_gives_way_to_a_new_one_from_its_effective_time(ports):
    def version_for(submission_id):
        with ports.database.reading() as db:
            return applicable.to(db, "yyz", submission_id).version.version

    early = receive(ports)
    assert version_for(early) == 1
    publish(ports, "automation.mode=suggest", effective_at=now())
    publish(ports, "automation.mode=automatic", effective_at=now() + timedelta(days=2))
    assert (version_for(early), version_for(receive(ports))) == (1, 2)
    publish(ports, "duplicates.keep_whole=true")
    assert version_for(early) == 4


def test_events_not_begun_when_a_turn_is_over_are_put_back_at_no_cost(ports, monkeypatch):
    for content in b"1", b"2", b"3":
        receive(ports, content)
    later = time.monotonic() + 3600
    slow = Stage("slow", (Submitted,), lambda *_: monkeypatch.setattr(time, "monotonic", lambda: later), is_quick=True)
    assert turn(ports, slow, seconds=600) == ["done", "put_off", "put_off"]
    assert [row.failures + row.deaths for row in rows(ports, tables.handled)] == [0] * 3


def test_a_shared_transaction_gives_way_before_a_deadlock_could_be_found(cluster):
    for content in b"1", b"2":
        receive(cluster, content)
    waits = []

    def lock(db):
        waits.append(db.exec_driver_sql("SHOW lock_timeout").scalar())
        if len(waits) == 1:
            lock_until_commit(db, "taken")

    with cluster.database.transaction() as other:
        lock_until_commit(other, "taken")
        stage = Stage("locking", (Submitted,), lambda _, work: work.write(lock), is_quick=True)
        assert turn(cluster, stage) == ["done", "done"]
    assert (waits[0], len(waits)) == ("200ms", 3)


def test_bulk_events_are_published_together_and_others_at_once(cluster, monkeypatch):
    published, publisher, moment = [], Publisher("live"), now()
    monkeypatch.setattr(cluster.bus, "publish", lambda records: published.append([one.topic for one in records]))
    monkeypatch.setattr("awbflow.worker.publisher.now", lambda: moment)
    publisher.tick(cluster)
    for source in "1", "2":
        Intake(cluster, Settings().limits).receive(Arrival("yyz", "test", "a.pdf", source, is_bulk=True), BytesIO(b"1"))
        receive(cluster)
        publisher.tick(cluster)
    moment += timedelta(seconds=1)
    publisher.tick(cluster)
    assert published == [["submitted"], ["submitted"], ["submitted.bulk"] * 2]
