"""Call a reader's command line and collect its results."""

import json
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
