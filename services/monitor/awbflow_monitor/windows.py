"""Sliding windows over decisions, to the second. Times are seconds since 1970, and the caller tells the time."""

from collections import defaultdict

from awbflow_monitor.tally import Outcome, Tally

HOUR = 3600
DAY = 24 * HOUR
LENGTHS = {"5m": 300, "1h": HOUR, "24h": DAY}


class Windows:
    """Tallies by site and window. A decision counts until its own time is a window old, whenever it arrived."""

    def __init__(self, now: int) -> None:
        self.now = now
        self._by_second: defaultdict[int, list[Outcome]] = defaultdict(list)
        self._tallies: dict[int, defaultdict[str, Tally]] = {length: defaultdict(Tally) for length in LENGTHS.values()}

    def add(self, at: int, outcome: Outcome) -> None:
        if at > self.now - DAY:
            self._by_second[at].append(outcome)
        for length, tallies in self._tallies.items():
            if at > self.now - length:
                tallies[outcome.site].change(outcome, +1)

    def advance(self, now: int) -> None:
        """Drops the decisions that have aged out. A clock that is set back leaves the windows where they were."""
        for length, tallies in self._tallies.items():  # the longest is last
            for second in range(self.now - length + 1, now - length + 1):
                for outcome in self._by_second.get(second, ()):
                    tallies[outcome.site].change(outcome, -1)
                    if not tallies[outcome.site].statuses:
                        del tallies[outcome.site]
                if length == DAY:
                    self._by_second.pop(second, None)
        self.now = max(self.now, now)

    @property
    def sites(self) -> set[str]:
        return set(self._tallies[DAY])

    def tally(self, site: str, length: int) -> Tally:
        return self._tallies[length].get(site) or Tally()
