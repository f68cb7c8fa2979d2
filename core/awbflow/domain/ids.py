"""Identifiers and the clock."""

import hashlib
import secrets
from datetime import UTC, datetime
from uuid import NAMESPACE_OID, UUID, uuid5


def now() -> datetime:
    return datetime.now(UTC)


def seconds_since(time: datetime | None) -> float:
    """The seconds since a time. 0 for none, and for one that another machine's clock has put in the future."""
    return max(0, (now() - time).total_seconds()) if time else 0


def new_id() -> str:
    """A version 7 UUID: it starts with the time, so indexes grow at one end."""
    milliseconds = int(now().timestamp() * 1000)
    return str(UUID(int=milliseconds << 80 | 7 << 76 | secrets.randbits(12) << 64 | 2 << 62 | secrets.randbits(62)))


def derived_id(*parts: object) -> str:
    """An id that is the same for the same parts, so that repeated work names its output the same way."""
    return str(uuid5(NAMESPACE_OID, "/".join(map(str, parts))))


def id_at(time: datetime, *parts: object) -> str:
    """A derived id that starts with a time, as a new one does."""
    return str(UUID(int=int(time.timestamp() * 1000) << 80 | UUID(derived_id(*parts)).int % 2**80))


def digest_of_token(token: str) -> str:
    """The hash that is stored for a token. A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()
