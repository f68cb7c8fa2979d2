"""API keys. Each belongs to one site, and only its hash is stored."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, func, insert, select, update

from awbflow.db import statements
from awbflow.db.tables import api_keys
from awbflow.domain.errors import Refused
from awbflow.domain.ids import digest_of_token, now
from awbflow.domain.scopes import DEFAULT_SCOPES, Scope
from awbflow.sites import store as sites


@dataclass(frozen=True)
class Key:
    id: str
    site: str
    label: str
    scopes: list[str]
    created_at: datetime
    revoked_at: datetime | None

    @property
    def actor(self) -> str:
        """How records name its holder."""
        return f"key {self.id}"


_KEYS = select(*(api_keys.c[field.name] for field in fields(Key)))
_VALID = _KEYS.filter_by(revoked_at=None)


def create(db: Connection, site: str, label: str, scopes: Collection[Scope] = DEFAULT_SCOPES) -> str:
    """Makes a key and returns it. Only its hash is stored."""
    sites.get(db, site)
    key_id = secrets.token_hex(6)
    key = f"awb_{key_id}_{secrets.token_urlsafe(32)}"
    about = {"site": site, "label": label, "scopes": sorted(set(scopes))}
    db.execute(insert(api_keys).values(id=key_id, **about, sha256=digest_of_token(key), created_at=now()))
    return key


def revoke(db: Connection, key_id: str) -> str:
    """Revokes a key, and returns its site."""
    revoked = update(api_keys).filter_by(id=key_id).values(revoked_at=func.coalesce(api_keys.c.revoked_at, now()))
    if (site := db.scalar(revoked.returning(api_keys.c.site))) is None:
        raise Refused("There is no key with that id: see awbflow keys list.")
    return str(site)


def every(db: Connection) -> list[Key]:
    return [Key(*row) for row in db.execute(_KEYS.order_by(api_keys.c.site, api_keys.c.created_at))]


def find(db: Connection, key: str) -> Key | None:
    """The unrevoked key that this bearer token is, if any."""
    row = statements.where(db, _VALID, sha256=digest_of_token(key)).first()
    return Key(*row) if row else None
