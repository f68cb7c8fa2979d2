"""The console's periodic stages. `awbflow run` has them too, so this imports no web code."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import structlog

from awbflow.audit import store as audit
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.worker.stage import Stage
from awbflow_console.idempotency import store as idempotency
from awbflow_console.metrics import gauges, slis
from awbflow_console.notifications import stage as notifying

log = structlog.get_logger()


def stages(settings: Settings) -> Iterator[Stage]:
    yield Stage("seal", tick=seal, tick_seconds=5)
    yield Stage("forms", tick=partial(idempotency.prune, timedelta(hours=settings.sign_in_hours)), tick_seconds=60)
    yield notifying.stage(settings)
    yield Stage(slis.NAME, tick=slis.SliCounter().count, tick_seconds=15)
    yield Stage("waiting", tick=gauges.Gauges().report, tick_seconds=15)


def seal(ports: Ports) -> None:
    """Seals the audit trail. Heads are logged, so that the logs hold a copy outside the database."""
    for head in audit.seal(ports.database):
        log.info("audit_sealed", head=str(head))
