"""Through a real PgBouncer in transaction mode, with far fewer server connections than workers."""

import multiprocessing
import os
import secrets
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from io import BytesIO
from threading import Event

import psycopg
import pytest

from awbflow.db import tables
from awbflow.db.database import Database, lock_until_commit
from awbflow.db.migrations import runner
from awbflow.db.time_limits import long_work
from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Recommendation
from awbflow.domain.errors import Unavailable
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.bus.port import Record
from awbflow.infra.messages.events import Submitted
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.infra.telemetry import logs
from awbflow.infra.telemetry.health import Heartbeat
from awbflow.lists import store as lists
from awbflow.operations.setup import set_up
from awbflow.sites import store as sites
from awbflow.submissions.derivatives import Derivatives
from awbflow.worker import publisher
from awbflow.worker.pool import WorkerPool
from awbflow.worker.processor import Processor
from awbflow.worker.stage import Stage
from awbflow_match import housekeeping
from devstack.pgbouncer import PgBouncer
from devstack.samples import awb, invoice, scanned
from devstack.servers import Servers
from devstack.stack import AWBFLOW
from tests.support.basics import eventually, receive, result, rows
from tests.support.migrations import NEXT, next_release
from tests.support.product import printed
from tests.support.station import Station

PROCESSES, THREADS, FILES, SERVER_POOL = 6, 50, 600, 4


@pytest.fixture(scope="module")
def servers():
    with Servers.start() as running:
        yield running


@contextmanager
def pooled(servers, monkeypatch, pool_size):
    name = f"p{secrets.token_hex(4)}"
    variables = servers.environment(name) | {"AWBFLOW_KAFKA_PARTITIONS": "1"}
    (root := servers.postgres.log.parent / name).mkdir(mode=0o711)
    direct = variables["AWBFLOW_DATABASE_URL"]
    bouncer = PgBouncer(root, direct, pool_size)
    for inherited in [one for one in os.environ if one.startswith("AWBFLOW_")]:
        monkeypatch.delenv(inherited)
    for key, value in (variables | {"AWBFLOW_DATABASE_URL": bouncer.url}).items():
        monkeypatch.setenv(key, value)
    with ExitStack() as ending:
        ending.callback(bouncer.kill)
        bouncer.start()
        ports = Ports.cluster(ClusterSettings())
        ending.enter_context(closing(ports.database))
        yield ports, bouncer, direct


