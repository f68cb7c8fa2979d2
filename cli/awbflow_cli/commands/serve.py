import typer

from awbflow.domain.sites import DEFAULT_SITE
from awbflow_cli.options import Column, Home, Host, OptionalAwbs, Port


def serve(out: Home, awbs: OptionalAwbs = None, column: Column = None, host: Host = None, port: Port = None) -> None:
    """Run the whole pipeline and stay up: watch DIR/INBOX and serve the API."""
    from awbflow.db import lists
    from awbflow.settings import Settings, load
    from awbflow.telemetry import logs
    from awbflow.telemetry.health import Health
    from awbflow_cli import deployment, inputs, pipeline, process
    from awbflow_cli.wiring import Service
    from awbflow_ingress.api import server
    from awbflow_ingress.api.app import create_app
    from awbflow_ingress.intake import Intake

    settings = load(Settings)
    logs.configure(settings.log_level, as_json=True, service="embedded")
    numbers = inputs.numbers(awbs, column, deployment.formats_of(out, DEFAULT_SITE)) if awbs else None
    host, port = host or settings.host, port or settings.port

    with pipeline.opened(out, settings, Service) as opened, process.listen(host, port) as listener:
        ports, crew = opened.ports, opened.crew
        (out / deployment.INBOX).mkdir(exist_ok=True)
        with ports.database.transaction() as db:
            if numbers:
                lists.replace(db, DEFAULT_SITE, numbers)
            has_list = lists.current_version(db, DEFAULT_SITE) > 0
        print(f"Watching {out / deployment.INBOX}, and serving the API at http://{host}:{port}")
        print(f"  Its docs:     http://{host}:{port}/docs")
        print(f"  An API key:   awbflow keys create --out {out}")
        print(f"  Results:      awbflow results --out {out}")
        print(f"  A batch now:  awbflow batch flush --out {out}", flush=True)
        if not has_list:
            print(
                f"There is no list yet, so files wait in review for: awbflow awbs import LIST --out {out}", flush=True
            )
        health = Health(crew.pulses, [ports.database.check, ports.objects.check])
        with crew:
            server.serve(create_app(Intake(ports, settings.limits), health, settings), listener, crew.stop)
    raise typer.Exit(crew.crashed)
