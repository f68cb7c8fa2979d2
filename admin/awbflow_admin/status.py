"""Collects a deployment's status. What a broken dependency hides is None, and the rest is still reported."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, func, select

from awbflow.actions import queries
from awbflow.actions.folder_faults import HOT_FOLDER, FolderFault
from awbflow.batches import print_queue
from awbflow.db import migrations, tables
from awbflow.decisions import deferred_reads
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import new_id, now, seconds_since
from awbflow.domain.overload import Shedding
from awbflow.domain.sites import Site
from awbflow.domain.topology import PAUSABLE, STAGE_INPUTS, Enrichment, StageLag
from awbflow.enrichment import jobs
from awbflow.infra.messages.envelope import LIVE
from awbflow.infra.ports import STATE_FOLDER, Ports
from awbflow.infra.settings import Settings, load
from awbflow.lists import list_watches, store as lists
from awbflow.paperless import fetch_queue
from awbflow.queue import lag, load_shedding, outbox, pauses
from awbflow.queue.pauses import Pause
from awbflow.replays import store as replays
from awbflow.retention import checkpoints
from awbflow.sites import store as sites
from awbflow_admin import status_storage, status_waits
from awbflow_admin.status_waits import Waits

T = TypeVar("T")


@dataclass(frozen=True)
class StageStatus:
    name: str
    waiting: int | None
    """At least so many, if a dependency is down."""
    oldest_seconds: float | None
    workers: int | None
    dead_letters: int | None
    paused: Pause | None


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
        stored = ask("database", lambda: _stored(ports, settings, is_embedded=is_embedded))
        if stored:
            ask("database", lambda: _check_writing(ports))
    on_bus, members = from_bus.result() or ([], {})

    known = on_bus + (stored.waits if stored else [])
    is_told = {wait.stage for wait in known} | {name for name, inlet in STAGE_INPUTS.items() if stored and inlet.queues}
    waits = {wait.stage: wait for wait in lag.by_stage(known) if wait.stage in is_told}
    paused, letters = (stored.paused, stored.dead_letters) if stored else ({}, {})
    stages = [
        StageStatus(
            name,
            waits[name].events if name in waits else None,
            round(waits[name].seconds, 1) if name in waits else None,
            members.get(name),
            letters.get(name, 0) if stored else None,
            paused.get(name),
        )
        for name in dict.fromkeys([*PAUSABLE, lag.RELAY, *paused, *letters])
    ]
    running = is_running(ports) if is_embedded else None
    own, replaying = (stored.sites, stored.replays) if stored else (None, None)
    is_idle = running is False and stored and ask("database", lambda: has_unfinished_work(ports, to_serve=True))
    room = status_storage.disk_space_warning(ports.home, settings.limits) if is_embedded else None
    return DeploymentStatus(dict(sorted(outages.items())), running, stages, own, replaying, bool(is_idle), room)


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
        every, queues = sites.every(db), print_queue.queues(db)
        if not outbox.is_empty(db) or queries.backlogs(db) or deferred_reads.counts(db) or _erasures(db):
            return True
        if jobs.is_any_ready(db) or any(to_serve or queue.is_flushed for queue in queues):
            return True
    return to_serve and any(status_storage.has_files_to_take(ports.home, site) for site in every)


def _check_writing(ports: Ports) -> None:
    """Tries a write, since a database that is full or read-only still answers reads."""
    with ports.database.transaction() as db:
        pauses.pause(db, stage := f"status {new_id()}", "status")
        pauses.resume(db, stage)


def _on_bus(ports: Ports) -> tuple[list[StageLag], dict[str, int]]:
    ports.bus.check(LIVE, [topic for inlet in STAGE_INPUTS.values() for topic in inlet.topics])
    return lag.on_bus(ports), ports.bus.members(LIVE, list(STAGE_INPUTS))


def _stored(ports: Ports, settings: Settings, *, is_embedded: bool) -> _Stored:
    migrations.check(ports.database)
    checkpoints.check(ports)
    waits, letters = lag.in_outbox(ports), tables.dead_letters
    still_open = select(letters.c.stage, func.count()).filter_by(redriven_at=None).group_by(letters.c.stage)
    with ports.database.reading() as db:
        counts = dict(db.execute(still_open).all())
        every, paused, running = sites.every(db), pauses.every(db), replays.count_running(db)
        found = _sites(db, every, waits, settings)
    with_folders = [_with_folders(ports, *pair, is_embedded=is_embedded) for pair in zip(every, found, strict=True)]
    return _Stored(waits, paused, counts, with_folders, running)


def _with_folders(ports: Ports, site: Site, found: SiteStatus, *, is_embedded: bool) -> SiteStatus:
    if not (site.enabled or found.deliveries):
        return found
    troubles = status_storage.folder_problems(
        ports, site, is_embedded=is_embedded, is_stopped=is_embedded and not is_running(ports)
    )
    inbox = troubles.pop(HOT_FOLDER, None)
    return replace(found, unreachable_targets=troubles, hot_folder_trouble=inbox.cause if inbox else None)


def _sites(db: Connection, every: list[Site], waits: list[StageLag], settings: Settings) -> list[SiteStatus]:
    shedding, deferred, backlogs = load_shedding.every(db), deferred_reads.counts(db), queries.backlogs(db)
    case, found = tables.cases.c, []
    in_queue = select(case.site, func.count(), func.min(case.opened_at))
    in_queue = in_queue.where(case.waits_until.is_(None) | (case.waits_until <= now())).group_by(case.site)
    review = {site: (count, _age(oldest)) for site, count, oldest in db.execute(in_queue)}
    not_yet = select(case.site, func.count()).where(case.waits_until > now()).group_by(case.site)
    waiting_cases = dict(db.execute(not_yet).all())
    failing = set(map(tuple, db.execute(select(*tables.target_outages.c["site", "target"]))))
    erasing, waiting, threshold = _erasures(db), jobs.backlogs(db), settings.paperless_threshold
    watches, mailbox, digest = list_watches.every(db), tables.mailboxes.c, tables.unsent_digests.c
    mailboxes = db.execute(select(mailbox.site, mailbox.name).where(mailbox.trouble.is_not(None))).all()
    unsent = dict(db.execute(select(digest.site, func.count(digest.trouble)).group_by(digest.site)).all())
    for site in every:
        watch = watches.get(site.name)
        own = {target: backlog for (name, target), backlog in backlogs.items() if name == site.name}
        its_extras = {stage: backlog for (name, stage), backlog in waiting.items() if name == site.name}
        found.append(
            SiteStatus(
                site.name,
                site.enabled,
                sum(wait.events for wait in waits if wait.site == site.name),
                shedding.get(site.name, Shedding.NOTHING).name.lower(),
                deferred.get(site.name, 0),
                *review.get(site.name, (0, 0)),
                waiting_cases.get(site.name, 0),
                sum(backlog.waiting for backlog in own.values()),
                sum(backlog.unknown for backlog in own.values()),
                max((_age(backlog.oldest) for backlog in own.values()), default=0),
                sorted(target for target in own if (site.name, target) in failing),
                *erasing.get(site.name, (0, 0)),
                fetch_queue.overdue(db, site.name, threshold) if site.paperless else {},
                {stage: backlog.waiting for stage, backlog in its_extras.items()},
                its_extras[Enrichment.TAG].outage if Enrichment.TAG in its_extras else None,
                failing_deliveries=sum(backlog.failing for backlog in own.values()),
                oldest_seconds=status_waits.of(db, site.name, settings),
                batching_paused=site.printing.is_paused,
                has_list=lists.current_version(db, site.name) > 0,
                list_trouble=watch.unreachable or watch.trouble if watch else None,
                failing_mailboxes=sorted(
                    name for owner, name in mailboxes if owner == site.name and site.enabled and name in site.channels
                ),
                failing_notifications=unsent.get(site.name, 0),
                unreachable_targets={},
                hot_folder_trouble=None,
            )
        )
    return found


def _erasures(db: Connection) -> dict[str, tuple[int, float]]:
    erasure = tables.erasures.c
    query = select(erasure.site, func.count(), func.min(erasure.ordered_at)).group_by(erasure.site)
    unfinished = query.where(erasure.due_at.is_not(None), erasure.finished_at.is_(None))
    return {site: (count, _age(oldest)) for site, count, oldest in db.execute(unfinished)}


def is_running(ports: Ports) -> bool:
    """Whether a process holds the embedded folder's lock."""
    from filelock import FileLock, Timeout  # not every image has it

    try:
        with FileLock(ports.home / STATE_FOLDER / "lock").acquire(blocking=False):
            return False
    except Timeout:
        return True


def _age(time: datetime) -> float:
    return round(seconds_since(time), 1)
