"""What every server has in common: a folder, a log, and a process that can be killed and started again."""

import http.client
import os
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from signal import Signals
from threading import Thread

from devstack.errors import StackError, with_log
from devstack.ports import HOST
from devstack.process import Process

START_SECONDS = 120

Command = Sequence[str | Path]


class Server(ABC):
    stop_signal = Signals.SIGTERM

    def __init__(self, name: str, root: Path) -> None:
        self.name = name
        self.folder = root / name
        self.log = root / f"{name}.log"
        self.pid_file = root / f"{name}.pid"
        self.variables = {"PATH": os.defpath, "HOME": str(self.folder)}
        """All of its environment, so that none of the developer's own settings reach it."""
        self.user: int | None = None
        self.detached = False
        """Whether it is out of reach of the terminal's Ctrl-C and hang-up."""
        self._child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def prepare(self) -> Command:
        """Make whatever files are missing, and return the command that serves."""

    @abstractmethod
    def answers(self) -> bool:
        """Whether it serves a real request now."""

    def start(self) -> None:
        """Return once it answers. After `kill` or `stop`, it comes back on the same port with the same data."""
        if Process.recorded(self.pid_file):
            raise StackError(f"{self.name} is already running.")
        self.folder.mkdir(exist_ok=True)
        self._child = child = self._spawn(self.prepare())
        Process(child.pid).record(self.pid_file)
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            if child.poll() is not None:
                raise with_log(f"{self.name} ended with status {child.returncode} while starting", self.log)
            if time.monotonic() > deadline:
                self.kill()
                raise with_log(f"{self.name} did not answer within {START_SECONDS} seconds", self.log)
            time.sleep(0.1)
        # Another process may kill it, and PostgreSQL will not start again while its old self is uncollected.
        Thread(target=child.wait, daemon=True).start()

    def kill(self) -> None:
        """SIGKILL, children too."""
        if process := Process.recorded(self.pid_file):
            process.kill()
        self._collect()

    def stop(self) -> None:
        if process := Process.recorded(self.pid_file):
            process.stop(self.stop_signal)
        self._collect()

    def _collect(self) -> None:
        if self._child:
            self._child.wait()
        self.pid_file.unlink(missing_ok=True)

    def run(self, command: Command) -> None:
        """Run one step of `prepare` to its end."""
        if self._spawn(command).wait() != 0:
            raise with_log(f"{Path(command[0]).name} could not prepare {self.name}", self.log)

    def _spawn(self, command: Command) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as output:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=self.detached,
                user=self.user,
                group=self.user,
                extra_groups=None if self.user is None else [],
            )


def http_ok(port: int, path: str) -> bool:
    connection = http.client.HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == http.HTTPStatus.OK
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
