"""The services' processes, kept as an orchestrator would keep them. Any end that was not asked for is noted."""

import random
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from signal import Signals
from threading import Lock

from devstack.errors import StackError
from devstack.ports import HOST, free_port
from devstack.process import Process
from devstack.server import Command, Server, http_ok
from devstack.servers import start_together
from devstack.stack import AWBFLOW, SERVICES

_GRACE_SECONDS = 60


class Replica(Server):
    def __init__(self, service: str, number: int, root: Path, variables: dict[str, str]) -> None:
        super().__init__(f"{service}-{number}", root)
        self.folder, self.variables, self.service = root, variables, service
        self.port = free_port()
        self.is_wanted = number == 1
        self.is_serving = False
        self.turn = Lock()
        """Held by whoever is stopping or starting it."""

    def prepare(self) -> Command:
        return [AWBFLOW, "service", self.service, "--port", str(self.port)]

    def answers(self) -> bool:
        return http_ok(self.port, "/readyz")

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
    def __init__(self, logs: Path, variables: dict[str, str]) -> None:
        self.variables = variables
        self.replicas = [Replica(service, number, logs, variables) for service in SERVICES for number in (1, 2)]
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
        ports = [replica.port for replica in self.of(service) if replica.is_serving]
        return f"http://{HOST}:{random.choice(ports)}" if ports else None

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
