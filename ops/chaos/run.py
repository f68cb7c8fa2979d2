"""One chaos run, from an empty deployment to the check of its invariants."""

import os
import random
import secrets
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from threading import Event

import httpx

from devstack.errors import StackError
from devstack.greenmail import GreenMail
from devstack.ports import HERE, Host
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
from ops.chaos.schedule import SERVICE_HOSTS, missed, schedule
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
    "MAIL_POLL_SECONDS": 2,
    "MAIL_TIMEOUT_SECONDS": 5,
    "MAX_FILE_MB": workload.MAX_FILE_MB,
    "MAX_PAGES": workload.MAX_PAGES,
    "MASTER_KEY": "env:CHAOS_MASTER_KEY",
}


def run(
    servers: Servers, hosts: Mapping[str, Host], root: Path, seed: int, submissions: int, say: Callable[[str], None]
) -> Report:
    """The full run, or with no `hosts` its short form. Logs, folders and delivered files are left under `root`."""
    began, books = time.monotonic(), Records()
    faults = schedule(seed, submissions, SERVICES, is_full=bool(hosts))
    for folder in "logs", "tray":
        (root / folder).mkdir()
    fleet = Fleet(root / "logs", _variables(servers), [hosts[name] for name in SERVICE_HOSTS] if hosts else [HERE])
    drawn = workload.Workload(seed, submissions)
    with ExitStack() as stack:
        own = _set_up(stack, fleet, root, drawn)
        http = stack.enter_context(httpx.Client(timeout=20, trust_env=False))
        sender, clerk = Sender(drawn.files, own, fleet, http, books), Clerk(own, fleet, http, books)
        progress = Progress(sender, own, books)

        def collect() -> None:
            for site in own:
                printer.collect(site.name, site.out, root / "tray", books.deliveries)
                printer.collect_set_aside(site.name, site.inbox, books.deliveries)

        with fleet.running(), _background() as (pool, stop):

            def send() -> bool:
                return progress.in_flight < _MOST_IN_FLIGHT and sender.send_next(stop)

            rests = [(progress.listen, 0.02), (collect, 0.1), (fleet.revive_crashed, 0.5), (clerk.settle_unknown, 1)]
            rests.append((partial(clerk.decide, progress.versions), 0.3))
            progress.chores += [pool.submit(_repeat, *one, stop) for one in [*rests, *[(send, 0.02)] * _SENDERS]]
            named, chance = {server.name: server for server in servers}, random.Random(f"havoc {seed}")
            havoc = FaultInjector(named, hosts, fleet, sender, clerk, progress, books, pool, chance, say)
            try:
                havoc.inject(faults, submissions)
                progress.wait(lambda: sender.answered == submissions and not progress.in_flight, "the last decisions")
                progress.wait(lambda: not clerk.undecided, "people's decisions to be taken")
                progress.wait(partial(_has_all_come, books, own, clerk), "the last deliveries", look_seconds=1)
                progress.wait(lambda: not clerk.replays_left(), "the replay to end", look_seconds=1)
                say("Everything has come out.")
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
        takeovers=havoc.takeovers,
        frozen_in_transaction=havoc.frozen_in_transaction,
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
    if len(servers.brokers) > 1:
        settings |= {"AWBFLOW_KAFKA_REPLICATION": "3", "AWBFLOW_KAFKA_MIN_ISR": "2"}
    return inherited | servers.environment(f"chaos{secrets.token_hex(4)}") | settings


def _set_up(stack: ExitStack, fleet: Fleet, root: Path, drawn: workload.Workload) -> list[Site]:
    fleet.command("setup")
    imap = stack.enter_context(GreenMail.running())
    receivers = {name: stack.enter_context(Receiver().serving()) for name in workload.SITES}

    def create(name: str) -> Site:
        return sites.create(fleet, root, name, drawn.listed[name], receivers[name], name == workload.SITES[0], imap)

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
    books.results = clerk.results_with_verdicts()
    books.replayed = clerk.replayed()
    books.letters, books.letters_on_topic = clerk.letters(), topics.dead_letters()
