"""GreenMail, an IMAP server that keeps its mail in memory. Only the tests of mail start it."""

import imaplib
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from devstack.install import Programs, install
from devstack.ports import HOST, free_port
from devstack.server import Command, Server

_ACCOUNTS = 200


class GreenMail(Server):
    def __init__(self, root: Path, programs: Programs) -> None:
        super().__init__("greenmail", root)
        self.port = free_port()
        self.password = secrets.token_hex(16)
        """Of every account. It also serves as their OAuth2 access token."""
        self.programs = programs
        self._names = [f"docs{number}" for number in range(_ACCOUNTS)]
        self._unused = iter(self._names)

    @classmethod
    @contextmanager
    def running(cls) -> Iterator[Self]:
        with tempfile.TemporaryDirectory(prefix="awbflow-greenmail-") as root:
            server = cls(Path(root), install())
            try:
                server.start()
                yield server
            finally:
                server.kill()

    def new_account(self) -> str:
        return f"{next(self._unused)}@example.com"

    def prepare(self) -> Command:
        settings = {
            "imap.hostname": HOST,
            "imap.port": self.port,
            "users": ",".join(f"{name}:{self.password}@example.com" for name in self._names),
            "users.login": "email",
            "startup.timeout": 60_000,
        }
        options = [f"-Dgreenmail.{name}={value}" for name, value in settings.items()]
        quick_start = ["-Xmx384m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
        return [self.programs.java, *quick_start, *options, "-jar", self.programs.greenmail_jar]

    def answers(self) -> bool:
        try:
            with imaplib.IMAP4(HOST, self.port, timeout=5) as client:
                client.login(f"{self._names[-1]}@example.com", self.password)
        except (OSError, imaplib.IMAP4.error):
            return False
        return True
