"""Clears away expired uploads, and the pieces of those that have ended in any way."""

from awbflow.ports import Ports
from awbflow.worker.stage import Stage
from awbflow_ingress.api.tus import uploads

_AT_A_TIME = 100


def stage() -> Stage:
    return Stage("uploads", tick=sweep, tick_seconds=30)


def sweep(ports: Ports) -> bool:
    """Every step is safe to repeat, so replicas need not take turns."""
    with ports.database.transaction() as db:
        uploads.end_expired(db)
        spent = uploads.spent_pieces(db, _AT_A_TIME)
    for key in spent:
        ports.objects.delete(key)
    if spent:
        with ports.database.transaction() as db:
            uploads.forget_pieces(db, spent)
    return len(spent) == _AT_A_TIME
