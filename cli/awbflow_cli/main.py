"""The entry point: registers the commands, and maps errors to exit codes."""

import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from awbflow.domain.errors import Refused, Unavailable
from awbflow_cli import local_paths

_ABOUT = """Files freight paperwork under its air waybill number, screens out repeats and builds print batches.

Begin with `identify`, `run` or `serve`. Other commands work on the folder of `run` or `serve` if given `--out DIR`,
and otherwise on the cluster that the AWBFLOW_ variables name.

The exit status is 0 if all is well, 1 if something is unfinished or a check found a fault, and 2 if the request was
refused."""

_PANELS = {
    "On one machine": ("identify", "run", "serve"),
    "In a cluster": ("plan", "setup", "service"),
    "Daily work": ("submit", "results", "explain", "decide", "retry", "release", "awbs", "batch", "actions"),
    "Setting up a site": (
        "sites",
        "targets",
        "mail",
        "archive",
        "paperless",
        "tagging",
        "notifications",
        "users",
        "keys",
    ),
    "Operating": ("status", "doctor", "tail", "pause", "resume", "dead-letters"),
    "Rules and accuracy": ("policy", "evaluate", "calibrate", "impact", "replay"),
    "Records and erasure": ("audit", "lineage", "retention", "holds", "erase", "erasures"),
    "Backups and integrity": ("backup", "restore", "recover", "verify", "encryption", "manifest"),
}
"""Each is a module in commands/, which has a function of that name or a group called `app`."""
_PANEL_OF = {name: panel for panel, names in _PANELS.items() for name in names}
_MODULE_OF = {"resume": "pause", "dead-letters": "dead_letters"}


class _Commands(Mapping[str, Any]):
    """The commands by name. Each is imported when it is asked for, so that none waits for the others' imports."""

    def __getitem__(self, name: str) -> Any:
        panel, holder = _PANEL_OF[name], typer.Typer(rich_markup_mode="markdown")
        module = import_module(f"awbflow_cli.commands.{_MODULE_OF.get(name, name)}")
        if hasattr(module, "app"):
            holder.add_typer(module.app, rich_help_panel=panel, no_args_is_help=True)
        else:
            holder.command(rich_help_panel=panel)(getattr(module, name))
        local_paths.check_all(group := get_group(holder))
        return group.commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_PANEL_OF)

    def __len__(self) -> int:
        return len(_PANEL_OF)


class _Root(TyperGroup):
    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self.commands = _Commands()  # type: ignore[assignment]

    def list_commands(self, ctx: object) -> list[str]:
        return list(self.commands)


app = typer.Typer(
    cls=_Root,
    help=_ABOUT,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)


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
