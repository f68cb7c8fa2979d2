from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from awbflow.domain.errors import Refused
from awbflow_cli.options import Host, Port
from awbflow_cli.wiring import Service, stages


def service(name: Annotated[Service, typer.Argument(metavar="NAME")], host: Host = None, port: Port = None) -> None:
    """Run one service against Kafka, S3 and PostgreSQL.

    NAME is ingress, render, ocr, match, dedup, batch or action-outbox. Each serves /metrics, /healthz and /readyz;
    ingress serves the API too.
    """
    from awbflow.db import migrations
    from awbflow.messages.envelope import LIVE
    from awbflow.messages.events import TOPICS
    from awbflow.ports import Ports
    from awbflow.settings import ClusterSettings, load
    from awbflow.telemetry import health, logs
    from awbflow.worker.crew import Crew
    from awbflow_cli import process

    settings = load(ClusterSettings)
    logs.configure(settings.log_level, as_json=True, service=name)
    if name is Service.OCR:
        from awbflow_ocr import tesseract

        if not tesseract.is_installed():  # replicas must not differ in what they can read
            raise Refused("The ocr service needs the tesseract program on its PATH.")
    listener = process.listen(host or settings.host, port or settings.port)
    ports = Ports.cluster(settings)
    crew = Crew(stages(name, settings, settings.workers or 1), ports, settings, process.stop_on_signals())
    checks: list[Callable[[], None]] = [partial(migrations.check, ports.database), ports.objects.check]

    with crew:
        if name is Service.INGRESS:  # it needs no Kafka: the outbox holds its events meanwhile
            from awbflow_ingress.api import server
            from awbflow_ingress.api.app import create_app
            from awbflow_ingress.intake import Intake

            app = create_app(Intake(ports, settings.limits), health.Health(crew.pulses, checks), settings)
            server.serve(app, listener, crew.stop)
        else:
            health.serve(health.Health(crew.pulses, [*checks, partial(ports.bus.check, LIVE, list(TOPICS))]), listener)
            crew.stop.wait()
    raise typer.Exit(crew.crashed)
