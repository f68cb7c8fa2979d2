"""Visits every site's hot folder, each on a thread of its own, so that a flood or a hung share holds up no other.

Folders are listed, and no file events are asked for: network shares raise none, and a quiet inbox is cheap to list.
"""

import time
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from threading import Event, Thread

import structlog

from awbflow.db import sites
from awbflow.domain.errors import Unavailable
from awbflow.domain.sites import FolderChannel
from awbflow.ports import Ports
from awbflow.settings import Settings
from awbflow.telemetry import metrics
from awbflow.telemetry.logs import describe
from awbflow.worker.stage import Stage
from awbflow_ingress.hot_folder.inbox import Inbox, Patience
from awbflow_ingress.hot_folder.wholeness import Looker
from awbflow_ingress.intake import Intake, SiteDisabled

log = structlog.get_logger()
_SHORTEST_REST, _LONGEST_REST, _REST_AFTER_TROUBLE = 0.5, 30, 2
_REST_PER_CPU_SECOND = 20  # a vast tree of folders takes no more than a twentieth of a core
_HUNG_AFTER = 120
_SECONDS_TO_STOP = 10


def stage(settings: Settings, patience: Patience | None = None) -> Stage:
    watcher = Watcher(settings, patience or Patience(settings.inbox_patience_seconds))
    return Stage("inbox", tick=watcher.follow_sites, close=watcher.close)


class _Watch:
    def __init__(self, inbox: Inbox, channel: FolderChannel, other_inboxes: Collection[Path]) -> None:
        self.inbox = inbox
        self.channel = channel
        self.other_inboxes = other_inboxes
        self.stop = Event()
        self._is_failing = False
        self._visited_at = time.monotonic()
        self.thread = Thread(target=self._run, name=f"inbox-{inbox.site}", daemon=True)  # a hung one can't be joined
        self.thread.start()

    @property
    def is_unreachable(self) -> bool:
        return self._is_failing or time.monotonic() - self._visited_at > _HUNG_AFTER

    def _run(self) -> None:
        while not self.stop.wait(self._visit()):
            self._visited_at = time.monotonic()

    def _visit(self) -> float:
        """Returns the seconds to rest."""
        site = self.inbox.site
        try:
            has_more = self.inbox.visit(subfolders=self.channel.subfolders, other_inboxes=self.other_inboxes)
        except SiteDisabled:
            return _REST_AFTER_TROUBLE
        except Unavailable as outage:
            metrics.OUTAGE_WAITS.labels("inbox").inc()
            log.warning("waiting_for_dependency", stage="inbox", site=site, cause=str(outage))
            return _REST_AFTER_TROUBLE
        except Exception as error:  # noqa: BLE001
            if not self._is_failing:
                cause = error.strerror if isinstance(error, OSError) else describe(error)
                log.error("inbox_unreachable", site=site, cause=cause)
            self._is_failing = True
            return _REST_AFTER_TROUBLE
        if self._is_failing:
            log.info("inbox_back", site=site)
        self._is_failing = False
        rest = self.inbox.listing_seconds * _REST_PER_CPU_SECOND
        return 0 if has_more else min(max(rest, _SHORTEST_REST), _LONGEST_REST)


class Watcher:
    def __init__(self, settings: Settings, patience: Patience) -> None:
        self._limits = settings.limits
        self._patience = patience
        self._looker = Looker(settings.limits)
        self._watches: dict[tuple[str, Path], _Watch] = {}

    def follow_sites(self, ports: Ports) -> bool:
        with ports.database.reading() as db:
            every = sites.every(db)
        channels = {
            (site.name, ports.home / channel.path): channel
            for site in every
            for channel in site.channels.values()
            if isinstance(channel, FolderChannel)
        }
        inboxes, enabled = Counter(path for _, path in channels), {site.name for site in every if site.enabled}
        for site, path in [key for key in channels if inboxes[key[1]] > 1]:  # whose a file is cannot be told
            del channels[site, path]
            metrics.INBOX_MISSING.labels(site).set(1)
        for key in [key for key in self._watches if key not in channels or key[0] not in enabled]:
            self._watches.pop(key).stop.set()
            for gauge in (metrics.INBOX_MISSING, metrics.INBOX_WAIT):
                gauge.labels(key[0]).set(0)
        for (site, path), channel in channels.items():
            if watch := self._watches.get((site, path)):
                watch.channel, watch.other_inboxes = channel, inboxes
                metrics.INBOX_MISSING.labels(site).set(watch.is_unreachable)
                metrics.INBOX_WAIT.labels(site).set(watch.inbox.longest_wait)
            elif site in enabled:
                inbox = Inbox(site, path, Intake(ports, self._limits), self._looker, self._patience)
                self._watches[site, path] = _Watch(inbox, channel, inboxes)
        return False

    def close(self) -> None:
        for watch in self._watches.values():
            watch.stop.set()
        ends_at = time.monotonic() + _SECONDS_TO_STOP
        for watch in self._watches.values():
            watch.thread.join(max(0, ends_at - time.monotonic()))
        self._looker.close()
