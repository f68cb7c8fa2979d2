"""A frozen replica holds its locks for a short time and stops no other site, and a frozen server hangs no caller."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from threading import Event

import psutil
import pytest
from psycopg.types.json import Json

from awbflow.audit import store as audit
from awbflow.batches import print_queue, store as batches
from awbflow.db import postgresql, tables
from awbflow.db.database import Database, lock_until_commit
from awbflow.db.time_limits import DEFAULT_SECONDS, TimeLimits, long_work
from awbflow.domain.errors import Locked, Unavailable
from awbflow.infra.bus import kafka_subscription
from awbflow.infra.bus.port import Record
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings, Settings
from awbflow.infra.telemetry.health import Health
from awbflow.infra.threads import in_background
from awbflow.retention import checkpoints
from awbflow.worker import publisher
from awbflow_admin import checkpoint_stage, status, wiring
from awbflow_cli.output import status_text
from awbflow_match import housekeeping
from tests.support import api, stages
from tests.support.basics import ROOT, eventually, frozen, receive, rows, working
from tests.support.frozen_replica import script_that_locks, take_locks
from tests.support.scripted_stage import passed_on


@pytest.fixture
def impatient(cluster, cluster_settings):
    """Makes another replica's ports, whose time limits follow from so many seconds."""
    with ExitStack() as ending:

        def ports(seconds):
            database = Database.postgresql(cluster_settings.database_url.get_secret_value(), 4, seconds)
            return replace(cluster, database=ending.enter_context(closing(database)))

        yield ports


def sealing():
    return next(housekeeping.stages())


def is_sealed(ports):
    return all(entry.position for entry in rows(ports, tables.audit))


def test_by_default_another_replica_takes_over_well_within_a_minute():
    settings = ClusterSettings(database_url="postgresql://db/awbflow", kafka_bootstrap="kafka")
    limits = TimeLimits(settings.database_timeout_seconds)
    with long_work():
        longest_silence = limits.idle
    assert limits.usual == DEFAULT_SECONDS
    assert max(longest_silence, 2 * settings.s3_timeout_seconds) <= 40
    # So a frozen worker's locks are gone by the time that its event is given to another.
    assert 1.5 * limits.statement <= settings.kafka_session_seconds <= 30


def test_match_seals_counts_and_writes_checkpoints():
    names = {stage.name for stage in wiring.stages(wiring.Service.MATCH, Settings(), 1)}
    assert {"seal", "slis", "waiting"} <= names
    assert wiring.Service.MATCH in checkpoint_stage.SERVICES


def test_other_sites_go_on_while_one_is_locked_and_status_and_probes_say_so(cluster, impatient, cluster_settings):
    for site in ("yyz", "lej"):
        stages.set_list(cluster, stages.ONE, site=site)
        submission_id = stages.decided(cluster, stages.ONE, site=site)
        stages.call(cluster, stages.screen, stages.latest(cluster, "matched", submission_id), site)
        stages.call(cluster, stages.queue, stages.latest(cluster, "deduped", submission_id), site)
    with cluster.database.transaction() as db:
        print_queue.flush(db)
        db.execute(tables.outbox.delete())
    for number in range(6):
        receive(cluster, b"yyz%d" % number)
    receive(cluster, b"lej", site="lej")

    def batched():
        with cluster.database.reading() as db:
            return {batch.site for batch in batches.newest(db, None)}

    ports, script = impatient(4), script_that_locks()
    own = script.stage, *wiring.stages(wiring.Service.BATCH, Settings(), 1), sealing(), checkpoint_stage.stage()
    with ExitStack() as holding:
        take_locks(holding.enter_context(cluster.database.transaction()), "yyz")
        with working(ports, *(one for one in own if one.name != "build"), publisher.stage()) as crew:
            eventually(lambda: "lej" in passed_on(cluster))
            eventually(lambda: batched() == {"lej"})
            eventually(lambda: b"scripted: some work waits" in Health(crew.heartbeats, {}).answer("/readyz")[2])
            eventually(lambda: Health(crew.heartbeats, {}, takes_requests=True).answer("/readyz")[0] == 200)
            said = lambda: status_text.problems(status.collect(ports, cluster_settings, is_embedded=False))  # noqa: E731
            eventually(lambda: any("holds locks and has been silent" in one for one in said()))
            assert not [name for name in passed_on(cluster) if name.startswith("yyz")]

            holding.close()
            eventually(lambda: sum(name.startswith("yyz") for name in passed_on(cluster)) == 6)
            eventually(lambda: batched() == {"yyz", "lej"} and is_sealed(cluster))
    assert {(row.failures, row.deaths) for row in rows(cluster, tables.handled)} == {(0, 0)}


def test_another_replica_takes_over_from_one_that_is_frozen_in_a_transaction(cluster, impatient):
    receive(cluster, b"yyz")
    cluster.bus.check("live", ["submitted"])
    environment = os.environ | {"AWBFLOW_DATABASE_TIMEOUT_SECONDS": "2"}
    command = sys.executable, "-m", "tests.support.frozen_replica"
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL) as replica:
        try:
            eventually(lambda: psutil.Process(replica.pid).status() == psutil.STATUS_STOPPED)
            with working(impatient(4), script_that_locks().stage, sealing(), publisher.stage()):
                eventually(lambda: passed_on(cluster) and is_sealed(cluster))
                checkpoints.write(cluster)
            replica.send_signal(signal.SIGCONT)
            assert replica.wait(90) == 0  # once it has found that its work is done
        finally:
            replica.kill()
    assert passed_on(cluster) == ["yyz"]
    assert [row.failures for row in rows(cluster, tables.handled)] == [0]


