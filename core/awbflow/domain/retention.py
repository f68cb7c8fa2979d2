"""How long things are kept, what a hold or an erasure is about, and what lies beyond its reach."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from math import inf

from msgspec import Struct

from awbflow.domain.errors import Refused

MOST_NAMED = 200
_BEFORE_ANY_RECEIPT = datetime(1900, 1, 1, tzinfo=UTC)


class Retention(Struct, frozen=True):
    derivative_days: int = 30
    batch_days: int = 30
    """From delivery. The others count from receipt."""
    original_years: int | None = None
    decision_years: int | None = None
    """None keeps them for good."""

    def check(self) -> None:
        if not all(1 <= days <= 36_500 for days in (self.derivative_days, self.batch_days)):
            raise Refused("Derivatives and batches are kept for 1 to 36,500 days.")
        if not all(years is None or 1 <= years <= 100 for years in (self.original_years, self.decision_years)):
            raise Refused("Originals and decisions are kept for 1 to 100 years, or for good.")
        if (self.decision_years or inf) < (self.original_years or inf):
            raise Refused("An original goes with its decision, so decisions must be kept at least as long.")


def years_before(time: datetime, years: int | None) -> datetime:
    """So many calendar years earlier, erring towards keeping from 29 February. For None, before any receipt."""
    if years is None:
        return _BEFORE_ANY_RECEIPT
    return time.replace(year=time.year - years, day=28 if (time.month, time.day) == (2, 29) else time.day)


class Extent(StrEnum):
    SUBMISSION = "submission"
    SHIPMENT = "shipment"
    SITE = "site"


@dataclass(frozen=True)
class Subject:
    """What a hold or an erasure is about."""

    site: str
    extent: Extent
    name: str
    """A submission's id, an AWB, or the site's name."""

    def __str__(self) -> str:
        return f"{self.extent} {self.name}"


class CopyState(StrEnum):
    """What has become of a copy."""

    DELIVERED = "delivered"
    PERHAPS_DELIVERED = "perhaps_delivered"
    """It had set out, and may lie at the target under a hidden name."""
    AWAITING_REMOVAL = "awaiting_removal"
    """It is to be taken back, and its target has not answered yet."""
    COLLECTED = "collected"
    """Someone had taken it from the target."""
    CHANGED = "changed"
    """The file of that name is not as it was delivered, and was left."""
    REMOVED = "removed"
    REPLACED = "replaced"
    """A batch, by one without the erased pages."""
    DOWNLOADED = "downloaded"
    ARCHIVED = "archived"
    BACKED_UP = "backed_up"


TAKEN_BACK = (CopyState.REMOVED, CopyState.REPLACED)


@dataclass(frozen=True)
class ExternalCopies:
    """Copies of one kind in one place outside the store."""

    way: CopyState
    place: str
    """A target, whoever downloaded it, the archive, or a backup."""
    what: str
    count: int
    first_at: datetime
    last_at: datetime
    names: tuple[str, ...] = ()
    """The first few hundred. Only names that we made: a sender's may be personal."""


def summed(copies: Iterable[ExternalCopies]) -> list[ExternalCopies]:
    sums: dict[tuple[CopyState, str, str], ExternalCopies] = {}
    for one in copies:
        if other := sums.get(kind := (one.way, one.place, one.what)):
            names = tuple(sorted({*other.names, *one.names}))[:MOST_NAMED]
            span = {"first_at": min(one.first_at, other.first_at), "last_at": max(one.last_at, other.last_at)}
            one = replace(one, count=one.count + other.count, names=names, **span)  # type: ignore[arg-type]
        sums[kind] = one
    return [sums[kind] for kind in sorted(sums)]
