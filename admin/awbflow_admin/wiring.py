"""Which stages each service runs. A service's code is imported only when it is wanted."""

import os
import sys
from collections.abc import Iterator
from enum import StrEnum
from math import ceil
from typing import TYPE_CHECKING

from awbflow.domain.topology import Enrichment

if TYPE_CHECKING:
    from awbflow.infra.settings import Settings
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
    TAGGING = "tagging"


class Lane(StrEnum):
    LIVE = "live"
    REPLAY = "replay"


REPLAY_SERVICES = (Service.RENDER, Service.OCR, Service.MATCH)


def stages(service: Service, settings: "Settings", workers: int) -> Iterator["Stage"]:
    """A service's stages: `workers` of each that uses a sandbox child, and so can fill a core, and one of the rest."""
    depth = settings.queue_depth or 2 * workers
    match service:
        case Service.INGRESS:
            from awbflow_ingress import list_watcher, sweep
            from awbflow_ingress.hot_folder import watcher
            from awbflow_ingress.mail import stage as mail
            from awbflow_ingress.paperless import stage as paperless

            yield from (channel.stage(settings) for channel in (watcher, mail, paperless, list_watcher))
            yield sweep.stage()
        case Service.RENDER:
            from awbflow_render import stage as render

            yield from (render.stage(settings) for _ in range(workers))
        case Service.OCR:
            from awbflow_ocr import deep_stage, stage as ocr
            from awbflow_ocr.transcribe import stage as transcribe

            yield from (kind.stage(settings) for kind in (ocr, deep_stage) for _ in range(workers))
            yield transcribe.stage(settings, depth)  # one, so that it never takes every core from new files
        case Service.MATCH:
            from awbflow_match.decide import stage as decide
            from awbflow_match.extract import stage as extract

            yield from (extract.stage(), decide.stage(settings))
        case Service.DEDUP:
            from awbflow_dedup import stage as dedup

            yield from dedup.stages(settings, workers)
        case Service.BATCH:
            from awbflow_batch import assemble, build_stage, close_stage

            yield close_stage.stage(settings)
            yield from (build_stage.stage(settings) for _ in range(ceil(workers / assemble.PARALLEL_SANDBOXES)))
        case Service.ACTION_OUTBOX:
            from awbflow_outbox import integration_metrics
            from awbflow_outbox.delivery import stage as delivery
            from awbflow_outbox.relay import backlog, stage as relay
            from awbflow_outbox.retention import stage as keep

            yield from (relay.stage(depth), backlog.stage(settings, depth), *delivery.stages(settings))
            yield from (keep.stage(settings), integration_metrics.stage(settings))
        case Service.CONSOLE:
            from awbflow_console import stages

            yield from stages.stages(settings)
        case Service.TAGGING:
            from awbflow_tagging import stage as tag

            yield tag.stage(settings, depth)
        case Service.MONITOR:
            pass  # Faust runs it, and only in a cluster


def replay_stages(service: Service, settings: "Settings", workers: int) -> Iterator["Stage"]:
    """A service's replay stages. Match also feeds and relays, so a replay that reads nothing needs only match."""
    if service is Service.MATCH:
        from awbflow_match.replay import feeder, stage
        from awbflow_outbox.relay import stage as relay

        yield from (feeder.stage(), relay.replay_stage(), stage.stage())
    else:
        yield from (one for one in stages(service, settings, workers) if one.name not in tuple(Enrichment))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def warn_if_no_tesseract() -> None:
    from awbflow_ocr import tesseract

    if not tesseract.is_installed():
        print("awbflow: Tesseract is not installed, so hard scans get one reader fewer.", file=sys.stderr)
