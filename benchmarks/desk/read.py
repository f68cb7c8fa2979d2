"""Gives arrivals to `awbflow identify`, and saves each one's results as soon as they are whole."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmarks import product
from benchmarks.answers import Result
from benchmarks.desk.answers import INPUTS, LIST, Arrival, append, resume

Results = dict[int, list[Result]]


def read(out: Path, day: Sequence[Arrival], saved: Path) -> Results:
    """Results by each arrival's index. Those already in `saved` are not read again."""
    results = dict(resume(saved, tuple[int, list[Result]]))
    waiting = [arrival for arrival in day if arrival.index not in results]
    if not waiting:
        return results
    indexes = {Path(arrival.path).name: arrival.index for arrival in waiting}
    paths = [Path(arrival.path).parts[0] for arrival in waiting]
    command = [*product.AWBFLOW, "identify", *paths, "--awbs", str((out / LIST).resolve()), "--json"]
    family: list[Result] = []

    def save() -> None:
        index = indexes[Path(family[0]["file"]).name]
        results[index] = family.copy()
        append(saved, (index, family))
        family.clear()

    with subprocess.Popen(command, cwd=out / INPUTS, stdout=subprocess.PIPE) as child:
        for result in map(json.loads, child.stdout or ()):
            if family and result["parent"] is None:
                save()
            family.append(result)
    if child.returncode:
        raise SystemExit(f"awbflow identify exited with status {child.returncode}")
    save()
    return results
