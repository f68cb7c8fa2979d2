"""The archive's circuit breaker, and the backoff for single shipments. Times are those of a monotonic clock."""

from dataclasses import dataclass
from enum import StrEnum

from awbflow.archive.errors import ArchiveError
from awbflow.domain.backoff import doubled
from awbflow.domain.screening import Unchecked

_BAD_REPLIES_OF_AN_OUTAGE = 3
_MOST_DOUBLINGS = 7
_MOST_SHIPMENTS = 10_000


class Call(StrEnum):
    METADATA = "metadata"
    DOWNLOAD = "download"


class CircuitBreaker:
    """Tracks whether one kind of call, metadata or download, is in an outage."""

    def __init__(self, rest: float) -> None:
        self.is_healthy = False
        """The last call succeeded."""
        self.outage: ArchiveError | None = None
        """While there is one, it is the answer to every caller, and only probes are sent."""
        self._rest = rest
        self._failed_at: float | None = None
        self._failed_for: set[str] = set()

    def succeeded(self) -> None:
        self.is_healthy, self.outage, self._failed_at = True, None, None
        self._failed_for.clear()

    def failed(self, awb: str, trouble: ArchiveError, now: float) -> None:
        if self.outage and awb in self._failed_for:
            self._failed_for.clear()  # every shipment that wanted a turn at probing has had one
        self._failed_for.add(awb)
        self.is_healthy, self._failed_at = False, now
        # One bad reply may be that shipment's alone.
        is_general = trouble.cause is not Unchecked.ARCHIVE_BAD_REPLY
        if self.outage or is_general or len(self._failed_for) >= _BAD_REPLIES_OF_AN_OUTAGE:
            self.outage = trouble

    def wants_probe(self, awb: str, now: float) -> bool:
        """Whether a probe is due. A shipment that has failed lets others go first: the fault may be its own."""
        if self._failed_at is None:
            return not self.is_healthy
        return now >= self._failed_at + self._rest * (2 if awb in self._failed_for else 1)


@dataclass(frozen=True)
class _Backoff:
    call: Call
    strikes: int = 0
    until: float = 0


class ShipmentBackoff:
    """Shipments that went unanswered. One that keeps failing by itself is left alone for longer each time."""

    def __init__(self, rest: float) -> None:
        self._rest = rest
        self._of: dict[str, _Backoff] = {}

    def short_circuited(self, awb: str, call: Call) -> None:
        before = self._of.get(awb, _Backoff(call))
        self._note(awb, _Backoff(call, before.strikes, before.until))

    def failed(self, awb: str, call: Call, now: float) -> None:
        before = self._of.get(awb, _Backoff(call))
        longest = self._rest * 2**_MOST_DOUBLINGS
        strikes = before.strikes + 1 if now < before.until + longest else 1
        self._note(awb, _Backoff(call, strikes, now + doubled(strikes, self._rest, longest)))

    def is_backing_off(self, awb: str, now: float) -> bool:
        return awb in self._of and now < self._of[awb].until

    def calls_needed(self, awb: str) -> list[Call]:
        return list(Call) if awb in self._of and self._of[awb].call is Call.DOWNLOAD else [Call.METADATA]

    def _note(self, awb: str, backoff: _Backoff) -> None:
        self._of.pop(awb, None)
        self._of[awb] = backoff
        if len(self._of) > _MOST_SHIPMENTS:
            del self._of[next(iter(self._of))]
