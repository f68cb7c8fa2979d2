"""Services as separate processes, on Kafka, MinIO and PostgreSQL."""

import signal
from contextlib import suppress

import httpx
import psycopg

from awbflow_admin.wiring import Service
from devstack.ports import free_port
from tests.support.basics import eventually
from tests.support.product import awbflow, start

STAGED = [service for service in Service if service not in (Service.MONITOR, Service.TAGGING)]
"""Those that documents pass through."""


class Cluster:
    def __init__(self, root, environment, replicas=(*STAGED, "ocr 2")):
        self.root = root
        self.env = {"AWBFLOW_BATCH_WAIT_SECONDS": "2", "AWBFLOW_DELIVERY_LEASE_SECONDS": "3"} | environment
        self.env |= {"AWBFLOW_KAFKA_MAX_POLL_INTERVAL_SECONDS": "10", "AWBFLOW_RETRY_SECONDS": "0.2"}
        self.ports = {name: free_port() for name in replicas}
        self.processes = {}
        self._probe = httpx.Client(trust_env=False)  # a new one for each look would load every CA again
        self.db = psycopg.connect(environment["AWBFLOW_DATABASE_URL"], autocommit=True)

    def __call__(self, *arguments):
        return awbflow(*arguments, env=self.env).stdout

    def start(self, name):
        arguments = "service", name.split()[0], "--port", self.ports[name]
        self.processes[name] = start(*arguments, log=self.root / f"{name}.log", env=self.env | {"PGAPPNAME": name})

    def url(self, name, path):
        return f"http://127.0.0.1:{self.ports[name]}{path}"

    def is_ready(self, name):
        assert self.processes[name].poll() is None, (self.root / f"{name}.log").read_text()
        with suppress(httpx.TransportError):
            return self._probe.get(self.url(name, "/readyz")).is_success

    def kill_and_restart(self, name):
        self.processes[name].kill()
        assert self.processes[name].wait() == -signal.SIGKILL
        self.start(name)

    def count(self, rows):
        return self.db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]

    def add_site(self, name, day):
        self("sites", "create", name, "--folder", self.root / name)
        self("awbs", "import", day.awbs, "--site", name)

    def wait_until_delivered(self, meanwhile=lambda: None):
        unfinished = (
            "submissions WHERE status = 'pending'",
            "filings WHERE id NOT IN (SELECT filing_id FROM screenings)",
            "screenings WHERE kept_pages != '[]' AND filing_id NOT IN (SELECT filing_id FROM batch_parts)",
            "batch_parts WHERE batch_id IS NULL",
            "batches WHERE finished_at IS NULL",
            "actions WHERE done_at IS NULL",
        )
        anything = " UNION ALL ".join(f"SELECT 1 FROM {rows}" for rows in unfinished)
        eventually(lambda: meanwhile() or not self.count(f"({anything}) AS unfinished"), 240)

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.wait()
        self.db.close()
        self._probe.close()
