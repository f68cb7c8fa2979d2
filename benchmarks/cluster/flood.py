"""Floods one site, and times another site's files and its own urgent ones. Exits non-zero if it slows them too much."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from awbflow.db.tables import decisions
from awbflow.domain.ids import now
from awbflow.infra.telemetry import logs
from awbflow.queue.overflow import FEWEST_FILES
from awbflow.submissions import store as submissions
from benchmarks.cluster.paperwork import Paperwork, paperwork
from benchmarks.cluster.stack import SITE, Stack, started
from benchmarks.services import wait_until
from benchmarks.targets import conclude
from devstack.servers import Servers

MOST_RATIO = 3
OTHER_SITE = "other"
PROBES = {"another site's file": (OTHER_SITE, False), "an urgent file at the flooded site": (SITE, True)}
_REST_SECONDS = 0.45  # no multiple of any stage's tick


def probe(stack: Stack, draw: Paperwork, goes_on: Callable[[int], bool]) -> dict[str, list[float]]:
    """Sends each kind in turn, without waiting for decisions. Returns their seconds from request to decision."""
    sent: dict[str, dict[str, datetime]] = {name: {} for name in PROBES}
    rounds = 0
    while goes_on(rounds):
        for name, (site, is_urgent) in PROBES.items():
            (content,), began = draw.text_files(1), now()
            sent[name][stack.post(content, site, urgent=is_urgent)] = began
            time.sleep(_REST_SECONDS)
        rounds += 1
    wait_until(lambda: not waiting(stack, SITE) + waiting(stack, OTHER_SITE), step=0.5)
    with stack.ports.database.reading() as db:
        firsts = db.execute(select(*decisions.c["submission_id", "decided_at"]).filter_by(version=1))
        decided = {row.submission_id: row.decided_at for row in firsts}
    return {name: [(decided[one] - at).total_seconds() for one, at in ids.items()] for name, ids in sent.items()}


def waiting(stack: Stack, site: str) -> int:
    with stack.ports.database.reading() as db:
        return submissions.count_pending(db, site)


def p95(seconds: list[float]) -> float:
    return statistics.quantiles(seconds, n=20, method="inclusive")[18]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster.flood", description=__doc__)
    parser.add_argument("--files", type=int, default=2000, help="in the flood")
    parser.add_argument("--idle", type=int, default=40, help="files of each kind that are timed before it")
    args, draw = parser.parse_args(), paperwork()
    logs.configure("warning", as_json=False)
    files = draw.text_files(args.files)
    with (
        tempfile.TemporaryDirectory(prefix="bench-flood-") as folder,
        Servers.start() as servers,
        started(servers, Path(folder), OTHER_SITE) as stack,
        ThreadPoolExecutor(1) as sender,
    ):
        probe(stack, draw, lambda rounds: rounds < 3)  # starts the sandboxes
        stack.settle()
        idle = probe(stack, draw, lambda rounds: rounds < args.idle)
        began, flood = time.monotonic(), sender.submit(stack.send, files)
        flooded = probe(stack, draw, lambda done: done < 2 or not flood.done() or waiting(stack, SITE) > FEWEST_FILES)
        flood.result()
        print(f"The flood's {args.files:,} files were decided in {time.monotonic() - began:.0f} s.")
    targets = {}
    for name in PROBES:
        calm, busy = p95(idle[name]), p95(flooded[name])
        figure = f"{name}: p95 {busy * 1000:.0f} ms of {len(flooded[name])}, against {calm * 1000:.0f} when idle"
        targets[f"{figure}, which is {busy / calm:.1f} times (target: {MOST_RATIO})"] = busy <= MOST_RATIO * calm
    conclude(targets)


if __name__ == "__main__":
    main()
