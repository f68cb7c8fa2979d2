"""API keys. Each belongs to one site, and only its hash is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, insert, select, update

from awbflow.db import sites
from awbflow.db.tables import api_keys
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now


@dataclass(frozen=True)
class Key:
    id: str
    site: str
    label: str
    created_at: datetime
    revoked_at: datetime | None


def create(db: Connection, site: str, label: str) -> str:
    sites.get(db, site)
    key_id = secrets.token_hex(6)
    key = f"awb_{key_id}_{secrets.token_urlsafe(32)}"
    db.execute(insert(api_keys).values(id=key_id, site=site, label=label, sha256=_digest(key), created_at=now()))
    return key


def revoke(db: Connection, key_id: str) -> None:
    revoked = update(api_keys).filter_by(id=key_id).values(revoked_at=func.coalesce(api_keys.c.revoked_at, now()))
    if db.execute(revoked).rowcount == 0:
        raise Refused("There is no key with that id: see awbflow keys list.")


def every(db: Connection) -> list[Key]:
    rows = db.execute(select(api_keys).order_by(api_keys.c.site, api_keys.c.created_at))
    return [Key(row.id, row.site, row.label, row.created_at, row.revoked_at) for row in rows]


def site_of(db: Connection, key: str) -> str | None:
    found: str | None = db.scalar(select(api_keys.c.site).filter_by(sha256=_digest(key), revoked_at=None))
    return found


def _digest(key: str) -> str:
    """A key is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(key.encode()).hexdigest()
