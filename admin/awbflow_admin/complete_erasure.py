"""Completes an erasure for a command, and waits for its delivered files to be taken back from targets."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from threading import Event

from sqlalchemy import Connection, func, select

from awbflow.actions import enqueue, outages, store as actions
from awbflow.actions.outages import TARGET_IS_DOWN
from awbflow.db import tables
from awbflow.domain.outcomes import HELD
from awbflow.domain.sites import Site
from awbflow.domain.targets import NEEDS_REVIEW
from awbflow.infra.disk import sha256_of
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.queue import pauses
from awbflow.retention import erase_objects, erasure_store, take_back
from awbflow.retention.erasure_store import Erasure
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions, tombstones
from awbflow.worker import publisher
from awbflow.worker.pool import WorkerPool
from awbflow_admin import locks
from awbflow_admin.wiring import Service, stages
from awbflow_outbox.delivery.erasure import BEING_REMADE

_STALL_SECONDS, _POLL_SECONDS = 30, 0.1
_STAGES = ("batch", "build", "deliver")


def finish(ports: Ports, settings: Settings, erasure: Erasure) -> Erasure:
    """Carries out the erasure, and waits while files are taken back. Any that cannot be is attested as still there."""
    if not erasure.finished_at:
        erase_objects.carry_out(ports, erasure.id, settings.attestation_key)
    with ports.database.reading() as db:
        is_any_left = bool(take_back.uncounted(db, erasure.id))
    if is_any_left:
        with _workers(ports, settings):
            _wait(ports, erasure)
        for _ in erase_objects.attest(ports, erasure.id, settings.attestation_key):
            pass
    with ports.database.reading() as db:
        return erasure_store.get(db, erasure.id)


def clear_hot_folders(ports: Ports, site: Site, erasure: Erasure) -> None:
    """Removes the copies that a watcher keeps for a few minutes, and would keep for good if serve has stopped."""
    from awbflow_ingress.hot_folder import layout

    with ports.database.reading() as db:
        hashes = {one.sha256 for one in tombstones.of(db, erasure.id)}
    inboxes = (ports.home / one.path for one in site.hot_folders)
    for folder in (folder for inbox in inboxes for folder in layout.kept(inbox)):
        with suppress(OSError):  # the watcher came first
            for path in list(folder.iterdir()):
                with path.open("rb") as content:
                    is_erased = sha256_of(content) in hashes
                if is_erased:
                    shutil.rmtree(folder)


@contextmanager
def _workers(ports: Ports, settings: Settings) -> Iterator[None]:
    """Builds and delivers in an embedded folder that no run or serve works on."""
    with ExitStack() as stack:
        if ports.database.is_sqlite and stack.enter_context(locks.try_lock(ports.home, locks.WORK)):
            with ports.database.transaction() as db:
                outages.end(db)
                actions.make_due(db, tables.actions.c.attempts > 0, tables.actions.c.due_at.is_not(None))
            every = (stage for one in (Service.BATCH, Service.ACTION_OUTBOX) for stage in stages(one, settings, 1))
            # Without its tick the batch stage closes no batch, and so nothing new is printed.
            wanted = [replace(one, tick=None) if one.name == "batch" else one for one in every if one.name in _STAGES]
            stack.enter_context(WorkerPool([*wanted, publisher.stage()], ports, settings, Event()))
        yield


def _wait(ports: Ports, erasure: Erasure) -> None:
    before, give_up_at = None, 0.0
    while True:
        with ports.database.reading() as db:
            under_way = 0 if pauses.is_paused(db, "deliver") else _yet_to_cut(db, erasure) + _under_way(db, erasure)
        if under_way != before:
            before, give_up_at = under_way, time.monotonic() + _STALL_SECONDS
        if not under_way or time.monotonic() > give_up_at:
            return
        time.sleep(_POLL_SECONDS)


def _yet_to_cut(db: Connection, erasure: Erasure) -> int:
    """How many stacks wait for their open pages to be cut out of their new originals, for NEEDS_REVIEW."""
    cases = (one for one in erasure.tally.pages if submissions.get(db, erasure.site, one).status in HELD)
    is_wanted = enqueue.file_targets(sites.get(db, erasure.site), NEEDS_REVIEW)
    return sum(not enqueue.objects_in(db, one, NEEDS_REVIEW) for one in cases) if is_wanted else 0


def _under_way(db: Connection, erasure: Erasure) -> int:
    action = tables.actions.c
    ours = take_back.of(erasure.id) | action.subject_id.in_(erasure.tally.pages)
    is_sound = action.cause.is_(None) | (action.cause == BEING_REMADE)
    return db.scalar(select(func.count()).where(ours, actions.OPEN, is_sound, ~TARGET_IS_DOWN)) or 0
