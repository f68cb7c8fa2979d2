"""Time screening a shipment's first filing, of one page, with its commit to SQLite."""

import statistics
import tempfile
import time
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path

from awbflow.decisions import store as decisions
from awbflow.domain.decisions import Decision, Filing, Pins, Recommendation
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.domain.sites import DEFAULT_SITE
from awbflow.infra.messages.envelope import LIVE, Envelope
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import logs
from awbflow.operations.intake import Arrival, Intake
from awbflow.queue import attempts
from awbflow.queue.attempts import Job
from awbflow.submissions import store as submissions
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_admin import deployment
from awbflow_dedup.archive.cache import ArchiveCache
from awbflow_dedup.stage import Screener
from benchmarks.targets import conclude
from devstack import samples

FILINGS, MOST_SECONDS = 300, 0.010


def _seconds(ports: Ports, screener: Screener, awb: str) -> float:
    arrival = Arrival(DEFAULT_SITE, "benchmark", "invoice.pdf", awb)
    receipt = Intake(ports, Settings().limits).receive(arrival, BytesIO(samples.invoice(awb)))
    envelope = Envelope.new(DEFAULT_SITE)
    job, outcome = Job(LIVE, "dedup", envelope.event_id), Recommendation(Status.MATCHED, filings=(Filing(awb, (1,)),))
    with ports.database.transaction() as db:
        submission = submissions.get(db, DEFAULT_SITE, receipt.submission_id)
        (matched,) = decisions.append(db, submission, Decision(submission.id, 1, outcome, Pins(), now()))
        attempts.start(db, [job])
    start = time.perf_counter()
    UnitOfWork(ports, job, envelope).do(partial(screener.screen, matched))
    return time.perf_counter() - start


def main() -> None:
    logs.configure("warning", as_json=False)
    settings = Settings()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(ArchiveCache(settings)) as shelf,
        closing(Screener(settings, shelf)) as screener,
    ):
        ports = deployment.embedded(Path(folder))
        with closing(ports.database):
            mean = statistics.mean(_seconds(ports, screener, samples.awb(serial)) for serial in range(FILINGS))
    figure = f"{mean * 1000:.1f} ms for a shipment's first page (target: under {MOST_SECONDS * 1000:.0f})"
    conclude({figure: mean < MOST_SECONDS})


if __name__ == "__main__":
    main()
