"""What services use while 200 sites are idle, each with a hot folder, a watched list, a mailbox and paperless."""

import argparse
import os
import re
import socket
import tempfile
import time
from pathlib import Path

from sqlalchemy import Table, func, select

from awbflow.db import tables
from awbflow.db.database import Database
from awbflow.domain.limits import Limits
from awbflow.domain.mail import MailChannel, PasswordLogin, Security
from awbflow.domain.paperless import PAPERLESS
from awbflow.domain.shipment_list import AwbList, Layout
from awbflow.domain.sites import ChannelConfig, FolderChannel, Site
from awbflow.domain.targets import FolderTarget, PaperlessTarget, Target
from awbflow.infra.ports import Ports
from awbflow.lists import list_watches, store as lists
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_ingress import list_watcher
from benchmarks.list_import import awbflow
from benchmarks.services import own_cpu, running, wait_until
from benchmarks.targets import conclude
from devstack import samples
from devstack.greenmail import GreenMail
from devstack.ports import HOST
from devstack.servers import Servers

MOST_OF_A_CORE, MOST_THREADS, MOST_SECONDS_TO_TAKE = 0.2, 60, 3
_SECONDS_TO_SETTLE = 15
_NUMBERS = [samples.awb(serial) for serial in range(20)]
_QUERY = re.compile(rb"LOG:  (?:statement|execute [^:]*): (?!BEGIN|COMMIT|ROLLBACK)")


def add_sites(ports: Ports, folder: Path, count: int, mail: GreenMail, paperless_port: int) -> None:
    (listed := folder / "awbs.csv").write_text("\n".join(["AWB", *_NUMBERS]))
    for name in (f"site-{number}" for number in range(count)):
        for part in "in", "out":
            (folder / name / part).mkdir(parents=True)
        mailbox = MailChannel(HOST, mail.port, mail.new_account(), PasswordLogin("mail"), Security.NONE)
        channels: dict[str, ChannelConfig] = {"inbox": FolderChannel(str(folder / name / "in")), "docs": mailbox}
        paperless = PaperlessTarget(url=f"http://{HOST}:{paperless_port}", token="env:BENCH_SECRET")
        targets: dict[str, Target] = {"folder": FolderTarget(str(folder / name / "out")), PAPERLESS: paperless}
        with ports.database.transaction() as db:
            sites.create(db, Site(name, targets, channels, {"mail": "env:BENCH_SECRET"}))
            list_watches.start(db, name, str(listed), Layout())
    list_watcher.reload(ports, Limits(), "site-0")
    with ports.database.transaction() as db:  # the others are given its verdict, which spares parsing the file for each
        judged = list_watches.every(db)["site-0"].judged
        for site in sites.every(db):
            lists.replace(db, site.name, AwbList(set(_NUMBERS)))
            list_watches.set_state(db, site.name, judged=judged)


def count_rows(database: Database, table: Table) -> int:
    with database.reading() as db:
        return db.scalar(select(func.count()).select_from(table)) or 0


def seconds_to_take(database: Database, inbox: Path) -> float:
    (inbox / "scan.pdf").write_bytes(samples.invoice(samples.awb(1)))
    start = time.monotonic()
    wait_until(lambda: count_rows(database, tables.submissions), 60, 0.05)
    return time.monotonic() - start


def judge(share: float, threads: int, taking: float) -> dict[str, bool]:
    return {
        f"{share:.1%} of a core (under {MOST_OF_A_CORE:.0%})": share < MOST_OF_A_CORE,
        f"{threads} threads (under {MOST_THREADS})": threads < MOST_THREADS,
        f"{taking:.1f} s to take a file (under {MOST_SECONDS_TO_TAKE})": taking < MOST_SECONDS_TO_TAKE,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=200, choices=range(1, 201), metavar="1-200")
    parser.add_argument("--seconds", type=int, default=30, help="For how long each service is measured.")
    parser.add_argument("--services", nargs="+", default=["ingress"], help="They are run one after another.")
    asked, targets = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch, Servers.start() as servers, GreenMail.running() as mail:
        os.environ.update(servers.environment("bench"), BENCH_SECRET=mail.password)
        awbflow(["setup"], {})
        with deployment.connect(None) as (ports, _), socket.create_server((HOST, 0)) as paperless:  # it is never called
            folder, database = Path(scratch), ports.database
            add_sites(ports, folder, asked.sites, mail, paperless.getsockname()[1])
            with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
                db.exec_driver_sql("ALTER DATABASE bench SET log_statement = 'all'")
            for service in asked.services:
                with running([["service", service]], folder) as (one,), servers.postgres.log.open("rb") as log:
                    time.sleep(_SECONDS_TO_SETTLE)
                    log.seek(0, os.SEEK_END)
                    used, start, threads = own_cpu(one.process), time.monotonic(), 0
                    while (seconds := time.monotonic() - start) < asked.seconds:
                        threads = max(threads, one.process.num_threads())
                        time.sleep(0.1)
                    share, queries = (own_cpu(one.process) - used) / seconds, len(_QUERY.findall(log.read())) / seconds
                    print(
                        f"{service}: {share:.1%} of a core, {queries:.0f} queries a second, up to {threads} threads",
                        flush=True,
                    )
                    if service == "ingress":
                        targets = judge(share, threads, seconds_to_take(database, folder / "site-0" / "in"))
    conclude(targets)


if __name__ == "__main__":
    main()
