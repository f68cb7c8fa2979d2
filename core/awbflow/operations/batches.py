"""Flushes and reprints a site's batches."""

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.batches import print_queue, store as batches
from awbflow.batches.store import Batch


def flush(db: Connection, site: str, by: str) -> int:
    """Has every waiting document batched now, and returns how many that is. The request is audited even if none is."""
    documents = print_queue.flush(db, site)
    audit.record(db, site, by, "batch.flushed", documents=documents)
    return documents


def reprint(db: Connection, batch: Batch, by: str) -> Batch:
    again = batches.reprint(db, batch)
    audit.record(db, batch.site, by, "batch.reprinted", batch.id, name=again.name)
    return again
