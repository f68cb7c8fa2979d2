"""Puts committed outbox rows on the bus. A crash may send a row twice, which every stage expects."""

from awbflow.db import outbox
from awbflow.ports import Ports
from awbflow.telemetry import metrics
from awbflow.worker.stage import Stage

_ROWS_A_TURN = 500


def stage() -> Stage:
    return Stage("relay", tick=relay, tick_seconds=0.04)


def relay(ports: Ports) -> bool:
    database = ports.database
    with database.reading() as db:
        if not outbox.due(db, 1):
            return False
    with database.turn("relay") as is_ours:  # one replica at a time keeps each key's events in order
        if not is_ours:
            return False
        with database.reading() as db:
            records = outbox.due(db, _ROWS_A_TURN)
        if records:
            ports.bus.publish(list(records.values()))
            with database.transaction() as db:
                outbox.mark_sent(db, records)
    metrics.RELAYED.inc(len(records))
    return True
