"""Sends actions to their target, and records the results, with retry backoff and a pause for a target that is down."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from threading import Event
from typing import cast

import structlog
from sqlalchemy import Connection

from awbflow.actions import outages, queries, store as actions
from awbflow.db import tables
from awbflow.domain.actions import Action, Kind, Result, State
from awbflow.domain.backoff import Outage, after_failure, backoff, is_resting
from awbflow.domain.errors import Unavailable
from awbflow.domain.ids import now
from awbflow.domain.sites import Site
from awbflow.domain.targets import PENDING_PRINT, Target
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics, traces
from awbflow.infra.telemetry.health import Heartbeat
from awbflow.infra.telemetry.logs import describe
from awbflow.queue import pauses
from awbflow.sites import store as sites
from awbflow.worker.unavailable import retry_while_unavailable
from awbflow_outbox.delivery import erasure, rebuild
from awbflow_outbox.targets import adapters, sequence
from awbflow_outbox.targets.adapters import Adapter, FileStore
from awbflow_outbox.targets.attempt import Attempt, DeliveryError, LeaseLost, Undeliverable

log = structlog.get_logger()
_FIRST_WAIT, _LONGEST_REST, _LONGEST_WAIT = 0.5, 60, 300  # seconds
_MOST_WITHOUT_LISTING, _AT_A_TIME = 10, 500  # batches
_NAMES_PER_LOOKUP = 10  # asking for one file costs about as much as listing so many
Ending = str | Undeliverable | DeliveryError
"""Of an attempt: its receipt, or why it has none."""


@dataclass(frozen=True)
class Sender:
    ports: Ports
    settings: Settings
    stop: Event
    in_flight: dict[Action, datetime] = field(default_factory=dict)
    """The attempts that are under way, and when the lease of each ends."""

    def send_next(self, site: str, target: str, *, reports: bool = False) -> bool:
        """Claims and attempts a target's next action, or its next few. Returns whether to go on with this target."""
        with self.ports.database.transaction() as db:
            outage = outages.get(db, site, target)
            if is_resting(outage) or pauses.is_paused(db, "deliver"):
                return False
            if not (action := actions.claim(db, site, target, self._lease, reports=reports)):
                return False
            owner = sites.get(db, site)
            action = sequence.set_apart(db, owner, action) if reports else action
            claimed = [action, *([] if outage else actions.claim_with(db, action, self._lease))]
        endings = self._send_each(owner, claimed)
        self._record(partial(_settle, endings, outage))
        for action, ending in endings.items():
            _report(action, ending)
        return _outage_among(endings) is None

    def _send_each(self, site: Site, claimed: list[Action]) -> dict[Action, Ending]:
        """A crash before these are recorded repeats no file, since each was committed as staged before it appeared."""
        endings: dict[Action, Ending] = {}
        timeout = timedelta(seconds=self.settings.delivery_timeout_seconds)
        for action in claimed:
            if down := _outage_among(endings):
                endings[action] = DeliveryError(down.cause, is_outage=True)
                continue
            root = traces.root_of(action.subject_id)
            attempt = Attempt(self.ports, site, action, timeout, partial(self._renew, action))
            try:
                with traces.span(f"action {action.kind}", root, is_root=False, **_about(action)):
                    endings[action] = self._send(attempt)
            except LeaseLost:
                continue
            except Undeliverable as why:
                endings[action] = why
            except DeliveryError as failure:
                failure.is_outage &= action.kind is not Kind.REFRESH  # a report that cannot be replaced stops nothing
                endings[action] = failure
        return endings

    def look_for_collected(self, site: str, target: str) -> int:
        """Records which of a target's batches have left it. Returns what that cost, in names read."""
        with self.ports.database.reading() as db:
            owner, files = sites.get(db, site), queries.uncollected_files(db, site, target)
        listed: set[str] = set()
        if len(files) > _MOST_WITHOUT_LISTING:
            with suppress(DeliveryError):
                store = cast(FileStore, self._open(owner.targets.get(target), Kind.PUT, site, target))
                listed = store.names_in(PENDING_PRINT)
        # A listing may be stale, so each batch that it lacks is asked for by name.
        unlisted, unreachable = [action_id for action_id, name in files.items() if name not in listed], set()
        for start in range(0, len(unlisted), _AT_A_TIME):
            with self.ports.database.reading() as db:
                batches = actions.where(db, tables.actions.c.id.in_(unlisted[start : start + _AT_A_TIME]))
            for batch in batches:
                if not (self.stop.is_set() or batch.staged_in in unreachable):
                    try:
                        self._look_for(owner, batch)
                    except DeliveryError:  # it stays uncollected
                        unreachable.add(batch.staged_in)
        return len(files) + len(listed) + _NAMES_PER_LOOKUP * len(unlisted)

    def report_hung(self) -> None:
        """Fails attempts past their lease and marks their targets down. A call to a hung share may still finish."""
        for action, lease_end in self.in_flight.copy().items():
            if lease_end < now() and self.in_flight.pop(action, None) is not None:
                cause = f"target {action.target} has not answered in {self._lease.total_seconds():g} seconds"
                with self.ports.database.transaction() as db:
                    is_open = actions.postpone(db, action, Result.FAILED, cause, timedelta())
                    if is_open and action.kind is not Kind.REFRESH:
                        outages.record(db, action.site, action.target, Outage(1, now()))
                log.warning("not_delivered", cause=cause, site=action.site, target=action.target, action_id=action.id)

    @property
    def _lease(self) -> timedelta:
        return timedelta(seconds=self.settings.delivery_lease_seconds)

    def _renew(self, action: Action) -> None:
        """Renews an attempt's lease, once a quarter of it has passed."""
        if self.in_flight.get(action, now()) <= now() + 0.75 * self._lease:
            self.in_flight[action] = now() + self._lease
            with self.ports.database.transaction() as db:
                if not actions.renew(db, action, self._lease):
                    raise LeaseLost

    def _send(self, attempt: Attempt) -> str:
        action = attempt.action
        if action.kind not in (Kind.POST, Kind.UPDATE):  # which keep to a deadline by themselves
            self.in_flight[action] = now() + self._lease
        try:
            match action.kind:
                case Kind.REFRESH:
                    return self._store(attempt.site, action).refresh(attempt)
                case Kind.REMOVE:
                    return self._remove(attempt)
                case Kind.ERASE:
                    return erasure.erase_at_target(attempt, self._store(attempt.site, action))
                case kind:
                    return self._open(_target_of(attempt.site, action), kind, action.site, action.target).send(attempt)
        except MissingObject:
            self._record(lambda db: rebuild.request(db, action))
            raise DeliveryError("its file is missing from the object store") from None
        except Unavailable as outage:
            raise DeliveryError(str(outage).rstrip("."), is_outage=True) from outage
        except (DeliveryError, LeaseLost, Undeliverable):
            raise
        except Exception as error:  # unrecorded, it would look for ever like an attempt that is under way
            raise DeliveryError(f"target {action.target}: {describe(error)}") from error
        finally:
            self.in_flight.pop(action, None)

    def _look_for(self, site: Site, batch: Action) -> None:
        is_watched = batch.target in site.targets
        if not (is_watched and self._store(site, batch).holds(batch)):
            with self.ports.database.transaction() as db:
                actions.mark_gone(db, batch, is_collected=is_watched)

    def _remove(self, attempt: Attempt) -> str:
        with self.ports.database.reading() as db:
            put = actions.get(db, attempt.action.undoes or "")
        if put.state is not State.DONE:
            raise Undeliverable("it was never delivered")
        return self._store(attempt.site, put).remove(attempt, put)

    def _store(self, site: Site, action: Action) -> FileStore:
        return cast(FileStore, self._open(_target_of(site, action), Kind.PUT, site.name, action.target))

    def _open(self, target: Target | None, kind: Kind, site: str, name: str) -> Adapter:
        if (adapter := adapters.class_for(target)) is None or adapter.sends is not kind:
            raise DeliveryError(f"site {site} no longer has a target {name} that takes this")
        return adapter(target, self.ports, self.settings)

    def _record(self, change: Callable[[Connection], None]) -> None:
        """Commits an outcome, however long the database is away: one that is not recorded becomes unknown."""

        def commit() -> None:
            with self.ports.database.transaction() as db:
                change(db)

        retry_while_unavailable(commit, Heartbeat("deliver"), self.stop)


