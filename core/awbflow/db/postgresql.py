"""Connections to PostgreSQL on which neither end waits for the other without limit.

The server's limits are set with each BEGIN, in the same round trip, since a pooler keeps nothing for longer.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from select import POLLIN, poll
from typing import Any, Self, TypeVar, cast

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from sqlalchemy import Engine, create_engine, event, exc, make_url

from awbflow.db.time_limits import TimeLimits

T = TypeVar("T")
_HAS_TRANSACTION_TIMEOUT = 170_000
_ROWS_A_PIPELINE = 2000


def engine_for(url: str, connections: int, limits: TimeLimits, **common: Any) -> Engine:
    options = {
        "prepare_threshold": None,  # prepared statements do not survive a transaction pooler
        "connect_timeout": min(5, round(limits.usual)),
        "keepalives_idle": 30,
        "tcp_user_timeout": 30_000,
        "cursor_factory": _Cursor,
    }
    address = make_url(url).set(drivername="postgresql+psycopg")
    pool = {"pool_size": connections, "max_overflow": 0, "pool_use_lifo": True, "pool_timeout": limits.usual / 2}
    engine = create_engine(address, connect_args=options, isolation_level="AUTOCOMMIT", **pool, **common)

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, arguments: list[Any], keywords: dict[str, Any]) -> _Connection:
        connection = _Connection.connect(*arguments, **keywords)
        connection.limits = limits
        return connection

    event.listen(engine, "checkout", _replace_if_dropped)
    return engine


class _Connection(psycopg.Connection[Any]):
    """Its transactions are leased, by a `transaction_timeout` that it renews while it is at work.

    No other time-out ends a transaction whose client froze in the middle of a pipeline or a message.
    """

    limits: TimeLimits
    _statement_seconds = _renew_at = 0.0

    @property
    def has_leases(self) -> bool:
        return self.pgconn.server_version >= _HAS_TRANSACTION_TIMEOUT

    def begin(self) -> str:
        return f"BEGIN; {_set_local(lock_timeout=self.limits.lock)}{self._lease(self.limits.statement)}"

    def renew(self, statement_seconds: float) -> None:
        is_due = statement_seconds != self._statement_seconds or time.monotonic() > self._renew_at
        if is_due and self.pgconn.transaction_status == TransactionStatus.INTRANS:
            stop = _set_local(transaction_timeout=0) if self.has_leases else ""  # or the old one would run on
            psycopg.Cursor(self).execute((stop + self._lease(statement_seconds)).encode())

    def _lease(self, statement_seconds: float) -> str:
        self._statement_seconds, self._renew_at = statement_seconds, time.monotonic() + self.limits.usual / 4
        return _set_local(
            statement_timeout=statement_seconds,
            idle_in_transaction_session_timeout=self.limits.idle,
            tcp_user_timeout=self.limits.idle,  # for a client that has stopped reading a long answer
            **({"transaction_timeout": 1.5 * statement_seconds} if self.has_leases else {}),
        )

    def wait(self, gen: PQGen[T], *arguments: Any, **keywords: Any) -> T:
        """Waits for an answer, but only a little longer than the server lets a statement take."""
        seconds = self.limits.statement + self.limits.usual / 10
        try:
            return super().wait(_until_silent(gen, seconds), *arguments, **keywords)
        except TimeoutError:
            with suppress(psycopg.Error):  # outside a transaction, the server has no limit of its own
                self.cancel_safe(timeout=self.limits.usual / 20)
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer in {seconds:.0f} seconds") from None


class _Cursor(psycopg.Cursor[Any]):
    def execute(self, query: Any, params: Any = None, **keywords: Any) -> Self:
        connection = cast(_Connection, self.connection)
        connection.renew(connection.limits.statement)
        return super().execute(connection.begin() if query == "BEGIN" else query, params, **keywords)

    def executemany(self, query: Any, params_seq: Iterable[Any], **keywords: Any) -> None:
        """Sends pipelines that each fit a usual lease, or single rows to a server that has no leases."""
        connection, rows, count = cast(_Connection, self.connection), iter(params_seq), 0
        while some := list(islice(rows, _ROWS_A_PIPELINE if connection.has_leases else 1)):
            if connection.has_leases:
                connection.renew(connection.limits.usual)
                super().executemany(query, some, **keywords)
            else:
                self.execute(query, some[0])
            count += self.rowcount
        self._rowcount = count


def _set_local(**seconds: float) -> str:
    return "".join(f"SET LOCAL {name} = {round(value * 1000)}; " for name, value in seconds.items())


def _until_silent(steps: PQGen[T], seconds: float) -> PQGen[T]:
    """Passes on psycopg's steps, and raises TimeoutError once its socket has not been ready for that long."""
    heard_at = time.monotonic()
    try:
        wanted = next(steps)
        while True:
            if ready := (yield wanted):
                heard_at = time.monotonic()
            elif time.monotonic() > heard_at + seconds:
                raise TimeoutError
            wanted = steps.send(ready)
    except StopIteration as end:
        return cast(T, end.value)


def _replace_if_dropped(driver: Any, *_: object) -> None:
    """Discards a connection whose server has hung up, and so left something to read. A ping would cost a round trip."""
    socket = poll()
    socket.register(driver.fileno(), POLLIN)
    if socket.poll(0):
        raise exc.DisconnectionError
