"""What every server has in common: a folder, a log, and a process that can be killed and started again."""

import http.client
import os
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from signal import Signals
from threading import Thread

from devstack.errors import StackError, with_log
from devstack.ports import HERE, HOST, Host
from devstack.process import Process

START_SECONDS = 120

Command = Sequence[str | Path]


class Server(ABC):
    stop_signal = Signals.SIGTERM

    def __init__(self, name: str, root: Path, host: Host = HERE) -> None:
        self.name, self.host = name, host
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

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """SIGSTOP, children too, and SIGCONT when the block ends."""
        if not (process := Process.recorded(self.pid_file)):
            raise StackError(f"{self.name} is not running.")
        with process.frozen():
            yield

    def _collect(self) -> None:
        if self._child:
            self._child.wait()
        self.pid_file.unlink(missing_ok=True)

    def run(self, command: Command) -> None:
        """Run one step of `prepare` to its end."""
        if self._spawn(command).wait() != 0:
            raise with_log(f"{Path(command[0]).name} could not prepare {self.name}", self.log)

    def _spawn(self, command: Command) -> subprocess.Popen[bytes]:
        user, launcher = self.user, self.host.launcher
        if launcher and user is not None:  # that user could not enter the host
            user, launcher = None, (*launcher, f"--setuid={user}", f"--setgid={user}")
        with self.log.open("ab") as output:
            return subprocess.Popen(
                [*launcher, *command],
                cwd=self.folder,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=self.detached,
                user=user,
                group=user,
                extra_groups=None if user is None else [],
            )


def http_ok(port: int, path: str, address: str = HOST) -> bool:
    connection = http.client.HTTPConnection(address, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == http.HTTPStatus.OK
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
