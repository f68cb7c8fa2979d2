"""Clears the store of objects that have no record.

Whatever is being written has its record first, or is younger than a day. An original is left to intake's own sweep:
one that was never announced has lost its record, as to a restore, and may be the only copy of a page.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from itertools import islice

from sqlalchemy import Connection, select

from awbflow.db.tables import batches, derivatives, upload_pieces
from awbflow.domain.ids import now
from awbflow.infra.objects import keys
from awbflow.infra.objects.folder import FolderObjects
from awbflow.infra.ports import Ports
from awbflow.retention import hold_store
from awbflow_outbox.retention import Steps

GRACE = timedelta(days=1)
_AT_A_TIME = 500


def delete_for_site(ports: Ports, site: str, shards: Sequence[str]) -> Steps:
    for kind, recorded in RECORDED.items():
        if kind == "originals" and not isinstance(ports.objects.store, FolderObjects):
            continue  # only a folder has half-written files
        prefix = f"{keys.of_site(site)}{kind}/"
        for start in [prefix] if shards == keys.SHARDS else (f"{prefix}{shard}/" for shard in shards):
            old = (one.key for one in ports.objects.under(start) if one.written_at < now() - GRACE)
            while page := list(islice(old, _AT_A_TIME)):
                with ports.database.reading() as db:
                    if hold_store.active(db, site):  # nobody can say whose an orphan is
                        return
                    orphans = set(page) - recorded(db, page)
                for key in orphans:
                    ports.objects.delete(key)
                yield "orphans", len(orphans)


def _of_batches(db: Connection, page: Collection[str]) -> set[str]:
    """The keys that belong to a batch. One that is still being built may yet take any of its files."""
    of = {key: key.rpartition("/")[2][:36] for key in page}
    found = {row.id: row for row in db.execute(select(batches).where(batches.c.id.in_(of.values())))}
    return {key for key in page if (row := found.get(of[key])) and (not row.finished_at or key in (row.pdf, row.tiff))}


RECORDED: dict[str, Callable[[Connection, Collection[str]], set[str]]] = {
    "originals": lambda _, page: {key for key in page if not key.endswith(".part")},
    "derived": lambda db, page: set(db.scalars(select(derivatives.c.key).where(derivatives.c.key.in_(page)))),
    "uploads": lambda db, page: set(db.scalars(select(upload_pieces.c.key).where(upload_pieces.c.key.in_(page)))),
    "batches": _of_batches,
}
