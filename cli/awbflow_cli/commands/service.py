"""`awbflow service`: runs one service of a cluster."""

from functools import partial
from typing import Annotated

import typer

from awbflow.db import migrations
from awbflow.domain.errors import Refused
from awbflow.infra.ports import LANES, Ports
from awbflow.infra.settings import ClusterSettings, load
from awbflow.infra.telemetry import health, logs, traces
from awbflow.retention import checkpoints
from awbflow.worker import publisher
from awbflow.worker.pool import WorkerPool
from awbflow_admin import checkpoint_stage, process
from awbflow_admin.wiring import REPLAY_SERVICES, Lane, Service, api_app, console_app, replay_stages, stages
from awbflow_cli.options import Host, Port


def service(
    name: Annotated[Service, typer.Argument(metavar="NAME", help=f"One of {', '.join(Service)}.")],
    lane: Annotated[Lane, typer.Option(help="replay: work only for replays, at low priority.")] = Lane.LIVE,
    stage: Annotated[
        list[str] | None, typer.Option(help="Run only this stage, such as ocr-deep. Give each wanted.")
    ] = None,
    host: Host = None,
    port: Port = None,
) -> None:
    """Run one service against Kafka, S3 and PostgreSQL.

    Each serves /metrics, /healthz and /readyz; ingress serves the API too. The monitor needs no database.
    """
    if lane is Lane.REPLAY and name not in REPLAY_SERVICES:
        raise Refused(f"The replay lane has only {', '.join(REPLAY_SERVICES)}.")
    if name is not Service.MONITOR:
        raise typer.Exit(_run_stages(name, lane, stage, host, port))
    if stage:
        raise Refused("The monitor has no stages.")
    raise typer.Exit(_run_monitor(host, port))


def _run_monitor(host: str | None, port: int | None) -> bool:
    from awbflow_monitor import service as monitor
    from awbflow_monitor.settings import MonitorSettings

    settings = load(MonitorSettings)
    logs.configure(settings.log_level, as_json=True, service=Service.MONITOR)
    process.check_installation(Service.MONITOR)
    listener = process.listen(host or settings.host, port or settings.port)
    return monitor.run(settings, listener, process.stop_on_signals())


def _run_stages(name: Service, lane: Lane, stage: list[str] | None, host: str | None, port: int | None) -> bool:
    stages_of, topics = stages, LANES[lane]
    if lane is Lane.REPLAY:
        stages_of = replay_stages
        process.lower_priority()
    settings = load(ClusterSettings)
    logs.configure(settings.log_level, as_json=True, service=name)
    process.check_installation(name)
    if name is Service.OCR:
        from awbflow_ocr import tesseract

        if not tesseract.is_installed():  # replicas must not differ in what they can read
            raise Refused("The ocr service needs the tesseract program on its PATH.")
    own = [*stages_of(name, settings, settings.workers or 1), publisher.stage(lane.value)]
    names = dict.fromkeys(one.name for one in own)
    if unknown := [one for one in stage or () if one not in names]:
        raise Refused(f"{name} has no stage {unknown[0]}. It has {', '.join(names)}.")
    listener = process.listen(host or settings.host, port or settings.port)
    ports = Ports.cluster(settings)
    checkpoints.guard(ports)
    chosen = [one for one in own if one.name in (*(stage or names), publisher.NAME)]
    if name in checkpoint_stage.SERVICES and lane is Lane.LIVE:
        chosen.append(checkpoint_stage.stage())
    pool = WorkerPool(chosen, ports, settings, process.stop_on_signals(), lane.value)
    checks = {"database": partial(migrations.check, ports.database), "object store": partial(ports.objects.check)}

    with traces.exported(name), pool:
        if app := {Service.INGRESS: api_app, Service.CONSOLE: console_app}.get(name):
            from awbflow.web import server

            # These need no Kafka: the outbox holds their events meanwhile.
            heartbeats = [one for one in pool.heartbeats if one.stage != publisher.NAME]
            probes = health.Health(heartbeats, checks, takes_requests=True)
            server.serve(app(ports, probes, settings), listener, pool.stop)
        else:
            checks["Kafka"] = partial(ports.bus.check, lane, topics)
            health.serve(health.Health(pool.heartbeats, checks), listener)
            pool.stop.wait()
    return pool.crashed
