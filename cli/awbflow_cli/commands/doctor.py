"""`awbflow doctor`: checks the settings, the dependencies and this machine."""

from collections import Counter
from typing import Annotated

import msgspec
import typer

from awbflow.domain.filenames import as_text
from awbflow_admin.doctor.findings import Level
from awbflow_admin.wiring import Service
from awbflow_cli.options import AsJson, OutDir


def doctor(
    service: Annotated[
        Service | None, typer.Option(metavar="NAME", help="This is where that service runs: check what it needs.")
    ] = None,
    as_json: AsJson = False,
    out: OutDir = None,
) -> None:
    """Check the settings, the dependencies and this machine, and say how to mend what is wrong.

    Exits with 1 if a check failed, but not for a warning.
    """
    from awbflow_admin.doctor.run import examine

    counts = Counter[Level]()
    for finding in examine(out, service):
        counts[finding.level] += 1
        if as_json:
            print(msgspec.json.encode(finding).decode(), flush=True)
            continue
        print(f"{finding.level:<8} {finding.area:<10} {_line(finding.text)}", flush=True)
        if finding.mend:
            print(f"{'':<19} -> {_line(finding.mend)}")
    if not as_json:
        print(f"\nPassed: {counts[Level.OK]}. Warnings: {counts[Level.WARNING]}. Failed: {counts[Level.FAILED]}.")
    raise typer.Exit(1 if counts[Level.FAILED] else 0)


def _line(text: str) -> str:
    return " ".join(as_text(text).splitlines())
