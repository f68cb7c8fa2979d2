"""One hot folder. A finished file is claimed by renaming it, then read and committed, and only then removed.

The claim's name is its source, so taking up an abandoned claim again makes no second submission.
"""

import errno
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import structlog

from awbflow.domain.channels import Channel
from awbflow.infra.telemetry import metrics
from awbflow.operations.intake import Arrival, Intake, Unreadable
from awbflow_ingress.hot_folder import layout, set_aside
from awbflow_ingress.hot_folder.completeness import Completeness, CompletenessChecker
from awbflow_ingress.hot_folder.layout import InboxFile
from awbflow_ingress.hot_folder.received_files import ReceivedFiles

log = structlog.get_logger()
_SECONDS_PER_POLL = 1  # then the folder is listed again, so that an urgent file overtakes a flood
_LONGEST_RETRY_SECONDS = 30


@dataclass(frozen=True)
class QuietPeriods:
    """For how many seconds a file must be unchanged to be taken. Shares misreport times, so we time it ourselves."""

    unfinished: float
    whole: float = 5
    ended: float = 0.5

    def seconds_for(self, look: Completeness) -> float:
        return {Completeness.ENDED: self.ended, Completeness.UNFINISHED: self.unfinished}.get(look, self.whole)


@dataclass
class _WatchedFile:
    file: InboxFile
    first_seen: float = field(default_factory=time.monotonic)
    still_since: float = field(default_factory=time.monotonic)
    look: Completeness | None = None
    error: OSError | None = None
    """Why it could not be moved."""
    retry_at: float = 0

    @property
    def quiet(self) -> float:
        return time.monotonic() - self.still_since


class Inbox:
    def __init__(
        self, site: str, path: Path, intake: Intake, checker: CompletenessChecker, periods: QuietPeriods
    ) -> None:
        self.site = site
        self.longest_wait = 0.0
        """Seconds since the oldest file that is still not received was first seen."""
        self.listing_seconds = 0.0
        """Of processor time, in the last pass."""
        self.obstacle: str | None = None
        """Why some files could not be taken in the last pass, though the others were."""
        self._path = path
        self._intake = intake
        self._checker = checker
        self._periods = periods
        self._seen: dict[Path, _WatchedFile] = {}
        self._kept = ReceivedFiles(path, periods.unfinished)
        self._device: int | None = None

    def poll(
        self, *, subfolders: bool = False, left_alone: Collection[Path] = (), is_paused: Callable[[], bool] = bool
    ) -> bool:
        """Lists the folder and takes its finished files, urgent first. True if some are left for the next poll."""
        self._check_mounted()
        self._kept.recheck()
        started, errors = time.thread_time(), list[OSError]()
        claimed = layout.claimed(self._path, errors.append)
        waiting = layout.waiting(self._path, subfolders=subfolders, left_alone=left_alone, on_error=errors.append)
        self._seen = {file.path: self._track(file) for file in (*claimed, *waiting)}
        self.listing_seconds = time.thread_time() - started
        seen = sorted(self._seen.values(), key=lambda one: (not one.file.is_urgent, one.file.modified))
        self.longest_wait = time.monotonic() - min((one.first_seen for one in seen), default=time.monotonic())
        # Until the longest quiet period ends, a file that will not move is taken to be locked by its writer.
        errors += [one.error for one in seen if one.error and one.quiet >= self._periods.unfinished]
        self.obstacle = f"a subfolder or file: {errors[0].strerror}" if errors else None
        if not seen or is_paused():  # asked only now, so that an empty folder costs no query
            return False

        ends_at = time.monotonic() + _SECONDS_PER_POLL
        for one in seen:
            try:
                if time.monotonic() >= one.retry_at and self._is_finished(one):
                    self._take(one)
            except OSError as error:
                one.error, one.retry_at = error, time.monotonic() + min(one.quiet, _LONGEST_RETRY_SECONDS)
            if time.monotonic() > ends_at:
                return True
        return False

    def fetch_set_aside(self, submission_ids: Sequence[str]) -> None:
        """Takes these cases' files from SET_ASIDE after all, for as long as a poll lasts."""
        ends_at = time.monotonic() + _SECONDS_PER_POLL
        if submission_ids:
            self._check_mounted()
            in_time = takewhile(lambda _: time.monotonic() < ends_at, submission_ids)
            set_aside.fetch(self._path, self._intake, self.site, in_time)

    def _check_mounted(self) -> None:
        """Raises if the share seems unmounted, which leaves an empty folder on another device."""
        device = self._path.stat().st_dev
        if self._device is None:
            for name in (layout.CLAIMS, layout.URGENT):
                (self._path / name).mkdir(exist_ok=True)
        elif device != self._device and not (self._path / layout.CLAIMS).exists():
            raise OSError(errno.ENODEV, "the share seems to be unmounted")
        self._device = device

    def _track(self, file: InboxFile) -> _WatchedFile:
        if (before := self._seen.get(file.path)) is None:
            return _WatchedFile(file)
        return before if before.file == file else _WatchedFile(file, before.first_seen)

    def _is_finished(self, one: _WatchedFile) -> bool:
        if one.look is None and one.quiet >= self._periods.ended:
            try:
                one.look = self._checker.look(one.file.path)
            except OSError:  # another watcher has it, or its writer has it locked
                return one.quiet >= self._periods.unfinished
        return one.look is not None and one.quiet >= self._periods.seconds_for(one.look)

    def _take(self, one: _WatchedFile) -> None:
        if not one.file.claim:
            if (claimed := layout.claim(self._path, one.file)) is None:
                return
            self._seen[claimed.path] = self._seen.pop(one.file.path)
            one.file = claimed
        file = one.file
        arrival = Arrival(
            self.site, Channel.FOLDER, file.path.name, file.claim or "", urgent=file.is_urgent, folder=file.folder
        )
        if not layout.is_unchanged(file):  # the scanner has reused the name, and the next pass looks afresh
            return
        try:
            receipt = self._intake.receive_file(arrival, file.path)
        except Unreadable as error:
            if file.path.exists():
                self._set_aside(file, "unreadable", f"it cannot be read: {error}")
            return
        if receipt.refusal:
            self._set_aside(file, receipt.refusal, receipt.refusal.in_words)
        else:
            self._kept.add(file, one.still_since)

    def _set_aside(self, file: InboxFile, reason: str, in_words: str) -> None:
        set_aside.move(self._path, file, in_words)
        metrics.SET_ASIDE.labels(self.site, reason).inc()
        log.warning("file_set_aside", site=self.site, reason=str(reason))