def _target_of(site: Site, action: Action) -> Target | None:
    """The action's target. Once a file is staged, only the place where that was done can say what became of it."""
    current, then = site.targets.get(action.target), action.staged_in
    is_there = action.staged_as or action.done_at or action.kind is Kind.ERASE
    has_moved = then and is_there and (current is None or current.place != then.place)
    return then if has_moved else current


def _about(action: Action) -> dict[str, str]:
    return {"site": action.site, "target": action.target, "subject_id": action.subject_id, "action_id": action.id}


def _outage_among(endings: dict[Action, Ending]) -> DeliveryError | None:
    return next((one for one in endings.values() if isinstance(one, DeliveryError) and one.is_outage), None)


def _settle(endings: dict[Action, Ending], outage: Outage | None, db: Connection) -> None:
    if receipts := {action: ending for action, ending in endings.items() if isinstance(ending, str)}:
        actions.finish_all(db, receipts)
    for action, ending in endings.items():
        if isinstance(ending, DeliveryError):
            _schedule_retry(action, ending, outage, db)
            continue
        if isinstance(ending, Undeliverable):
            actions.finish(db, action, str(ending), Result.DROPPED)
        if outage:
            outages.end(db, site=action.site, target=action.target)


def _report(action: Action, ending: Ending) -> None:
    if isinstance(ending, DeliveryError):
        result = ending.result
        log.warning("not_delivered", result=result.value, cause=ending.cause, **_about(action))
    elif isinstance(ending, Undeliverable):
        result = Result.DROPPED
        log.warning("not_delivered", result=result.value, kind=action.kind.value, **_about(action))
    else:
        result = Result.DONE
        log.info("delivered", kind=action.kind.value, folder=action.folder, **_about(action))
    metrics.DELIVERIES.labels(action.site, action.target, result).inc()


def _schedule_retry(action: Action, failure: DeliveryError, outage: Outage | None, db: Connection) -> None:
    wait = (
        timedelta() if failure.result is Result.NOT_DELIVERED else backoff(action.attempts, _FIRST_WAIT, _LONGEST_WAIT)
    )
    if failure.is_outage:
        asked_for = failure.delay if failure.result is Result.FAILED else None
        outages.record(db, action.site, action.target, after_failure(outage, _FIRST_WAIT, _LONGEST_REST, asked_for))
    elif outage and failure.result is Result.NOT_DELIVERED:  # the look-up has answered
        outages.end(db, site=action.site, target=action.target)
    if failure.is_outage or action.kind is Kind.REFRESH:  # a workbook goes stale
        wait = min(wait, timedelta(seconds=_LONGEST_REST))
    delay = None if failure.delay is None else max(wait, failure.delay)
    actions.postpone(db, action, failure.result, failure.cause, delay, failure.answer)
