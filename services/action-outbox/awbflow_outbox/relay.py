"""Puts committed outbox rows on the bus. A crash may send a row twice, which every stage expects."""

from functools import partial

from awbflow.db import outbox
from awbflow.messages.envelope import LIVE, REPLAY
from awbflow.ports import Ports
from awbflow.telemetry import metrics
from awbflow.worker.stage import Stage
from awbflow_outbox.admission import Admission

_ROWS_A_TURN = 500


def stage(queue_depth: int) -> Stage:
    return Stage("relay", tick=partial(relay, LIVE, Admission(queue_depth)), tick_seconds=0.04)


def replay_stage() -> Stage:
    """The replay lane relays its own events, so that no live one waits behind them."""
    return Stage("relay", tick=partial(relay, REPLAY, None), tick_seconds=0.04)


def relay(lane: str, admission: Admission | None, ports: Ports) -> bool:
    database, job = ports.database, f"relay {lane}"
    with database.reading() as db:
        if outbox.is_empty(db, lane):
            return False
        has_room = admission is not None and admission.has_work(db)
        if not (has_room or outbox.due(db, 1, lane)):
            return False
    if admission and has_room:
        with database.turn(job) as turn:  # of its own, since a stage must find the admission of what it is sent
            if turn is None:
                return False
            admission.admit(turn)
    with database.turn(job) as turn:  # one replica at a time keeps each key's events in order
        if turn is None:
            return False
        with turn.reading() as db:
            records = outbox.due(db, _ROWS_A_TURN, lane)
        if records:
            ports.bus.publish(list(records.values()))
            with turn.transaction() as db:
                outbox.mark_sent(db, records)
    metrics.RELAYED.inc(len(records))
    return True
