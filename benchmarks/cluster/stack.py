"""The cluster form with a process for each stage, so that each one's use can be told apart."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
from sqlalchemy import func, select, text

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.domain.ids import new_id
from awbflow.domain.scopes import Scope
from awbflow.domain.shipment_list import AwbList
from awbflow.domain.sites import HttpChannel, Site
from awbflow.domain.targets import FolderTarget
from awbflow.infra.encryption import master_keys
from awbflow.infra.objects.keys import SITES
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.lists import store as lists
from awbflow.operations.setup import set_up
from awbflow.sites import api_keys, store as sites
from benchmarks.cluster.paperwork import LISTED
from benchmarks.services import Running, own_cpu, running, wait_until, whole_cpu
from devstack.samples import awb
from devstack.servers import Servers

SITE = "bench"
STAGES = {
    "ingress": ("ingress",),
    "render": ("render",),
    "ocr": ("ocr", "--stage", "ocr"),
    "ocr-deep": ("ocr", "--stage", "ocr-deep"),
    "extract": ("match", "--stage", "extract"),
    "decide": ("match", "--stage", "decide"),
    "dedup": ("dedup",),
    "batch": ("batch", "--stage", "batch"),
    "build": ("batch", "--stage", "build"),
    "action-outbox": ("action-outbox",),
    "console": ("console",),
}
_SENDERS = 4
_UNSCREENED = """SELECT EXISTS (SELECT FROM submissions WHERE site = :site AND status = 'pending')
    OR (SELECT count(*) FROM filings) > (SELECT count(DISTINCT filing_id) FROM batch_parts)"""
_UNDELIVERED = """SELECT EXISTS (SELECT FROM batch_parts WHERE batch_id IS NULL)
    OR EXISTS (SELECT FROM batches WHERE finished_at IS NULL) OR EXISTS (SELECT FROM actions WHERE done_at IS NULL)"""


@dataclass(frozen=True)
class Usage:
    """CPU seconds and bytes."""

    cpu: dict[str, float]
    """By stage, with its sandboxes."""
    own_cpu: dict[str, float]
    """Without them."""
    server_cpu: dict[str, float]
    stored: dict[str, float]

    def since(self, before: "Usage", files: float) -> "Usage":
        pairs = zip(vars(self).values(), vars(before).values(), strict=True)
        return Usage(*({name: (now[name] - then.get(name, 0)) / files for name in now} for now, then in pairs))


@dataclass(frozen=True)
class Stack:
    ports: Ports
    servers: Servers
    stages: dict[str, Running]
    api: httpx.Client
    keys: dict[str, str]
    """By site."""
    folder: Path

    def post(self, content: bytes, site: str = SITE, *, urgent: bool = False) -> str:
        """Returns the submission's id."""
        key, about = {"Authorization": f"Bearer {self.keys[site]}"}, {"name": "scan.pdf", "urgent": str(urgent).lower()}
        answer = self.api.post("/v1/submissions", content=content, params=about, headers=key)
        return str(answer.raise_for_status().json()["id"])

    def send(self, files: Sequence[bytes]) -> None:
        with ThreadPoolExecutor(_SENDERS) as senders:
            list(senders.map(self.post, files))

    def wait_while(self, query: str, step: float = 0.5) -> None:
        with self.ports.database.reading() as db:
            wait_until(lambda: not db.scalar(text(query), {"site": SITE}), step=step)

    def settle(self) -> None:
        """Until every TIFF is in the site's folder."""
        self.wait_while(_UNSCREENED)
        with self.ports.database.transaction() as db:
            print_queue.flush(db)
        self.wait_while(_UNDELIVERED)

    def cost(self, files: Sequence[bytes], status: str = "matched") -> Usage:
        """Of one file, from receipt to delivery. What idle services use meanwhile counts too."""
        before, outcomes = self.usage(), self.outcomes()
        self.send(files)
        self.settle()
        if (new := self.outcomes() - outcomes) != {status: len(files)}:
            raise SystemExit(f"Not every file ended as {status}, so its cost would mislead: {dict(new)}")
        return self.usage().since(before, len(files))

    def outcomes(self) -> Counter[str]:
        status = tables.submissions.c.status
        with self.ports.database.reading() as db:
            return Counter(dict(db.execute(select(status, func.count()).group_by(status)).all()))

    def usage(self) -> Usage:
        servers = {one.name: psutil.Process(int(one.pid_file.read_text().split()[0])) for one in self.servers}
        return Usage(
            {name: whole_cpu(one.process) for name, one in self.stages.items()},
            {name: own_cpu(one.process) for name, one in self.stages.items()},
            {name: whole_cpu(process) for name, process in servers.items()},
            self._stored(),
        )

    def _stored(self) -> dict[str, float]:
        stored = dict.fromkeys(("originals", "derived", "batches"), 0.0)
        for one in self.ports.objects.under(SITES):
            stored[one.key.split("/")[2]] += one.size
        with self.ports.database.reading() as db:
            stored["database"] = db.execute(text("SELECT pg_database_size(current_database())")).scalar_one()
        segments = self.servers.kafka.folder.glob(f"data/{ClusterSettings().kafka_prefix}.*/*.log")
        stored["topics"] = sum(one.stat().st_size for one in segments)
        return stored


@contextmanager
def started(servers: Servers, folder: Path, *others: str, is_encrypted: bool = True) -> Iterator[Stack]:
    """A stack with the site `SITE`, and any others that are named."""
    # A flood is what is measured, so nothing is shed or refused.
    unlimited = {"AWBFLOW_SHEDDING": "false", "AWBFLOW_REQUESTS_PER_MINUTE": "1000000"}
    folder.mkdir(exist_ok=True)
    (folder / "master.key").write_text(master_keys.new_key())
    master_key = f"file:{folder / 'master.key'}" if is_encrypted else ""
    os.environ.update(servers.environment(f"bench{new_id()[-6:]}"), **unlimited, AWBFLOW_MASTER_KEY=master_key)
    set_up(ports := Ports.cluster(ClusterSettings()))
    keys, listed = {}, AwbList(set(map(awb, range(LISTED))))
    for site in SITE, *others:
        (folder / site).mkdir()
        with ports.database.transaction() as db:
            sites.create(db, Site(site, {"folder": FolderTarget(str(folder / site))}, {"http": HttpChannel()}))
            lists.replace(db, site, listed)
            keys[site] = api_keys.create(db, site, "benchmark", [Scope.SUBMIT])
    with closing(ports.database), running([("service", *one) for one in STAGES.values()], folder) as processes:
        stages = dict(zip(STAGES, processes, strict=True))
        address = f"http://127.0.0.1:{stages['ingress'].port}"
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as api:
            yield Stack(ports, servers, stages, api, keys, folder)
