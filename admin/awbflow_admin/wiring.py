"""Makes a service's stages and its web app. A service's code is imported only when it is wanted."""

import os
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from inspect import signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from awbflow.domain.topology import REPLAY_STAGES, STAGES, StageSpec
from awbflow_admin.actor import warn

if TYPE_CHECKING:
    from fastapi import FastAPI

    from awbflow.infra.ports import Ports
    from awbflow.infra.settings import Settings
    from awbflow.infra.telemetry.health import Health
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


REPLAY_SERVICES = tuple(dict.fromkeys(Service(one.service) for one in REPLAY_STAGES.values()))


def stages(
    service: Service, settings: "Settings", workers: int, table: dict[str, StageSpec] = STAGES
) -> Iterator["Stage"]:
    """A service's stages. The monitor has none: Faust runs it, and only in a cluster."""
    offered = {"settings": settings, "workers": workers}
    for spec in (one for one in table.values() if one.service == service):
        factory = resolve_name(spec.factory)
        arguments = {name: offered[name] for name in signature(factory).parameters if name in offered}
        for _ in range(workers if spec.per_core else 1):
            made = factory(**arguments)
            yield from made if isinstance(made, Iterable) else [made]


replay_stages = partial(stages, table=REPLAY_STAGES)


def api_app(ports: "Ports", health: "Health", settings: "Settings") -> "FastAPI":
    from awbflow.operations.intake import Intake
    from awbflow_ingress.api.app import create_app

    return create_app(Intake(ports, settings.limits), health, settings)


def console_app(ports: "Ports", health: "Health", settings: "Settings") -> "FastAPI":
    from awbflow.web import probes
    from awbflow_console.app import create_app

    app = create_app(ports, settings)
    probes.add_routes(app, health)
    return app


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def warn_if_no_tesseract() -> None:
    from awbflow_ocr import tesseract

    if not tesseract.is_installed():
        warn("Tesseract is not installed, so hard scans get one reader fewer.")
