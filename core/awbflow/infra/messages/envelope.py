"""What every message carries beside its event."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from awbflow.domain.ids import derived_id, new_id, now

LIVE = "live"
REPLAY = "replay"


@dataclass(frozen=True)
class Envelope:
    event_id: str
    site: str
    lane: str
    """`live`, or `replay/ID`. All replays share the topics and groups of one lane."""
    traceparent: str
    """Empty until it goes into the outbox."""
    at: datetime

    @classmethod
    def new(cls, site: str, lane: str = LIVE) -> Self:
        """The envelope of an event that no other event caused."""
        return cls(new_id(), site, lane, "", now())

    def next(self, *step: object) -> Self:
        """The envelope of an event that this one causes. The id is derived, so redone work gives the same event."""
        return replace(self, event_id=derived_id(self.event_id, *step), traceparent="", at=now())

    @property
    def bus_lane(self) -> str:
        return self.lane.partition("/")[0]

    @property
    def replay_id(self) -> int | None:
        lane, _, number = self.lane.partition("/")
        return int(number) if lane == REPLAY and number.isdecimal() else None

    @property
    def trace_id(self) -> str:
        return self.traceparent[3:35]
