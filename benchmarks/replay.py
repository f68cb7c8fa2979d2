"""How much faster a cached replay is than the first pass, and what a replay does to live latency.

Exits non-zero unless it is 15 times as fast, and live p95 stays within 1.5 times its usual value.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from itertools import permutations
from pathlib import Path
from random import Random

from sqlalchemy import select

from awbflow.db import tables
from awbflow.domain.ids import new_id, now
from awbflow.domain.limits import Limits
from awbflow.domain.policy import Policy, Rules
from awbflow.domain.replays import Mode, Plan, Result, Start
from awbflow.domain.shipment_list import AwbList
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.infra.telemetry import logs
from awbflow.lists import store as lists
from awbflow.operations import replays as replay_ops
from awbflow.operations.intake import Arrival, Intake
from awbflow.operations.setup import set_up
from awbflow.queue import pauses
from awbflow.replays import replay_items, store as replays
from awbflow.sites import store as sites
from awbflow.sites.policies import THE_BEGINNING
from awbflow.submissions import store as submissions
from awbflow_admin import deployment, wiring
from benchmarks.devices.files import pdf
from benchmarks.memory import scanned_pages
from benchmarks.paper.fonts import require_fonts
from benchmarks.services import running, wait_until
from benchmarks.targets import conclude
from devstack.samples import awb, invoice, scanned
from devstack.servers import Servers

LEAST_SPEED_UP, MOST_SLOWDOWN = 15, 1.5
PAGES = 15  # a carrier's mean
LIVE_A_SECOND = 2
PAST = "past"
UNCAPPED = 1000
TURNS = 3  # odd, so that each has both kinds of file
_UNTIL_IDLE_SECONDS = 5  # a cancelled replay finishes the files in hand


@dataclass(frozen=True)
class Bench:
    ports: Ports
    folder: Path

    def add_site(self, name: str) -> None:
        (self.folder / name).mkdir()
        with self.ports.database.transaction() as db:
            sites.create(db, Site(name, {"folder": FolderTarget(str(self.folder / name))}))
            lists.replace(db, name, AwbList(set(map(awb, range(70_000)))))

    def receive(self, site: str, content: bytes) -> None:
        Intake(self.ports, Limits()).receive(Arrival(site, "path", "scan.pdf", new_id()), BytesIO(content))

    def decided(self, site: str) -> list[tuple[datetime, datetime]]:
        """Each file's receipt and decision, once all have one."""
        with self.ports.database.reading() as db:
            wait_until(lambda: not submissions.count_pending(db, site))
            query = select(tables.submissions.c.received_at, *tables.decisions.c["decided_at", "status"])
            rows = db.execute(query.join(tables.decisions).where(tables.submissions.c.site == site)).all()
        if any(row.status == "quarantined" for row in rows):
            raise SystemExit(f"Not every file of {site} was read, so its times would mislead.")
        return [(row.received_at, row.decided_at) for row in rows]

    def start(self, plan: Plan) -> int:
        with self.ports.database.transaction() as db:
            return replay_ops.start(db, PAST, plan, "benchmark").id

    def is_replaying(self) -> bool:
        with self.ports.database.reading() as db:
            return replays.count_running(db) > 0

    def replayed(self, ids: Sequence[int]) -> int:
        """How many files they have decided. Any that still runs is cancelled."""
        with self.ports.database.transaction() as db:
            for unfinished in replays.running(db):
                replay_ops.cancel(db, unfinished.id, "benchmark")
            if any(replay_items.has(db, one, Result.ERROR, Result.SKIPPED) for one in ids):
                raise SystemExit("A replay could not decide every file.")
            return sum(replay_items.count(db, one, result) for one in ids for result in (Result.SAME, Result.DIFFERS))


@contextmanager
def cluster(folder: Path) -> Iterator[Ports]:
    """Match runs once a core. No dedup or batch, which would slow the first pass and have no part in a replay."""
    lanes = [("service", name, "--lane", lane) for name in wiring.REPLAY_SERVICES for lane in wiring.Lane]
    lanes += [("service", wiring.Service.MATCH, "--lane", lane) for lane in wiring.Lane] * (wiring.cores() - 1)
    with Servers.start() as servers:
        os.environ.update(servers.environment("bench"), AWBFLOW_WORKERS=str(wiring.cores()))
        set_up(ports := Ports.cluster(ClusterSettings()))
        with ports.database.transaction() as db:
            pauses.pause(db, "dedup", "benchmark")  # or its backlog would count as overload, and stop the replays
        with closing(ports.database), running([*lanes, ("service", "action-outbox")], folder):
            yield ports


@contextmanager
def embedded(folder: Path) -> Iterator[Ports]:
    ports = deployment.embedded(folder / "out")
    with closing(ports.database), running([("serve", "--out", str(folder / "out"))], folder):
        yield ports


def first_pass(bench: Bench, scans: Sequence[bytes]) -> float:
    bench.add_site(PAST)
    for scan in scans:
        bench.receive(PAST, scan)
    received, decided = zip(*bench.decided(PAST), strict=True)
    return float((max(decided) - min(received)).total_seconds())


