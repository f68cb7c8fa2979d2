"""Claims and defers the rows of a table that is a queue.

Such a table has a `due_at`, which during an attempt is the end of its lease. So a dead worker's row falls due again.
"""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Connection, Table, update

from awbflow.db import statements
from awbflow.db.database import Database
from awbflow.domain.ids import now


class ScheduledRow:
    """The row whose columns have the values in `key`. Each method's `values` are set along with its time."""

    def __init__(self, table: Table, **key: object) -> None:
        self._table, self._key = table, key

    def add(self, db: Connection, **values: object) -> None:
        """Adds the row, due at once, unless it is there."""
        statements.add_if_new(db, self._table, {**self._key, "due_at": now(), **values})

    def claim(self, db: Connection, lease: timedelta, **values: object) -> bool:
        """Leases the row if it is due. Of several replicas that ask, one is told to go ahead."""
        due = update(self._table).filter_by(**self._key).where(self._table.c.due_at <= now())
        return db.execute(due.values(due_at=now() + lease, **values)).rowcount == 1

    def defer(self, db: Connection, wait: timedelta = timedelta(), **values: object) -> bool:
        """Makes the row due after a wait. False if it has gone."""
        return statements.change(db, self._table, {"due_at": now() + wait, **values}, **self._key) == 1

    def renewer(self, database: Database, lease: timedelta) -> Callable[[], None]:
        """A function to call between the steps of long work. It renews the lease once a quarter has run."""
        renewed_at = now()

        def renew() -> None:
            nonlocal renewed_at
            if now() - renewed_at > lease / 4:
                renewed_at = now()
                with database.transaction() as db:
                    self.defer(db, lease)

        return renew
