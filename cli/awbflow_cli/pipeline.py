"""The embedded form: the whole pipeline in one process, on one folder."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from awbflow import results_file
from awbflow.bus.sqlite import SqliteBus
from awbflow.db import action_search, audit, batch_parts, deferred_reads, extras, outbox, settling
from awbflow.domain.errors import Conflict
from awbflow.keeping import checkpoints, erasing
from awbflow.ports import STATE_FOLDER, Ports
from awbflow.settings import Settings
from awbflow.telemetry import traces
from awbflow.worker.crew import WorkerPool
from awbflow_cli import checkpointing, deployment, replaying, starting, wiring
from awbflow_cli.actor import shell_quote
from awbflow_cli.process import stop_on_signals
from awbflow_cli.wiring import Service


@dataclass(frozen=True)
class Pipeline:
    ports: Ports
    pool: WorkerPool

    def is_settled(self) -> bool:
        """Whether all work has run its course, but for a batch that is not full or a target that is broken."""
        assert isinstance(self.ports.bus, SqliteBus)
        if not self.pool.is_started:
            return False
        with self.ports.database.transaction() as db:  # as the writer, so that nothing moves between the looks
            in_flight = not outbox.is_empty(db) or not self.ports.bus.is_drained(db) or deferred_reads.counts(db)
            is_any_due = action_search.any_deliverable(db) or batch_parts.any_flushed(db) or extras.is_any_ready(db)
            return not (in_flight or is_any_due)


@contextmanager
def opened(home: Path, settings: Settings, services: Iterable[Service]) -> Iterator[Pipeline]:
    """Locks the folder for this process, and leaves results.jsonl in it. The caller starts the worker pool."""
    starting.check()
    ports = deployment.embedded(home)
    try:
        lock = FileLock(home / STATE_FOLDER / "lock").acquire(blocking=False)
    except Timeout:
        raise Conflict(
            f"Another awbflow is working in {home}. To give it files: awbflow submit PATH --out {shell_quote(home)}"
        ) from None
    with lock, closing(ports.database), traces.exported("embedded"):
        checkpoints.guard(ports)
        checkpoints.write(ports)  # which refuses a stale database before anything is done to it
        ports.objects.keyring.check()  # or every stage would wait for the right key
        with ports.database.transaction() as db:
            settling.retry_at_startup(db)
        wiring.warn_if_no_tesseract()
        workers, services = settings.workers or wiring.cores(), list(services)
        stages = [stage for service in services for stage in wiring.stages(service, settings, workers)]
        stages.append(checkpointing.stage())
        if Service.INGRESS in services:  # it stays up
            stages.append(replaying.launcher())
        yield Pipeline(ports, WorkerPool(stages, ports, settings, stop_on_signals()))
        for _ in erasing.attest_changed(ports, settings.attestation_key):
            pass
        results_file.write(ports)
        audit.seal(ports.database)
        checkpoints.write(ports)
