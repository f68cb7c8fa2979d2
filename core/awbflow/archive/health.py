"""The archive's circuit breaker, and the backoff for single shipments. Times are those of a monotonic clock."""

from dataclasses import dataclass
from enum import StrEnum

from awbflow.archive.trouble import Trouble
from awbflow.domain.screening import Unchecked

_BAD_REPLIES_OF_AN_OUTAGE = 3
_MOST_DOUBLINGS = 7
_MOST_SHIPMENTS = 10_000


class Call(StrEnum):
    METADATA = "metadata"
    DOWNLOAD = "download"


class Health:
    """Tracks whether one kind of call, metadata or download, is in an outage."""

    def __init__(self, rest: float) -> None:
        self.is_well = False
        """The last call succeeded."""
        self.outage: Trouble | None = None
        """While there is one, it is the answer to every caller, and only probes are sent."""
        self._rest = rest
        self._failed_at: float | None = None
        self._failed_for: set[str] = set()

    def succeeded(self) -> None:
        self.is_well, self.outage, self._failed_at = True, None, None
        self._failed_for.clear()

    def failed(self, awb: str, trouble: Trouble, now: float) -> None:
        if self.outage and awb in self._failed_for:
            self._failed_for.clear()  # every shipment that wanted a turn at probing has had one
        self._failed_for.add(awb)
        self.is_well, self._failed_at = False, now
        # One bad reply may be that shipment's alone.
        is_general = trouble.cause is not Unchecked.ARCHIVE_BAD_REPLY
        if self.outage or is_general or len(self._failed_for) >= _BAD_REPLIES_OF_AN_OUTAGE:
            self.outage = trouble

    def wants_probe(self, awb: str, now: float) -> bool:
        """Whether a probe is due. A shipment that has failed lets others go first: the fault may be its own."""
        if self._failed_at is None:
            return not self.is_well
        return now >= self._failed_at + self._rest * (2 if awb in self._failed_for else 1)


@dataclass(frozen=True)
class _Setback:
    call: Call
    strikes: int = 0
    until: float = 0


class Setbacks:
    """Shipments that went unanswered. One that keeps failing by itself is left alone for longer each time."""

    def __init__(self, rest: float) -> None:
        self._rest = rest
        self._of: dict[str, _Setback] = {}

    def turned_away(self, awb: str, call: Call) -> None:
        before = self._of.get(awb, _Setback(call))
        self._note(awb, _Setback(call, before.strikes, before.until))

    def failed(self, awb: str, call: Call, now: float) -> None:
        before = self._of.get(awb, _Setback(call))
        strikes = before.strikes if now < before.until + self._rest * 2**_MOST_DOUBLINGS else 0
        self._note(awb, _Setback(call, strikes + 1, now + self._rest * 2 ** min(strikes, _MOST_DOUBLINGS)))

    def is_resting(self, awb: str, now: float) -> bool:
        return awb in self._of and now < self._of[awb].until

    def calls_needed(self, awb: str) -> list[Call]:
        return list(Call) if awb in self._of and self._of[awb].call is Call.DOWNLOAD else [Call.METADATA]

    def _note(self, awb: str, setback: _Setback) -> None:
        self._of.pop(awb, None)
        self._of[awb] = setback
        if len(self._of) > _MOST_SHIPMENTS:
            del self._of[next(iter(self._of))]
