"""Latency on an idle stack, and what a second OCR worker adds."""

import time
from collections.abc import Sequence

import httpx
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select

from awbflow.db import tables
from awbflow.domain.ids import now
from awbflow.queue import attempts, pauses
from benchmarks.cluster.stack import STAGES, Stack
from benchmarks.services import running, wait_until, whole_cpu

_REST_SECONDS = 0.45  # for the file before to be delivered. It is no multiple of any stage's tick.
_PAUSE_SECONDS = 2
_PENDING = "SELECT EXISTS (SELECT FROM submissions WHERE status = 'pending')"


def latencies(stack: Stack, files: Sequence[bytes]) -> list[float]:
    """From the start of the request to the decision, one file at a time."""
    seconds = []
    for content in files:
        started = now()
        stack.send([content])
        stack.wait_while(_PENDING, step=0.25)
        with stack.ports.database.reading() as db:
            decided = db.execute(select(func.max(tables.decisions.c.decided_at))).scalar_one()
        seconds.append((decided - started).total_seconds())
        time.sleep(_REST_SECONDS)
    return seconds


def seconds_on_events(stack: Stack) -> dict[str, float]:
    """By the clock, as each stage reports it."""
    pages = (httpx.get(f"http://127.0.0.1:{one.port}/metrics", trust_env=False).text for one in stack.stages.values())
    samples = (one for page in pages for family in text_string_to_metric_families(page) for one in family.samples)
    sums = [one for one in samples if one.name == "awbflow_event_seconds_sum"]
    return {stage: sum(one.value for one in sums if one.labels["stage"] == stage) for stage in STAGES}


def ocr_seconds(stack: Stack, warm_up: Sequence[bytes], scans: Sequence[bytes], workers: int) -> tuple[float, float]:
    """By the clock, and of the workers' CPU. The scans are rendered first, and later stages wait until all are read."""
    _pause(stack, "dedup")  # for good: the scans are all one picture
    with running([("service", *STAGES["ocr"])] * (workers - 1), stack.folder) as added:
        pool = [one.process for one in (stack.stages["ocr"], *added)]
        stack.send(warm_up)
        stack.wait_while(_PENDING)
        _pause(stack, "ocr", "extract")
        rendered, read = _handled(stack, "render"), _handled(stack, "ocr")
        stack.send(scans)
        wait_until(lambda: _handled(stack, "render") == rendered + len(scans), step=0.5)
        used = sum(map(whole_cpu, pool))
        _resume(stack, "ocr")
        started = now()
        wait_until(lambda: _handled(stack, "ocr") == read + len(scans), step=0.25)
        ended, used = now(), sum(map(whole_cpu, pool)) - used
    with stack.ports.database.reading() as db:
        taken = select(func.min(tables.handled.c.first_at)).filter_by(stage="ocr")
        first = db.execute(taken.where(tables.handled.c.first_at >= started)).scalar_one()
    _resume(stack, "extract")
    stack.wait_while(_PENDING)
    return (ended - first).total_seconds(), used


def _handled(stack: Stack, stage: str) -> int:
    done = select(func.count()).select_from(tables.handled).filter_by(stage=stage, state=attempts.State.DONE)
    with stack.ports.database.reading() as db:
        return db.execute(done).scalar_one()


def _pause(stack: Stack, *stages: str) -> None:
    with stack.ports.database.transaction() as db:
        for stage in stages:
            pauses.pause(db, stage, "benchmark")
    time.sleep(_PAUSE_SECONDS)


def _resume(stack: Stack, stage: str) -> None:
    with stack.ports.database.transaction() as db:
        pauses.resume(db, stage)
