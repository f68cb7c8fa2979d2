"""One replica makes a round each hour. Erasures go before it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import chain

from sqlalchemy import Connection, select, update

from awbflow.db import erasures, rows, sites
from awbflow.db.tables import chores
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now, seconds_since
from awbflow.keeping import erasing
from awbflow.objects.keys import SHARDS
from awbflow.ports import Ports
from awbflow.settings import Settings
from awbflow.telemetry import metrics
from awbflow.worker.stage import Stage
from awbflow_outbox.keeping import Steps, expiry, orphans, pruning

NAME = "keep"
KINDS = ("derivatives", "batches", "originals", "submissions", "orphans", "sent_events", "event_ids", "bus_records")
_ROUND, _ERASURE_LEASE = timedelta(hours=1), timedelta(minutes=10)


def stage(settings: Settings) -> Stage:
    for kind in KINDS:
        metrics.EXPIRED.labels(kind)
    return Stage(NAME, tick=Keeper(settings).step, tick_seconds=5)


def round_of(ports: Ports, settings: Settings, shards: Sequence[str] = SHARDS) -> Steps:
    erasing.catch_up(ports)  # first, since a restored database may not know of a hold
    with ports.database.reading() as db:
        every = sites.every(db)
    yield from pruning.everything(ports, settings)
    for site in every:
        yield from chain(expiry.of_site(ports, site), orphans.of_site(ports, site.name, shards))


class Keeper:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._has_caught_up = False
        self._erasing: Iterator[None] = iter(())
        self._round: Steps = iter(())

    def step(self, ports: Ports) -> bool:
        """A generator that has raised is spent, and its work falls due again."""
        if not self._has_caught_up:
            erasing.catch_up(ports)
            self._has_caught_up = True
        for _ in self._erasing:
            return True
        with ports.database.reading() as db:
            metrics.OLDEST_ERASURE.set(seconds_since(erasures.oldest_unfinished(db)))
            due, next_round = erasures.due(db, 1), db.scalar(select(chores.c.due_at).filter_by(name=NAME))
        if due:
            self._erasing = self._erase(ports, due[0])
            return True
        for kind, count in self._round:
            metrics.EXPIRED.labels(kind).inc(count)
            return True
        if is_due := next_round is None or next_round <= now():
            with ports.database.transaction() as db:
                is_ours = _take_round(db)
            if is_ours:  # listing the whole store would take long, so each round looks at one part of it
                self._round = round_of(ports, self._settings, [SHARDS[int(now().timestamp()) // 3600 % len(SHARDS)]])
        return is_due

    def _erase(self, ports: Ports, erasure_id: str) -> Iterator[None]:
        with ports.database.transaction() as db:
            is_ours = erasures.claim(db, erasure_id, now() + _ERASURE_LEASE)
        with suppress(Refused):  # a hold has stopped it, as its age will show
            yield from erasing.steps(ports, erasure_id, self._settings.attestation_key) if is_ours else ()


def _take_round(db: Connection) -> bool:
    rows.add_if_new(db, chores, {"name": NAME, "due_at": now()})
    is_due = chores.c.name == NAME, chores.c.due_at <= now()
    return db.execute(update(chores).where(*is_due).values(due_at=now() + _ROUND)).rowcount == 1
