"""Polls every site's hot folder, each on a thread of its own, so that a flood or a hung share holds up no other.

Folders are listed, and no file events are asked for: network shares raise none, and a quiet inbox is cheap to list.
"""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event

import structlog

from awbflow.actions.folder_faults import HOT_FOLDER, FolderFault, Reporter
from awbflow.db.database import Database
from awbflow.decisions import case_retries
from awbflow.domain.errors import Unavailable
from awbflow.domain.sites import FolderChannel
from awbflow.domain.targets import OUTPUT_FOLDERS
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.infra.telemetry.logs import describe
from awbflow.operations.intake import Intake, SiteDisabled
from awbflow.queue import pauses
from awbflow.sites import store as sites
from awbflow.worker.background import BackgroundTasks
from awbflow.worker.stage import Stage
from awbflow_ingress.hot_folder.completeness import CompletenessChecker
from awbflow_ingress.hot_folder.inbox import Inbox, QuietPeriods

log = structlog.get_logger()
_SHORTEST_REST, _LONGEST_REST, _REST_AFTER_TROUBLE = 0.5, 30, 2
_REST_PER_CPU_SECOND = 20  # a vast tree of folders takes no more than a twentieth of a core
_HUNG_AFTER = 120
_SECONDS_TO_RESOLVE = 2
_CONTESTED = "another site has the same folder"


def stage(settings: Settings, periods: QuietPeriods | None = None) -> Stage:
    watcher = Watcher(settings, periods or QuietPeriods(settings.inbox_patience_seconds))
    return Stage("inbox", tick=watcher.follow_sites, close=watcher.close)


class _Poller:
    def __init__(self, database: Database, inbox: Inbox, channel: FolderChannel, left_alone: Collection[Path]) -> None:
        self._database = database
        self.inbox = inbox
        self.channel = channel
        self.left_alone = left_alone
        self.stop = Event()
        self.retries: Sequence[str] = ()
        """The cases whose files are to be fetched from SET_ASIDE."""
        self._trouble: str | None = None
        self._visited_at = time.monotonic()

    @property
    def trouble(self) -> str | None:
        return self._trouble or ("it does not answer" if time.monotonic() - self._visited_at > _HUNG_AFTER else None)

    def run(self, errands: BackgroundTasks) -> None:
        while not self.stop.wait(self._poll(errands)):
            self._visited_at = time.monotonic()

    def _poll(self, errands: BackgroundTasks) -> float:
        """Polls once, and returns the seconds to wait before the next."""
        try:
            with self._database.reading() as db:
                if pauses.is_paused(db, "inbox"):  # before a file is claimed
                    return _REST_AFTER_TROUBLE
            retries, self.retries = self.retries, ()
            self.inbox.fetch_set_aside(retries)
            has_more = self.inbox.poll(subfolders=self.channel.subfolders, left_alone=self.left_alone)
            self._log_trouble(self.inbox.obstacle)
            rest = self.inbox.listing_seconds * _REST_PER_CPU_SECOND
            return 0 if has_more else min(max(rest, _SHORTEST_REST), _LONGEST_REST)
        except SiteDisabled:
            pass
        except Unavailable as outage:
            errands.report_outage(outage)
        except Exception as error:  # noqa: BLE001
            self._log_trouble(getattr(error, "strerror", None) or describe(error))
        return _REST_AFTER_TROUBLE

    def _log_trouble(self, trouble: str | None) -> None:
        if trouble and trouble != self._trouble:
            log.error("inbox_unreachable", site=self.inbox.site, cause=trouble)
        elif self._trouble and not trouble:
            log.info("inbox_back", site=self.inbox.site)
        self._trouble = trouble


class Watcher:
    def __init__(self, settings: Settings, periods: QuietPeriods) -> None:
        self._limits = settings.limits
        self._periods = periods
        self._checker = CompletenessChecker(settings.limits)
        self._errands = BackgroundTasks("inbox")
        self._watches: dict[tuple[str, Path], _Poller] = {}
        self._real: dict[Path, Path] = {}
        """Each folder without its links, since one folder can be spelt in many ways."""
        self._contested: set[str] = set()
        self._reporter = Reporter()

    def follow_sites(self, ports: Ports) -> None:
        """Starts and stops pollers to match the sites' settings, and reports folders that have trouble."""
        with ports.database.reading() as db:
            every, retries = sites.every(db), case_retries.set_aside(db)
        channels = {(site.name, ports.home / one.path): one for site in every for one in site.hot_folders}
        outputs = {
            ports.home / target.path / name
            for site in every
            for target in site.folder_targets.values()
            for name in OUTPUT_FOLDERS
        }
        has_subfolders = any(channel.subfolders for channel in channels.values())
        self._resolve({path for _, path in channels} | (outputs if has_subfolders else set()))
        owners = Counter(self._real[path] for _, path in channels)
        contested = {site for site, path in channels if owners[self._real[path]] > 1}  # whose a file is cannot be told
        wanted = {site.name for site in every if site.enabled} - contested

        for key in [key for key in self._watches if key not in channels or key[0] not in wanted]:
            self._watches.pop(key).stop.set()
            for gauge in (metrics.INBOX_MISSING, metrics.INBOX_WAIT):
                gauge.labels(key[0]).set(0)
        for site in contested ^ self._contested:
            metrics.INBOX_MISSING.labels(site).set(site in contested)
            if site in contested:
                log.error("inbox_unreachable", site=site, cause=_CONTESTED)
        self._contested = contested

        for (site, path), channel in channels.items():
            if ports.database.is_sqlite and channel.path == path.name and site in wanted:
                with suppress(OSError):  # the embedded form's own is no share, so someone has only deleted it
                    path.mkdir(exist_ok=True)
            real = self._real[path]
            ours = [*owners, *(self._real[one] for one in outputs if channel.subfolders)]
            inside = {path / other.relative_to(real) for other in ours if other.parts[: len(real.parts)] == real.parts}
            if watch := self._watches.get((site, path)):
                watch.channel, watch.left_alone = channel, inside
                watch.retries = [case for owner, case in retries if owner == site]
                metrics.INBOX_MISSING.labels(site).set(bool(watch.trouble))
                metrics.INBOX_WAIT.labels(site).set(watch.inbox.longest_wait)
            elif site in wanted:
                inbox = Inbox(site, path, Intake(ports, self._limits), self._checker, self._periods)
                self._watches[site, path] = watch = _Poller(ports.database, inbox, channel, inside)
                self._errands.start(watch, partial(watch.run, self._errands))
        causes = {site: watch.trouble for (site, _), watch in self._watches.items()}
        for site, cause in (causes | dict.fromkeys(contested, _CONTESTED)).items():  # for awbflow status
            self._reporter.report(ports.database, site, HOT_FOLDER, FolderFault(cause) if cause else None)

    def close(self) -> None:
        for watch in self._watches.values():
            watch.stop.set()
        self._errands.wait()
        self._checker.close()

    def _resolve(self, paths: set[Path]) -> None:
        """Resolves new folders' links. One on a hung share goes by its own spelling until it answers."""

        def resolve(path: Path) -> None:
            self._real[path] = path.resolve()

        errands = BackgroundTasks("inbox")
        for path in paths - set(self._real):
            self._real[path] = path
            errands.start(path, partial(resolve, path))
        errands.wait(_SECONDS_TO_RESOLVE)
