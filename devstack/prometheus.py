"""Prometheus and promtool, and a Prometheus that scrapes services as the chart's ServiceMonitors would."""

import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import httpx
import yaml

from devstack import debian
from devstack.errors import StackError
from devstack.install import once
from devstack.ports import HOST, free_port
from devstack.server import Command, Server, http_ok

NAMESPACE = "awbflow"


def program(name: str) -> Path:
    """`prometheus` or `promtool`: the one on PATH, or else Debian's."""
    return Path(shutil.which(name) or once("prometheus", "Debian's", _unpack) / "usr/bin" / name)


def _unpack(folder: Path) -> None:
    # Later releases of Debian have promtool in a package of its own.
    apart = shutil.which("apt-cache") and subprocess.run(["apt-cache", "show", "promtool"], capture_output=True).stdout
    debian.unpack(folder, ["prometheus", "promtool"] if apart else ["prometheus"], "prometheus and promtool")


class Prometheus(Server):
    def __init__(self, root: Path, pods: Mapping[str, int], rules: Path, seconds: int = 2) -> None:
        """`pods` gives the port of each. A pod is named by its component, and any words after that."""
        super().__init__("prometheus", root)
        self.port = free_port()
        self._pods, self._rules, self._seconds = pods, rules, seconds

    def prepare(self) -> Command:
        every = f"{self._seconds}s"
        groups = [group | {"interval": every} for group in yaml.safe_load(self._rules.read_bytes())["groups"]]
        targets = [
            {"targets": [f"{HOST}:{port}"], "labels": {"namespace": NAMESPACE, "pod": pod, "component": pod.split()[0]}}
            for pod, port in self._pods.items()
        ]
        config = {
            "global": {"scrape_interval": every},
            "rule_files": ["rules.yaml"],
            "scrape_configs": [{"job_name": "awbflow", "static_configs": targets}],
        }
        for name, content in ("rules.yaml", {"groups": groups}), ("prometheus.yaml", config):
            (self.folder / name).write_text(yaml.safe_dump(content), encoding="utf-8")
        places = "--config.file=prometheus.yaml", "--storage.tsdb.path=data"
        return [program("prometheus"), *places, f"--web.listen-address={HOST}:{self.port}"]

    def answers(self) -> bool:
        return http_ok(self.port, "/-/ready")

    def ask(self, route: str, **parameters: str | float) -> Any:
        """The data in an answer of its API."""
        answer = httpx.get(f"http://{HOST}:{self.port}/api/v1/{route}", params=parameters, timeout=60, trust_env=False)
        if not answer.is_success:
            raise StackError(f"Prometheus refused {route} {parameters}: {answer.text}")
        return answer.json()["data"]
