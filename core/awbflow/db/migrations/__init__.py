"""Alembic's migrations. Revisions are numbered, so checking for the newest needs no Alembic."""

from pathlib import Path

from sqlalchemy import inspect, text

from awbflow.db.database import Database
from awbflow.domain.errors import Unavailable

HEAD = "0003"


def check(database: Database) -> None:
    if not _is_current(database):
        raise Unavailable("database: its tables are missing or out of date; run awbflow setup")


def migrate(database: Database) -> None:
    """In one transaction, so that a crash leaves the tables as they were."""
    if _is_current(database):
        return
    from alembic import command, config  # slow to import, and seldom needed

    with database.transaction() as db:
        if db.dialect.name == "postgresql":
            db.execute(text("SELECT pg_advisory_xact_lock(hashtext('awbflow migrations'))"))
        options = config.Config(attributes={"connection": db})
        options.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(options, "head")


def _is_current(database: Database) -> bool:
    """Newer counts too: a release must run beside the next one's tables."""
    with database.reading() as db:
        if not inspect(db).has_table("alembic_version"):
            return False
        return bool((db.scalar(text("SELECT version_num FROM alembic_version")) or "") >= HEAD)
