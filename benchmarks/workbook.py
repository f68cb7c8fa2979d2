"""Time the day's workbook, and deliveries to the same folder from the same process while it is written."""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from threading import Event, Thread

from sqlalchemy import text

from awbflow.actions import enqueue
from awbflow.db.time_limits import long_work
from awbflow.domain.ids import new_id, now
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.infra.telemetry import logs
from awbflow.sites import store as sites
from awbflow_outbox.delivery.sender import Sender
from awbflow_outbox.targets.sequence import LONGEST_WAIT
from benchmarks.list_import import cluster
from benchmarks.print_seed import seed
from benchmarks.targets import conclude

MOST_STALE_SECONDS, MOST_SLOWDOWN = 300, 2
_RESULTS = text("SELECT result FROM action_attempts JOIN actions ON id = action_id AND kind = 'refresh' AND site = :s")


def _delivery_seconds(sender: Sender, site: Site) -> float:
    with sender.ports.database.transaction() as db:
        enqueue.deliver(db, site, name := new_id(), f"REJECTED/{name}.txt", 1, text="A notice")
    started = time.perf_counter()
    sender.send_next(site.name, "folder")
    seconds = time.perf_counter() - started
    time.sleep(0.05)
    return seconds


def _measure(sender: Sender, folder: Path, rows: int) -> dict[str, bool]:
    database, day = sender.ports.database, now().date()
    site = Site(folder.name, {"folder": FolderTarget(str(folder))}, zone="UTC")
    folder.mkdir()
    with long_work():
        with database.transaction() as db:
            sites.create(db, site)
            seed(db, site.name, rows, "built")
            enqueue.refresh(db, site, str(day), f"SEQUENCE/{day}/awb_sequence.xlsx", site.name, timedelta())
        with database.reading() as db:
            db.exec_driver_sql("VACUUM ANALYZE")
    idle, busy, cpu = statistics.median(_delivery_seconds(sender, site) for _ in range(30)), [], []

    def write() -> None:
        sender.send_next(site.name, "folder", reports=True)
        cpu.append(time.thread_time())

    started = time.perf_counter()
    (writer := Thread(target=write)).start()
    while writer.is_alive():
        busy.append(_delivery_seconds(sender, site))
        sender.report_hung()
    seconds, meanwhile = time.perf_counter() - started, statistics.median(busy)
    with database.reading() as db:
        results = db.scalars(_RESULTS, {"s": site.name}).all()
    stale = LONGEST_WAIT.total_seconds() + 2 * seconds  # the one before may just have begun
    return {
        f"{rows:,} rows take {seconds:.1f} s, and {cpu[0]:.1f} s of our CPU, in one attempt": results == ["done"],
        f"so they are at most {stale:.0f} s stale (target: under {MOST_STALE_SECONDS})": stale < MOST_STALE_SECONDS,
        f"a delivery takes {meanwhile * 1000:.0f} ms meanwhile, and {idle * 1000:.0f} ms otherwise"
        f" (target: under {MOST_SLOWDOWN} times)": meanwhile < MOST_SLOWDOWN * idle,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[32_000, 320_000])
    parser.add_argument("--lease-seconds", type=float, default=5, help="Short, so that it must be renewed.")
    arguments, targets = parser.parse_args(), dict[str, bool]()
    logs.configure("warning", as_json=False)
    with tempfile.TemporaryDirectory() as scratch, cluster() as environment:
        os.environ.update(environment)
        settings = ClusterSettings(delivery_lease_seconds=arguments.lease_seconds)
        with closing((ports := Ports.cluster(settings)).database):
            for rows in arguments.rows:
                targets |= _measure(Sender(ports, settings, Event()), Path(scratch, f"site{rows}"), rows)
    conclude(targets)


if __name__ == "__main__":
    main()
