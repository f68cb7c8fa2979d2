"""The console's periodic stages. `awbflow run` has them too, so this imports no web code."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import structlog

from awbflow.db import audit
from awbflow.ports import Ports
from awbflow.settings import Settings
from awbflow.worker.stage import Stage
from awbflow_console import retries
from awbflow_console.forms import sent
from awbflow_console.notifying import stage as notifying
from awbflow_console.watching import slis, waiting

log = structlog.get_logger()


def stages(settings: Settings) -> Iterator[Stage]:
    yield Stage("seal", tick=seal, tick_seconds=5)
    yield Stage("retries", tick=retry)
    yield Stage("forms", tick=partial(prune_forms, timedelta(hours=settings.sign_in_hours)), tick_seconds=60)
    yield from (notifying.stage(settings), slis.stage(), waiting.stage())


def seal(ports: Ports) -> bool:
    """Seals the audit trail. Heads are logged, so that the logs hold a copy outside the database."""
    for head in audit.seal(ports.database):
        log.info("audit_sealed", head=str(head))
    return False


def retry(ports: Ports) -> bool:
    """Retries a few cases, and always waits for the next tick, so that new files are not held up behind old cases."""
    retries.send_some(ports.database)
    return False


def prune_forms(sign_in: timedelta, ports: Ports) -> bool:
    sent.prune(ports.database, sign_in)
    return False
