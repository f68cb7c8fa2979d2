"""How far the run has come, as seen from outside."""

import time
from collections.abc import Callable
from concurrent.futures import Future

from ops.chaos.records import PROVISIONAL, Expected, Records, Sheet
from ops.chaos.sender import Sender
from ops.chaos.sites import Site

_STALL_SECONDS = 150


class Stalled(Exception):
    pass


class Progress:
    def __init__(self, sender: Sender, sites: list[Site], books: Records) -> None:
        self.chores: list[Future[None]] = []
        """What runs in the background. An error there ends any wait."""
        self.versions: dict[str, int] = {}
        """Of the system's final decision on each submission that has one."""
        self._sender, self._sites, self._books = sender, sites, books
        self._read = dict.fromkeys((site.name for site in sites), 0)
        self._decided: set[str] = set()

    def listen(self) -> None:
        for site in self._sites:
            for message in site.receiver.ledger[self._read[site.name] :]:
                self._read[site.name] += 1
                if message.data.get("status") not in (None, "expanded"):
                    self._decided.add(message.data["submission_id"])
                    if message.data["reason"] != PROVISIONAL and not message.data["by_person"]:
                        self.versions[message.data["submission_id"]] = message.data["version"]

    def unprinted(self) -> set[tuple[str, Sheet]]:
        """The pages that have been acknowledged and are sure to be printed, and have yet to be."""
        sure = (one for one in self._books.acknowledged if one.fate is Expected.FILED and one.ruled is None)
        due = {(paper.site, sheet) for paper in sure for sheet in paper.sheets}
        return due - {(one.site, sheet) for one in self._books.deliveries if one.seqs for sheet in one.sheets}

    @property
    def decided(self) -> int:
        return len(self._decided)

    @property
    def in_flight(self) -> int:
        return max(0, self._sender.documents - self.decided)

    def wait(self, is_over: Callable[[], object], what: str, look_seconds: float = 0.02) -> None:
        """However long it takes, so long as something moves."""
        last, since = None, 0.0
        while not is_over():
            for chore in self.chores:
                if chore.done():
                    chore.result()
            if (state := (self._sender.answered, self.decided, len(self._books.deliveries))) != last:
                last, since = state, time.monotonic()
            elif time.monotonic() - since > _STALL_SECONDS:
                raise Stalled(f"nothing moved for {_STALL_SECONDS} seconds while waiting for {what}")
            time.sleep(look_seconds)
