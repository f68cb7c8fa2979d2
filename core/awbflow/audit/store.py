"""Writes the audit trail. Writers only insert, and take no lock. The sealer chains what they have committed."""

import secrets

from sqlalchemy import Connection, bindparam, select, update

from awbflow.db import statements
from awbflow.db.database import Database
from awbflow.db.tables import audit, audit_reasons
from awbflow.domain.audit import WHY, Head, hash_of, hash_of_reason, hashed_fields
from awbflow.domain.filenames import as_text
from awbflow.domain.ids import now

UNSEALED = audit.c.position.is_(None)
_ENTRIES_A_SEAL = 1000  # in SQLite the other writers wait meanwhile


def record(db: Connection, site: str, actor: str, action: str, subject: str | None = None, /, **facts: object) -> None:
    """Adds an audit entry, in the transaction of the change that it records.

    `action` is such as case.parked, and `subject` the id of what it was done to. Facts are kept for ever, so they are
    ids, hashes, AWBs, codes and counts. A person's own words go in `why`, which is kept apart and can be erased.
    """
    about: dict[str, object] = {"site": site, "subject": subject}
    if why := facts.pop("why", None):
        salt, text = secrets.token_hex(16), as_text(str(why))
        facts[WHY] = digest = hash_of_reason(salt, text)
        statements.add(db, audit_reasons, about | {"hash": digest, "salt": salt, "text": text})
    statements.add_at_commit(db, audit, about | {"at": now(), "actor": actor, "action": action, "facts": facts})


def head(db: Connection, site: str) -> Head:
    sealed = select(audit.c.position, audit.c.hash).filter_by(site=site).where(~UNSEALED)
    return Head(site, *db.execute(sealed.order_by(audit.c.position.desc()).limit(1)).first() or ())


def seal(database: Database) -> list[Head]:
    """Seals all that is committed, unless another replica is doing so. Returns the heads that have moved."""
    moved: dict[str, Head] = {}
    with database.reading() as db:
        is_more = db.scalar(select(audit.c.number).where(UNSEALED).order_by(audit.c.number).limit(1)) is not None
    while is_more:
        with database.advisory_lock("seal") as turn:
            is_more = turn is not None and _seal_some(turn, moved) == _ENTRIES_A_SEAL
    return list(moved.values())


def _seal_some(database: Database, moved: dict[str, Head]) -> int:
    """Chains some entries, in order of sealing: a number that commits late just takes a later position."""
    with database.transaction() as db:
        entries = db.execute(select(audit).where(UNSEALED).order_by(audit.c.number).limit(_ENTRIES_A_SEAL)).all()
        heads, seals, time = {site: head(db, site) for site in {entry.site for entry in entries}}, [], now()
        for entry in entries:
            last = heads[entry.site]
            digest = hash_of(hashed_fields(entry, position := last.position + 1, time, last.hash))
            heads[entry.site] = Head(entry.site, position, digest)
            seals.append({"which": entry.number, "position": position, "sealed_at": time, "hash": digest})
        if seals:
            db.execute(update(audit).where(audit.c.number == bindparam("which")), seals)
    moved |= heads
    return len(seals)
