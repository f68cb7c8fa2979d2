import sys
from importlib.metadata import version
from typing import Annotated

import typer

from awbflow.domain.errors import Refused, Unavailable
from awbflow_cli.commands import (
    actions,
    archive,
    audit,
    awbs,
    backup,
    batch,
    calibrate,
    dead_letters,
    decide,
    doctor,
    encryption,
    erase,
    erasures,
    evaluate,
    explain,
    holds,
    identify,
    impact,
    keys,
    lineage,
    mail,
    manifest,
    notifications,
    pause,
    plan,
    policy,
    recover,
    release,
    replay,
    restore,
    results,
    retention,
    run,
    serve,
    service,
    setup,
    sites,
    status,
    submit,
    tail,
    targets,
    users,
    verify,
)

app = typer.Typer(
    help="Files freight paperwork under its air waybill number, screens out repeats and builds print batches.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for panel, commands in {
    "On one machine": (identify.identify, run.run, serve.serve),
    "In a cluster": (setup.setup, service.service),
    "In either": (submit.submit, results.results, explain.explain, decide.decide, release.release, impact.impact),
    "Operating": (status.status, doctor.doctor, tail.tail, pause.pause, pause.resume, plan.plan),
    "Protecting the data": (
        lineage.lineage,
        erase.erase,
        backup.backup,
        restore.restore,
        recover.recover,
        verify.verify,
    ),
    "Measuring": (evaluate.evaluate, calibrate.calibrate),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
_WORK = awbs, batch, actions, dead_letters, replay, audit
_SET_UP = sites, policy, targets, notifications, users, keys, mail, archive
for group in (*_WORK, *_SET_UP):
    app.add_typer(group.app, rich_help_panel="In either", no_args_is_help=True)
for group in erasures, holds, retention, encryption, manifest:
    app.add_typer(group.app, rich_help_panel="Protecting the data", no_args_is_help=True)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"awbflow {version('awbflow')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (Refused, Unavailable) as error:
        print(f"awbflow: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, Refused) else 1)
    except ModuleNotFoundError as error:  # a service's image holds only what that service needs
        sys.exit(f"awbflow: this command needs {error.name}, which is not installed. In a cluster, use a console pod.")
