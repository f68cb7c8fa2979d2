"""Detects a database that is older than its store, as after a restore or a failover to a stale replica.

Checkpoints are numbered. Each is committed to the database first, and only then written to the store. So whoever reads
the store first never finds its number the higher, whatever has crashed or runs beside it, unless commits were lost.
"""

import hashlib
import re
import shlex
import time
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path

import msgspec
from sqlalchemy import Connection, exc, select

from awbflow.db.tables import batches
from awbflow.domain.errors import Refused, Unavailable
from awbflow.infra.objects import keys
from awbflow.infra.objects.keys import CHECKPOINTS
from awbflow.infra.objects.port import Objects
from awbflow.infra.ports import Ports
from awbflow.retention import checkpoint_store
from awbflow.retention.checkpoint_store import Contents
from awbflow.sites import store as sites
from awbflow.submissions import tombstones

_KEY = re.compile(rf"{CHECKPOINTS}(\d{{15}})\.json")
_BATCH_FILE = re.compile(r"/([0-9a-f-]{36})-[^/]+$")
_TRUSTED_SECONDS, _MOST_BATCH_FILES = 1, 5000


class StaleDatabase(Unavailable):
    def __init__(self, ports: Ports) -> None:
        place = f" --out {shlex.quote(str(ports.home))}" if ports.database.is_sqlite else ""
        super().__init__(
            "database: it is older than the stored files, as after a restore, so no work is done on it. Put the newer"
            f" database back, or stop awbflow and run: awbflow recover --after-restore{place}"
        )


def check(ports: Ports) -> None:
    """Raises StaleDatabase if it is behind the store. A store that is down cannot tell, and is passed over."""
    with ports.database.reading() as db:
        least = 0
        with suppress(Unavailable):
            least = _least(db, ports.objects, _numbers(ports.objects))
        if checkpoint_store.get(db)[0] < least:
            raise StaleDatabase(ports)


def guard(ports: Ports) -> None:
    """For a process that stays up: from now on, each use of a stale database raises StaleDatabase."""
    ports.database.guard = _Guard(ports)


def write(ports: Ports) -> None:
    """Adds a checkpoint, if anything has happened since the last. Raises StaleDatabase."""
    earlier = _numbers(ports.objects)
    with ports.database.reading() as db:
        _tell_guard(ports, least := _least(db, ports.objects, earlier))
        if checkpoint_store.get(db) == (least, _encoded(db)[1]):
            return
    with ports.database.transaction() as db:
        if (number := checkpoint_store.lock(db)) < least:
            raise StaleDatabase(ports)
        content, digest = _encoded(db)
        checkpoint_store.put(db, number + 1, digest)
    ports.objects.put(_key(number + 1), BytesIO(content))
    _tell_guard(ports, number + 1)
    for key in map(_key, earlier):
        try:
            ports.objects.purge(key)
        except Unavailable:  # a bucket may not let its versions go
            ports.objects.delete(key)


def lost(ports: Ports) -> Contents | None:
    """What the newest checkpoint holds, if the database has never reached it."""
    number = _newest_number(ports.objects)
    with ports.database.reading() as db:
        if checkpoint_store.get(db)[0] >= number:
            return None
    try:
        return msgspec.json.decode(ports.objects.read(_key(number)), type=Contents)
    except msgspec.DecodeError:
        raise Refused(f"{_key(number)} in the store is damaged. Put a sound copy in its place, or remove it.") from None


def accept(ports: Ports) -> None:
    """Lets work go on with this database. It is the last step of a recovery."""
    least = _newest_number(ports.objects)
    with ports.database.transaction() as db:
        checkpoint_store.put(db, max(checkpoint_store.lock(db), least), "")


def _newest_number(objects: Objects) -> int:
    return max(_numbers(objects), default=0)


class _Guard:
    """Holds each connection to the highest number seen: at its first use, as after a failover, and then each second."""

    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._least: int | None = None
        self._file = self._file_id()

    def learn(self, number: int) -> None:
        self._least = max(self._least or 0, number)

    def __call__(self, db: Connection) -> None:
        if time.monotonic() < db.info.get("trusted_until", 0):
            return
        if self._least is None:
            _number_in(db)  # before setup has run, its advice is of more use than the store's
            self.learn(_least(db, self._ports.objects, _numbers(self._ports.objects)))
        least = self._least or 0  # before the query, since another thread may learn a later one meanwhile
        if self._file_id() != self._file:
            raise Unavailable("database: its file has been replaced while in use. Stop awbflow, and start it again")
        if (number := _number_in(db)) < least:
            raise StaleDatabase(self._ports)
        self.learn(number)
        db.info["trusted_until"] = time.monotonic() + _TRUSTED_SECONDS

    def _file_id(self) -> int | None:
        """SQLite goes on writing to a file that has been replaced, where nobody will find it."""
        with suppress(OSError):
            if self._ports.database.is_sqlite:
                return Path(self._ports.database.engine.url.database or "").stat().st_ino
        return None


def _least(db: Connection, objects: Objects, stored: list[int]) -> int:
    """The number that the database must have reached. Before the first checkpoint, a batch that it lacks tells."""
    if stored:
        return max(stored)
    for site in (one.name for one in sites.every(db) if not tombstones.is_site_erased(db, one.name)):
        files = islice(objects.under(f"{keys.of_site(site)}batches/"), _MOST_BATCH_FILES)
        ids = {found[1] for one in files if (found := _BATCH_FILE.search(one.key))}
        if ids - set(db.scalars(select(batches.c.id).where(batches.c.id.in_(ids)))):
            return 1
    return 0


def _number_in(db: Connection) -> int:
    try:
        return checkpoint_store.get(db)[0]
    except exc.ProgrammingError:
        raise Unavailable("database: its tables are missing or out of date; run awbflow setup") from None


def _tell_guard(ports: Ports, number: int) -> None:
    if isinstance(ports.database.guard, _Guard):
        ports.database.guard.learn(number)


def _encoded(db: Connection) -> tuple[bytes, str]:
    """The contents, and their digest."""
    content = msgspec.json.encode(checkpoint_store.contents(db), order="deterministic")
    return content, hashlib.sha256(content).hexdigest()


def _numbers(objects: Objects) -> list[int]:
    return [int(found[1]) for one in objects.under(CHECKPOINTS) if (found := _KEY.fullmatch(one.key))]


def _key(number: int) -> str:
    return f"{CHECKPOINTS}{number:015}.json"
