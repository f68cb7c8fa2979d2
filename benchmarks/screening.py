"""Time comparing 10 pages with 10, and 100 with 100. All share one template, so that every hash is near."""

import argparse
import time
from collections import Counter
from dataclasses import replace
from random import Random

from awbflow.domain.limits import Limits
from awbflow_dedup.compare.comparer import Comparer
from awbflow_dedup.compare.types import ComparedFile
from benchmarks.comparing import paper
from devstack import samples

SIZES = (10, 100)


def _invoice(comparer: Comparer, pages: int, seed: int, *, is_scanned: bool) -> ComparedFile:
    pdf = samples.invoice(samples.awb(1), pages=pages, seed=seed)
    return paper(comparer, samples.scanned(pdf) if is_scanned else pdf)


def _cases(comparer: Comparer, pages: int, seed: int) -> tuple[ComparedFile, dict[str, ComparedFile]]:
    """Scans come with their true text, where the pipeline would give them OCR's."""
    first, other = (_invoice(comparer, pages, seed + step, is_scanned=False) for step in (0, 1))
    cases = {"the same pages": first}
    for name, digital, step in ("rescanned", first, 0), ("other pages, scanned", other, 1):
        scan = _invoice(comparer, pages, seed + step, is_scanned=True)
        cases[name] = replace(
            scan, pages={n: replace(one, text=digital.pages[n].text) for n, one in scan.pages.items()}
        )
    return first, cases


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.screening", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    seed = Random(parser.parse_args().seed).randrange(1000)
    comparer, seconds = Comparer(Limits()), {}
    try:
        for pages in SIZES:
            first, cases = _cases(comparer, pages, seed)
            for name, later in cases.items():
                paper(comparer, samples.invoice(None))  # a long job ends its child; don't time the next one's start
                start = time.perf_counter()
                comparison = comparer.compare(later, [first], 3600)
                seconds[name, pages] = time.perf_counter() - start
                found = dict(Counter(likeness.evidence.value for likeness in comparison.likenesses))
                print(f"{pages:>3} against {pages:<4}{name:<22}{seconds[name, pages]:>9.3f} s  {found}", flush=True)
    finally:
        comparer.close()
    for name in cases:
        print(f"{name}: {seconds[name, SIZES[1]] / seconds[name, SIZES[0]]:.1f} times as long")


if __name__ == "__main__":
    main()
