"""What every message carries beside its event."""

import secrets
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
    at: datetime

    @classmethod
    def new(cls, site: str, lane: str = LIVE, trace_id: str | None = None) -> Self:
        """For an event that no other event caused."""
        return cls(new_id(), site, lane, _traceparent(trace_id or secrets.token_hex(16)), now())

    def next(self, *step: object) -> Self:
        """For an event that this one causes. The id is derived, so redone work gives the same event."""
        event_id = derived_id(self.event_id, *step)
        return replace(self, event_id=event_id, traceparent=_traceparent(self.trace_id), at=now())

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


def _traceparent(trace_id: str) -> str:
    return f"00-{trace_id}-{secrets.token_hex(8)}-01"
