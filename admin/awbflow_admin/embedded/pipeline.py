"""The embedded form: the whole pipeline in one process, on one folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from awbflow.audit import store as audit
from awbflow.decisions import results_file
from awbflow.infra.bus.sqlite import SqliteBus
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import traces
from awbflow.operations import backlogs, resolve_actions
from awbflow.queue import lost_events, outbox
from awbflow.retention import checkpoints, erase_objects
from awbflow.worker import publisher
from awbflow.worker.pool import WorkerPool
from awbflow_admin import checkpoint_stage, deployment, locks, process, wiring
from awbflow_admin.actor import shell_quote
from awbflow_admin.embedded import replay_process
from awbflow_admin.wiring import Service


@dataclass(frozen=True)
class Pipeline:
    ports: Ports
    pool: WorkerPool
    settings: Settings

    def is_settled(self) -> bool:
        """Whether all work has run its course, but for a batch that is not full or a target that is broken."""
        if not (self.pool.is_started and self._is_idle()):
            return False
        lost_events.resend(self.ports, margin=timedelta())  # such as text that release 0.1.0's OCR passed over
        return self._is_idle()

    def _is_idle(self) -> bool:
        assert isinstance(self.ports.bus, SqliteBus)
        with self.ports.database.transaction() as db:  # as the writer, so that nothing moves between the looks
            return self.ports.bus.is_drained(db) and not backlogs.has_ready_work(db)


@contextmanager
def opened(home: Path, settings: Settings, *, stays_up: bool = False) -> Iterator[Pipeline]:
    """Locks the folder for this process, and leaves results.jsonl in it. The caller starts the worker pool.

    Only one that `stays_up` runs ingress and replays.
    """
    process.check_installation()
    ports = deployment.embedded(home)
    advice = f"To give it files: awbflow submit PATH --out {shell_quote(home)}"
    with locks.held(home, locks.WORK, advice=advice), closing(ports.database), traces.exported("embedded"):
        checkpoints.guard(ports)
        checkpoints.write(ports)  # which refuses a stale database before anything is done to it
        ports.objects.keyring.check()  # or every stage would wait for the right key
        with ports.database.transaction() as db:
            resolve_actions.retry_at_startup(db)
            outbox.end_leases(db)
        wiring.warn_if_no_tesseract()
        workers = settings.workers or wiring.cores()
        services = [one for one in Service if stays_up or one != Service.INGRESS]
        stages = [stage for service in services for stage in wiring.stages(service, settings, workers)]
        stages += publisher.stage(), checkpoint_stage.stage()
        if stays_up:
            stages.append(replay_process.launcher())
        yield Pipeline(ports, WorkerPool(stages, ports, settings, process.stop_on_signals()), settings)
        for _ in erase_objects.attest_changed(ports, settings.attestation_key):
            pass
        results_file.write(ports)
        audit.seal(ports.database)
        checkpoints.write(ports)
