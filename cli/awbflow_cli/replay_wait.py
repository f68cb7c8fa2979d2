"""Waits for replays, with a progress bar. Embedded, it does their work itself unless another process does."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from awbflow.domain.errors import Conflict
from awbflow.domain.replays import Result, State
from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.replays import replay_items, store as replays
from awbflow_admin import process
from awbflow_admin.actor import warn
from awbflow_admin.embedded import pipeline, replay_process

_HINT_AFTER_SECONDS = 20
_COUNT_SECONDS = 1
_HINT = (
    "nothing has moved for a while. A replay needs awbflow service match --lane replay,"
    " and render and ocr likewise if it must read files."
)


def wait_for(ids: Sequence[int], ports: Ports, settings: Settings, out: Path | None) -> None:
    """Waits until none of the replays is running, or for Ctrl-C."""
    stop, watch = process.stop_on_signals(), _Watch(ids, ports, may_hint=out is None)
    with watch.progress:
        while watch.is_running() and not stop.wait(replay_process.POLL_SECONDS):
            if out:
                replay_process.work(ports.home, settings, stop, watch.is_running)


def deliver_corrections(out: Path, settings: Settings, site: str) -> None:
    """Runs the pipeline until the corrections are out, unless `serve` or `run` has the folder and does that."""
    from awbflow_admin.embedded.run import Run

    with suppress(Conflict), pipeline.opened(out, settings) as opened:
        if not Run(opened, site).finish({}):
            warn("not all corrections are delivered yet. The next run or serve does it.")


class _Watch:
    def __init__(self, ids: Sequence[int], ports: Ports, *, may_hint: bool) -> None:
        columns = "Replaying", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self.progress = Progress(
            *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        )
        self._task = self.progress.add_task("")
        self._ids, self._ports, self._may_hint = ids, ports, may_hint
        self._done = 0
        self._counted_at = self._moved_at = time.monotonic()

    def is_running(self) -> bool:
        with self._ports.database.reading() as db:
            ours = [replays.get(db, one) for one in self._ids]
            if time.monotonic() >= self._counted_at + _COUNT_SECONDS:
                counts = [(one, count) for one in ours for count in replay_items.counts(db, one.id)]
                done = sum(count.submissions for one, count in counts if count.result not in _open(one))
                self._show(done, sum(one.expected for one in ours))
        return any(one.state is State.RUNNING for one in ours)

    def _show(self, done: int, total: int) -> None:
        self._counted_at = time.monotonic()
        self.progress.update(self._task, completed=done, total=max(done, total))
        if done != self._done:
            self._done, self._moved_at = done, self._counted_at
        elif self._may_hint and self._counted_at > self._moved_at + _HINT_AFTER_SECONDS:
            self._may_hint = False
            warn(_HINT)


def _open(replay: replays.Replay) -> tuple[Result, ...]:
    return (Result.DIFFERS,) if replay.confirmed_at else (Result.WAITING, Result.UNDER_WAY)