def run(*arguments):
    done = subprocess.run([AWBFLOW, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_everything_works_on_one_server_connection(servers, monkeypatch, tmp_path):
    """So nothing waits for a connection while it holds one, and nothing relies on a session."""
    with pooled(servers, monkeypatch, 1) as (ports, _, _), ThreadPoolExecutor() as pool:
        said = list(pool.map(run, ["setup", "setup"]))
        assert all("Ready" in one for one in said)
        (out := tmp_path / "out").mkdir()
        run("sites", "create", "yyz", "--folder", out)
        station = Station(ports, out)
        (tmp_path / "list.csv").write_text("\n".join(awb(serial) for serial in range(1, 70_001)))
        run("awbs", "import", tmp_path / "list.csv", "--site", "yyz")
        assert station.do(lists.latest, "yyz").numbers == 70_000

        with ports.database.advisory_lock("a job") as turn:  # a second connection really cannot be had
            turn.check()
            second = pool.submit(ports.database.check)
            with pytest.raises(TimeoutError):
                second.result(2)
        second.result()

        files = invoice(awb(1)), invoice(awb(1)), scanned(invoice(awb(69_000), seed=1)), scanned(invoice("", seed=2))
        with station.live(delivering=True):
            ids = [receive(ports, content) for content in (*files, b"no document")]
        found = [result(ports, one) for one in ids]
        assert [one.status for one in found] == [*["matched"] * 3, "needs_review", "quarantined"]
        assert sorted((number, times) for (number, _), times in printed(out).items()) == [(awb(1), 1), (awb(69_000), 1)]
        with station.lane():
            assert len(station.items(station.replay("what-if"))) == 1  # by file name, which they share
        run("audit", "verify")
        run("doctor", "--service", "action-outbox")

        listed = "from awbflow.db.migrations.indexes import BigIndex\nbig_indexes = [BigIndex('i', 'outbox', 'site')]"
        folder = next_release(tmp_path / "next", "ALTER TABLE outbox ADD later text", more=listed)
        assert runner.apply_all(ports.database, folder) == [NEXT]


def test_time_limits_hold_behind_the_pooler(servers, monkeypatch):
    with pooled(servers, monkeypatch, 2) as (ports, bouncer, _), closing(Database.postgresql(bouncer.url, 2, 3)) as own:
        taken = []

        def freeze():
            with own.transaction() as silent:
                lock_until_commit(silent, "wanted")
                with long_work(), ports.database.transaction() as db:
                    lock_until_commit(db, "wanted")
                    taken.append("wanted")

        with pytest.raises(Unavailable):
            freeze()
        assert taken
        with ports.database.reading() as db:
            assert db.exec_driver_sql("SHOW transaction_timeout").scalar() == "0"


def _handle(worker, event, work):
    """A reading stage's use of the database, without its CPU."""
    work.policy_for(event.submission_id)
    derivatives = Derivatives(work.ports, work.site, event.sha256)
    derivatives.store({derivatives.key("reading"): BytesIO(b"")})
    outcome = Recommendation(Status.NEEDS_REVIEW, Reason.NO_NUMBER)
    decisions.conclude(work.db, work.site, event.submission_id, outcome, why=worker)


def _work(number, all_ready, stop):
    """Each worker is dealt its records, since one small broker cannot serve 300 consumers on two cores."""
    logs.configure("error", as_json=True)
    settings = ClusterSettings()
    ports = Ports.cluster(settings)

    def sent():
        with suppress(Unavailable), ports.bus.browse("live", "submitted") as browser:
            found = {one.key: one.payload for span in browser.extent() for one in browser.read(span)}
            return len(found) == FILES and [Record("live", "submitted", *one) for one in sorted(found.items())]

    def work(records, worker):
        stage = Stage("render", (Submitted,), partial(_handle, str(worker)))
        processor = Processor(stage, ports, settings, Heartbeat("render"), Event())
        all_ready.wait()
        for record in records[worker :: PROCESSES * THREADS]:
            processor.process(record)

    rivals = publisher.stage(), Stage("seal", tick=housekeeping.seal)  # for the advisory locks
    with WorkerPool(rivals, ports, settings, Event()) as crew, ThreadPoolExecutor(THREADS) as pool:
        records = eventually(lambda: time.sleep(1) or sent(), 300)
        list(pool.map(partial(work, records), range(number * THREADS, (number + 1) * THREADS)))
        stop.wait()
    raise SystemExit(crew.crashed)


@pytest.mark.timeout(900)
def test_300_workers_finish_on_a_small_pool(servers, monkeypatch, tmp_path):
    workers, context = PROCESSES * THREADS, multiprocessing.get_context("spawn")
    with pooled(servers, monkeypatch, SERVER_POOL) as (ports, bouncer, direct):
        set_up(ports)
        with ports.database.transaction() as db:
            sites.create(db, Site("yyz", {"folder": FolderTarget(str(tmp_path))}))
        ids = [receive(ports, str(number).encode()) for number in range(FILES)]
        ports.database.close()
        signals, most = (context.Barrier(workers), stop := context.Event()), Counter()
        processes = [context.Process(target=_work, args=(number, *signals)) for number in range(PROCESSES)]

        def is_done(watcher):
            sessions = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database() AND usename = user"
            most["servers"] = max(most["servers"], watcher.execute(sessions).fetchone()[0])
            most["clients"] = max(most["clients"], bouncer.clients())
            time.sleep(0.5)
            left = "SELECT FROM submissions WHERE status = 'pending' UNION SELECT FROM outbox WHERE sent_at IS NULL"
            return not watcher.execute(f"{left} UNION SELECT FROM audit WHERE position IS NULL").rowcount

        try:
            for process in processes:
                process.start()
            with psycopg.connect(direct, autocommit=True) as watcher:
                eventually(partial(is_done, watcher), 400)
                deadlocks = watcher.execute("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()")
                assert deadlocks.fetchone() == (0,)
        finally:
            stop.set()
            for process in processes:
                process.join(120)
                process.kill()

        decided = rows(ports, tables.decisions)
        print(f"{len({row.why for row in decided})} of {workers} workers decided {len(decided)} files: {dict(most)}")
        assert [process.exitcode for process in processes] == [0] * PROCESSES
        assert sorted(row.submission_id for row in decided) == sorted(ids)
        assert len({row.why for row in decided}) == workers
        assert most["servers"] <= SERVER_POOL < most["clients"] <= PROCESSES * ClusterSettings().database_connections
        run("audit", "verify")
