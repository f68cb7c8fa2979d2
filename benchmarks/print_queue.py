"""Files a second that one batch worker queues and batches for one site, while 200 others have pages waiting.

PostgreSQL's statistics are taken while nothing waits, as they would be when a backlog begins.
"""

import argparse
import os
import time
from contextlib import closing
from threading import Event

import psutil
from sqlalchemy import event, text

from awbflow.db.time_limits import long_work
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Deduped
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.infra.telemetry import logs
from awbflow.queue import outbox
from awbflow.retention import checkpoints
from awbflow.sites import store as sites
from awbflow.worker import publisher
from awbflow.worker.pool import WorkerPool
from awbflow_batch import close_stage
from benchmarks.list_import import cluster
from benchmarks.print_seed import seed
from benchmarks.targets import conclude

SITE, LEAST_A_SECOND = "yyz", 200
_PROGRESS = text("""SELECT (SELECT count(*) FROM actions), (SELECT coalesce(sum(last_seq), 0) FROM batch_series)""")


def _prepare(ports: Ports, others: int) -> None:
    names = [f"site{number}" for number in range(others)]
    with ports.database.transaction() as db:
        for name in SITE, *names:
            sites.create(db, Site(name, {"folder": FolderTarget(f"out/{name}")}))
        seed(db, SITE, 20_000, "built")
    with ports.database.reading() as db:
        db.exec_driver_sql("ALTER TABLE batch_parts SET (autovacuum_enabled = false)")
        db.exec_driver_sql("VACUUM ANALYZE")
    for name in names:
        with ports.database.transaction() as db:
            seed(db, name, 24, "waiting")
    checkpoints.write(ports)


def _progress(ports: Ports) -> tuple[int, int]:
    """How many files have been queued, and how many batched."""
    with ports.database.reading() as db:
        queued, batched = db.execute(_PROGRESS).one()
    return queued, int(batched)


def _cpu_seconds(ports: Ports) -> float:
    """Of this process and of its connections' servers."""
    with ports.database.reading() as db:
        servers = db.scalars(text("SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'")).all()
    return time.process_time() + sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in servers)


def _measure(ports: Ports, settings: ClusterSettings, waiting: int, files: int, pages: int) -> float:
    with long_work(), ports.database.transaction() as db:
        seed(db, SITE, waiting, "waiting", pages)
    with ports.database.transaction() as db:
        for key, awb in seed(db, SITE, files, "screened", pages):
            outbox.add(db, Envelope.new(SITE), Deduped(key, key, awb, tuple(range(1, pages + 1))))
    statements, last = list[None](), _progress(ports)[0] + files
    event.listen(ports.database.engine, "before_cursor_execute", count := lambda *_: statements.append(None))
    with WorkerPool([publisher.stage(), close_stage.stage(settings)], ports, settings, Event()):
        while (first := _progress(ports))[0] <= last - files:  # until it has joined its group
            time.sleep(0.25)
        statements.clear()
        started, cpu = time.perf_counter(), _cpu_seconds(ports)
        while (done := _progress(ports))[0] < last:
            time.sleep(0.25)
        seconds, cpu = time.perf_counter() - started, _cpu_seconds(ports) - cpu
    event.remove(ports.database.engine, "before_cursor_execute", count)
    queued, batched = done[0] - first[0], done[1] - first[1]
    print(f"With {waiting:,} waiting, {queued:,} files were queued and {batched:,} batched in {seconds:.1f} s.")
    print(f"That took {len(statements):,} statements, and {cpu:.1f} s of CPU with PostgreSQL's.")
    return min(queued, batched) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waiting", type=int, nargs="+", default=[0, 80_000])
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--pages", type=int, default=1, choices=range(1, 48), metavar="N", help="Of each file.")
    parser.add_argument("--other-sites", type=int, default=200)
    arguments, targets = parser.parse_args(), {}
    logs.configure("warning", as_json=False)
    with cluster() as environment:
        os.environ.update(environment)
        ports = Ports.cluster(settings := ClusterSettings())
        with closing(ports.database):
            with long_work():
                _prepare(ports, arguments.other_sites)
            for waiting in arguments.waiting:
                rate = _measure(ports, settings, waiting, arguments.files, arguments.pages)
                figure = f"{rate:.0f} files a second with {waiting:,} waiting (target: {LEAST_A_SECOND})"
                targets[figure] = rate >= LEAST_A_SECOND
    conclude(targets)


if __name__ == "__main__":
    main()
