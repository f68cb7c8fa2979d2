"""Blocking access to every site's archive, for stages."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from threading import Lock
from typing import BinaryIO, TypeVar

import structlog
from anyio.from_thread import BlockingPortal, start_blocking_portal

from awbflow.archive.circuit_breaker import Call
from awbflow.archive.connection import ArchiveConnection
from awbflow.archive.errors import ArchiveError
from awbflow.archive.tokens import Token, token_of
from awbflow.domain.archive import Entry
from awbflow.domain.ids import now
from awbflow.domain.screening import Unchecked
from awbflow.domain.sites import Site
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics

log = structlog.get_logger()
T = TypeVar("T")


class ArchivePool:
    """One connection for each site, for use outside transactions. Each call takes the site and token as they are."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._links: dict[str, ArchiveConnection] = {}
        self._warned_of: dict[str, Token] = {}
        self._ending = ExitStack()
        self._started: BlockingPortal | None = None
        self._starting = Lock()

    def metadata(self, site: Site, awb: str) -> list[Entry]:
        """Lists a shipment's documents. Empty only if the archive said that it has none, or else it raises."""
        with _counted(site, Call.METADATA):
            return self._with_link(site, lambda link: link.ask(Call.METADATA, awb))

    @contextmanager
    def download(self, site: Site, awb: str, into: BinaryIO) -> Iterator[None]:
        """Downloads a ZIP file for the block to open. An ArchiveError from the block counts as the download's."""
        with _counted(site, Call.DOWNLOAD):
            self._with_link(site, lambda link: link.ask(Call.DOWNLOAD, awb, into))
            try:
                yield
            except ArchiveError as trouble:
                log.warning("archive_failed", site=site.name, awb=awb, reason=trouble.cause.value, why=str(trouble))
                if trouble.cause.is_archive_fault:
                    self._portal.call(self._links[site.name].note_bad_download, awb)
                raise

    def is_available(self, site: Site, awb: str) -> bool:
        """Whether asking about this shipment is now expected to succeed. It never waits for the archive."""
        try:
            return self._with_link(site, lambda link: link.is_available(awb))
        except ArchiveError:
            return False

    def check_token(self, site: Site) -> None:
        """Checks when the token expires, so that the warning comes on a quiet day too."""
        with suppress(ArchiveError):
            self._token(site)

    def close(self) -> None:
        """Closes the connections, and cancels the calls that are under way."""
        with self._ending:
            while self._links:
                self._portal.call(self._links.popitem()[1].close)
            if self._started:
                self._started.call(self._started.stop, True)

    @property
    def _portal(self) -> BlockingPortal:
        """The event loop, started at first use: one that is never closed would keep the process from ending."""
        with self._starting:
            self._started = self._started or self._ending.enter_context(start_blocking_portal(name="archive"))
            return self._started

    def _with_link(self, site: Site, use: Callable[[ArchiveConnection], Awaitable[T]]) -> T:
        token = self._token(site)

        async def task() -> T:
            assert site.archive
            link = former = self._links.get(site.name)
            if link is None or link.archive != site.archive:
                link = self._links[site.name] = ArchiveConnection(site.name, site.archive, token, self._settings)
                if former:
                    await former.close()
            link.use(token)
            return await use(link)

        return self._portal.call(task)

    def _token(self, site: Site) -> Token:
        gauge, left = metrics.ARCHIVE_TOKEN_LEFT.labels(site.name), math.inf
        try:
            if not (site.archive and site.archive.enabled):
                raise ArchiveError(Unchecked.ARCHIVE_OFF, "It is switched off: see awbflow archive enable.")
            left = 0
            token = token_of(site)
            left = max((token.expires_at - now()).total_seconds(), 0) if token.expires_at else math.inf
        finally:
            gauge.set(left)
        notice = timedelta(hours=self._settings.archive_token_warning_hours)
        if token.is_expiring(notice) and self._warned_of.get(site.name) != token:
            self._warned_of[site.name] = token
            log.warning("archive_token_expiring", site=site.name, seconds_left=round(left))
        token.check()
        return token


@contextmanager
def _counted(site: Site, call: Call) -> Iterator[None]:
    try:
        yield
    except ArchiveError as trouble:
        metrics.ARCHIVE_CALLS.labels(site.name, call, trouble.cause).inc()
        raise
    metrics.ARCHIVE_CALLS.labels(site.name, call, "ok").inc()
