"""Periodic stages that seal the audit trail, count the SLOs and report what waits."""

from collections.abc import Iterator

import structlog

from awbflow.audit import store as audit
from awbflow.infra.ports import Ports
from awbflow.worker.stage import Stage
from awbflow_match.metrics import gauges, slis

log = structlog.get_logger()


def stages() -> Iterator[Stage]:
    yield Stage("seal", tick=seal, tick_seconds=5)
    yield Stage(slis.NAME, tick=slis.SliCounter().count, tick_seconds=15)
    yield Stage("waiting", tick=gauges.Gauges().report, tick_seconds=15)


def seal(ports: Ports) -> None:
    """Seals the audit trail. Heads are logged, so that the logs hold a copy outside the database."""
    for head in audit.seal(ports.database):
        log.info("audit_sealed", head=str(head))
