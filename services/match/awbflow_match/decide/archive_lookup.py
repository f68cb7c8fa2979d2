"""Asks the archive about unlisted numbers, outside any transaction, and asks again when it is back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from time import monotonic

from awbflow.archive.errors import ArchiveError
from awbflow.archive.pool import ArchivePool
from awbflow.domain.archive import Answer, ArchiveAnswer
from awbflow.domain.ids import now
from awbflow.domain.screening import Unchecked
from awbflow.domain.sites import Site
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.sites import store as sites
from awbflow.worker.async_calls import AsyncCalls
from awbflow_match.decide import archive_answers

_CASES_PER_TICK = 200
_PRUNE_SECONDS = 600
_SECONDS_PER_FILE = 30


class ArchiveLookup:
    def __init__(self, settings: Settings) -> None:
        self._archives = ArchivePool(settings)
        self._calls: AsyncCalls[list[ArchiveAnswer]] = AsyncCalls("asking")
        self._prune_at = 0.0

    def ask(
        self, ports: Ports, site: Site, awbs: Sequence[str], earlier: Sequence[ArchiveAnswer] = ()
    ) -> list[ArchiveAnswer]:
        """The archive's answers, or cached ones. Raises RetryLater rather than wait for a slow archive."""
        return self._calls.result((site.name, site.archive, *awbs), partial(self._answers, ports, site, awbs, earlier))

    def _answers(
        self, ports: Ports, site: Site, awbs: Sequence[str], earlier: Sequence[ArchiveAnswer]
    ) -> list[ArchiveAnswer]:
        """Asks until a file's time is up, first about what has no earlier answer. So each round gets further."""
        assert site.archive
        answers = {one.value: one for one in earlier if one.answer is not Answer.UNKNOWN}
        until = monotonic() + _SECONDS_PER_FILE
        for awb in sorted(awbs, key=answers.__contains__):
            answers[awb] = self._answer(ports, site, awb)
            if monotonic() >= until:
                break
        unasked = ArchiveAnswer("", Answer.UNKNOWN, site.archive.company, now(), Unchecked.TIME_LIMIT)
        return [answers.get(awb) or replace(unasked, value=awb) for awb in awbs]

    def _answer(self, ports: Ports, site: Site, awb: str) -> ArchiveAnswer:
        assert site.archive
        with ports.database.reading() as db:
            if site.archive.enabled and (recent := archive_answers.cached(db, site.name, site.archive, awb)):
                return recent
        try:
            documents = self._archives.metadata(site, awb)
        except ArchiveError as trouble:
            return ArchiveAnswer(awb, Answer.UNKNOWN, site.archive.company, now(), trouble.cause)
        said = ArchiveAnswer(awb, Answer.NO, site.archive.company, now())
        if documents:
            last = max((one.archived_at for one in documents if one.archived_at), default=None)
            said = site.archive.yes(awb, last, now())
        with ports.database.transaction() as db:
            archive_answers.store(db, site.name, site.archive, said)
        return said

    def tick(self, ports: Ports) -> None:
        """Has waiting cases decided again once the archive is back, and prunes expired answers."""
        with ports.database.reading() as db:
            asking = list(filter(asks_archive, every := sites.every(db)))
            names = archive_answers.sites_waiting(db) if asking else set()
            waiting = [
                (site, archive_answers.awaited(db, site.name, _CASES_PER_TICK)) for site in asking if site.name in names
            ]
        for site in every:
            self._archives.check_token(site)
        for site, awbs in waiting:
            if back := [awb for awb in awbs if self._archives.is_available(site, awb)]:
                _ask_again(ports, site, back)
        if asking and monotonic() >= self._prune_at:
            with ports.database.transaction() as db:
                archive_answers.prune(db)
            self._prune_at = monotonic() + _PRUNE_SECONDS

    def close(self) -> None:
        self._calls.close(self._archives.close)


def asks_archive(site: Site) -> bool:
    return site.archive is not None and site.archive.matches_unlisted


def ask_all_again(ports: Ports) -> None:
    """Has every waiting case decided again at once, for a run that may be over before a probe is."""
    with ports.database.reading() as db:
        able = [site for site in sites.every(db) if site.archive and site.archive.enabled and asks_archive(site)]
        waiting = [(site, archive_answers.awaited(db, site.name)) for site in able]
    for site, awbs in waiting:
        _ask_again(ports, site, awbs)


def _ask_again(ports: Ports, site: Site, awbs: list[str]) -> None:
    with ports.database.transaction() as db:
        for awb in sorted(awbs):  # so that replicas take their locks in one order
            archive_answers.ask_again(db, site.name, awb)
