"""The console's periodic stages. `awbflow run` has them too, so this imports no web code."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from awbflow.infra.settings import Settings
from awbflow.worker.stage import Stage
from awbflow_console.idempotency import store as idempotency
from awbflow_console.notifications import stage as notifying


def stages(settings: Settings) -> Iterator[Stage]:
    yield Stage("forms", tick=partial(idempotency.prune, timedelta(hours=settings.sign_in_hours)), tick_seconds=60)
    yield notifying.stage(settings)
