"""Turns finished batches into actions, and carries out every action that is due."""

from datetime import timedelta
from functools import partial

import structlog

from awbflow.db import actions, sites
from awbflow.db.actions import Action, State
from awbflow.domain.ids import now
from awbflow.domain.sites import PENDING_PRINT
from awbflow.messages.events import Batched
from awbflow.objects.port import MissingObject
from awbflow.ports import Ports
from awbflow.settings import Settings
from awbflow.telemetry import metrics
from awbflow.worker.patience import backoff
from awbflow.worker.stage import Stage
from awbflow.worker.work import Work
from awbflow_outbox import folder

log = structlog.get_logger()
_LONGEST_WAIT_SECONDS = 60


def stage(settings: Settings) -> Stage:
    tick = partial(carry_out_next, timedelta(seconds=settings.delivery_lease_seconds))
    return Stage("deliver", (Batched,), plan, tick=tick, tick_seconds=0.2)


def plan(event: Batched, work: Work) -> None:
    # The TIFF goes first, so that whatever watches for the PDF finds both.
    for suffix, key in (("tiff", event.tiff), ("pdf", event.pdf)):
        name = f"{event.name}.{suffix}"
        actions.deliver(work.db, work.site, event.batch_id, PENDING_PRINT, name, key, cause="batched")


def carry_out_next(lease: timedelta, ports: Ports) -> bool:
    with ports.database.reading() as db:
        oldest = actions.oldest_open(db)
        metrics.OLDEST_ACTION.set((now() - oldest).total_seconds() if oldest else 0)
        if not oldest or not actions.any_due(db):
            return False
    with ports.database.transaction() as db:
        action = actions.claim(db, lease)
    if action is None:
        return False

    with ports.database.reading() as db:
        # Once staged, only the folder that holds the staged file can say whether it was delivered.
        target_path = action.staged_in or sites.get(db, action.site).targets[action.target].path
        undone = actions.get(db, action.undoes) if action.undoes else None
    try:
        is_done, cause = _carry_out(ports, action, target_path, undone), undone.cause if undone else None
    except (OSError, MissingObject) as error:  # one dead target must not hold up the others
        why = error.strerror if isinstance(error, OSError) else "the object is missing from the store"
        is_done, cause = False, f"{ports.home / target_path / action.folder}: {why}"
    with ports.database.transaction() as db:
        if is_done:
            actions.mark_done(db, action)
        else:
            actions.postpone(db, action, backoff(action.attempts, 0.5, _LONGEST_WAIT_SECONDS), cause)

    metrics.DELIVERIES.labels(action.site, "done" if is_done else "waiting").inc()
    about = {"site": action.site, "subject_id": action.subject_id, "action_id": action.id, "folder": action.folder}
    if is_done:
        log.info("delivered", **about)
    elif cause:
        log.warning("delivery_waiting", cause=cause, attempts=action.attempts, **about)
    return True


def _carry_out(ports: Ports, action: Action, target_path: str, undone: Action | None) -> bool:
    if undone is None:
        return folder.put(ports, action, target_path)
    if undone.state == State.DONE:
        folder.take_back(ports, undone)
    return undone.state == State.DONE
