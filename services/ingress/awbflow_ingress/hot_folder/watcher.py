"""Polls every site's hot folder, so that a flood or a hung share holds up no other.

Folders are listed, and no file events are asked for: network shares raise none, and a quiet inbox is cheap to list.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import structlog

from awbflow.actions.folder_faults import HOT_FOLDER, FolderFault, Reporter
from awbflow.db.database import Database
from awbflow.decisions import case_retries
from awbflow.domain.errors import Unavailable
from awbflow.domain.sites import FolderChannel, Site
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
from awbflow.worker.unavailable import report_outage
from awbflow_ingress.hot_folder.completeness import CompletenessChecker
from awbflow_ingress.hot_folder.inbox import Inbox, QuietPeriods
from awbflow_ingress.hot_folder.poll_pool import PollPool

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
        self.retries: Sequence[str] = ()
        """The cases whose files are to be fetched from SET_ASIDE."""
        self._trouble: str | None = None
        self._visited_at = time.monotonic()

    @property
    def trouble(self) -> str | None:
        return self._trouble or ("it does not answer" if time.monotonic() - self._visited_at > _HUNG_AFTER else None)

    def poll(self) -> float:
        """Polls once, and returns the seconds to wait before the next."""
        try:
            retries, self.retries = self.retries, ()
            self.inbox.fetch_set_aside(retries)
            has_more = self.inbox.poll(
                subfolders=self.channel.subfolders, left_alone=self.left_alone, is_paused=self._is_paused
            )
            self._log_trouble(self.inbox.obstacle)
            rest = self.inbox.listing_seconds * _REST_PER_CPU_SECOND
            return 0 if has_more else min(max(rest, _SHORTEST_REST), _LONGEST_REST)
        except SiteDisabled:
            pass
        except Unavailable as outage:
            report_outage("inbox", outage)
        except Exception as error:  # noqa: BLE001
            self._log_trouble(getattr(error, "strerror", None) or describe(error))
        finally:
            self._visited_at = time.monotonic()
        return _REST_AFTER_TROUBLE

    def _is_paused(self) -> bool:
        with self._database.reading() as db:
            return pauses.is_paused(db, "inbox")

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
        self._pool = PollPool("inbox")
        self._followed: tuple[list[Site], dict[Path, Path]] = [], {}
        """The sites and the resolved folders that the pollers were last matched to."""
        self._watches: dict[tuple[str, Path], _Poller] = {}
        self._real: dict[Path, Path] = {}
        """Each folder without its links, since one folder can be spelt in many ways."""
        self._contested: set[str] = set()
        self._reporter = Reporter()

    def follow_sites(self, ports: Ports) -> None:
        """Starts and stops pollers to match the sites' settings, and reports folders that have trouble."""
        with ports.database.reading() as db:
            every, retries = sites.every(db), case_retries.set_aside(db)
        if (every, self._real) != self._followed:
            self._match_pollers(ports, every)
        for (site, path), watch in self._watches.items():
            if ports.database.is_sqlite and watch.channel.path == path.name:
                with suppress(OSError):  # the embedded form's own is no share, so someone has only deleted it
                    path.mkdir(exist_ok=True)
            watch.retries = [case for owner, case in retries if owner == site]
            metrics.INBOX_MISSING.labels(site).set(bool(watch.trouble))
            metrics.INBOX_WAIT.labels(site).set(watch.inbox.longest_wait)
        self._pool.follow({watch.poll for watch in self._watches.values()})
        causes = {site: watch.trouble for (site, _), watch in self._watches.items()}
        for site, cause in (causes | dict.fromkeys(self._contested, _CONTESTED)).items():  # for awbflow status
            self._reporter.report(ports.database, site, HOT_FOLDER, FolderFault(cause) if cause else None)

    def close(self) -> None:
        self._pool.close()
        self._checker.close()

    def _match_pollers(self, ports: Ports, every: list[Site]) -> None:
        channels = {(site.name, ports.home / one.path): one for site in every for one in site.hot_folders}
        outputs = {
            ports.home / target.path / name
            for site in every
            for target in site.folder_targets.values()
            for name in OUTPUT_FOLDERS
        }
        has_subfolders = any(channel.subfolders for channel in channels.values())
        self._resolve({path for _, path in channels} | (outputs if has_subfolders else set()))
        real = dict(self._real)
        owners = Counter(real[path] for _, path in channels)
        contested = {site for site, path in channels if owners[real[path]] > 1}  # whose a file is cannot be told
        wanted = {site.name for site in every if site.enabled} - contested

        for key in [key for key in self._watches if key not in channels or key[0] not in wanted]:
            del self._watches[key]
            for gauge in (metrics.INBOX_MISSING, metrics.INBOX_WAIT):
                gauge.labels(key[0]).set(0)
        for site in contested ^ self._contested:
            metrics.INBOX_MISSING.labels(site).set(site in contested)
            if site in contested:
                log.error("inbox_unreachable", site=site, cause=_CONTESTED)
        self._contested = contested

        ours_within = defaultdict[Path, list[Path]](list)
        for one in {*owners, *(real[path] for path in outputs if has_subfolders)}:
            for parent in one.parents:
                ours_within[parent].append(one)
        for (site, path), channel in channels.items():
            inside = {path / one.relative_to(real[path]) for one in ours_within[real[path]]}
            if watch := self._watches.get((site, path)):
                watch.channel, watch.left_alone = channel, inside
            elif site in wanted:
                inbox = Inbox(site, path, Intake(ports, self._limits), self._checker, self._periods)
                self._watches[site, path] = _Poller(ports.database, inbox, channel, inside)
        self._followed = every, real

    def _resolve(self, paths: set[Path]) -> None:
        """Resolves new folders' links. One on a hung share goes by its own spelling until it answers."""

        def resolve(path: Path) -> None:
            self._real[path] = path.resolve()

        errands = BackgroundTasks("inbox")
        for path in paths - set(self._real):
            self._real[path] = path
            errands.start(path, partial(resolve, path))
        errands.wait(_SECONDS_TO_RESOLVE)
