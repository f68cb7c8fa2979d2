"""Finds the moment at which a victim has work in hand. Only this reads the product's tables, and it judges nothing."""

import time

import psycopg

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
