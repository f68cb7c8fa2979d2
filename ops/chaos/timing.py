"""Finds the moment at which a victim has work in hand. Only this reads the product's tables, and it judges nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from ops.chaos.fleet import Replica

_STAGES = {
    "render": ["render"],
    "ocr": ["ocr", "ocr-deep"],
    "match": ["extract", "decide"],
    "dedup": ["dedup"],
    "batch": ["batch", "build"],
}
# An older attempt may be one that an earlier fault cut short.
_HANDLING = """SELECT 1 FROM handled
    WHERE lane = 'live' AND stage = ANY(%s) AND state = 'running' AND first_at > now() - interval '2 seconds'"""
_DELIVERING = "SELECT 1 FROM actions WHERE done_at IS NULL AND state IN ('staged', 'sending')"
_WRITING = """SELECT 1 FROM pg_stat_activity
    WHERE application_name = %s AND datname = current_database() AND backend_xid IS NOT NULL
    AND wait_event = 'ClientRead'"""
_LONGEST_SECONDS = 2


def wait_until_busy(database_url: str, service: str) -> None:
    """Or until it is plain that nothing is coming its way."""
    if service not in (*_STAGES, "action-outbox"):
        return
    query, values = (_HANDLING, [_STAGES[service]]) if service in _STAGES else (_DELIVERING, [])
    with psycopg.connect(database_url, autocommit=True) as db:
        deadline = time.monotonic() + _LONGEST_SECONDS
        while not db.execute(query, values).fetchone() and time.monotonic() < deadline:
            time.sleep(0.005)


@contextmanager
def frozen_in_transaction(database_url: str, replica: Replica) -> Iterator[bool]:
    """Freezes it while it holds locks, or at any moment if it takes none for a while. Says which it was."""
    with psycopg.connect(database_url, autocommit=True) as db:
        deadline = time.monotonic() + 2 * _LONGEST_SECONDS
        while True:
            while not db.execute(_WRITING, [replica.name]).fetchone() and time.monotonic() < deadline:
                time.sleep(0.002)
            with replica.frozen():
                time.sleep(0.02)  # for a commit that was on its way
                if (is_writing := bool(db.execute(_WRITING, [replica.name]).fetchone())) or time.monotonic() > deadline:
                    db.close()
                    yield is_writing
                    return
