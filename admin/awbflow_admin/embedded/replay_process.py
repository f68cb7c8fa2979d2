"""The embedded form's replay lane. It has a process of its own, so that it can run below live work's priority."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event

from awbflow.domain.errors import Unavailable
from awbflow.infra.messages.envelope import REPLAY
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings, load
from awbflow.infra.telemetry import logs
from awbflow.replays import store as replays
from awbflow.retention import checkpoints
from awbflow.worker import publisher
from awbflow.worker.pool import WorkerPool
from awbflow.worker.stage import Stage
from awbflow_admin import locks, process, wiring

POLL_SECONDS = 0.1


def work(home: Path, settings: Settings, stop: Event, is_wanted: Callable[[], bool]) -> None:
    """Runs the replay lane's workers for as long as `is_wanted`. Returns at once if another process has the lane."""
    ports = Ports.embedded(home)  # afresh, since its bus remembers where the lane stood
    with closing(ports.database), locks.try_lock(home, locks.REPLAY) as is_ours:
        if not is_ours:
            return
        checkpoints.guard(ports)
        process.lower_priority()
        workers = settings.workers or wiring.cores()
        stages = [
            stage for service in wiring.REPLAY_SERVICES for stage in wiring.replay_stages(service, settings, workers)
        ]
        with WorkerPool([*stages, publisher.stage(REPLAY)], ports, settings, Event(), REPLAY) as pool:
            while is_wanted() and not pool.crashed and not stop.wait(POLL_SECONDS):
                pass
        if pool.crashed:
            raise Unavailable("A replay worker crashed. Nothing is lost: see awbflow replay list.")


def launcher() -> Stage:
    """The stage of `serve` that starts the replay process whenever a replay runs and nobody works on it."""
    children: list[subprocess.Popen[bytes]] = []

    def tick(ports: Ports) -> None:
        children[:] = [child for child in children if child.poll() is None]
        if not children and _any_running(ports) and not locks.is_taken(ports.home, locks.REPLAY):
            children.append(subprocess.Popen([sys.executable, "-P", "-m", __name__, ports.home]))
            process.lower_priority(children[-1].pid)  # its imports alone take a second

    def close() -> None:
        for child in children:
            child.terminate()
            child.wait()

    return Stage("replay", tick=tick, close=close)


def _any_running(ports: Ports) -> bool:
    with ports.database.reading() as db:
        return replays.count_running(db) > 0


def _main(home: Path) -> None:
    settings, ports = load(Settings), Ports.embedded(home)
    logs.configure(settings.log_level, as_json=True, service="embedded")
    work(home, settings, process.stop_on_signals(), lambda: _any_running(ports))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
