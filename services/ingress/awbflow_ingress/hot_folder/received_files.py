"""Keeps received files for a while, and takes again any that changes: its writer may have gone on adding pages."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from awbflow_ingress.hot_folder import layout
from awbflow_ingress.hot_folder.layout import InboxFile

_SECONDS_BETWEEN_LISTINGS = 30
_SECONDS_PER_RECHECK = 0.5


class ReceivedFiles:
    def __init__(self, inbox: Path, seconds: float) -> None:
        self._inbox = inbox
        self._seconds = seconds
        self._times: dict[Path, tuple[float, float]] = {}
        """Since when each has been still, and when it is to be looked at."""
        self._list_at = 0.0

    def add(self, file: InboxFile, still_since: float) -> None:
        if folder := layout.keep(self._inbox, file):
            self._check(folder, still_since)

    def recheck(self) -> None:
        now = time.monotonic()
        if now >= self._list_at:  # for those of other watchers, which may have ended
            self._times = {folder: self._times.get(folder, (now, now)) for folder in layout.kept(self._inbox)}
            self._list_at = now + _SECONDS_BETWEEN_LISTINGS
        for folder, (still_since, due_at) in list(self._times.items()):
            if due_at <= now and time.monotonic() < now + _SECONDS_PER_RECHECK:
                del self._times[folder]
                self._check(folder, still_since)

    def _check(self, folder: Path, still_since: float) -> None:
        """Claims a changed file again, or removes it in time. The waits double, so a flood costs few checks."""
        now, ends_at = time.monotonic(), still_since + self._seconds
        with suppress(OSError):  # another watcher came first, or else the next listing finds it again
            if layout.has_changed(folder):
                layout.claim_again(self._inbox, folder)
            elif now >= ends_at:
                shutil.rmtree(folder)
            else:
                self._times[folder] = still_since, min(now + (now - still_since), ends_at)
