"""Call a reader's command line and collect its results."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.answers import Result

# The awbflow installed beside this interpreter, whether or not its environment is activated.
AWBFLOW = (str(Path(sys.executable).with_name("awbflow")),)


def identify(folder: Path, awbs: Path, reader: Sequence[str] = AWBFLOW) -> str:
    done = subprocess.run(
        [*reader, "identify", str(folder), "--awbs", str(awbs), "--json"], stdout=subprocess.PIPE, text=True
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(reader)} identify exited with status {done.returncode}")
    return done.stdout


def by_file(lines: str) -> dict[str, Result]:
    return {result["file"]: result for result in map(json.loads, lines.splitlines())}


def cpu_seconds(command: Sequence[str]) -> float:
    """Run a command, and return the CPU time of all its processes."""
    before = os.times()
    try:
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SystemExit(f"{command[0]} failed: {getattr(error, 'returncode', error)}") from None
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system
