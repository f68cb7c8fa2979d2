"""One chaos run, from an empty deployment to the check of its invariants."""

import os
import random
import secrets
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from threading import Event

import httpx

from devstack.errors import StackError
from devstack.receiver import Receiver
from devstack.servers import Servers
from devstack.stack import SERVICES
from ops.chaos import bucket, invariants, junk, printer, sites, workload
from ops.chaos.clerk import Clerk
from ops.chaos.fleet import Fleet
from ops.chaos.injector import FaultInjector
from ops.chaos.progress import Progress, Stalled
from ops.chaos.records import Records
from ops.chaos.report import Report, survey_logs
from ops.chaos.schedule import missed, schedule
from ops.chaos.sender import Sender
from ops.chaos.sites import Site

_LEASE_SECONDS = 4
_SENDERS = 3
_MOST_IN_FLIGHT = 60
# Only waits and sizes are shortened. Budgets of attempts and deaths are the product's own.
_SETTINGS = {
    "KAFKA_PARTITIONS": 4,
    "KAFKA_SESSION_SECONDS": 4,
    "DELIVERY_LEASE_SECONDS": _LEASE_SECONDS,
    "DELIVERY_TIMEOUT_SECONDS": _LEASE_SECONDS / 2,
    "BATCH_WAIT_SECONDS": 3,
    "INBOX_PATIENCE_SECONDS": 3,
    "MAX_FILE_MB": workload.MAX_FILE_MB,
    "MAX_PAGES": workload.MAX_PAGES,
    "MASTER_KEY": "env:CHAOS_MASTER_KEY",
}


def run(servers: Servers, root: Path, seed: int, submissions: int, say: Callable[[str], None]) -> Report:
    """Logs, folders and every delivered file are left under `root`."""
    began, books = time.monotonic(), Records()
    faults = schedule(seed, submissions, SERVICES)
    for folder in "logs", "tray":
        (root / folder).mkdir()
    fleet, drawn = Fleet(root / "logs", _variables(servers)), workload.Workload(seed, submissions)
    with ExitStack() as stack:
        own = _set_up(stack, fleet, root, drawn)
        http = stack.enter_context(httpx.Client(timeout=60, trust_env=False))
        sender, clerk = Sender(drawn.files, own, fleet, http, books), Clerk(own, fleet, http)
        progress = Progress(sender, own, books)

        def collect() -> None:
            for site in own:
                printer.collect(site.name, site.out, root / "tray", books.deliveries)
                printer.collect_set_aside(site.name, site.inbox, books.deliveries)

        with fleet.running(), _background() as (pool, stop):

            def send() -> bool:
                return progress.in_flight < _MOST_IN_FLIGHT and sender.send_next(stop)

            rests = [(progress.listen, 0.02), (collect, 0.1), (fleet.revive_crashed, 0.5), (clerk.settle_unknown, 1)]
            progress.chores += [pool.submit(_repeat, *one, stop) for one in [*rests, *[(send, 0.02)] * _SENDERS]]
            named = {server.name: server for server in servers}
            havoc = FaultInjector(named, fleet, sender, progress, books, pool, random.Random(f"havoc {seed}"), say)
            try:
                havoc.inject(faults, submissions)
                progress.wait(lambda: sender.answered == submissions and not progress.in_flight, "the last decisions")
                progress.wait(partial(_has_all_come, books, own, clerk), "the last deliveries", look_seconds=1)
            except (Stalled, StackError) as error:
                fleet.mishaps.append(str(error))
            _close_books(books, clerk, junk.Topics(fleet.variables))
        collect()
        books.notices = [notice for site in own for notice in site.notices()]
    cut_short, errors = survey_logs(root / "logs")
    return Report(
        seed=seed,
        seconds=time.monotonic() - began,
        books=books,
        findings=invariants.audit(books),
        mishaps=[*fleet.mishaps, *errors, *bucket.in_the_clear(fleet.variables)],
        struck=havoc.struck,
        missed=missed(faults, havoc.struck),
        recoveries=havoc.recoveries,
        sent=sender.answered,
        refused=sender.refused,
        retries=sender.retries,
        cut_short=cut_short,
        settled=clerk.settled,
        looked_up=len({key for site in own for key in site.receiver.looked_up}),
    )


def _variables(servers: Servers) -> dict[str, str]:
    # Settings left in the shell may be those of a real deployment.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("AWBFLOW_", "OTEL_"))}
    settings = {f"AWBFLOW_{name}": str(value) for name, value in _SETTINGS.items()}
    settings["CHAOS_MASTER_KEY"] = b64encode(secrets.token_bytes(32)).decode()
    return inherited | servers.environment(f"chaos{secrets.token_hex(4)}") | settings


def _set_up(stack: ExitStack, fleet: Fleet, root: Path, drawn: workload.Workload) -> list[Site]:
    fleet.command("setup")
    receivers = {name: stack.enter_context(Receiver().serving()) for name in workload.SITES}

    def create(name: str) -> Site:
        return sites.create(fleet, root, name, drawn.listed[name], receivers[name], name == workload.SITES[0])

    with ThreadPoolExecutor() as pool:
        return list(pool.map(create, workload.SITES))


@contextmanager
def _background() -> Iterator[tuple[ThreadPoolExecutor, Event]]:
    stop = Event()
    with ThreadPoolExecutor(32) as pool:
        try:
            yield pool, stop
        finally:
            stop.set()


def _repeat(chore: Callable[[], bool | None], rest: float, stop: Event) -> None:
    """At once if it says that there is more to do."""
    while not stop.wait(0 if chore() else rest):
        pass


def _has_all_come(books: Records, own: list[Site], clerk: Clerk) -> bool:
    books.results = clerk.results()
    books.notices = [notice for site in own for notice in site.notices()]
    return not invariants.missing_output(books) and len(clerk.letters()) >= sum(bool(one.reader) for one in books.junk)


def _close_books(books: Records, clerk: Clerk, topics: junk.Topics) -> None:
    """The services stay up for a lease longer, so that a late second delivery has its chance."""
    time.sleep(_LEASE_SECONDS)
    books.results = [clerk.with_verdicts(result) for result in clerk.results()]
    books.letters, books.letters_on_topic = clerk.letters(), topics.dead_letters()
