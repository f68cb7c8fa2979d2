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
    database = ports.database
    with database.reading() as db:
        if outbox.is_empty(db, lane) or not (outbox.due(db, 1, lane) or (admission and admission.has_work(db))):
            return False
    with database.turn(f"relay {lane}") as is_ours:  # one replica at a time keeps each key's events in order
        if not is_ours:
            return False
        if admission:
            admission.admit(database)
        with database.reading() as db:
            records = outbox.due(db, _ROWS_A_TURN, lane)
        if records:
            ports.bus.publish(list(records.values()))
            with database.transaction() as db:
                outbox.mark_sent(db, records)
    metrics.RELAYED.inc(len(records))
    return True
