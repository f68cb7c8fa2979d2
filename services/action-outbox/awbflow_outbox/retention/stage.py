"""The keep stage: one replica runs retention each hour, and any of them finishes erasures."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Connection, select

from awbflow.db.tables import chores, erasures
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now, seconds_since
from awbflow.infra.objects.keys import SHARDS
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow.operations import backlogs
from awbflow.queue.scheduling import ScheduledRow
from awbflow.retention import erase_objects, erasure_store, journal, take_back
from awbflow.sites import store as sites
from awbflow.worker.stage import Stage
from awbflow_outbox.retention import Steps, expiry, orphans, prune

NAME, _NEWS = "keep", "news"
KINDS = (
    "derivatives",
    "batches",
    "originals",
    "submissions",
    "orphans",
    "event_ids",
    "bus_records",
    "references",
)
_ROUND, _BATCH_ROUND, _LEASE = timedelta(hours=1), timedelta(days=1), timedelta(minutes=10)
_MOST_JOBS, _SLICE_SECONDS = 8, 0.5


def stage(settings: Settings) -> Stage:
    for kind in KINDS:
        metrics.EXPIRED.labels(kind)
    return Stage(NAME, tick=RetentionRunner(settings).step, tick_seconds=5)


def retention_steps(
    ports: Ports, settings: Settings, shards: Sequence[str] = SHARDS, *, with_batches: bool = True
) -> Steps:
    """One pass of pruning and retention. One part's failure stops no other, and the first is raised at the end."""
    journal.apply(ports)  # first, since a restored database may not know of a hold
    with ports.database.reading() as db:
        every = sites.every(db)
    parts, failures = [prune.prune_all(ports, settings)], []
    parts += [expiry.expire_awaited_references(ports)]
    for site in every:
        parts += [expiry.expire_site(ports, site), orphans.delete_for_site(ports, site.name, shards)]
        parts += [expiry.expire_batches(ports, site)] if with_batches else []
    for part in parts:
        try:
            yield from part
        except Exception as error:  # noqa: BLE001
            failures.append(error)
    if failures:
        raise failures[0]


class RetentionRunner:
    """Runs erasures and the hourly pass a step each in turn, so that none holds up another."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._has_caught_up = False
        self._jobs: dict[str, Iterator[object]] = {}

    def step(self, ports: Ports) -> bool:
        if not self._has_caught_up:
            journal.apply(ports)
            self._has_caught_up = True
        with ports.database.reading() as db:
            metrics.OLDEST_ERASURE.set(seconds_since(backlogs.ERASURES.oldest(db)))
            due, next_round = erasure_store.due(db, _MOST_JOBS), db.scalar(select(chores.c.due_at).filter_by(name=NAME))
            has_news = bool(take_back.changed_erasures(db))
        for erasure_id in due if len(self._jobs) < _MOST_JOBS else ():
            self._jobs.setdefault(erasure_id, self._erase(ports, erasure_id))
        if _NEWS not in self._jobs and has_news:
            self._jobs[_NEWS] = erase_objects.attest_changed(ports, self._settings.attestation_key)
        if next_round is None or next_round <= now():
            self._jobs.setdefault(NAME, self._round(ports))
        until = time.monotonic() + _SLICE_SECONDS
        while self._jobs and time.monotonic() < until:
            job = self._jobs.pop(name := next(iter(self._jobs)))  # one that raises is spent, and falls due again
            for _ in job:
                self._jobs[name] = job
                break
        return bool(self._jobs)

    def _round(self, ports: Ports) -> Iterator[None]:
        with ports.database.transaction() as db:
            if not _claim_if_due(db, NAME, _ROUND):
                return
            # Less often, since the batches that must stay are all judged again each time.
            with_batches = _claim_if_due(db, "batches", _BATCH_ROUND)
        shard = SHARDS[int(now().timestamp()) // 3600 % len(SHARDS)]  # listing the whole store would take long
        for kind, count in retention_steps(ports, self._settings, [shard], with_batches=with_batches):
            metrics.EXPIRED.labels(kind).inc(count)
            yield

    def _erase(self, ports: Ports, erasure_id: str) -> Iterator[None]:
        row = ScheduledRow(erasures, id=erasure_id)
        renew = row.renewer(ports.database, _LEASE)
        with ports.database.transaction() as db:
            if not row.claim(db, _LEASE):
                return
        with suppress(Refused):  # a hold has stopped it, as its age will show
            for _ in erase_objects.steps(ports, erasure_id, self._settings.attestation_key):
                renew()
                yield


def _claim_if_due(db: Connection, chore: str, every: timedelta) -> bool:
    (row := ScheduledRow(chores, name=chore)).add(db)
    return row.claim(db, every)
