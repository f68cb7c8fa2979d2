"""PostgreSQL, which runs as an unprivileged user when we are root."""

import os
import secrets
import shutil
import stat
import tempfile
from pathlib import Path
from signal import Signals
from urllib.parse import quote

import psycopg
from psycopg import sql

from devstack.install import Programs
from devstack.ports import HERE, Host, free_port
from devstack.server import Command, Server

NOBODY = 65534
ROLE = "awbflow"


class Postgres(Server):
    stop_signal = Signals.SIGINT  # on SIGTERM it would wait for every client to leave

    def __init__(self, root: Path, programs: Programs, host: Host = HERE) -> None:
        super().__init__("postgres", root, host)
        self.port = free_port()
        self.user = NOBODY if os.geteuid() == 0 else None
        self.options: list[str] = []
        self._bin = programs.bin
        self._password_file = self.folder / "password"
        if not self.folder.exists():
            self._make_folder()
        self._password = self._password_file.read_text(encoding="ascii")

    def _make_folder(self) -> None:
        if self.user is None or all(parent.stat().st_mode & stat.S_IXOTH for parent in self.folder.resolve().parents):
            self.folder.mkdir(mode=0o700)
        else:
            # Its user cannot get here, as under /root, so the data lives where it can.
            self.folder.unlink(missing_ok=True)
            self.folder.symlink_to(tempfile.mkdtemp(prefix="awbflow-postgres-", dir="/var/tmp"))
        self._password_file.write_text(secrets.token_hex(16), encoding="ascii")
        if self.user is not None:
            for path in (self.folder, self._password_file):
                os.chown(path, self.user, self.user)

    def remove_data(self) -> None:
        shutil.rmtree(self.folder.resolve())

    def prepare(self) -> Command:
        data = self.folder.resolve() / "data"
        if not data.exists():
            unfinished = data.with_suffix(".new")
            shutil.rmtree(unfinished, ignore_errors=True)
            login = [f"--username={ROLE}", "--pwfile=password", "--auth=scram-sha-256"]
            self.run([self._bin / "initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync", unfinished])
            with (unfinished / "pg_hba.conf").open("a", encoding="ascii") as rules:
                rules.write("host all all 127.0.0.0/8 scram-sha-256\n")  # for test hosts
            unfinished.rename(data)
        listen = [f"--listen_addresses={self.host.address}", f"--port={self.port}", "--unix_socket_directories="]
        return [self._bin / "postgres", "-D", data, *listen, "--max_connections=300", *self.options]

    def answers(self) -> bool:
        try:
            psycopg.connect(self._url("postgres"), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def create_database(self, name: str, like: str = "template1") -> str:
        """Create it unless it exists, and return its URL."""
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
                connection.execute(sql.SQL("CREATE DATABASE {} TEMPLATE {}").format(*map(sql.Identifier, (name, like))))
        return self._url(name)

    def drop_database(self, name: str) -> None:
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(sql.SQL("DROP DATABASE IF EXISTS {} (FORCE)").format(sql.Identifier(name)))

    def _url(self, database: str) -> str:
        return f"postgresql://{ROLE}:{self._password}@{self.host.address}:{self.port}/{quote(database, safe='')}"
