"""Clears the store of what intake no longer needs: the pieces of ended uploads, and originals that a crash left."""

from awbflow.infra.ports import Ports
from awbflow.submissions import pending_objects
from awbflow.worker.stage import Stage
from awbflow_ingress.api.tus import uploads

_AT_A_TIME = 100


def stage() -> Stage:
    return Stage("sweep", tick=sweep, tick_seconds=30)


def sweep(ports: Ports) -> bool:
    """Deletes some unneeded objects. Every step is safe to repeat, so replicas need not take turns."""
    with ports.database.transaction() as db:
        uploads.end_expired(db)
        pieces, originals = uploads.unused_pieces(db, _AT_A_TIME), pending_objects.mark_orphaned(db, _AT_A_TIME)
    for key in (*pieces, *originals):
        ports.objects.delete(key)
    if pieces or originals:
        with ports.database.transaction() as db:
            uploads.forget_pieces(db, pieces)
            pending_objects.forget(db, originals)
    return _AT_A_TIME in (len(pieces), len(originals))
