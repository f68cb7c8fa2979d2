"""The stage that writes checkpoints to the object store, by which a stale database is recognised."""

from awbflow.retention import checkpoints
from awbflow.worker.stage import Stage
from awbflow_admin.wiring import Service

SERVICES = (Service.INGRESS, Service.MATCH, Service.ACTION_OUTBOX, Service.CONSOLE)
"""Match, which always runs, and those that deal with the outside world. Others learn numbers from the database."""


def stage() -> Stage:
    return Stage("checkpoint", tick=checkpoints.write, tick_seconds=2)
