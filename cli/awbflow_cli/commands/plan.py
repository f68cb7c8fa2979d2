"""`awbflow plan`: sizes a cluster for a volume of files."""

from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from awbflow.domain.priorities import with_priorities
from awbflow_admin.capacity import sizing
from awbflow_admin.capacity.costs import load
from awbflow_cli.options import AsOneJson
from awbflow_cli.output.tables import json_of, print_table


def plan(
    files_a_day: Annotated[
        int, typer.Argument(min=1, max=10**10, metavar="FILES_A_DAY", help="Of all sites together.")
    ],
    pages: Annotated[float, typer.Option(min=1, max=2000, help="Pages in the mean file.")] = 15,
    scanned: Annotated[int, typer.Option("--scanned-percent", min=0, max=100, help="Pages that are scans.")] = 50,
    deep: Annotated[float, typer.Option("--deep-percent", min=0, max=100, help="Scans that are read deeply.")] = 2,
    peak: Annotated[float, typer.Option(min=1, max=1000, help="Keep up with this many times the mean rate.")] = 1,
    review: Annotated[float, typer.Option("--review-percent", min=0, max=100, help="Files that a person decides.")] = 1,
    case_seconds: Annotated[float, typer.Option(min=1, max=3600, help="A reviewer's time for one case.")] = 30,
    shift_hours: Annotated[float, typer.Option(min=1, max=24, help="A reviewer's working day.")] = 8,
    costs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Costs from make bench on your own machines.")
    ] = None,
    as_json: AsOneJson = False,
) -> None:
    """Size a cluster: cores, replicas, partitions, storage and reviewers, at 75% utilisation."""
    volume = sizing.Volume(files_a_day, pages, scanned / 100, deep / 100, peak, review / 100, case_seconds, shift_hours)
    made = sizing.plan(volume, measured := load(costs))
    if as_json:
        print(json_of(made))
        return
    rate = volume.files_a_second
    print(f"{files_a_day * pages:,.0f} pages a day, and {rate * pages:,.0f} a second at the peak.")
    print(f"Projected from costs measured on {measured.machine}.")
    print("The optional transcribe and tagging pools, and their topics, are not counted.\n")
    total = sizing.Pool(*(sum(getattr(pool, name) for pool in made.pools.values()) for name in ("cores", "replicas")))
    pools = [(name, f"{pool.cores:,.1f}", f"{pool.replicas:,}") for name, pool in (made.pools | {"all": total}).items()]
    print_table(("POOL", "CORES", "REPLICAS"), pools)
    print()
    print_table(("SERVER", "CORES"), [(name, f"{cores:,.1f}") for name, cores in made.server_cores.items()])
    print()
    topics = [(name, count, len(with_priorities([name]))) for name, count in made.partitions.items()]
    print_table(("TOPIC", "PARTITIONS", "PRIORITIES"), topics)
    in_all = sum(count * priorities for _, count, priorities in topics)
    print(f"Each priority is a topic with that many partitions, which makes {in_all:,} in all.")
    print()
    sizes = [(name, decimal(round(size)), decimal(round(size * 365))) for name, size in made.bytes_a_day.items()]
    print_table(("STORED, ONE COPY", "A DAY", "A YEAR"), sizes)
    print(
        f"\nReviewers: {made.reviewers:,} a day, on shifts of {shift_hours:g} hours, for {made.cases_a_day:,.0f} cases."
    )
