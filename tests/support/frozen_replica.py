"""A replica that freezes in its first event's transaction, holding the locks that other services wait for."""

import signal
import zlib
from contextlib import closing
from threading import Event, get_ident

from sqlalchemy import func, select

from awbflow.batches import store as batches
from awbflow.domain.printing import SERIES
from awbflow.infra.ports import Ports
from awbflow.infra.settings import ClusterSettings
from awbflow.retention import checkpoint_store
from awbflow.sites import store as sites
from awbflow.worker import publisher
from tests.support.basics import working
from tests.support.scripted_stage import Script


def take_locks(db, site):
    """The site's, its batches', the checkpoint's and the sealer's."""
    sites.get(db, site, lock=True)
    batches.lock_series(db, site, SERIES)
    checkpoint_store.lock(db)
    db.execute(select(func.pg_advisory_xact_lock(zlib.crc32(b"seal"))))


def script_that_locks():
    def lock(_, work):
        sites.get(work.db, work.site, lock=True)

    return Script(yyz=lock, lej=lock)


def main():
    has_tried_again = Event()

    def freeze(_, work):
        if has_frozen.is_set():
            has_tried_again.set()
        else:
            take_locks(work.db, work.site)
            has_frozen.set()
            signal.pthread_kill(get_ident(), signal.SIGSTOP)

    ports, has_frozen = Ports.cluster(ClusterSettings()), Event()
    with closing(ports.database), working(ports, Script(yyz=freeze).stage, publisher.stage()):
        assert has_tried_again.wait(90)


if __name__ == "__main__":
    main()
