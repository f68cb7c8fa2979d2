"""Applies migrations while the previous release is at work."""

import time
from pathlib import Path

import structlog
from alembic import command
from alembic.config import Config
from alembic.script import Script, ScriptDirectory
from sqlalchemy import Connection

from awbflow.db.database import Database
from awbflow.db.migrations import revision
from awbflow.db.migrations.indexes import Busy
from awbflow.db.time_limits import long_work
from awbflow.domain.errors import Unavailable

log = structlog.get_logger()
FOLDER = Path(__file__).parent
_LOCK_TIMEOUT = "500ms"  # under deadlock_timeout, so that in a deadlock it is the migration that gives way
_REST_SECONDS, _A_DAY = 2, 86_400
_LOCK_NOT_AVAILABLE, _DEADLOCK = "55P03", "40P01"


def scripts(folder: Path = FOLDER) -> list[Script]:
    """The migration scripts, oldest first."""
    return list(ScriptDirectory(folder).walk_revisions())[::-1]


def apply_all(database: Database, folder: Path = FOLDER, patience_seconds: float = 300) -> list[str]:
    """Applies each in its own transaction, so that no lock is held for a later one and none is left half done."""
    return [script.revision for script in scripts(folder) if _apply_with_retries(database, script, patience_seconds)]


def upgrade(db: Connection, script: Script) -> None:
    options = Config(attributes={"connection": db})
    options.set_main_option("script_location", str(Path(script.path).parents[1]).replace("%", "%%"))
    command.upgrade(options, script.revision)


def _apply_with_retries(database: Database, script: Script, seconds: float) -> bool:
    """Applies one, in short tries: every query on a table queues behind a migration that waits for its lock."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return _apply(database, script)
        except Busy:  # for as long as the other takes
            deadline = time.monotonic() + seconds
        except Unavailable as outage:
            if getattr(getattr(outage.__cause__, "orig", None), "sqlstate", None) not in (
                _LOCK_NOT_AVAILABLE,
                _DEADLOCK,
            ):
                raise
            if time.monotonic() >= deadline:
                raise Unavailable(
                    f"database: migration {script.revision} could not lock its tables, and changed nothing. Look in"
                    " pg_stat_activity for a long transaction, such as a backup, then run awbflow setup again"
                ) from outage
        log.warning("migration_waits", revision=script.revision)
        time.sleep(_REST_SECONDS)


@long_work(_A_DAY)
def _apply(database: Database, script: Script) -> bool:
    with database.reading() as db:
        if revision(db) >= script.revision:
            return False
    for index in getattr(script.module, "big_indexes", ()):
        index.build(database)
    with database.transaction() as db:
        if db.dialect.name == "postgresql":
            db.exec_driver_sql(f"SET LOCAL lock_timeout = '{_LOCK_TIMEOUT}'")
            db.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('awbflow migrations'))")
        if revision(db) >= script.revision:  # another setup was quicker, perhaps a newer release's
            return False
        upgrade(db, script)
    return True
