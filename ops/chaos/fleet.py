"""The services' processes, kept as an orchestrator would keep them. Any end that was not asked for is noted."""

import random
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from signal import Signals
from threading import Lock

from devstack.errors import StackError
from devstack.ports import Host, free_port
from devstack.process import Process
from devstack.server import Command, Server, http_ok
from devstack.servers import start_together
from devstack.stack import AWBFLOW, SERVICES

REPLAY = "replay"
"""Stands for the match service in the replay lane."""
_GRACE_SECONDS = 60


class Replica(Server):
    def __init__(self, service: str, number: int, root: Path, variables: dict[str, str], host: Host) -> None:
        super().__init__(f"{service}-{number}", root, host)
        self.folder, self.variables, self.service = root, variables | {"PGAPPNAME": self.name}, service
        self.port = free_port()
        self.is_wanted = self.is_serving = False
        self.turn = Lock()
        """Held by whoever is stopping, freezing or starting it."""

    def prepare(self) -> Command:
        service = ["match", "--lane=replay"] if self.service == REPLAY else [self.service]
        return [AWBFLOW, "service", *service, "--host", self.host.address, "--port", str(self.port)]

    def answers(self) -> bool:
        return http_ok(self.port, "/readyz", self.host.address)

    def start(self) -> None:
        super().start()
        self.is_serving = True

    @property
    def status(self) -> int | None:
        return self._child.poll() if self._child else None

    def end(self, signal: Signals) -> int | None:
        """Requests keep coming until it has gone, as they do through a load balancer."""
        if signal is Signals.SIGTERM and (process := Process.recorded(self.pid_file)):
            process.stop(signal, _GRACE_SECONDS)
        self.kill()
        self.is_serving = False
        return self.status


class Fleet:
    def __init__(self, logs: Path, variables: dict[str, str], hosts: Sequence[Host]) -> None:
        """Each service has a replica on each host, and a spare for scaling up."""
        self.variables = variables
        self.replicas = []
        for service in (*SERVICES, REPLAY):
            for number, host in enumerate([*hosts, hosts[0]], 1):
                self.replicas.append(replica := Replica(service, number, logs, variables, host))
                replica.is_wanted = number <= len(hosts) and service != REPLAY
        self.unhealthy: set[Replica] = set()
        """Those that a load balancer would have taken out."""
        self.mishaps: list[str] = []

    def command(self, *arguments: str | Path) -> str:
        done = subprocess.run([AWBFLOW, *arguments], env=self.variables, capture_output=True, text=True)
        if done.returncode:
            raise StackError(f"`awbflow {arguments[0]}` failed: {done.stderr.strip()}")
        return done.stdout

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            start_together(replica for replica in self.replicas if replica.is_wanted)
            yield
            with ThreadPoolExecutor(len(self.replicas)) as pool:
                list(pool.map(self.end, [replica for replica in self.replicas if replica.is_serving]))
        finally:
            for replica in self.replicas:
                replica.kill()

    def of(self, service: str) -> list[Replica]:
        return [replica for replica in self.replicas if replica.service == service]

    def address(self, service: str) -> str | None:
        serving = [one for one in self.of(service) if one.is_serving and one not in self.unhealthy]
        return random.choice([f"http://{one.host.address}:{one.port}" for one in serving]) if serving else None

    def end(self, replica: Replica, signal: Signals = Signals.SIGTERM) -> None:
        status = replica.end(signal)
        if status != (0 if signal is Signals.SIGTERM else -signal):
            self.mishaps.append(f"{replica.name} answered {signal.name} with status {status}")

    def revive_crashed(self) -> None:
        for replica in self.replicas:
            if replica.turn.acquire(blocking=False):
                try:
                    if replica.is_serving and replica.status is not None:
                        self.mishaps.append(f"{replica.name} ended by itself with status {replica.status}")
                        replica.end(Signals.SIGKILL)
                        replica.start()
                finally:
                    replica.turn.release()
