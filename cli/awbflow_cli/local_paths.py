"""Refuses an address wherever a command takes a path. It would otherwise become a folder with a name such as `ipp:`."""

import os
from pathlib import Path
from typing import Any

from typer.core import TyperGroup

from awbflow.domain.addresses import is_address
from awbflow.domain.errors import Refused

_FOR_A_PRINTER = (
    "awbflow does not talk to printers. Give a folder, and have the print server watch PENDING_PRINT in it."
)
_FOR_THE_WEB = "Give a path on this machine. To send messages to a URL, use awbflow targets webhook."
_ADVICE = {
    **dict.fromkeys(("ipp", "ipps", "lpd", "lpr", "socket", "dnssd", "usb"), _FOR_A_PRINTER),
    **dict.fromkeys(("http", "https"), _FOR_THE_WEB),
    "s3": "Give a path on this machine. To deliver to a bucket, use awbflow targets s3.",
    "file": "Give the plain path, without file://.",
    "mailto": "Give a path on this machine. To take files from a mailbox, use awbflow mail.",
}
_FOR_A_SHARE = "Mount the share first, and give the path at which it is mounted."


def check_all(group: TyperGroup) -> None:
    """Makes every command under the group check each path that it is given, before it does anything."""
    for command in group.commands.values():
        if isinstance(command, TyperGroup):
            check_all(command)
        for parameter in command.params:
            parameter.callback = parameter.callback or _checked


def _checked(_: object, parameter: Any, value: Any) -> Any:
    for path in value if isinstance(value, list | tuple) else [value]:
        if isinstance(path, Path) and _is_remote(path):
            # The address is not repeated, since it may hold a password.
            name = parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.metavar or "It"
            advice = _ADVICE.get(str(path).partition(":")[0].lower(), _FOR_A_SHARE)
            raise Refused(f"{name.strip('[]')} takes a path, and that is an address. {advice}")
    return value


def _is_remote(path: Path) -> bool:
    is_windows = os.name == "nt"
    is_share = not is_windows and path.root == "//" and not os.path.exists(Path(*path.parts[:2]))  # noqa: PTH110
    return (is_share or is_address(str(path), on_windows=is_windows)) and not os.path.isfile(path)  # noqa: PTH113
