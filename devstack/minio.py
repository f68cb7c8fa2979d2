"""MinIO, standing in for S3."""

import secrets
from pathlib import Path

from devstack.install import Programs
from devstack.ports import HERE, Host, free_port
from devstack.server import Command, Server, http_ok


class Minio(Server):
    def __init__(self, root: Path, programs: Programs, host: Host = HERE) -> None:
        super().__init__("minio", root, host)
        self.port = free_port()
        self.endpoint = f"http://{host.address}:{self.port}"
        self.access_key = "awbflow"
        self.secret_key = secrets.token_hex(16)
        self.variables |= {
            "MINIO_ROOT_USER": self.access_key,
            "MINIO_ROOT_PASSWORD": self.secret_key,
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_UPDATE": "off",
        }
        self._program = programs.bin / "minio"

    def prepare(self) -> Command:
        return [self._program, "server", "--quiet", "--address", f"{self.host.address}:{self.port}", "data"]

    def answers(self) -> bool:
        # Unlike /live and /ready, this one waits until objects can be written.
        return http_ok(self.port, "/minio/health/cluster", self.host.address)
