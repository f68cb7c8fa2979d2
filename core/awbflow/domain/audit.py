"""What an audit entry's hash covers. Chains that exist depend on every byte of this."""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

WHY = "why_hash"
"""The fact that stands for a person's own words."""

_HEAD = re.compile(r"(?<![\w-])([a-z0-9-]+|\*):([0-9]{1,18}):([0-9a-f]{64})\b")
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


@dataclass(frozen=True)
class Head:
    """The end of a site's chain at some time. It vouches for every entry up to there."""

    site: str
    position: int = 0
    hash: str = "0" * 64

    def __str__(self) -> str:
        return f"{self.site}:{self.position}:{self.hash}"

    @classmethod
    def all_in(cls, text: str) -> list[Self]:
        return [cls(site, int(position), digest) for site, position, digest in _HEAD.findall(text.lower())]


def hashed_fields(
    entry: Any, position: int | None, sealed_at: datetime | None, previous: str | None
) -> dict[str, object]:
    """An entry as it is hashed, and as it is exported."""
    return {
        "site": entry.site,
        "number": entry.number,
        "at": entry.at.isoformat(timespec="microseconds"),
        "actor": entry.actor,
        "action": entry.action,
        "subject": entry.subject,
        "facts": entry.facts,
        "position": position,
        "sealed_at": sealed_at and sealed_at.isoformat(timespec="microseconds"),
        "previous": previous,
    }


def hash_of(content: dict[str, object]) -> str:
    return hashlib.sha256(_canonical(content).encode()).hexdigest()


def hash_of_reason(salt: str, text: str) -> str:
    return hashlib.sha256(f"{salt}{text}".encode()).hexdigest()
