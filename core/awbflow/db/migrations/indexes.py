"""Indexes on tables that are in use. A migration lists them as `big_indexes`, and they are built before it runs."""

from dataclasses import dataclass

from sqlalchemy import text

from awbflow.db.database import Database

_IS_VALID = text("SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(:name)")
_IS_BUILDING = text(
    "SELECT 1 FROM pg_stat_progress_create_index WHERE datname = current_database() AND relid = to_regclass(:table)"
)


class Busy(Exception):
    """Another setup is building an index on the table."""


@dataclass(frozen=True)
class BigIndex:
    name: str
    table: str
    columns: str
    where: str | None = None

    def build(self, database: Database) -> None:
        """Builds the index while writers go on. Safe to interrupt and to repeat."""
        rest = f"IF NOT EXISTS {self.name} ON {self.table} ({self.columns})"
        rest += f" WHERE {self.where}" if self.where else ""
        if database.engine.dialect.name == "sqlite":
            with database.transaction() as db:
                db.execute(text(f"CREATE INDEX {rest}"))
            return
        with database.reading() as db:  # it cannot be done in a transaction
            if db.scalar(_IS_BUILDING, {"table": self.table}):
                raise Busy
            if db.scalar(_IS_VALID, {"name": self.name}) is False:  # what an interrupted build leaves
                db.execute(text(f"DROP INDEX CONCURRENTLY IF EXISTS {self.name}"))
            db.execute(text(f"CREATE INDEX CONCURRENTLY {rest}"))
            if not db.scalar(_IS_VALID, {"name": self.name}):
                raise Busy
