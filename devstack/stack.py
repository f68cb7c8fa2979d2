"""The cluster form on one machine: the three servers and the services, left running in the background."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from signal import Signals

from devstack.errors import StackError, with_log
from devstack.kafka import Kafka
from devstack.ports import HOST, free_port
from devstack.postgres import Postgres
from devstack.process import Process
from devstack.server import Command, Server, http_ok
from devstack.servers import Servers, start_together

SERVICES = ("ingress", "render", "ocr", "match", "dedup", "batch", "action-outbox", "console", "monitor")
WITH_OPTIONAL = (*SERVICES, "tagging")
# Services go first, so that they can finish their work while the servers still answer.
STOP_ORDER = (
    dict.fromkeys(WITH_OPTIONAL, Signals.SIGTERM),
    {"kafka": Kafka.stop_signal, "minio": Signals.SIGTERM, "postgres": Postgres.stop_signal},
)
AWBFLOW = Path(sys.executable).with_name("awbflow")


class Service(Server):
    def __init__(self, name: str, root: Path, variables: dict[str, str]) -> None:
        super().__init__(name, root)
        self.folder = root
        self.variables = variables
        self.port = free_port()

    def prepare(self) -> Command:
        return [AWBFLOW, "service", self.name, "--port", str(self.port)]

    def answers(self) -> bool:
        return http_ok(self.port, "/readyz")


def up(root: Path, awbs: Path) -> list[Service]:
    """Start everything, on the data that the last time left under `root`. If any part fails, nothing stays running."""
    if any(Process.recorded(root / f"{name}.pid") for group in STOP_ORDER for name in group):
        raise StackError("The stack is already up. Run `make down` first.")
    root.mkdir(parents=True, exist_ok=True)
    try:
        servers = Servers(root)
        _start_detached(list(servers))
        settings = servers.environment("awbflow") | {"AWBFLOW_BATCH_WAIT_SECONDS": "10"}  # not half an hour
        # Settings left in the shell may be those of a real deployment.
        variables = {name: value for name, value in os.environ.items() if not name.startswith("AWBFLOW_")} | settings
        _set_up(root, awbs, variables)
        services = [Service(name, root, variables) for name in WITH_OPTIONAL]
        _start_detached(list(services))
        _write_exports(root / "env.sh", settings | {"AWBFLOW_CONSOLE_URL": _address(services, "console")})
    except BaseException:
        down(root)
        raise
    return services


def down(root: Path) -> int:
    """Stop what `up` started and nothing else, keep the data, and return how many processes there were."""
    stopped = 0
    for group in STOP_ORDER:
        for name, signal in group.items():
            pid_file = root / f"{name}.pid"
            if process := Process.recorded(pid_file):
                process.stop(signal)
                stopped += 1
            pid_file.unlink(missing_ok=True)
    (root / "env.sh").unlink(missing_ok=True)
    return stopped


def _start_detached(servers: list[Server]) -> None:
    for server in servers:
        server.detached = True
    start_together(servers)


def _set_up(root: Path, awbs: Path, variables: dict[str, str]) -> None:
    log = root / "setup.log"
    log.write_bytes(b"")

    def succeeds(*arguments: str) -> bool:
        with log.open("ab") as output:
            return subprocess.run([AWBFLOW, *arguments], env=variables, stdout=output, stderr=output).returncode == 0

    def require(*arguments: str) -> None:
        if not succeeds(*arguments):
            raise with_log(f"`awbflow {shlex.join(arguments)}` failed", log)

    require("setup")
    if not succeeds("sites", "show", "default"):
        (root / "site").mkdir(exist_ok=True)
        require("sites", "create", "default", "--folder", str(root / "site"))
    require("awbs", "import", str(awbs))


def _address(services: list[Service], name: str) -> str:
    return next(f"http://{HOST}:{service.port}" for service in services if service.name == name)


def _write_exports(file: Path, settings: dict[str, str]) -> None:
    lines = [f"export {name}={shlex.quote(value)}" for name, value in settings.items()]
    lines.append(f'export PATH={shlex.quote(str(AWBFLOW.parent))}:"$PATH"')
    file.touch(mode=0o600)
    file.write_text("\n".join(lines) + "\n", encoding="utf-8")


def how_to_try(services: list[Service], root: Path, documents: Path) -> str:
    ports = [f"  {service.name:<14} http://{HOST}:{service.port}/metrics" for service in services]
    return "\n".join(
        [
            "The stack is up.",
            *ports,
            "",
            "Try it:",
            f"  . {root}/env.sh",
            f"  awbflow submit {documents}",
            "  awbflow results",
            "  awbflow users invite admin --role administrator",
            "",
            f"The console is at {_address(services, 'console')}/console/, and that invitation is your way in.",
            f"The API is at {_address(services, 'ingress')}, and `awbflow keys create` makes a key for it.",
            f"Batches arrive in {root}/site/PENDING_PRINT, and logs are in {root}. `make down` stops everything.",
        ]
    )
