"""The bearer token, and when it expires."""

import base64
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from awbflow.archive.errors import ArchiveError
from awbflow.domain.archive import TOKEN
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.screening import Unchecked
from awbflow.domain.sites import Site
from awbflow.infra.secrets import secret_at

_AS_PASTED = re.compile(r'\s*"?(?i:bearer\s+)?([!#-~]+)"?\s*')


class _Claims(msgspec.Struct):
    exp: float
    iat: float | None = None


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    expires_at: datetime | None = None
    """Only a JWT says."""
    life: timedelta = timedelta.max

    def is_expiring(self, notice: timedelta) -> bool:
        """Whether to warn of it. A short-lived one gets a quarter of its life as notice, or each would be warned of."""
        return self.expires_at is not None and self.expires_at - now() <= min(notice, self.life / 4)

    def check(self) -> None:
        if self.expires_at and self.expires_at <= now():
            words = f"The token expired at {self.expires_at:%Y-%m-%d %H:%M} UTC."
            raise ArchiveError(Unchecked.ARCHIVE_TOKEN_EXPIRED, words)


def token_of(site: Site) -> Token:
    try:
        found = _AS_PASTED.fullmatch(secret_at(site.secrets[TOKEN], Path()))
    except Unavailable as error:
        raise ArchiveError(Unchecked.ARCHIVE_NO_TOKEN, str(error)) from None
    if not found:
        raise ArchiveError(
            Unchecked.ARCHIVE_NO_TOKEN, "The secret is not a bare token: it holds spaces, quotes or accents."
        )
    try:  # the signature is the archive's to check
        _, payload, _ = found[1].split(".")
        claims = msgspec.json.decode(base64.urlsafe_b64decode(payload + "=="), type=_Claims, strict=False)
        life = timedelta.max if claims.iat is None else timedelta(seconds=claims.exp - claims.iat)
        return Token(found[1], datetime.fromtimestamp(claims.exp, UTC), life)
    except (ValueError, OverflowError, OSError, msgspec.DecodeError):
        return Token(found[1])
