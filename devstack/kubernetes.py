"""A real Kubernetes API server, with KEDA's and prometheus-operator's resource types. It runs no pods."""

import json
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from signal import Signals
from typing import Self

from devstack.errors import StackError
from devstack.install import from_conda_forge, install, once
from devstack.ports import HOST, free_port
from devstack.server import Command, Server, http_ok

PACKAGES = ("kubernetes-server", "kubernetes-client", "etcd")
DEFINITIONS = {
    "github.com/kedacore/keda/v2@v2.19.0": (
        "config/crd/bases/keda.sh_scaledobjects.yaml",
        "config/crd/bases/keda.sh_triggerauthentications.yaml",
    ),
    "github.com/prometheus-operator/prometheus-operator@v0.88.0": (
        "example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml",
        "example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml",
    ),
}
"""The files to take from each Go module."""


def helm() -> Path:
    return from_conda_forge("helm", ("kubernetes-helm",)) / "bin" / "helm"


def definitions() -> Path:
    """A folder of the custom resource definitions, as their makers released them."""

    def fill(folder: Path) -> None:
        go = shutil.which("go") or from_conda_forge("go", ("go",)) / "bin" / "go"
        folder.mkdir()
        for module, files in DEFINITIONS.items():
            answer = subprocess.run(
                [go, "mod", "download", "-json", module], cwd=folder, capture_output=True, text=True
            )
            if answer.returncode != 0:
                raise StackError(f"go could not download {module}: {answer.stdout}{answer.stderr}")
            for file in files:
                shutil.copyfile(Path(json.loads(answer.stdout)["Dir"], file), folder / Path(file).name)

    return once("definitions", repr(DEFINITIONS), fill)


class Etcd(Server):
    def __init__(self, root: Path, programs: Path) -> None:
        super().__init__("etcd", root)
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self._programs = programs

    def prepare(self) -> Command:
        peer = f"http://{HOST}:{free_port()}"
        clients = [f"--listen-client-urls={self.url}", f"--advertise-client-urls={self.url}"]
        peers = [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
        return [self._programs / "etcd", "--data-dir=data", *clients, *peers, f"--initial-cluster=default={peer}"]

    def answers(self) -> bool:
        return http_ok(self.port, "/health")


class Kubernetes(Server):
    stop_signal = Signals.SIGKILL  # it keeps nothing, and would wait for its watchers

    def __init__(self, root: Path, programs: Path, etcd: Etcd) -> None:
        super().__init__("kube-apiserver", root)
        self.port = free_port()
        self._programs = programs
        self._etcd = etcd
        self.variables["KUBECONFIG"] = str(self.folder / "kubeconfig")

    @classmethod
    @contextmanager
    def started(cls) -> Iterator[Self]:
        programs = from_conda_forge("kubernetes", PACKAGES) / "bin"
        with ExitStack() as cleanup:
            root = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="awbflow-kubernetes-")))
            etcd = Etcd(root, programs)
            api = cls(root, programs, etcd)
            for server in (etcd, api):
                cleanup.callback(server.stop)
                server.start()
            api.run([programs / "kubectl", "create", "--filename", definitions()])
            api.run([programs / "kubectl", "wait", "--for=condition=Established", "crd", "--all"])
            yield api

    def prepare(self) -> Command:
        token, url = secrets.token_hex(16), f"https://{HOST}:{self.port}"
        (self.folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n", encoding="ascii")
        config = {
            "clusters": [{"name": "it", "cluster": {"server": url, "certificate-authority": "certs/apiserver.crt"}}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "admin"}}],
            "current-context": "it",
        }
        (self.folder / "kubeconfig").touch(mode=0o600)
        (self.folder / "kubeconfig").write_text(json.dumps(config), encoding="ascii")
        self.run([install().bin / "openssl", "genrsa", "-out", "sa.key", "2048"])
        return [
            self._programs / "kube-apiserver",
            *(f"--etcd-servers={self._etcd.url}", "--endpoint-reconciler-type=none"),
            *(f"--bind-address={HOST}", f"--advertise-address={HOST}", f"--secure-port={self.port}"),
            *("--cert-dir=certs", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC"),
            *("--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key"),
            *(f"--service-account-issuer={url}", "--service-cluster-ip-range=10.96.0.0/16"),
            "--allow-privileged",  # as clusters do, so that it is for a namespace's profile to refuse
        ]

    def answers(self) -> bool:
        return self.kubectl("get", "--raw=/readyz").returncode == 0

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return self._ask([self._programs / "kubectl", *arguments], stdin)

    def helm(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return self._ask([helm(), *arguments], "")

    def _ask(self, command: Command, stdin: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, env=self.variables, input=stdin, capture_output=True, text=True)
