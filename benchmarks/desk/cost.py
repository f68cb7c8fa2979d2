"""Measure the CPU that stacks cost, as ratios within one run. Exits non-zero on a missed target."""

import argparse
import os
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from random import Random

from benchmarks import product
from benchmarks.desk import arrivals, files
from benchmarks.desk.generate import write_list
from benchmarks.devices import office
from benchmarks.devices.catalogue import DIGITAL
from benchmarks.devices.files import Scan, write_pdf
from benchmarks.paper.fonts import require_fonts
from benchmarks.targets import conclude

SEED = 1
MOST_GROWTH = 1.15
LEAST_FILED = 0.8
ROUNDS = 2


def stack_pages(rows: dict[str, list[str]]) -> Iterator[Scan]:
    """One shipment's packet after another, without end. One page in four is grey, the rest bilevel."""
    for index in count():
        rng = Random(f"long stack {index}")
        draft = arrivals.new_draft(SEED, index, rng, arrivals.DEVICES_BY_NAME["copier"])
        papers = files.honest(draft)
        rows |= draft.rows
        for form in (form for paper in papers for form in paper.forms):
            yield (office.flatbed_grey if rng.random() < 0.25 else office.copier)(form.sheet, rng, 0)


def run_stack(pages: int, folder: Path) -> tuple[float, int]:
    """CPU seconds, and the pages that were filed."""
    scan, awbs, out = folder / f"stack-{pages}.pdf", folder / "awbs.csv", folder / f"out-{pages}"
    rows: dict[str, list[str]] = {}
    with scan.open("wb") as file:
        write_pdf(islice(stack_pages(rows), pages), file)
    write_list(awbs, SEED, rows)
    seconds = product.cpu_seconds([*product.AWBFLOW, "run", str(scan), "--awbs", str(awbs), "--out", str(out)])
    filings = product.by_file((out / "results.jsonl").read_text())[scan.name]["filings"]
    filed = sum(len(filing["pages"]) for filing in filings)
    print(f"a stack of {pages}: {seconds:.1f} CPU seconds, {filed} filed under {len(filings)} shipments", flush=True)
    return seconds, filed


def long_against_short(short: int, long: int, folder: Path) -> dict[str, bool]:
    (start_up, _), (shorter, _), (longer, filed) = (run_stack(pages, folder) for pages in (1, short, long))
    ratio, most = longer / shorter, long / short
    a_page = (_less_start_up(longer, start_up) / (long - 1)) / (_less_start_up(shorter, start_up) / (short - 1))
    print(f"less the run on one page, a page of the long stack costs {a_page:.2f} times one of the short")
    return {
        f"{long} pages cost {ratio:.1f} times {short} (target: at most {most:g})": ratio <= most,
        # Pages that stay open never reach the later stages, so their cost would say too little.
        f"{filed} of the {long} were filed (needed: {LEAST_FILED:.0%})": filed >= LEAST_FILED * long,
    }


def write_packets(pages: int, folder: Path) -> tuple[list[Path], int]:
    """Scans of one shipment each, and their list. Returns the pages of all but the first, which is for start-up."""
    paths: list[Path] = []
    rows: dict[str, list[str]] = {}
    written = 0
    for index in count():
        rng = Random(f"scanned packet {index}")
        if (device := arrivals.any_device(rng, "honest")) is DIGITAL or device.one_page:
            continue
        draft = arrivals.new_draft(SEED, index, rng, device)
        sheets = [form.sheet for paper in files.honest(draft) for form in paper.forms]
        written += len(sheets) if paths else 0
        paths.append(folder / f"packet-{index}.{device.suffix}")
        paths[-1].write_bytes(arrivals.write(rng, device, sheets))
        rows |= draft.rows
        if written >= pages:
            break
    write_list(folder / "awbs.csv", SEED, rows)
    return paths, written


def page_against(other: Sequence[str], least_pages: int, folder: Path) -> dict[str, bool]:
    paths, pages = write_packets(least_pages, folder)

    def a_page(reader: Sequence[str]) -> float:
        command = [*reader, "identify", "--awbs", str(folder / "awbs.csv")]
        start_up, whole = (product.cpu_seconds([*command, *map(str, some)]) for some in (paths[:1], paths))
        return _less_start_up(whole, start_up) / pages

    # In turns, so that a change in the machine's load falls on both.
    ours, theirs = map(sum, zip(*((a_page(product.AWBFLOW), a_page(other)) for _ in range(ROUNDS)), strict=True))
    print(f"a scanned page, of {pages}: {ours / ROUNDS:.3f} CPU seconds, against {theirs / ROUNDS:.3f}")
    figure = f"a scanned page costs {ours / theirs:.2f} times the other's (target: at most {MOST_GROWTH})"
    return {figure: ours / theirs <= MOST_GROWTH}


def _less_start_up(seconds: float, start_up: float) -> float:
    if seconds < 1.3 * start_up:
        raise SystemExit("The pages took no more time than start-up varies by: use more")
    return seconds - start_up


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.desk.cost", description=__doc__)
    parser.add_argument("--pages", type=int, nargs=2, default=[50, 500], metavar=("SHORT", "LONG"))
    parser.add_argument("--against", type=shlex.split, metavar="COMMAND", help="another installation's awbflow")
    parser.add_argument("--scans", type=int, default=200, help="pages to give to both (default: 200)")
    parser.add_argument("--no-stacks", action="store_true", help="only compare with the other installation")
    args = parser.parse_args()
    if not 1 < args.pages[0] < args.pages[1] or args.scans < 1:
        parser.error("SHORT must be at least 2 and less than LONG, and --scans at least 1")
    if args.no_stacks and not args.against:
        parser.error("--no-stacks needs --against")
    require_fonts()
    # A second worker's start-up would be counted as the cost of its pages.
    os.environ["AWBFLOW_WORKERS"] = "1"
    Path("build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-stacks-", dir="build") as folder:
        targets = page_against(args.against, args.scans, Path(folder)) if args.against else {}
        if not args.no_stacks:
            targets |= long_against_short(args.pages[0], args.pages[1], Path(folder))
    conclude(targets)


if __name__ == "__main__":
    main()