def _between_statements(db, freeze):
    freeze()


def _among_many_rows(db, freeze):
    last = Json(None, dumps=lambda _: freeze() or "null")
    db.exec_driver_sql("SELECT %s::json", [(Json(1),), (Json(2),), (last,)])


def _in_a_long_answer(db, freeze):
    db.connection.dbapi_connection.pgconn.send_query(b"SELECT repeat('x', 1000) FROM generate_series(1, 100000)")
    freeze()


@pytest.mark.parametrize(
    ("place", "work", "has_leases"),
    [
        (_between_statements, nullcontext, True),
        (_between_statements, long_work, True),
        (_among_many_rows, long_work, True),
        (_among_many_rows, nullcontext, False),
        (_in_a_long_answer, long_work, True),
    ],
)
def test_a_silent_transaction_is_ended_and_that_is_an_outage(cluster, impatient, monkeypatch, place, work, has_leases):
    monkeypatch.setattr(postgresql._Connection, "has_leases", has_leases)

    def freeze():
        try:
            with cluster.database.transaction() as other:
                lock_until_commit(other, "wanted")
        except Locked:
            pytest.fail("its lock was never freed")

    def hold():
        with work(), impatient(1).database.transaction() as db:
            audit.record(db, "yyz", "test", "never.committed")
            lock_until_commit(db, "wanted")
            place(db, freeze)

    with pytest.raises(Unavailable):
        hold()
    assert "never.committed" not in {entry.action for entry in rows(cluster, tables.audit)}


def test_a_transaction_that_is_at_work_goes_on_and_only_long_work_has_long_statements(impatient):
    database = impatient(2).database

    def busy():
        with database.transaction() as db:
            for _ in range(7):
                db.exec_driver_sql("SELECT pg_sleep(0.5)")
            return db.exec_driver_sql("SELECT %s::int", [(one,) for one in range(2001)]).rowcount

    def slow(opened, work):
        with suppress(Unavailable), opened() as db, work():
            return db.exec_driver_sql("SELECT true FROM pg_sleep(3.5)").scalar()

    with ThreadPoolExecutor(4) as threads:
        ways = (database.transaction, long_work), (database.transaction, nullcontext), (database.reading, nullcontext)
        asked = [threads.submit(busy), *(threads.submit(slow, *way) for way in ways)]
    assert [one.result() for one in asked] == [2001, True, None, None]


def test_once_a_lock_wait_has_run_out_the_next_are_brief(cluster, impatient):
    def wait_of(db):
        return db.exec_driver_sql("SHOW lock_timeout").scalar()

    database = impatient(10).database
    with cluster.database.transaction() as holder:
        lock_until_commit(holder, "wanted")
        with database.transaction() as db:
            assert wait_of(db) == "1s"
        with pytest.raises(Locked), database.transaction() as db:
            lock_until_commit(db, "wanted")
        with database.transaction() as db:
            assert wait_of(db) == "50ms"


@pytest.mark.parametrize(("name", "dependency"), [("postgres", "database"), ("s3", "objects")])
def test_a_frozen_server_hangs_no_request_probe_or_status(cluster, cluster_settings, servers, name, dependency):
    settings = cluster_settings.model_copy(update={"database_timeout_seconds": 2, "s3_timeout_seconds": 1})
    ports = replace(Ports.cluster(settings), bus=cluster.bus)
    client, health = api.client(ports), Health([], {"database": ports.database.check, "store": ports.objects.check})
    cluster.bus.check("live", [])
    with closing(ports.database):
        with frozen(getattr(servers, name)), ThreadPoolExecutor() as threads:
            probe = threads.submit(health.answer, "/readyz")
            found = threads.submit(status.collect, ports, settings, is_embedded=False)
            assert client.post(api.URL, files=api.FILE).status_code == 503
            assert probe.result()[0] == 503
            assert dependency in found.result().outages
        eventually(lambda: client.post(api.URL, files=api.FILE).is_success)


def test_a_worker_can_stop_while_kafka_is_frozen(cluster, servers, monkeypatch):
    monkeypatch.setattr(kafka_subscription, "_SECONDS_TO_LEAVE", 0.1)
    cluster.bus.publish([Record("live", "submitted", "key", b"")])
    subscription = cluster.bus.subscribe("live", "render", ["submitted"])
    eventually(lambda: subscription.poll(0.2))
    subscription.acknowledge()
    with frozen(servers.kafka):
        assert in_background(subscription.close).exception(60) is None


def test_a_check_that_hangs_is_reported_and_not_begun_again(monkeypatch):
    monkeypatch.setattr("awbflow.infra.telemetry.health._CHECK_SECONDS", 0)
    begun, thaw = [], Event()
    health = Health([], {"database": lambda: begun.append(1) or thaw.wait()})
    for _ in range(3):
        assert b"database: no answer" in health.answer("/readyz")[2]
    assert eventually(lambda: begun) == [1]
    thaw.set()
