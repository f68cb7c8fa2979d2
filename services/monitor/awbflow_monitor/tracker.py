"""Tracks waiting submissions and recent decisions. The order of events, and any repeats, make no difference."""

import re
from collections import defaultdict
from enum import Enum, auto

from awbflow.domain.outcomes import Status
from awbflow.infra.messages.envelope import LIVE, Envelope
from awbflow.infra.messages.events import Decided, Submitted
from awbflow_monitor.decided_ids import DecidedIds
from awbflow_monitor.tally import outcome_of
from awbflow_monitor.windows import DAY, HOUR, Windows

MEMORY = DAY + 600
"""Decisions are remembered for longer than submissions, since the clocks that timed them may disagree."""
_CODE = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


class EventResult(Enum):
    READ = auto()
    IGNORED = auto()
    UNFOLLOWED = auto()


class Tracker:
    def __init__(self, now: float, most_waiting: int, since: float = 0) -> None:
        self.windows = Windows(int(now))
        self.waiting: defaultdict[str, dict[str, float]] = defaultdict(dict)
        """By site, when each submission with no decision entered."""
        self._decided = DecidedIds()
        self._room = most_waiting
        self._since = since

    def take(self, envelope: Envelope, event: Submitted | Decided) -> EventResult:
        at, now = envelope.at.timestamp(), self.windows.now
        is_timely = now - MEMORY < at < now + HOUR  # one from the far future would never age out
        if not (is_timely and envelope.lane == LIVE and _CODE.fullmatch(envelope.site)):
            return EventResult.IGNORED
        if isinstance(event, Decided):
            return self._leave(envelope, event)
        # A retried file has an outcome already, and gets no new decision if that stays the same.
        if event.is_retry or at <= max(now - DAY, self._since):
            return EventResult.IGNORED
        return self._enter(envelope.site, event.submission_id, at)

    def advance(self, now: float) -> None:
        """Moves the clock on, and forgets what has become too old."""
        if int(now) <= self.windows.now:
            return
        self.windows.advance(int(now))
        self._decided.forget(int(now) - MEMORY)
        oldest = int(now) - DAY
        for site, waiting in list(self.waiting.items()):
            for submission_id in [one for one, at in waiting.items() if at <= oldest]:
                del waiting[submission_id]
                self._room += 1
            if not waiting:
                del self.waiting[site]

    @property
    def sites(self) -> list[str]:
        return sorted(self.windows.sites | {site for site, waiting in self.waiting.items() if waiting})

    def entered_by(self, site: str, time: float) -> list[tuple[float, str]]:
        """The times and ids of the submissions that entered by this time and still wait."""
        return [(at, one) for one, at in self.waiting.get(site, {}).items() if at <= time]

    def _enter(self, site: str, submission_id: str, at: float) -> EventResult:
        if submission_id not in self.waiting[site] and submission_id not in self._decided:
            if not self._room:
                return EventResult.UNFOLLOWED
            self.waiting[site][submission_id] = at
            self._room -= 1
        return EventResult.READ

    def _leave(self, envelope: Envelope, event: Decided) -> EventResult:
        if not (_CODE.fullmatch(event.status) and _CODE.fullmatch(event.reason or "none")):  # they become labels
            return EventResult.IGNORED
        if self.waiting[envelope.site].pop(event.submission_id, None) is not None:
            self._room += 1
        at, is_first = int(envelope.at.timestamp()), event.version == 1
        is_new = self._decided.add(event.submission_id, at, is_first=is_first)
        if is_new and is_first and event.status != Status.EXPANDED:  # a container's members count in its place
            seconds = (envelope.at - event.received_at).total_seconds()
            told = event.status, event.reason, event.by_person, seconds, event.documents, event.filed_documents
            self.windows.add(at, outcome_of(envelope.site, *told))
        return EventResult.READ
