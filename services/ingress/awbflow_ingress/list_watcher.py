"""Polls each site's watched list file, and imports it when it changes.

A file is judged by its content, because shares misreport times, and only once it is the same on two looks, because it
may be half written. Every replica looks, and the first to commit a verdict wins. A file that has been judged, and whose
size and times stay the same, is read only now and then.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path
from typing import BinaryIO

import structlog

from awbflow.audit import store as audit
from awbflow.domain.channels import Channel
from awbflow.domain.errors import Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.ids import derived_id, now
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.domain.shipment_list import ListSource, Way
from awbflow.domain.sites import Site
from awbflow.domain.topology import STAGE_OF_CHANNEL
from awbflow.infra.disk import scratch_file, sha256_of
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.lists import list_import, list_watches, refusals, store as lists
from awbflow.lists.list_watches import Watch
from awbflow.lists.parse import opened
from awbflow.lists.parse.reader import TOO_LARGE, unusable
from awbflow.lists.parse.report import MAX_BYTES, ParseReport
from awbflow.lists.refusals import Refusal
from awbflow.lists.store import ListChange
from awbflow.sites import store as sites
from awbflow.worker.background import BackgroundTasks, share_of_tick
from awbflow.worker.stage import Stage

log = structlog.get_logger()

_SECONDS_BETWEEN_HURRIED_LOOKS = 1
_HUNG_AFTER = 300
_LOOKS_A_READING = 12
_CAUSES = _REMOVES_MOST, _UNUSABLE = "removes_most", "unusable"


def stage(settings: Settings) -> Stage:
    watcher = ListWatcher(settings.limits, settings.list_poll_seconds)
    return Stage("list", tick=watcher.tick, tick_seconds=min(1, settings.list_poll_seconds), close=watcher.polls.wait)


@dataclass(frozen=True)
class _FileState:
    fingerprint: str = ""
    """Of the content, and of all else that decides what is made of it."""
    unreachable: str | None = None


@dataclass(frozen=True)
class _WatchedFile:
    ports: Ports
    limits: Limits
    site: Site
    watch: Watch

    def import_now(self, by: str | None = None, *, is_asked: bool) -> ListChange | Refusal | None:
        with self.snapshot() as (look, copy):
            with self.ports.database.reading() as db:
                last = lists.latest(db, self.site.name)
            if last and not is_asked and look.fingerprint == self.watch.judged and not self.watch.trouble:
                return ListChange(last.version, last.numbers, warnings=last.warnings)
            if last and not look.unreachable and look.fingerprint != self.watch.judged:
                time.sleep(_SECONDS_BETWEEN_HURRIED_LOOKS)
                with self.snapshot() as (second, _):
                    if second != look:
                        cause = unusable(base_name(self.watch.path), "it is still being written")
                        look = _FileState(unreachable=str(cause))
            return self.import_or_refuse(look, copy, by, is_asked=is_asked)

    def import_or_refuse(
        self, look: _FileState, copy: BinaryIO, by: str | None = None, *, is_asked: bool = False
    ) -> ListChange | Refusal | None:
        """Parses the copy, and commits it as the list or records its refusal. None if another replica came first."""
        source = ListSource(Way.WATCH, name := base_name(self.watch.path))
        content: ParseReport | str
        try:
            content = look.unreachable or list_import.parse(copy, name, self.watch.layout, self.site, self.limits)
        except Refused as cause:
            content = str(cause)
        with self.ports.database.transaction() as db:
            if not list_watches.claim(db, self.watch):
                return None
            if by:
                audit.record(db, self.site.name, by, "list.reloaded")
            verdict: ListChange | Refusal
            if isinstance(content, str):
                verdict = refusals.record(db, self.site.name, source, content)
            else:
                newer = None if is_asked else list_import.newer_in_force(db, self.site.name, content.file)
                verdict = newer or list_import.take_watched(db, self.site, self.watch, content, source)
            if look.unreachable:
                list_watches.set_state(db, self.site.name, unreachable=look.unreachable)
            else:
                trouble = verdict.why if isinstance(verdict, Refusal) else None
                list_watches.set_state(db, self.site.name, judged=look.fingerprint, trouble=trouble, unreachable=None)
        return verdict

    @contextmanager
    def snapshot(self) -> Iterator[tuple[_FileState, BinaryIO]]:
        """Copies the watched file and fingerprints the copy, so that what is parsed is what was looked at."""
        with scratch_file() as copy:
            try:
                _copy(self.ports.home / self.watch.path, copy)
                formats = (*self.site.list_formats, *["found"] * self.site.finds_formats)
                look = _FileState(derived_id(sha256_of(copy), formats, self.site.zone))
            except Refused as cause:
                look = _FileState(unreachable=str(cause))
            yield look, copy


class ListWatcher:
    def __init__(self, limits: Limits, look_seconds: float) -> None:
        self._limits = limits
        self._look_seconds = look_seconds
        self.polls = BackgroundTasks("list")
        self._visited_at: dict[str, float] = {}
        self._looks: dict[str, _FileState] = {}
        self._reported: dict[str, _FileState] = {}
        self._settled: dict[str, tuple[object, float]] = {}
        """How things stood when each site's file was last found unchanged, and until when that is trusted."""
        self._known: set[str] = set()

    def tick(self, ports: Ports) -> None:
        with ports.database.reading() as db:
            watches, every, versions = list_watches.every(db), sites.every(db), lists.sizes_and_times(db)
        room = share_of_tick(len(watches), self._look_seconds)
        for site in every:
            (numbers, imported_at), watch = versions.get(site.name, (0, None)), watches.get(site.name)
            metrics.LIST_NUMBERS.labels(site.name).set(numbers)
            if site.name not in self._known:  # from zero, or the first refusal or file would show as no increase
                self._known.add(site.name)
                for cause in _CAUSES:
                    metrics.LIST_REFUSALS.labels(site.name, cause)
                for channel in Channel.HTTP, *STAGE_OF_CHANNEL:
                    metrics.RECEIVED.labels(site.name, channel)
            if imported_at:
                metrics.LIST_AGE.labels(site.name).set((now() - imported_at).total_seconds())
            is_busy = self.polls.is_running(site.name)
            seconds = time.monotonic() - self._visited_at.get(site.name, -inf)
            is_out_of_reach = site.name in self._reported or (is_busy and seconds > _HUNG_AFTER)
            is_refused = bool(watch and (watch.trouble or watch.unreachable or is_out_of_reach))
            metrics.LIST_FILE_REFUSED.labels(site.name).set(is_refused)
            if watch and not is_busy and (watch.is_asked or (room > 0 and seconds >= self._look_seconds)):
                room, self._visited_at[site.name] = room - 1, time.monotonic()
                self.polls.start(site.name, partial(self._poll, ports, site, watch))

    def _poll(self, ports: Ports, site: Site, watch: Watch) -> None:
        file = _WatchedFile(ports, self._limits, site, watch)
        if watch.is_asked:
            report(site.name, file.import_now(is_asked=True))
            return
        state = site, watch, _size_and_times(ports.home / watch.path)
        settled, until = self._settled.get(site.name, (None, 0))
        if state == settled and time.monotonic() < until:
            return
        self._settled.pop(site.name, None)
        with file.snapshot() as (look, copy):
            before, self._looks[site.name] = self._looks.get(site.name), look
            if not look.unreachable:
                self._reported.pop(site.name, None)
            # A refused file that went and came back is judged again, so that it can be confirmed again.
            if look.fingerprint == watch.judged and not (watch.unreachable and watch.trouble):
                self._settled[site.name] = state, time.monotonic() + _LOOKS_A_READING * self._look_seconds
                if watch.unreachable:
                    with ports.database.transaction() as db:
                        list_watches.set_state(db, site.name, unreachable=None)
            # A replica that lacks the share says so once, and does not take turns with those that have it.
            elif look == before and look != self._reported.get(site.name):
                if look.unreachable is None or look.unreachable != watch.unreachable:
                    report(site.name, file.import_or_refuse(look, copy))
                if look.unreachable:
                    self._reported[site.name] = look


