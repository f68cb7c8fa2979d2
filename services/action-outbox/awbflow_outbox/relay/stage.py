"""Puts committed outbox rows on the bus. A crash may send a row twice, which every stage expects."""

from awbflow.infra.messages.envelope import LIVE, REPLAY
from awbflow.infra.ports import Ports
from awbflow.infra.telemetry import metrics
from awbflow.queue import outbox
from awbflow.worker.stage import Stage
from awbflow_outbox.relay.admission import Admission

_ROWS_PER_TICK = 500


def stage(queue_depth: int) -> Stage:
    return _stage(LIVE, Admission(queue_depth))


def replay_stage() -> Stage:
    """The replay lane's own relay, so that no live event waits behind a replay's."""
    return _stage(REPLAY, None)


def _stage(lane: str, admission: Admission | None) -> Stage:
    def tick(ports: Ports) -> None:
        relay(lane, admission, ports)  # it rests even when busy: a turn costs much the same for one row as for many

    return Stage("relay", tick=tick, tick_seconds=0.04)


def relay(lane: str, admission: Admission | None, ports: Ports) -> bool:
    database, job = ports.database, f"relay {lane}"
    with database.reading() as db:
        glance = outbox.peek(db, lane)
        has_room = admission is not None and glance.is_any_held and admission.has_work(db, glance.newest)
    if not (has_room or glance.is_any_due):
        return False
    if admission and has_room:
        with database.advisory_lock(
            job
        ) as turn:  # of its own, since a stage must find the admission of what it is sent
            if turn is None:
                return False
            admission.admit(turn)
    with database.advisory_lock(job) as turn:  # one replica at a time keeps each key's events in order
        if turn is None:
            return False
        with turn.reading() as db:
            records = outbox.due(db, _ROWS_PER_TICK, lane)
        if records:
            ports.bus.publish(list(records.values()))
            with turn.transaction() as db:
                outbox.mark_sent(db, records)
    metrics.RELAYED.inc(len(records))
    return True
