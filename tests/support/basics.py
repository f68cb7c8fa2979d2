"""What most tests need: waiting, receiving a file and reading rows."""

import time
from collections import defaultdict
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from threading import Event
from typing import ClassVar

import pytest
from sqlalchemy import select

from awbflow.db import tables
from awbflow.decisions import results
from awbflow.domain.ids import new_id
from awbflow.domain.limits import Limits
from awbflow.domain.priorities import plain
from awbflow.infra.messages.codec import Decoder
from awbflow.infra.settings import Settings
from awbflow.operations.intake import Arrival, Intake
from awbflow.queue import outbox
from awbflow.sites import policies, policy_toml, store as sites
from awbflow.worker.pool import WorkerPool
from devstack.process import Process

ROOT = Path(__file__).parents[2]
AWAITED_LOCKS = "pg_locks JOIN pg_stat_activity USING (pid) WHERE NOT granted AND datname = current_database()"
"""Only this test's, since others share the server."""
cluster_is_long = pytest.mark.parametrize(
    "ports", ["embedded", pytest.param("cluster", marks=pytest.mark.long)], indirect=True
)


def eventually(look, seconds=90):
    """What `look` returns, once that is true. The limit only ends a hang: it is no speed target."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@contextmanager
def working(ports, *stages, **settings):
    with WorkerPool(stages, ports, Settings(**{"retry_seconds": 0.02} | settings), Event()) as crew:
        yield crew
    assert not crew.crashed


def receive(ports, content=b"bytes", name="a.pdf", site="yyz", urgent=False):
    arrival = Arrival(site, "test", name, new_id(), urgent=urgent)
    return Intake(ports, Limits()).receive(arrival, BytesIO(content)).submission_id


def result(ports, submission_id, site="yyz"):
    with ports.database.reading() as db:
        return results.one(db, site, submission_id)


def rows(ports, table):
    with ports.database.reading() as db:
        return db.execute(select(table).order_by(*table.primary_key)).all()


class RecordedEvents(outbox.NewEvents):
    """Keeps what this process commits to each database's outbox, since a stage deletes the rows."""

    by_database: ClassVar = defaultdict(list)

    def before_commit(self, db):
        super().before_commit(db)
        self._kept = self.by_database[db.engine.url]

    def after_commit(self):
        self._kept += [one.record for one in self.events]
        super().after_commit()


def records(ports, topic):
    """Each record that was committed for a topic, at any priority. Of another process's, only the unhandled."""
    every = [*RecordedEvents.by_database[ports.database.engine.url], *rows(ports, tables.outbox)]
    return list({one.payload: one for one in every if plain(one.topic) == topic}.values())


def emitted(ports, topic):
    """The envelopes and events of those records."""
    decoder = Decoder(ports.objects)
    return [decoder.decode(topic, one.payload) for one in records(ports, topic)]


@contextmanager
def down(server):
    server.kill()
    try:
        yield
    finally:
        server.start()


def frozen(server):
    return Process.recorded(server.pid_file).frozen()


def publish(ports, *edits, effective_at=policies.THE_BEGINNING, site="yyz"):
    """The policy of that time with these edits, as a new version."""
    with ports.database.transaction() as db:
        policy = policy_toml.edited(policies.in_force(db, site, effective_at).policy, edits)
        return sites.publish(db, site, policy, effective_at, "test").version
