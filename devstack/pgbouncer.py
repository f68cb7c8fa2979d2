"""PgBouncer in transaction mode, in front of one database."""

import os
import shutil
import subprocess
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from devstack import debian
from devstack.install import once
from devstack.ports import HOST, free_port
from devstack.postgres import NOBODY
from devstack.server import Command, Server

PACKAGES = ("pgbouncer", "libevent-2.1-7", "libc-ares2")

SETTINGS = """\
[databases]
{database} = host={host} port={upstream}

[pgbouncer]
listen_addr = {host}
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
admin_users = {user}
pool_mode = transaction
default_pool_size = {pool_size}
max_client_conn = 1000
log_connections = 0
log_disconnections = 0
; No session's state outlives a transaction, even by luck.
server_reset_query_always = 1
"""


def install() -> Path:
    """The one on PATH, or else Debian 12's."""
    if found := shutil.which("pgbouncer"):
        return Path(found)

    def fill(folder: Path) -> None:
        if os.geteuid() == 0 and shutil.which("apt-get"):
            subprocess.run(["apt-get", "-qq", "update"], check=True)
        debian.unpack(folder, PACKAGES, "pgbouncer")

    return once("pgbouncer", " ".join(PACKAGES), fill) / "usr/sbin/pgbouncer"


class PgBouncer(Server):
    def __init__(self, root: Path, database_url: str, pool_size: int) -> None:
        """As root it runs as another user, who must be able to enter `root`."""
        super().__init__("pgbouncer", root)
        self.user = NOBODY if os.geteuid() == 0 else None
        self._program = install()
        self._upstream = make_url(database_url)
        self._own = self._upstream.set(port=free_port())
        self._pool_size = pool_size
        self.url = self._own.render_as_string(hide_password=False)
        libraries = {library.parent for library in self._program.parents[1].glob("lib/*/libevent-*.so*")}
        self.variables["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, libraries))

    def prepare(self) -> Command:
        url = self._upstream
        places = {"host": HOST, "upstream": url.port, "port": self._own.port}
        files = {
            "pgbouncer.ini": SETTINGS.format(
                **places, database=url.database, user=url.username, pool_size=self._pool_size
            ),
            "users.txt": f'"{url.username}" "{url.password}"\n',
        }
        self.folder.chmod(0o700)
        for name, content in files.items():
            (self.folder / name).write_text(content, encoding="utf-8")
        if self.user is not None:
            for path in (self.folder, *self.folder.iterdir()):
                os.chown(path, self.user, self.user)
        return [self._program, "pgbouncer.ini"]

    def answers(self) -> bool:
        try:
            with psycopg.connect(self.url, connect_timeout=5) as connection:
                connection.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    def clients(self) -> int:
        """How many are connected to the database through it."""
        console = self._own.set(database="pgbouncer").render_as_string(hide_password=False)
        with psycopg.connect(console, autocommit=True) as connection:
            return sum(row[2] == self._own.database for row in connection.execute("SHOW CLIENTS"))
