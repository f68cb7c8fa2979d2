"""Finds the transactions that hold locks while PostgreSQL waits for their client, as when that is frozen or lost."""

from dataclasses import dataclass

from sqlalchemy import text

from awbflow.db.database import Database

_SILENT = text("""
    SELECT pid, host(client_addr), round(extract(epoch FROM now() - state_change))::int FROM pg_stat_activity
    WHERE datname = current_database() AND xact_start IS NOT NULL AND wait_event_type = 'Client'
      AND state_change < now() - make_interval(secs => :seconds)
      AND pid IN (SELECT pid FROM pg_locks WHERE granted AND mode NOT IN ('AccessShareLock', 'RowShareLock')
                  AND locktype <> 'virtualxid')
    ORDER BY state_change
""")


@dataclass(frozen=True)
class SilentTransaction:
    pid: int
    """PostgreSQL's."""
    client: str | None
    seconds: int


def find(database: Database) -> list[SilentTransaction]:
    """Oldest first. One that only reads, such as a backup's, holds up no work and is left out."""
    if database.is_sqlite:
        return []
    with database.reading() as db:
        return [SilentTransaction(*row) for row in db.execute(_SILENT, {"seconds": database.limits.usual / 4})]