def cached_replay(bench: Bench, stage: Start, files: int) -> float:
    """The median of three, from its start to its end."""
    seconds = []
    for _ in range(3):
        replay_id = bench.start(Plan(Mode.WHAT_IF, THE_BEGINNING, now(), stage, UNCAPPED))
        wait_until(lambda: not bench.is_replaying())
        with bench.ports.database.reading() as db:
            replay = replays.get(db, replay_id)
        if bench.replayed([replay_id]) != files or not replay.ended_at:
            raise SystemExit("A replay left files out.")
        seconds.append((replay.ended_at - replay.started_at).total_seconds())
    return statistics.median(seconds)


def live(bench: Bench, files: Sequence[bytes], plans: Iterator[Plan], seed: int = 0) -> tuple[list[float], int]:
    """Seconds from receipt to decision, and files replayed meanwhile. A new site each time, so nothing is cached."""
    bench.add_site(site := f"live-{new_id()[-8:]}")
    arrivals, due, ids = Random(f"arrivals {seed}"), time.monotonic(), []
    for content in files:
        due += arrivals.expovariate(LIVE_A_SECOND)
        while True:
            if not bench.is_replaying() and (plan := next(plans, None)):
                ids.append(bench.start(plan))
            if (left := due - time.monotonic()) <= 0:
                break
            time.sleep(min(left, 0.1))
        bench.receive(site, content)
    seconds = [(decided - received).total_seconds() for received, decided in bench.decided(site)]
    return seconds, bench.replayed(ids)


def slowdowns(bench: Bench, form: str, files: Sequence[bytes]) -> dict[str, bool]:
    """Replays run back to back at the default rate. Under other formats no OCR output can be reused."""
    others = (("fedex", *more) for length in (1, 2, 3) for more in permutations(("iata", "dhl", "ups"), length))
    loads = {
        "a cached replay": iter(lambda: Plan(Mode.WHAT_IF, THE_BEGINNING, now(), Start.RENDER), None),
        "a replay that reads again": (
            Plan(Mode.WHAT_IF, THE_BEGINNING, now(), Start.OCR, policy=Policy(Rules(formats))) for formats in others
        ),
    }
    seconds, replayed, targets = defaultdict[str, list[float]](list), Counter[str](), {}
    for turn in range(TURNS):  # in turns, so that a slow minute of the machine falls on all alike
        for name, plans in {"": iter(()), **loads}.items():
            times, count = live(bench, files[turn::TURNS], plans, turn)
            seconds[name] += times
            replayed[name] += count
        time.sleep(_UNTIL_IDLE_SECONDS)
    usual = p95(seconds[""])
    for name in loads:
        ratio, beside = p95(seconds[name]) / usual, f"{name} ({replayed[name]} files)"
        figure = f"{form}: live p95 is {usual:.2f} s, and {ratio:.2f} times that beside {beside}"
        print(figure, flush=True)
        targets[f"{figure}; target {MOST_SLOWDOWN}"] = ratio <= MOST_SLOWDOWN and replayed[name] > 0
    return targets


def p95(seconds: Sequence[float]) -> float:
    return statistics.quantiles(seconds, n=20, method="inclusive")[-1]


def main() -> None:
    forms = {"cluster": cluster, "embedded": embedded}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replay", description=__doc__)
    parser.add_argument("--scans", type=int, default=48, help=f"of {PAGES} pages, to be replayed")
    parser.add_argument("--live", type=int, default=120, help="files in each measure of latency; 0 for none")
    parser.add_argument("--forms", nargs="+", choices=forms, default=list(forms))
    args, targets = parser.parse_args(), dict[str, bool]()
    require_fonts()
    logs.configure("warning", as_json=False)
    scans = [pdf(list(scanned_pages(PAGES, awb(300 * serial)))) for serial in range(args.scans)]
    digital = [invoice(awb(serial), seed=serial) for serial in range(1000, 1000 + max(args.live, 8))]
    files = [scanned(content) if at % 2 else content for at, content in enumerate(digital)]

    for form in args.forms:
        with tempfile.TemporaryDirectory() as folder, forms[form](Path(folder)) as ports:
            bench = Bench(ports, Path(folder))
            live(bench, files[:8], iter(()))  # so that the first pass does not pay for starting the readers
            first = first_pass(bench, scans)
            print(f"{form}: first pass over {len(scans) * PAGES} pages: {first:.1f} s", flush=True)
            for stage in (Start.RENDER, Start.MATCH) if form == "cluster" else ():
                seconds = cached_replay(bench, stage, len(scans))
                figure = f"{form}: a cached replay from {stage} takes {seconds:.2f} s, {first / seconds:.0f} times less"
                print(figure, flush=True)
                targets[f"{figure}; target {LEAST_SPEED_UP}"] = first / seconds >= LEAST_SPEED_UP
            if args.live:
                targets |= slowdowns(bench, form, files)
    conclude(targets)


if __name__ == "__main__":
    main()
