"""Opens a clean copy. One that has expired or is damaged is first made again, from its original."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from threading import Lock
from typing import BinaryIO

from sqlalchemy import select

from awbflow.db.tables import submissions
from awbflow.domain.errors import BadDocument, Erased
from awbflow.infra.disk import scratch_file
from awbflow.infra.objects import keys
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.ports import Ports
from awbflow.infra.sandbox import Sandbox
from awbflow.infra.telemetry import metrics
from awbflow.submissions.derivatives import STAND_INS, Derivatives

_NO_USE = MissingObject, BadDocument, Erased
_LOCKS = [Lock() for _ in range(4)]  # a screen asks for many pages of one copy at once
_ORIGINALS = select(submissions.c.original, submissions.c.pages).where(submissions.c.original.is_not(None)).limit(5)


@contextmanager
def opened(ports: Ports, key: str) -> Iterator[BinaryIO]:
    """Opens an object, and first rebuilds it if it is a missing clean copy. Not for use within a transaction."""
    with ExitStack() as stack:
        try:
            content = stack.enter_context(ports.objects.open(key))
        except MissingObject:
            if (source := keys.source_of_clean_copy(key)) is None:
                raise
            with _LOCKS[hash(key) % len(_LOCKS)]:
                if not ports.objects.is_sound(key):
                    _rebuild(ports, key, *source)
            content = stack.enter_context(ports.objects.open(key))
        yield content


def _rebuild(ports: Ports, key: str, site: str, sha256: str) -> None:
    """Rebuilds a clean copy from the original of any submission with the same bytes."""
    derivatives = Derivatives(ports, site, sha256)
    with ports.database.reading() as db:
        twins = db.execute(_ORIGINALS.filter_by(site=site, sha256=sha256)).all()
    known = {row.pages for row in twins if row.pages}
    with closing(Sandbox("awbflow.documents.pages.clean_copy", ports.limits)) as sandbox:
        for source in (*map(derivatives.key, STAND_INS), *(row.original for row in twins)) if twins else ():
            with suppress(*_NO_USE), ports.objects.open(source) as original, scratch_file() as clean:
                pages = sandbox.run("clean_copy", int, source=original, output=clean, steps=2 * ports.limits.pages)
                if known <= {pages}:  # filings name pages by number, and a later release might count otherwise
                    derivatives.store({key: clean})
                    metrics.REBUILT.inc()
                    return
