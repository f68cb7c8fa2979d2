"""How far the topics have been read, as offsets and as a time."""

from collections import deque
from collections.abc import Mapping

TopicPartition = tuple[str, int]
"""A topic and a partition."""
Offsets = Mapping[TopicPartition, int]


class Progress:
    """Compares the offsets read with the partitions' ends. To reach those is to have read all up to their time.

    Events' own times could not tell this: a quiet partition looks the same as one that cannot be read.
    """

    def __init__(self, started: float, max_lag: float) -> None:
        self.offsets: dict[TopicPartition, int] = {}
        """The next offset to read."""
        self._started = started
        self._max_lag = max_lag
        self._read_until: float | None = None
        self._ends: Offsets = {}
        self._surveys: deque[tuple[float, Offsets]] = deque(maxlen=64)

    def read(self, place: TopicPartition, offset: int) -> None:
        self.offsets[place] = max(self.offsets.get(place, 0), offset + 1)

    def record_ends(self, began: float, ends: Offsets) -> None:
        self._ends = ends
        self._surveys.append((began, ends))

    def unread(self, topic: str | None = None) -> int:
        return self._short_of({place: end for place, end in self._ends.items() if topic in (None, place[0])})

    def read_until(self) -> float | None:
        while self._surveys and not self._short_of(self._surveys[0][1]):
            self._read_until = self._surveys.popleft()[0]
        return self._read_until

    def lag(self, now: float) -> float:
        return max(0, now - (self.read_until() or self._started))

    def as_of(self, now: float) -> float | None:
        """The time up to which everything has been read, or None unless it has caught up."""
        return self.read_until() if self.lag(now) <= self._max_lag else None

    def _short_of(self, ends: Offsets) -> int:
        return sum(max(0, end - self.offsets.get(place, 0)) for place, end in ends.items())
