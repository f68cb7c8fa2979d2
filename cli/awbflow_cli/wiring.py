"""Which stages each service runs. A service's code is imported only when it is wanted."""

import os
import sys
from collections.abc import Iterator
from enum import StrEnum
from math import ceil
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from awbflow.settings import Settings
    from awbflow.worker.stage import Stage


class Service(StrEnum):
    INGRESS = "ingress"
    RENDER = "render"
    OCR = "ocr"
    MATCH = "match"
    DEDUP = "dedup"
    BATCH = "batch"
    ACTION_OUTBOX = "action-outbox"
    CONSOLE = "console"
    MONITOR = "monitor"


class Lane(StrEnum):
    LIVE = "live"
    REPLAY = "replay"


STAGED = tuple(service for service in Service if service is not Service.MONITOR)
"""Those that documents pass through."""
REPLAYING = (Service.RENDER, Service.OCR, Service.MATCH)


def stages(service: Service, settings: "Settings", workers: int) -> Iterator["Stage"]:
    """`workers` of each stage whose work is done in a sandbox child, and so can fill a core. One of the others."""
    match service:
        case Service.INGRESS:
            from awbflow_ingress import list_watcher, sweep
            from awbflow_ingress.hot_folder import watcher
            from awbflow_ingress.mail import stage as mail

            yield from (watcher.stage(settings), mail.stage(settings), list_watcher.stage(settings), sweep.stage())
        case Service.RENDER:
            from awbflow_render import stage as render

            yield from (render.stage(settings) for _ in range(workers))
        case Service.OCR:
            from awbflow_ocr import deep_stage
            from awbflow_ocr import stage as ocr

            yield from (kind.stage(settings) for kind in (ocr, deep_stage) for _ in range(workers))
        case Service.MATCH:
            from awbflow_match import decide, extract

            yield from (extract.stage(), decide.stage(settings))
        case Service.DEDUP:
            from awbflow_dedup import stage as dedup

            yield from dedup.stages(settings, workers)
        case Service.BATCH:
            from awbflow_batch import building, closing, printer

            yield closing.stage(settings)
            yield from (building.stage(settings) for _ in range(ceil(workers / printer.HANDS)))
        case Service.ACTION_OUTBOX:
            from awbflow_outbox import backlog, delivery, relay
            from awbflow_outbox.keeping import stage as keep

            depth = settings.queue_depth or 2 * workers
            yield from (relay.stage(depth), backlog.stage(settings, depth), *delivery.stages(settings))
            yield keep.stage(settings)
        case Service.CONSOLE:
            from awbflow_console import chores

            yield from chores.stages(settings)
        case Service.MONITOR:
            pass  # Faust runs it, and only in a cluster


def replay_stages(service: Service, settings: "Settings", workers: int) -> Iterator["Stage"]:
    """Match also feeds the lane and relays its events, so that a replay which reads nothing needs no other service."""
    if service is Service.MATCH:
        from awbflow_match.replay import feeder, stage
        from awbflow_outbox import relay

        yield from (feeder.stage(), relay.replay_stage(), stage.stage())
    else:
        yield from stages(service, settings, workers)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def mention_absent_readers() -> None:
    from awbflow_ocr import tesseract

    if not tesseract.is_installed():
        print("awbflow: Tesseract is not installed, so hard scans get one reader fewer.", file=sys.stderr)
