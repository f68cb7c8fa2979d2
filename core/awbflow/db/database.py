"""Connections, transactions and advisory locks, on PostgreSQL or SQLite."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from threading import Lock
from typing import Any, Self, TypeVar, cast

import msgspec
from sqlalchemy import URL, Connection, Engine, Table, Text, bindparam, create_engine, event, exc, func, select
from sqlalchemy.dialects import postgresql, sqlite

from awbflow.db.time_limits import DEFAULT_SECONDS, TimeLimits
from awbflow.domain.errors import Locked, Unavailable

_COMMON: dict[str, Any] = {
    "hide_parameters": True,  # errors would otherwise quote file names
    "json_serializer": lambda value: msgspec.json.encode(value).decode(),
    "json_deserializer": msgspec.json.decode,
}
_LOCK = select(func.pg_advisory_xact_lock(func.hashtextextended(bindparam("name", type_=Text), 0)))
_LOCK_NOT_AVAILABLE = "55P03"
_OTHER_OUTAGES = ("25006", "25P03", "25P04")  # read-only after a failover, and a transaction's two time-outs


class CommitStep:
    """Work that a transaction gathers and does once, at its end."""

    def before_commit(self, db: Connection) -> None:
        pass

    def after_commit(self) -> None:
        pass


Step = TypeVar("Step", bound=CommitStep)


def commit_step(db: Connection, kind: type[Step]) -> Step:
    """The open transaction's one step of this kind."""
    steps: dict[type[Step], Step] = db.info[CommitStep]
    return steps.get(kind) or steps.setdefault(kind, kind())


class Database:
    """Connections to either database. Their use raises Unavailable when the database is broken."""

    def __init__(self, engine: Engine, limits: TimeLimits | None = None) -> None:
        self.engine = engine
        self.limits = limits or TimeLimits(DEFAULT_SECONDS)
        self.is_sqlite = engine.dialect.name == "sqlite"
        self.guard: Callable[[Connection], None] = lambda _: None
        """Sees each connection before it is used, and raises Unavailable if it must not be."""
        # SQLite's own queue for writers sleeps and polls; a lock hands over at once.
        self._writer: AbstractContextManager[object] = Lock() if self.is_sqlite else nullcontext()

    @classmethod
    def postgresql(cls, url: str, connections: int, seconds: float = DEFAULT_SECONDS) -> Self:
        from awbflow.db.postgresql import engine_for  # the embedded form needs no driver

        return cls(engine_for(url, connections, limits := TimeLimits(seconds), **_COMMON), limits)

    @classmethod
    def sqlite(cls, path: Path) -> Self:
        options = {"timeout": 30, "isolation_level": None}  # transaction() says when one begins
        engine = create_engine(URL.create("sqlite", database=str(path)), connect_args=options, pool_size=0, **_COMMON)

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            for pragma in "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON":
                connection.execute(f"PRAGMA {pragma}")

        return cls(engine)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A transaction, which commits unless the block raises. Never nest two: SQLite has one writer.

        Do no slow work in it, since PostgreSQL ends one that stays silent. Raises Locked if a lock is not to be had.
        """
        steps: dict[type[CommitStep], CommitStep] = {}
        done: list[CommitStep] = []
        with self._writer, self._outages(), self.engine.begin() as db:
            self.guard(db)
            db.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")  # IMMEDIATE stands in for row locks
            db.info[CommitStep] = steps
            try:
                yield db
                while steps:  # one may gather for another
                    done.append(steps.pop(next(iter(steps))))
                    done[-1].before_commit(db)
            finally:
                if not db.invalidated:
                    del db.info[CommitStep]
        for step in done:
            step.after_commit()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection in no transaction: each query sees what is committed, and holds up no writer or pooler."""
        with self._outages(), self.engine.connect() as db:
            self.guard(db)
            yield db

    def autocommit(self) -> AbstractContextManager[Connection]:
        """For a write of one statement. It commits by itself, so a process that freezes is left holding no lock."""
        return self.transaction() if self.is_sqlite else self.reading()

    @contextmanager
    def advisory_lock(self, job: str) -> Iterator["Database | None"]:
        """The database to do the job on, or None while another replica does it. The embedded form has one replica.

        The job runs in the transaction that holds the lock, and commits with it. Waiting for a second connection
        would deadlock a small pool.
        """
        if self.is_sqlite:
            yield self
        else:
            with self.transaction() as db:
                is_ours = db.scalar(select(func.pg_try_advisory_xact_lock(zlib.crc32(job.encode()))))
                yield _LockedDatabase(db) if is_ours else None

    def truncate_wal(self) -> None:
        """Empties SQLite's log, which still has what was just deleted. PostgreSQL overwrites it in its own time."""
        if self.is_sqlite:
            with self._writer, self.reading() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def check(self) -> None:
        with self.reading() as db:
            db.execute(select(1))

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except exc.TimeoutError as error:
            raise Unavailable("database: no free connection") from error
        except exc.DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                self.limits.note_lock_timeout()
                raise Locked("database: other work holds a lock that this needs") from error
            if _is_outage(error):
                raise Unavailable(f"database: {str(error.orig).strip().partition(chr(10))[0]}") from error
            raise


class _LockedDatabase(Database):
    def __init__(self, db: Connection) -> None:
        super().__init__(db.engine)
        self._db = db

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        yield self._db

    reading = transaction


def lock_until_commit(db: Connection, name: str) -> None:
    """Waits until no other transaction has this name. SQLite has one writer anyway."""
    if db.dialect.name != "sqlite":
        db.execute(_LOCK, {"name": name})


def upsert(db: Connection, table: Table) -> postgresql.Insert:
    """An INSERT that takes ON CONFLICT clauses, which both databases spell alike."""
    return upsert_in(db.dialect.name, table)


def upsert_in(dialect: str, table: Table) -> postgresql.Insert:
    return cast(postgresql.Insert, sqlite.insert(table)) if dialect == "sqlite" else postgresql.insert(table)


def _is_outage(error: exc.DBAPIError) -> bool:
    if isinstance(error.orig, sqlite3.Error):  # it calls a wrong query "operational" too
        return isinstance(error, exc.OperationalError) and error.orig.sqlite_errorcode != sqlite3.SQLITE_ERROR
    state = getattr(error.orig, "sqlstate", None)
    # The driver's own InternalError has no state. It comes when a pooler adds its error to the server's.
    is_cut_off = error.connection_invalidated or (isinstance(error, exc.InternalError) and state is None)
    return is_cut_off or state in _OTHER_OUTAGES or isinstance(error, exc.OperationalError | exc.InterfaceError)
