"""Wall time of the whole `awbflow awbs import`. Exits non-zero unless it is under 3 seconds for each 70,000 numbers."""

import argparse
import csv
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import count, islice
from pathlib import Path
from random import Random
from string import ascii_uppercase

from openpyxl import Workbook  # type: ignore[import-untyped, unused-ignore]

from benchmarks.awbs import LISTED, complete
from benchmarks.product import AWBFLOW
from benchmarks.targets import conclude
from devstack.servers import Servers

MOST_SECONDS = 3
CHANGES = 100
HEADER = ("AWB", "Origin", "Consignee", "Priority", "Cut-off", "Shipper", "Invoice")
WIDTHS = {"numbers": 1, "urgencies": 5, "references": 7}
FIRST_FLIGHT = datetime.fromisoformat("2031-03-01 06:00")

Row = Sequence[object]


def shipments() -> Iterator[Row]:
    """Runs of serials from all over the range. Each has one of 500 cut-offs, and one in twenty has priority."""
    rng = Random("list import")
    for block in rng.sample(range(10_000_000, 99_000_000), 1_000_000):
        for step in range(rng.choice([6, 15, 30, 60, 150])):
            cut_off = FIRST_FLIGHT + timedelta(minutes=20 * rng.randrange(500))
            priority = "Y" if rng.random() < 0.05 else None
            origin, consignee = rng.choice(["BOG", "NBO", "UIO", "AMS"]), f"Consignee {rng.randrange(5000)}"
            shipper = f"{''.join(rng.choices(ascii_uppercase, k=3))} Trading Ltd"
            invoice = f"{rng.choice(['INV-', 'CI/', 'A', ''])}{rng.randrange(10**7, 10**8)}"
            yield complete(block * 1000 + step), origin, consignee, priority, cut_off, shipper, invoice


def write(path: Path, rows: list[Row]) -> Path:
    rows = [HEADER[: len(rows[0])], *Random("order").sample(rows, len(rows))]
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        book = Workbook(write_only=True)
        sheet = book.create_sheet("Live")
        for row in rows:
            sheet.append(row)
        book.save(path)
    return path


def awbflow(arguments: Sequence[object], environment: dict[str, str]) -> tuple[float, float, str]:
    """Seconds by the clock and of CPU, and what it printed."""
    start, used = time.perf_counter(), os.times()
    command = [*AWBFLOW, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.PIPE, text=True)
    cpu = os.times().children_user + os.times().children_system - used.children_user - used.children_system
    return time.perf_counter() - start, cpu, done.stdout


@contextmanager
def cluster() -> Iterator[dict[str, str]]:
    with Servers.start() as servers:
        awbflow(["setup"], environment := servers.environment("bench"))
        yield environment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[LISTED, 10 * LISTED])
    parser.add_argument("--columns", choices=WIDTHS, default="urgencies", help="What the rows have.")
    arguments, targets, sites = parser.parse_args(), {}, count()
    with tempfile.TemporaryDirectory() as scratch, cluster() as environment:
        folder = Path(scratch)
        for size in arguments.sizes:
            rows = [row[: WIDTHS[arguments.columns]] for row in islice(shipments(), size + CHANGES)]
            most = MOST_SECONDS * max(1, size / LISTED)
            for kind in ("xlsx", "csv"):
                steps = (
                    ("import", write(folder / f"first.{kind}", rows[:size]), f"(+{size:,}, -0)"),
                    ("reload", write(folder / f"next.{kind}", rows[CHANGES:]), f"(+{CHANGES}, -{CHANGES})"),
                )
                for database, where in (("SQLite", ["--out", str(folder / "out")]), ("PostgreSQL", [])):
                    site = f"site-{next(sites)}"
                    awbflow(["sites", "create", site, "--folder", folder / site, *where], environment)
                    for step, file, expected in steps:
                        seconds, cpu, said = awbflow(["awbs", "import", file, "--site", site, *where], environment)
                        figure = f"{step} of {size:,} from {kind} into {database}: {seconds:.2f} s"
                        print(f"{figure}, {cpu:.2f} s of CPU", flush=True)
                        targets[f"{figure} (under {most:.0f})"] = seconds < most and expected in said
    conclude(targets)


if __name__ == "__main__":
    main()
