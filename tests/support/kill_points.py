"""Holds a service still just before it records something, so that a kill lands there on a machine of any speed."""

from contextlib import contextmanager

_FILE = "UPDATE OF done_at ON actions FOR EACH ROW WHEN (NEW.folder = 'PENDING_PRINT' AND NEW.target = '{}')"
MOMENTS = {
    "events are published": "UPDATE OF sent_at ON outbox",
    "pages are queued": "INSERT ON batch_parts",
    "a batch is numbered": "INSERT ON batch_covers",
    "a batch is stored": "UPDATE OF built_at ON batches",
    "its actions are ordered": "UPDATE OF finished_at ON batches",
    "a file is in the folder": _FILE.format("folder"),
    "a file is in the bucket": _FILE.format("bucket"),
    "a message is answered": "UPDATE OF done_at ON actions FOR EACH ROW WHEN (NEW.target = 'asked')",
}
_HELD_UP = """
    SELECT DISTINCT application_name FROM pg_stat_activity
    WHERE wait_event = 'advisory' AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
"""


def install(db):
    db.execute("""
        CREATE FUNCTION wait_for_the_test() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(0, TG_ARGV[0]::int); RETURN NULL; END'
    """)
    for number, change in enumerate(MOMENTS.values()):
        rows = change if "FOR EACH ROW" in change else f"{change} FOR EACH ROW"
        db.execute(f"CREATE TRIGGER moment_{number} AFTER {rows} EXECUTE FUNCTION wait_for_the_test({number})")


@contextmanager
def holding(db, moment):
    """Gives a function that names the replicas that have come to the moment."""
    number = list(MOMENTS).index(moment)
    db.execute(f"SELECT pg_advisory_lock(0, {number})")
    try:
        yield lambda: [name for (name,) in db.execute(_HELD_UP)]
    finally:
        db.execute(f"SELECT pg_advisory_unlock(0, {number})")
