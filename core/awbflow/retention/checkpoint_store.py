"""The checkpoint's row, and the snapshot that tells a restored database what it has lost."""

from dataclasses import dataclass

from sqlalchemy import Connection, Row, Table, func, select

from awbflow.db import statements
from awbflow.db.tables import accounts, api_keys, audit, batch_series, checkpoints, grants
from awbflow.db.tables.access import emergency_permits
from awbflow.domain.ids import derived_id
from awbflow.domain.retention import Retention
from awbflow.sites import store as sites

ROLE_TABLES = (grants, emergency_permits)
_NAME = "latest"
_ROW = select(checkpoints.c.number, checkpoints.c.digest)
_LAST_ENTRY = select(func.max(audit.c.number))


@dataclass(frozen=True)
class Counters:
    site: str
    series: str
    last_number: int
    last_seq: int


@dataclass(frozen=True)
class Contents:
    """A checkpoint's snapshot. It is stored in the clear, so people appear only as hashes."""

    last_entry: int
    """Of the audit trail, so that every entry changes it."""
    counters: list[Counters]
    retention: dict[str, Retention]
    revoked_keys: list[str]
    disabled_accounts: list[str]
    passwords: list[str]
    roles: dict[str, str]


def get(db: Connection) -> tuple[int, str]:
    """The latest checkpoint's number, 0 before the first, and the digest of its contents."""
    row = db.execute(_ROW).first()
    return (row.number, row.digest) if row else (0, "")


def lock(db: Connection) -> int:
    """Locks the checkpoint's row, and returns its number."""
    statements.add_if_new(db, checkpoints, {"name": _NAME, "number": 0, "digest": ""})
    return int(db.execute(_ROW.with_for_update()).one().number)


def put(db: Connection, number: int, digest: str) -> None:
    statements.put(db, checkpoints, {"name": _NAME, "number": number, "digest": digest})


def last_entry(db: Connection) -> int:
    return db.scalar(_LAST_ENTRY) or 0


def contents(db: Connection) -> Contents:
    people = db.execute(select(accounts).order_by(accounts.c.name)).all()
    series = select(*batch_series.c["site", "series", "last_number", "last_seq"]).order_by("site", "series")
    return Contents(
        last_entry(db),
        [Counters(*row) for row in db.execute(series)],
        {site.name: site.retention for site in sites.every(db)},
        sorted(db.scalars(select(api_keys.c.id).where(api_keys.c.revoked_at.is_not(None)))),
        [derived_id(one.name) for one in people if one.disabled_at],
        [hash_of_password(one.name, one.password_hash) for one in people if one.password_hash],
        {hash_of_role(table, row): row.role for table in ROLE_TABLES for row in db.execute(select(table))},
    )


def hash_of_password(account: str, password_hash: str) -> str:
    """A hash that shows a changed password, and without the salt is no help in guessing one."""
    return derived_id(account, password_hash)


def hash_of_role(table: Table, row: Row[*tuple[object, ...]]) -> str:
    return derived_id(table.name, *(getattr(row, one.name) for one in table.primary_key))