def reload(
    ports: Ports, limits: Limits, name: str, by: str | None = None, *, is_asked: bool = True
) -> ListChange | Refusal:
    """Read the watched file at once. Unless somebody has asked for that, a file that has not changed is left alone."""
    while True:
        with ports.database.reading() as db:
            site, watch = sites.get(db, name), list_watches.get(db, name)
        if not watch:
            raise Refused(f"Site {name} watches no list: see awbflow awbs watch.")
        if verdict := _WatchedFile(ports, limits, site, watch).import_now(by, is_asked=is_asked):
            return verdict


def report(site: str, verdict: ListChange | Refusal | None) -> None:
    """Logs and counts a list's import or refusal, without the words of a refusal or warning, which quote the file."""
    if isinstance(verdict, Refusal):
        cause = _REMOVES_MOST if verdict.confirm_id else _UNUSABLE
        metrics.LIST_REFUSALS.labels(site, cause).inc()
        log.warning("list_refused", site=site, cause=cause, way=verdict.source.way, confirm_id=verdict.confirm_id)
    elif verdict:
        log.info("list_replaced", site=site, **{**vars(verdict), "warnings": len(verdict.warnings)})


def _size_and_times(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError, ValueError):  # reading it then tells why
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _copy(path: Path, copy: BinaryIO) -> None:
    with opened(path, only_plain=True) as content:
        while chunk := content.read(MEGABYTE):
            copy.write(chunk)
            if copy.tell() > MAX_BYTES:
                raise unusable(path.name, TOO_LARGE)
