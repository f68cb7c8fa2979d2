"""The web apps of `serve` and `service`, imported only when they are wanted."""

from typing import TYPE_CHECKING

from awbflow.infra.ports import Ports
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry.health import Health

if TYPE_CHECKING:
    from fastapi import FastAPI


def api(ports: Ports, health: Health, settings: Settings) -> "FastAPI":
    from awbflow.operations.intake import Intake
    from awbflow_ingress.api.app import create_app

    return create_app(Intake(ports, settings.limits), health, settings)


def console(ports: Ports, health: Health, settings: Settings) -> "FastAPI":
    from awbflow.web import probes
    from awbflow_console.app import create_app

    app = create_app(ports, settings)
    probes.add_routes(app, health)
    return app
