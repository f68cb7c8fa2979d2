"""Drives one `awbflow run`: submits its files, waits for the pipeline, and flushes the last batch."""

import sys
from contextlib import closing
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from awbflow.batches import print_queue
from awbflow.operations.intake import Intake, Receipt
from awbflow.submissions import store as submissions
from awbflow_admin.embedded.pipeline import Pipeline
from awbflow_admin.submit import submit_file
from awbflow_match.decide.archive_lookup import ask_all_again
from awbflow_match.decide.recheck import recheck_cases, release_stopped
from awbflow_render.office.converter import Converter
from awbflow_render.office.resume import resume_cases

_POLL_SECONDS = 0.05


class Run:
    def __init__(self, pipeline: Pipeline, site: str) -> None:
        self.receipts: list[Receipt] = []
        self._pipeline = pipeline
        self._intake = Intake(pipeline.ports, pipeline.settings.limits)
        self._site = site
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._progress = Progress(
            *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        )
        self._task = self._progress.add_task("Reading")

    def finish(self, files: dict[Path, str]) -> bool:
        """Takes the files through to their batches. False if it was stopped, or a stage paused, before the end."""
        ports, pool = self._pipeline.ports, self._pipeline.pool
        # Before the workers start, so that no case is released after the last look for work.
        while recheck_cases(ports) or release_stopped(ports):
            pass
        ask_all_again(ports)
        with closing(Converter(self._pipeline.settings.limits)) as converter:
            while resume_cases(converter, ports):
                pass
        self._progress.update(self._task, total=len(files))
        with self._progress, pool:
            for path, folder in files.items():
                if self._is_halted():
                    return False
                if receipt := submit_file(self._intake, self._site, path, folder):
                    self.receipts.append(receipt)
                self._show()
            if not self._settle():
                return False
            self._progress.update(self._task, description="Building batches")
            with ports.database.transaction() as db:
                print_queue.flush(db)
            return self._settle()

    def _settle(self) -> bool:
        while not self._pipeline.is_settled():
            self._show()
            self._pipeline.pool.stop.wait(_POLL_SECONDS)
            if self._is_halted():
                return False
        return True

    def _is_halted(self) -> bool:
        pool = self._pipeline.pool
        return pool.stop.is_set() or any(heartbeat.paused or heartbeat.paused_by_hand for heartbeat in pool.heartbeats)

    def _show(self) -> None:
        if not self._progress.disable:
            with self._pipeline.ports.database.reading() as db:
                pending = submissions.count_pending(db, self._site)
            self._progress.update(self._task, completed=max(0, len(self.receipts) - pending))
