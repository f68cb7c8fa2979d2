"""Times the console's pages over HTTP, on PostgreSQL with a million submissions and 45,000 open cases.

Exits non-zero unless 19 of each page's 20 answers come within 200 ms. A report of 100,000 files is only timed.
"""

import argparse
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from random import Random
from statistics import median
from threading import Event
from typing import Any

import httpx
from sqlalchemy import func, select

from awbflow.db import migrations, tables
from awbflow.db.database import Database
from awbflow.domain.roles import Role
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.sites import store as sites
from awbflow.web import server
from awbflow_console import paths
from awbflow_console.access import accounts, grants, sessions
from awbflow_console.app import create_app
from awbflow_console.dashboard import overview
from benchmarks.console_seed import ACCOUNT_NUMBER, SITE, seed
from benchmarks.targets import conclude
from devstack.install import install
from devstack.postgres import Postgres

MOST_MILLISECONDS = 200
LONG_REPORT = "report of eight hours"
ROUNDS = 20
REVIEWER = "reviewer-1"

Page = Callable[[], object]


@contextmanager
def seeded(folder: Path, files: int) -> Iterator[Database]:
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o711)  # PostgreSQL may run as another user
    postgres = Postgres(folder.resolve(), install())
    postgres.start()
    try:
        with closing(Database.postgresql(postgres.create_database(f"console_{files}"), 5)) as database:
            migrations.migrate(database)
            with database.reading() as db:
                is_seeded = bool(sites.every(db))
            if not is_seeded:
                print(f"Seeding {files:,} submissions.", flush=True)
                seed(database, files)
            yield database
    finally:
        postgres.stop()


@contextmanager
def signed_in(database: Database) -> Iterator[httpx.Client]:
    """The pages that are timed need no bus and no stored file."""
    with database.transaction() as db:
        accounts.create(db, REVIEWER)
        grants.give(db, grants.Grant(REVIEWER, SITE, Role.SUPERVISOR))
        session = sessions.find(db, token := sessions.begin(db, REVIEWER, timedelta(hours=1)))
    assert session
    with ExitStack() as stack:
        ports = Ports.embedded(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        listener, stop = stack.enter_context(socket.create_server(("127.0.0.1", 0))), Event()
        app = create_app(replace(ports, database=database), Settings())
        stack.enter_context(ThreadPoolExecutor(1)).submit(server.serve, app, listener, stop)
        stack.callback(stop.set)
        port = listener.getsockname()[1]
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", follow_redirects=True, trust_env=False) as client:
            client.cookies[f"awbflow{port}-session"], client.headers["X-CSRF-Token"] = token, session.csrf
            client.timeout = httpx.Timeout(120)
            yield client


def pages(client: httpx.Client, database: Database) -> dict[str, Page]:
    """Each asks about another file every time, and checks that the answer has what was asked for."""
    rng, file = Random("console"), tables.submissions.c
    with database.reading() as db:
        last = db.execute(select(file.arrival, file.received_at).order_by(file.arrival.desc()).limit(1)).one()
        drawn = select(file.id, file.name, tables.filings.c.awb).join(tables.filings).filter_by(withdrawn_at=None)
        filed = db.execute(drawn.where(file.arrival.in_(rng.sample(range(last.arrival), 3000)))).all()
        batches = db.scalars(select(tables.batches.c.name).order_by(tables.batches.c.id).limit(500)).all()
        listed = db.scalars(select(tables.list_entries.c.awb).order_by(func.random()).limit(3000)).all()
    scans = [one for one in filed if one.name.startswith("scan")]

    def get(path: str, expected: str, **form: Any) -> str:
        answer = client.post(path, data=form) if form else client.get(path)
        if answer.status_code != httpx.codes.OK or expected not in answer.text:
            raise SystemExit(f"{path} answered {answer.status_code}, without {expected!r}")
        return answer.text

    def at(path: str, expected: str, **query: object) -> str:
        return get(paths.at(SITE, path, **query), expected)

    def queue(**filters: str) -> Page:
        return lambda: get(paths.to("/review", **filters), "/cases/")

    def next_case(**filters: str) -> Page:
        return lambda: get((case := client.post(paths.to("/review/next", **filters)).json())["screen"], case["id"])

    def report(hours: int) -> Page:
        def page() -> str:
            end = last.received_at - timedelta(hours=rng.uniform(0, 24))
            span = {"from": (end - timedelta(hours=hours)).isoformat(), "until": end.isoformat()}
            return at("/report", "The totals reconcile", **span)

        return page

    overview.FIGURES.seconds = 0  # each request is the one in three seconds that counts
    return {
        "queue": queue(),
        "queue of a site and reason": queue(site=SITE, reason="several_numbers"),
        "queue of a rare reason": queue(reason="master_only"),
        "queue of one person": queue(only="mine"),
        "cases that wait for the list": queue(tab="waiting"),
        "next case, claimed and loaded": next_case(),
        "next case of a reason": next_case(site=SITE, reason="several_numbers"),
        "search by AWB": lambda: at("/search", (one := rng.choice(filed)).id, q=one.awb),
        "search by an AWB's last digits": lambda: at("/search", awb := rng.choice(listed), q=awb[-5:]),
        "search by file name": lambda: at("/search", (one := rng.choice(scans)).id, q=one.name.upper()),
        "search by a common part of a name": lambda: at("/search", "/submissions/", q="list"),
        "search that finds nothing": lambda: at("/search", "Nothing was found", q=f"{ACCOUNT_NUMBER}x"),
        "search by id": lambda: at("/search", (one := rng.choice(filed)).awb, q=one.id),
        "latest files": lambda: at("/search", "/submissions/", status="rejected"),
        "overview": lambda: at("", "Touchless rate"),
        "shipments without paperwork": lambda: at("/shipments", "No paperwork"),
        "200 pasted AWBs": lambda: get(
            paths.at(SITE, "/shipments"), "200 shipments", numbers="\n".join(rng.sample(listed, 200))
        ),
        "a shipment": lambda: at(f"/shipments/{(one := rng.choice(filed)).awb}", one.id),
        "a timeline": lambda: at(f"/submissions/{(one := rng.choice(filed)).id}", one.awb),
        "batches": lambda: at("/batches", "PRINT_STACK_BATCH"),
        "a batch": lambda: at(f"/batches/{rng.choice(batches)}", "Preview"),
        "report of one hour": report(1),
        LONG_REPORT: report(8),
    }


def milliseconds(page: Page) -> float:
    start = time.perf_counter()
    page()
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="Keep the database in this folder, and use it again.")
    options, targets = parser.parse_args(), {}
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = stack.enter_context(seeded(folder, options.files))
        with database.reading() as db:
            files, cases = (
                db.scalar(select(func.count()).select_from(one)) for one in (tables.submissions, tables.cases)
            )
        print(
            f"{files:,} submissions, {cases:,} open cases. The first answer also compiles templates and fills caches.\n"
        )
        for name, page in pages(stack.enter_context(signed_in(database)), database).items():
            first, *times = (milliseconds(page) for _ in range(1 + ROUNDS))
            slow = sorted(times)[-2]
            print(f"{name:36} first {first:5.0f}   median {median(times):5.0f}   95% {slow:5.0f} ms", flush=True)
            if name != LONG_REPORT:
                targets[f"{name}: {slow:.0f} ms (under {MOST_MILLISECONDS})"] = slow < MOST_MILLISECONDS
    conclude(targets)


if __name__ == "__main__":
    main()
