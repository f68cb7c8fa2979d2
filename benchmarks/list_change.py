"""The work that changes to a list of 70,000 numbers cause among 45,000 open cases, on PostgreSQL."""

import argparse
import os
import time
from collections.abc import Callable
from random import Random

import psutil
from sqlalchemy import Connection, delete, insert

from awbflow.db import tables
from awbflow.domain.decisions import SYSTEM, Observation, PageKind, Pins, Source
from awbflow.domain.formats import DEFAULT_FORMATS
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.policy import Rules
from awbflow.domain.reading import Depth
from awbflow.domain.shipment_list import AwbList
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.ports import Ports
from awbflow.lists import store as lists
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_match.decide.recheck import recheck_cases
from awbflow_match.evidence import FileSummary
from benchmarks.awbs import LISTED
from benchmarks.list_import import awbflow
from benchmarks.services import whole_cpu
from benchmarks.targets import conclude
from devstack.samples import awb
from devstack.servers import Servers

SITE, MOST_SECONDS, ADDED = "yyz", 0.2, 500
_WAITING_ONE_IN = 10


def add_cases(db: Connection, numbers: list[str]) -> None:
    """Opens a case that shows each number. One in ten is a scan, whose misreadings count too."""
    ids, time = [f"case-{at}" for at in range(len(numbers))], now()
    held = {"site": SITE, "status": Status.NEEDS_REVIEW, "reason": Reason.NOT_LISTED, "version": 1}
    file = {"nesting": 0, "channel": "http", "urgent": False, "size": 1, "is_retried": False, "list_seen": 1}
    files = [held | file | {"id": one, "source_key": one, "name": one, "received_at": time} for one in ids]
    db.execute(insert(tables.submissions), files)
    survey = FileSummary(Rules(DEFAULT_FORMATS), {}, (PageKind.INVOICE,), (), Depth.TEXT, None, ())
    sets = [{"id": one, "submission_id": one, "origin": {}, "survey": survey, "observed_at": time} for one in ids]
    db.execute(insert(tables.observation_sets), sets)
    seen = (Observation(one, Source.TEXT if at % 10 else Source.OCR, "", "", 1) for at, one in enumerate(numbers))
    rows = [{"set_id": at, "position": 0, "value": one.value, "detail": one} for at, one in zip(ids, seen, strict=True)]
    db.execute(insert(tables.observations), rows)
    made = held | {"proposals": [], "decided_by": SYSTEM, "decided_at": time}
    decisions = [made | {"submission_id": one, "pins": Pins(observations=(one,), list_version=1)} for one in ids]
    db.execute(insert(tables.decisions), decisions)
    case = {"site": SITE, "reason": Reason.NOT_LISTED, "routine": True, "opened_at": time, "claims": 0}
    db.execute(insert(tables.cases), [case | {"submission_id": one} for one in ids])


def measure(ports: Ports, what: str, change: Callable[[Connection], object]) -> tuple[float, int]:
    """The CPU seconds of rechecking after a change, with PostgreSQL's, and how many cases it sends to be decided."""
    with ports.database.transaction() as db:
        change(db)
    with ports.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        db.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would have by now
        postgres = psutil.Process(db.exec_driver_sql("SELECT pg_backend_pid()").scalar_one()).parent()
    assert postgres
    before = time.process_time() + whole_cpu(postgres)
    while recheck_cases(ports):
        pass
    seconds = time.process_time() + whole_cpu(postgres) - before
    with ports.database.transaction() as db:
        sent = db.execute(delete(tables.outbox)).rowcount
    print(f"{what}: {seconds:.2f} s of CPU, and {sent:,} cases to decide again", flush=True)
    return seconds, sent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=45_000)
    cases = parser.parse_args().cases
    numbers = list(map(awb, range(LISTED + cases // _WAITING_ONE_IN)))
    Random("list change").shuffle(numbers)
    unlisted, listed = numbers[LISTED:], numbers[:LISTED]
    with Servers.start() as servers:
        os.environ.update(servers.environment("bench"))
        awbflow(["setup"], {})
        with deployment.connect(None) as (ports, _):
            with ports.database.transaction() as db:
                sites.create(db, Site(SITE, {"folder": FolderTarget("out")}))
                lists.replace(db, SITE, AwbList(set(listed)))
            shown = [*unlisted, *listed][:cases]
            measure(ports, f"Opening {len(shown):,} cases", lambda db: add_cases(db, shown))
            one, many = set(unlisted[:1]), set(unlisted[1 : 1 + ADDED])
            seconds, sent = measure(ports, "Adding one number", lambda db: lists.add(db, SITE, AwbList(one)))
            _, sent_for_many = measure(ports, f"Adding {len(many)}", lambda db: lists.add(db, SITE, AwbList(many)))
            measure(ports, "Removing one by hand", lambda db: lists.remove(db, SITE, one))
    conclude(
        {
            f"{seconds:.2f} s of CPU for one number (under {MOST_SECONDS})": seconds < MOST_SECONDS,
            f"{sent} cases for one number, and {sent_for_many} for {len(many)}": 1 <= sent <= 10
            and len(many) <= sent_for_many <= 2 * len(many),
        }
    )


if __name__ == "__main__":
    main()
