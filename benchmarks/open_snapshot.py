"""Times publishing and the stages' polls after many events, with and without a snapshot that was open all along.

A snapshot, such as pg_dump's, keeps PostgreSQL from forgetting the rows and index entries that have died since.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from threading import current_thread

import psycopg
from sqlalchemy import event, text

from awbflow.db.time_limits import long_work
from awbflow.domain.ids import new_id, now
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Submitted
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.infra.telemetry import logs
from awbflow.operations.setup import set_up
from awbflow.queue import outbox, overflow
from awbflow.worker.publisher import Publisher
from awbflow_admin import wiring
from awbflow_admin.wiring import Service
from benchmarks.console_seed import A_DAY, SITE, seed
from benchmarks.targets import conclude
from devstack.servers import Servers

EVENTS_A_FILE, ROUNDS, MOST_RATIO, MOST_SHARE = 6, 15, 2, 0.05
POLLING = Service.MATCH, Service.DEDUP, Service.BATCH, Service.ACTION_OUTBOX
_MOMENTS = "before_cursor_execute", "after_cursor_execute"
# What so many events leave behind: each queue's rows have waited, and are done.
_CHURN = """
INSERT INTO outbox (site, lane, topic, key, payload, event_id, queued_at, due_at)
SELECT :site, 'live', 'rendered', n, convert_to(repeat(md5(n::text), 10), 'UTF8'), md5(n::text), at, at
FROM generate_series(1, :events) n, LATERAL (SELECT now() - (:events - n + 5000) * interval '5 ms' AS at) t;
UPDATE outbox SET sent_at = due_at;
DELETE FROM outbox;
UPDATE submissions SET status = 'pending' WHERE status = 'matched';
UPDATE submissions SET status = 'matched' WHERE status = 'pending';
CREATE TEMP TABLE placed ON COMMIT DROP AS SELECT id, batch_id FROM batch_parts;
UPDATE batch_parts SET batch_id = NULL;
UPDATE batch_parts SET batch_id = coalesce(placed.batch_id, (SELECT min(id) FROM batches)) FROM placed
WHERE placed.id = batch_parts.id;
UPDATE batches SET finished_at = NULL;
UPDATE batches SET finished_at = built_at;
INSERT INTO actions (id, site, subject_id, target, kind, folder, name, state, attempts, created_at, due_at)
SELECT id, site, id, 'folder', 'put', 'PROCESSED', name, 'pending', 0, received_at, received_at FROM submissions;
UPDATE actions SET done_at = created_at, due_at = NULL, state = 'done' WHERE done_at IS NULL
"""


def _least_seconds(ports: Ports, task: Callable[[], object]) -> float:
    """What the task's statements take in a round, each at its quickest, since other load only adds to that."""
    times, engine, caller = defaultdict[str, list[float]](list), ports.database.engine, current_thread()

    def clock(_db: object, _cursor: object, statement: str, *_: object) -> None:
        if current_thread() is caller:
            times[statement].append(time.perf_counter())

    for moment in _MOMENTS:
        event.listen(engine, moment, clock)
    for _ in range(ROUNDS):
        task()
    for moment in _MOMENTS:
        event.remove(engine, moment, clock)
    spans = ([end - start for start, end in zip(own[::2], own[1::2], strict=True)] for own in times.values())
    return sum(min(own) * len(own) for own in spans) / ROUNDS


def _publish_one(ports: Ports, publisher: Publisher) -> None:
    """All that one event asks of the database: its commit, publishing, a look and its removal."""
    with ports.database.transaction() as db:
        outbox.add(db, envelope := Envelope.new(SITE), Submitted(new_id(), "", ""))
    publisher._look_at = now()  # as if each event came half a second after the last
    publisher.tick(ports)
    with ports.database.transaction() as db:
        outbox.forget(db, [envelope.event_id])


def _choose_priority(ports: Ports) -> None:
    with ports.database.reading() as db:
        overflow.priority_for(db, SITE)


def _measure(ports: Ports, settings: ClusterSettings) -> dict[str, tuple[float, float]]:
    """By name, the seconds that it takes and those between its turns."""
    with ExitStack() as ending:
        publisher = ending.enter_context(closing(Publisher("live")))
        publisher.tick(ports)
        found = {"publishing": (_least_seconds(ports, partial(_publish_one, ports, publisher)), 0.0)}
        found["a file's priority"] = _least_seconds(ports, partial(_choose_priority, ports)), 86_400 / A_DAY
        for stage in (one for service in POLLING for one in wiring.stages(service, settings, 1)):
            ending.enter_context(closing(stage))
            if stage.tick and stage.tick_seconds <= 5 and stage.name != "keep":
                found[stage.name] = _least_seconds(ports, partial(stage.tick, ports)), stage.tick_seconds
    return found


@long_work()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    events = parser.parse_args().events
    logs.configure("error", as_json=False)
    with Servers.start() as servers:
        variables = servers.environment("snapshot") | {"AWBFLOW_KAFKA_PARTITIONS": "1"}
        given = {name[8:].lower(): value for name, value in variables.items() if name.startswith("AWBFLOW_")}
        ports = Ports.cluster(settings := ClusterSettings.model_validate(given))
        with closing(ports.database), psycopg.connect(variables["AWBFLOW_DATABASE_URL"], autocommit=True) as backup:
            set_up(ports)
            seed(ports.database, events // EVENTS_A_FILE)
            backup.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            with ports.database.transaction() as db:
                for step in _CHURN.split(";"):
                    db.execute(text(step), {"site": SITE, "events": events})
                db.execute(text("ANALYZE"))
            held = _measure(ports, settings)
            backup.execute("ROLLBACK")
            backup.execute("VACUUM")
            free = _measure(ports, settings)
    targets = {}
    for name, (seconds, between) in held.items():
        ratio = seconds / free[name][0]
        figure = f"{name}: {free[name][0] * 1000:.1f} ms, and {seconds * 1000:.1f} with the snapshot: {ratio:.1f} times"
        share = (seconds - free[name][0]) / between if between else 1
        targets[figure + (f", which takes {share:.1%} more of its time" if between else "")] = (
            ratio < MOST_RATIO or share < MOST_SHARE
        )
    conclude(targets)


if __name__ == "__main__":
    main()
