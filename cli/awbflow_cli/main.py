"""The entry point: registers the commands, and maps errors to exit codes."""

import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from awbflow.domain.errors import Refused, Unavailable
from awbflow_cli import local_paths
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
    paperless,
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
    tagging,
    tail,
    targets,
    users,
    verify,
)

_ABOUT = """Files freight paperwork under its air waybill number, screens out repeats and builds print batches.

Begin with `identify`, `run` or `serve`. Other commands work on the folder of `run` or `serve` if given `--out DIR`,
and otherwise on the cluster that the AWBFLOW_ variables name.

The exit status is 0 if all is well, 1 if something is unfinished or a check found a fault, and 2 if the request was
refused."""

_PANELS: dict[str, tuple[Callable[..., None] | typer.Typer, ...]] = {
    "On one machine": (identify.identify, run.run, serve.serve),
    "In a cluster": (plan.plan, setup.setup, service.service),
    "Daily work": (
        submit.submit,
        results.results,
        explain.explain,
        decide.decide,
        release.release,
        awbs.app,
        batch.app,
        actions.app,
    ),
    "Setting up a site": (
        sites.app,
        targets.app,
        mail.app,
        archive.app,
        paperless.app,
        tagging.app,
        notifications.app,
        users.app,
        keys.app,
    ),
    "Operating": (status.status, doctor.doctor, tail.tail, pause.pause, pause.resume, dead_letters.app),
    "Rules and accuracy": (policy.app, evaluate.evaluate, calibrate.calibrate, impact.impact, replay.app),
    "Records and erasure": (audit.app, lineage.lineage, retention.app, holds.app, erase.erase, erasures.app),
    "Backups and integrity": (
        backup.backup,
        restore.restore,
        recover.recover,
        verify.verify,
        encryption.app,
        manifest.app,
    ),
}


class _Commands(TyperGroup):
    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        local_paths.check_all(self)

    def list_commands(self, ctx: object) -> list[str]:
        """Lists the commands in the panels' order. Typer would put every group after every plain command."""
        every = (one for panel in _PANELS.values() for one in panel)
        return [str(one.info.name) if isinstance(one, typer.Typer) else one.__name__ for one in every]


app = typer.Typer(
    cls=_Commands,
    help=_ABOUT,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for panel, entries in _PANELS.items():
    for entry in entries:
        if isinstance(entry, typer.Typer):
            app.add_typer(entry, rich_help_panel=panel, no_args_is_help=True)
        else:
            app.command(rich_help_panel=panel)(entry)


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
