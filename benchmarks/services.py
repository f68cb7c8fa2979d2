"""Services as processes, and what each has used."""

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.product import AWBFLOW
from devstack.ports import free_port
from devstack.server import http_ok


@dataclass(frozen=True)
class Running:
    process: psutil.Process
    port: int


def wait_until(is_so: Callable[[], object], seconds: float = 900, step: float = 0.1) -> None:
    deadline = time.monotonic() + seconds
    while not is_so():
        if time.monotonic() > deadline:
            raise SystemExit("The services have stopped working.")
        time.sleep(step)


@contextmanager
def running(commands: Sequence[Sequence[str]], folder: Path) -> Iterator[list[Running]]:
    with ExitStack() as ending, (folder / "log").open("ab") as log:
        started = []
        for command in commands:
            port = free_port()
            process = subprocess.Popen([*AWBFLOW, *command, "--port", str(port)], stdout=log, stderr=log)
            ending.enter_context(process)
            started.append((process, Running(psutil.Process(process.pid), port)))
        for process, _ in started:
            ending.callback(process.terminate)
        wait_until(lambda: all(http_ok(one.port, "/readyz") for _, one in started), 180, 0.5)
        yield [one for _, one in started]


def own_cpu(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def whole_cpu(root: psutil.Process) -> float:
    """With its children, living and ended."""
    seconds = 0.0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds
