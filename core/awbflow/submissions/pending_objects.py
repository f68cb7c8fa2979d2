"""Originals that are being stored, and have no submission yet. What a crash leaves in the store is found by these.

A key is made for one attempt, so it is either confirmed by a submission or marked orphaned, and never both.
"""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Connection, delete, select, update

from awbflow.db import statements
from awbflow.db.tables import strays
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import new_id, now
from awbflow.infra.objects import keys

LONGEST_WRITE = timedelta(hours=1)
_CONFIRM = delete(strays).filter_by(condemned=False)


def reserve(db: Connection, site: str, count: int = 1) -> list[str]:
    """Reserves keys for new originals. Commit this before storing them."""
    made = [keys.original(site, new_id()) for _ in range(count)]
    if made:
        statements.add(db, strays, [{"key": key, "announced_at": now(), "condemned": False} for key in made])
    return made


def announce(db: Connection, key: str) -> None:
    """Reserves a key that the caller has chosen, under a lock that keeps anyone else from confirming it meanwhile."""
    statements.add_if_new(db, strays, {"key": key, "announced_at": now(), "condemned": False})


def confirm(db: Connection, key: str) -> None:
    """Confirms a reserved key, in the transaction that adds its submission."""
    if not statements.where(db, _CONFIRM, key=key).rowcount:
        raise Unavailable("object store: storing a file took too long")


def mark_orphaned(db: Connection, most: int) -> list[str]:
    """Marks keys that were never confirmed. Returns those to remove from the store, once this is committed."""
    old = select(strays.c.key).where(strays.c.announced_at < now() - LONGEST_WRITE).limit(most)
    return list(db.scalars(update(strays).where(strays.c.key.in_(old)).values(condemned=True).returning(strays.c.key)))


def add_orphans(db: Connection, doomed: Collection[str]) -> None:
    """Records objects that have lost their record. The sweep takes whichever of them the caller does not."""
    if doomed:
        statements.add_those_new(db, strays, [{"key": key, "announced_at": now(), "condemned": True} for key in doomed])


def forget(db: Connection, removed: Collection[str]) -> None:
    db.execute(delete(strays).where(strays.c.key.in_(removed)))
