"""Collects a deployment's status. What a broken dependency hides is None, and the rest is still reported."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, select

from awbflow.actions.folder_faults import HOT_FOLDER, FolderFault
from awbflow.db import migrations, silent_transactions, tables
from awbflow.db.silent_transactions import SilentTransaction
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now, seconds_since
from awbflow.domain.overload import Shedding
from awbflow.domain.sites import Site
from awbflow.domain.topology import PAUSABLE, STAGE_INPUTS, STAGE_OF_TOPIC, Enrichment, StageLag
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings, load
from awbflow.lists import list_watches, store as lists
from awbflow.operations import backlogs
from awbflow.queue import lag, load_shedding, pauses
from awbflow.queue.pauses import Pause
from awbflow.replays import store as replays
from awbflow.retention import checkpoints
from awbflow.sites import store as sites
from awbflow_admin import locks, status_storage

T = TypeVar("T")
LATE_SECONDS = 900


@dataclass(frozen=True)
class StageStatus:
    name: str
    waiting: int | None
    """At least so many, if a dependency is down."""
    waiting_by_priority: dict[str, int]
    oldest_seconds: float | None
    workers: int | None
    dead_letters: int | None
    paused: Pause | None


@dataclass(frozen=True)
class Waits:
    """The seconds for which a site's oldest work has waited, or None. It shows work whose event has been lost too."""

    decision: float | None
    screening: float | None
    """From a decision to the queue for a batch. Only counted once it is late."""
    batch: float | None
    build: float | None
    """From a batch's closing to the ordering of its deliveries."""
    batch_overdue: bool


@dataclass(frozen=True)
class SiteStatus:
    name: str
    enabled: bool
    waiting: int
    shedding: str
    deferred_reads: int
    review: int
    oldest_review_seconds: float
    waiting_cases: int
    """Not yet in the review queue: they wait for the list, are parked or are being read again."""
    deliveries: int
    unknown_deliveries: int
    oldest_delivery_seconds: float
    failing_targets: list[str]
    erasures: int
    """Those that are not finished."""
    oldest_erasure_seconds: float
    paperless_failing: dict[str, int]
    """Fetches (in) and updates (out) that have failed for too long."""
    extras: dict[str, int]
    """Documents that wait to be transcribed or tagged, by stage."""
    tagging_outage: str | None
    failing_deliveries: int
    oldest_seconds: Waits
    batching_paused: bool
    has_list: bool
    list_trouble: str | None
    failing_mailboxes: list[str]
    failing_notifications: int
    unreachable_targets: dict[str, FolderFault]
    hot_folder_trouble: str | None


@dataclass(frozen=True)
class DeploymentStatus:
    outages: dict[str, str]
    running: bool | None
    """Whether a process works on the embedded folder."""
    stages: list[StageStatus]
    sites: list[SiteStatus] | None
    replays_running: int | None
    awaits_a_run: bool
    """The embedded folder has unfinished work, and no process."""
    lack_of_room: str | None
    silent_transactions: Sequence[SilentTransaction] = ()


@dataclass(frozen=True)
class _Stored:
    waits: list[StageLag]
    paused: dict[str, Pause]
    dead_letters: dict[str, int]
    sites: list[SiteStatus]
    replays: int


def collect(ports: Ports, settings: Settings, *, is_embedded: bool) -> DeploymentStatus:
    outages: dict[str, str] = {}

    def ask(dependency: str, question: Callable[[], T]) -> T | None:
        try:
            return question()
        except Unavailable as outage:
            outages[dependency] = str(outage)
            return None

    with ThreadPoolExecutor() as pool:  # each that is down takes seconds to say so
        pool.submit(ask, "objects", lambda: status_storage.check_store(ports.objects))
        from_bus = pool.submit(ask, "bus", lambda: _on_bus(ports))
        silent = ask("database", lambda: silent_transactions.find(ports.database))
        stored = None if silent is None else ask("database", lambda: _stored(ports, settings, is_embedded=is_embedded))
        if stored:
            ask("database", lambda: status_storage.check_database(ports.database))
    on_bus, members = from_bus.result() or ([], {})

    known = on_bus + (stored.waits if stored else [])
    is_told = {wait.stage for wait in known} | set(STAGE_INPUTS if stored else ())
    waits = {wait.stage: wait for wait in lag.by_stage(known) if wait.stage in is_told}
    paused, letters = (stored.paused, stored.dead_letters) if stored else ({}, {})
    stages = [
        StageStatus(
            name,
            waits[name].events if name in waits else None,
            {priority: part.events for priority, part in waits[name].by_priority.items()} if name in waits else {},
            round(waits[name].seconds, 1) if name in waits else None,
            members.get(name),
            letters.get(name, 0) if stored else None,
            paused.get(name),
        )
        for name in dict.fromkeys([*PAUSABLE, lag.RELAY, *paused, *letters])
    ]
    running = locks.is_taken(ports.home, locks.WORK) if is_embedded else None
    own, replaying = (stored.sites, stored.replays) if stored else (None, None)
    is_idle = running is False and stored and ask("database", lambda: has_unfinished_work(ports, to_serve=True))
    room = status_storage.disk_space_warning(ports.home, settings.limits) if is_embedded else None
    outages = dict(sorted(outages.items()))
    return DeploymentStatus(outages, running, stages, own, replaying, bool(is_idle), room, silent or ())


def of_unopened(home: Path, outage: Unavailable) -> DeploymentStatus:
    """For an embedded folder that cannot even be opened, as when its disk is full."""
    dependency = "objects" if str(outage).startswith("object store") else "database"
    room = status_storage.disk_space_warning(home, load(Settings).limits)
    return DeploymentStatus({dependency: str(outage)}, None, [], None, None, awaits_a_run=False, lack_of_room=room)


