"""Peak memory of `awbflow run` on a short and a long scan. Exits non-zero unless it is under 1 GB and flat."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random

import psutil  # type: ignore[import-untyped, unused-ignore]

from benchmarks import product
from benchmarks.awbs import numbers
from benchmarks.corpus import write_list
from benchmarks.devices import files, office
from benchmarks.paper import layouts
from benchmarks.paper.fonts import require_fonts
from benchmarks.paper.form import Form, Limits
from benchmarks.targets import conclude

SEED = 1
MOST_BYTES = 10**9
MOST_GROWTH = 1.25
SAMPLE_SECONDS = 0.05


def scanned_pages(count: int, awb: str) -> Iterator[files.Scan]:
    """Different pages of one shipment, so that none is dropped as a repeat. One in four is grey, the rest bilevel."""
    for page in range(count):
        rng = Random(f"long scan {page}")
        form = Form(rng, Limits(smallest=10, bilevel=True))
        rng.choice([layouts.invoice, layouts.packing_list])(form, [awb])
        yield (office.copier if page % 4 else office.flatbed_grey)(form.sheet, rng, 0)


def resident(root: psutil.Process) -> int:
    """Summed over the tree. Pages that processes share count once for each, so this errs high."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total


def peak_of(command: list[str]) -> int:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        root, peak = psutil.Process(child.pid), 0
        while child.poll() is None:
            peak = max(peak, resident(root))
            time.sleep(SAMPLE_SECONDS)
    if child.returncode:
        raise SystemExit(f"awbflow run exited with status {child.returncode}")
    return peak


def measure(pages: int, folder: Path) -> int:
    scan, awbs, out, awb = folder / "scan.pdf", folder / "awbs.csv", folder / "out", numbers(SEED).listed[0]
    write_list(awbs, SEED)
    with scan.open("wb") as file:
        files.write_pdf(scanned_pages(pages, awb), file)
    start = time.perf_counter()
    peak = peak_of([*product.AWBFLOW, "run", str(scan), "--awbs", str(awbs), "--out", str(out)])
    seconds = time.perf_counter() - start
    result = product.by_file((out / "results.jsonl").read_text())[scan.name]
    size = scan.stat().st_size / 1e6
    print(f"{pages} pages, {size:.0f} MB: peak {peak / 1e6:.0f} MB, {seconds:.0f} s, {result['status']}", flush=True)
    # A file that stopped early never reached the later stages, so its peak would say too little.
    if (result["status"], result["awb"], result["pages"]) != ("matched", awb, pages):
        raise SystemExit(f"The scan didn't go through the whole pipeline under {awb}: {result}")
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.memory", description=__doc__)
    parser.add_argument("--pages", type=int, nargs=2, default=[50, 500], metavar=("SHORT", "LONG"))
    args = parser.parse_args()
    if not 0 < args.pages[0] < args.pages[1]:
        parser.error("SHORT must be at least 1, and less than LONG")
    require_fonts()
    Path("build").mkdir(exist_ok=True)
    peaks = []
    for pages in args.pages:
        with tempfile.TemporaryDirectory(prefix="bench-memory-", dir="build") as folder:
            peaks.append(measure(pages, Path(folder)))
    peak, growth = max(peaks), peaks[1] / peaks[0]
    conclude(
        {
            f"peak {peak / 1e6:.0f} MB (target: under {MOST_BYTES / 1e6:.0f})": peak < MOST_BYTES,
            f"the long scan needs {growth:.2f} times the short one's (target {MOST_GROWTH})": growth <= MOST_GROWTH,
        }
    )


if __name__ == "__main__":
    main()
