"""Time awbflow beside whole-page OCR, on one core and the same scans. Exits non-zero on a missed target."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import product
from benchmarks.answers import Case, read_cases
from benchmarks.devices.catalogue import DIGITAL, SCANNERS
from benchmarks.targets import conclude

LEAST_SPEEDUP = {"rapidocr": 12, "tesseract": 4}
MOST_DIGITAL_SECONDS = 0.030


@dataclass(frozen=True)
class Timing:
    seconds_a_page: float
    start_up: float
    right: int


def run(reader: Sequence[str], corpus: Path, cases: list[Case]) -> tuple[float, set[Case]]:
    """Wall time, and the cases that came out right."""
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            shutil.copy(corpus / "identify" / case.file, folder)
        start = time.perf_counter()
        lines = product.identify(Path(folder), corpus / "awbs.csv", reader)
        seconds = time.perf_counter() - start
    results = product.by_file(lines)
    return seconds, {case for case in cases if case.judge(results[case.file]) == "right"}


def measure(reader: Sequence[str], corpus: Path, warm_up: list[Case], cases: list[Case]) -> Timing:
    """Start-up is a run on other documents, so that it covers models that load on first use."""
    # The first run may find the disk cache cold.
    start_up = min(run(reader, corpus, warm_up)[0] for _ in range(2))
    seconds, right = run(reader, corpus, warm_up + cases)
    if seconds <= start_up:
        raise SystemExit("The documents took less time than start-up varies by: use more, or a quieter machine")
    return Timing((seconds - start_up) / sum(case.pages for case in cases), start_up, len(right - set(warm_up)))


def beside_peers(corpus: Path, warm_up: Case, scans: list[Case]) -> dict[str, bool]:
    if not shutil.which("tesseract"):
        raise SystemExit("Tesseract is missing: apt-get install tesseract-ocr")
    readers = {name: [sys.executable, "-m", "benchmarks.peers", name] for name in LEAST_SPEEDUP}
    timings: dict[str, Timing] = {}
    print(f"{'reader':10}{'s a page':>10}{'right':>9}{'start-up, s':>13}")
    for name, reader in {"awbflow": list(product.AWBFLOW), **readers}.items():
        timing = timings[name] = measure(reader, corpus, [warm_up], scans)
        right = f"{timing.right}/{len(scans)}"
        print(f"{name:10}{timing.seconds_a_page:10.3f}{right:>9}{timing.start_up:13.1f}", flush=True)

    ours, targets = timings["awbflow"], {}
    for name, least in LEAST_SPEEDUP.items():
        ratio = timings[name].seconds_a_page / ours.seconds_a_page
        targets[f"{ratio:.1f} times as fast as {name} (target {least})"] = ratio >= least
    # Speed counts only at the peers' accuracy. One page is within the luck of so small a sample.
    best = max(timings[name].right for name in LEAST_SPEEDUP)
    targets[f"{ours.right} right beside the better peer's {best} (target: at most one fewer)"] = ours.right >= best - 1
    return targets


def born_digital(corpus: Path, warm_up: list[Case], files: list[Case]) -> dict[str, bool]:
    cost = measure(product.AWBFLOW, corpus, warm_up, files)
    figure = f"{cost.seconds_a_page * 1000:.1f} ms a born-digital page, {cost.right}/{len(files)} right"
    return {f"{figure} (target: under {MOST_DIGITAL_SECONDS * 1000:.0f})": cost.seconds_a_page < MOST_DIGITAL_SECONDS}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--scans", type=int, default=48, help="single-page scans to time, or 0 (default: 48)")
    parser.add_argument("--digital", type=int, default=200, help="most born-digital files to time (default: 200)")
    args = parser.parse_args()
    if args.scans < 0 or args.digital < 1:
        parser.error("--scans must be at least 0, and --digital at least 1")
    if sys.platform != "linux":
        raise SystemExit("Holding the readers to one core needs Linux")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    cases, scanners = read_cases(args.corpus), {device.name for device in SCANNERS}
    scans = [case for case in cases if case.slice in scanners and case.pages == 1][: args.scans + 1]
    digital = [case for case in cases if case.slice == DIGITAL.name][: args.digital + 1]
    if len(scans) <= args.scans or len(digital) < 2:
        raise SystemExit(
            f"{args.corpus} is too small: {args.scans + 1} single-page scans and 2 born-digital files are needed"
        )

    targets = beside_peers(args.corpus, scans[0], scans[1:]) if args.scans else {}
    # Some born-digital pages have a stamp for OCR to read, so its models belong to their start-up too.
    conclude(targets | born_digital(args.corpus, [digital[0], scans[0]], digital[1:]))


if __name__ == "__main__":
    main()