def has_unfinished_work(ports: Ports, *, to_serve: bool = False) -> bool:
    """Whether a run on the embedded folder would find work, wherever a killed one left it.

    With `to_serve`, pages that wait for a batch to fill and files in hot folders count too.
    """
    if any(wait.events for wait in lag.on_bus(ports)):
        return True
    with ports.database.reading() as db:
        if backlogs.DELIVERIES.oldest(db) or backlogs.ERASURES.oldest(db) or backlogs.has_ready_work(db):
            return True
        if to_serve and backlogs.UNBATCHED.oldest(db):
            return True
        every = sites.every(db)
    return to_serve and any(status_storage.has_files_to_take(ports.home, site) for site in every)


def _on_bus(ports: Ports) -> tuple[list[StageLag], dict[str, int]]:
    ports.bus.check(LIVE, list(STAGE_OF_TOPIC))
    return lag.on_bus(ports), ports.bus.members(LIVE, list(STAGE_INPUTS))


def _stored(ports: Ports, settings: Settings, *, is_embedded: bool) -> _Stored:
    migrations.check(ports.database)
    checkpoints.check(ports)
    with ports.database.reading() as db:
        waits = [*lag.by_site(db), lag.unsent(db)]
        counts = {stage: letters.count for stage, letters in backlogs.DEAD_LETTERS.by(db, "stage").items()}
        every, paused, running = sites.every(db), pauses.every(db), replays.count_running(db)
        found = list(_sites(db, every, waits, settings))
    with_folders = [_with_folders(ports, *pair, is_embedded=is_embedded) for pair in zip(every, found, strict=True)]
    return _Stored(waits, paused, counts, with_folders, running)


def _with_folders(ports: Ports, site: Site, found: SiteStatus, *, is_embedded: bool) -> SiteStatus:
    if not (site.enabled or found.deliveries):
        return found
    troubles = status_storage.folder_problems(
        ports, site, is_embedded=is_embedded, is_stopped=is_embedded and not locks.is_taken(ports.home, locks.WORK)
    )
    inbox = troubles.pop(HOT_FOLDER, None)
    return replace(found, unreachable_targets=troubles, hot_folder_trouble=inbox.cause if inbox else None)


def _sites(db: Connection, every: list[Site], waits: list[StageLag], settings: Settings) -> Iterator[SiteStatus]:
    shedding, deferred = load_shedding.every(db), backlogs.DEFERRED_READS.by(db, "site")
    (in_review, not_yet), erasures = backlogs.cases_by_site(db), backlogs.ERASURES.by(db, "site")
    deliveries, enrichment = backlogs.DELIVERIES.by(db, "site", "target"), backlogs.ENRICHMENT.by(db, "site", "stage")
    failing = set(map(tuple, db.execute(select(*tables.target_outages.c["site", "target"]))))
    watches, mailbox, digests = list_watches.every(db), tables.mailboxes.c, backlogs.DIGESTS.by(db, "site")
    mailboxes = db.execute(select(mailbox.site, mailbox.name).where(mailbox.trouble.is_not(None))).all()
    for site in every:
        name, watch = site.name, watches.get(site.name)
        own = {target: backlog for (owner, target), backlog in deliveries.items() if owner == name}
        extras = {stage: backlog for (owner, stage), backlog in enrichment.items() if owner == name}
        paperless = backlogs.paperless_failing(db, name, settings.paperless_threshold) if site.paperless else {}
        yield SiteStatus(
            name,
            site.enabled,
            waiting=sum(wait.events for wait in waits if wait.site == name),
            shedding=shedding.get(name, Shedding.NOTHING).name.lower(),
            deferred_reads=deferred[name].count,
            review=in_review[name].count,
            oldest_review_seconds=round(in_review[name].seconds, 1),
            waiting_cases=not_yet[name].count,
            deliveries=sum(backlog.count for backlog in own.values()),
            unknown_deliveries=sum(backlog.unknown for backlog in own.values()),
            oldest_delivery_seconds=round(max((backlog.seconds for backlog in own.values()), default=0), 1),
            failing_targets=sorted(target for target in own if (name, target) in failing),
            erasures=erasures[name].count,
            oldest_erasure_seconds=round(erasures[name].seconds, 1),
            paperless_failing=paperless,
            extras={stage: backlog.count for stage, backlog in extras.items()},
            tagging_outage=extras[Enrichment.TAG].outage if Enrichment.TAG in extras else None,
            failing_deliveries=sum(backlog.failing for backlog in own.values()),
            oldest_seconds=_waits(db, name, settings),
            batching_paused=site.printing.is_paused,
            has_list=lists.current_version(db, name) > 0,
            list_trouble=watch.unreachable or watch.trouble if watch else None,
            failing_mailboxes=sorted(
                box for owner, box in mailboxes if owner == name and site.enabled and box in site.channels
            ),
            failing_notifications=digests[name].failing,
            unreachable_targets={},
            hot_folder_trouble=None,
        )


def _waits(db: Connection, site: str, settings: Settings) -> Waits:
    unqueued = backlogs.oldest_unqueued(db, site, now() - timedelta(seconds=LATE_SECONDS))
    kinds = backlogs.UNDECIDED, backlogs.UNBATCHED, backlogs.UNBUILT
    times = unqueued, *(kind.oldest(db, site=site) for kind in kinds)
    screening, decision, batch, build = (round(seconds_since(time), 1) if time else None for time in times)
    return Waits(decision, screening, batch, build, (batch or 0) > settings.batch_wait_seconds + LATE_SECONDS)
