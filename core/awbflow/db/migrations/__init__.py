"""Alembic's migrations. Revisions are numbered, so checking for the newest needs no Alembic."""

from sqlalchemy import Connection, inspect, text

from awbflow.db.database import Database
from awbflow.domain.errors import Unavailable

HEAD = "0006"


def check(database: Database) -> None:
    if not _is_current(database):
        raise Unavailable("database: its tables are missing or out of date; run awbflow setup")


def migrate(database: Database) -> list[str]:
    """Brings the tables up to date. Returns the revisions that it applied."""
    if _is_current(database):
        return []
    from awbflow.db.migrations import runner  # slow to import, and seldom needed

    return runner.apply_all(database)


def revision(db: Connection) -> str:
    """The database's revision. Empty before the first."""
    if not inspect(db).has_table("alembic_version"):
        return ""
    return db.scalar(text("SELECT version_num FROM alembic_version")) or ""


def _is_current(database: Database) -> bool:
    """Whether the tables are up to date. Newer counts too: a release must run beside the next one's tables."""
    with database.reading() as db:
        return revision(db) >= HEAD
