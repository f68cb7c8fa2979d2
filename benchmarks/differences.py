"""Count how often the console's marks point at a changed figure, and how often one that says "Changed" is wrong."""

import argparse
import time
from collections import Counter, defaultdict
from dataclasses import replace
from random import Random

import numpy as np

from awbflow.documents.compare.reread import Readers
from awbflow.documents.pages.pdf import open_pdf
from awbflow.domain.limits import Limits
from awbflow_console.page_diff.differences import between
from awbflow_console.page_diff.text_diff import gaps
from benchmarks import pairs
from benchmarks.awbs import numbers
from benchmarks.devices.catalogue import DEVICES, DIGITAL, THERMAL
from benchmarks.paper import raster
from benchmarks.paper.fonts import require_fonts

_COLUMNS = ("pairs", "changed", "in doubt", "first", "missed", "unwarned", "wrong", "others", "ms")


def mark(seed: int, index: int, readers: Readers) -> dict[str, int]:
    """The original is born digital, so that the figure's place on it is known."""
    rng, device = Random(f"marks {seed} {index}"), DEVICES[index % len(DEVICES)]
    form = pairs.page(rng, rng.choice(numbers(seed).listed), is_label=device is THERMAL)
    original = replace(form.sheet, marks=list(form.sheet.marks))
    pairs.amend(form.sheet, rng)
    ys, xs = np.nonzero(raster.ink(original, 144) != raster.ink(form.sheet, 144))
    figure = xs.min() / 2, ys.min() / 2, xs.max() / 2, ys.max() / 2
    earlier, later = pairs.through(DIGITAL, [original], rng), pairs.through(device, [form.sheet], rng)
    with open_pdf(later) as one, open_pdf(earlier) as other:
        start = time.process_time()
        differences = between((one, 1), (other, 1), readers, Limits().page_pixels)
    found = Counter((max(gaps(each.boxes[1], figure)) < 0, each.is_sure) for each in differences.found)
    outcome = "changed" if found[True, True] else "in doubt" if found[True, False] else "missed"
    return {
        "pairs": 1,
        outcome: 1,
        "first": any(max(gaps(each.boxes[1], figure)) < 0 for each in differences.found[:1]),
        "unwarned": outcome == "missed" and differences.is_thorough,
        "wrong": found[False, True],
        "others": found[False, False],
        "ms": round(1000 * (time.process_time() - start)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.differences", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--pairs", type=int, default=90)
    args = parser.parse_args()
    require_fonts()
    readers, counts = Readers(), defaultdict[str, Counter[str]](Counter)
    for index in range(args.pairs):
        counts[DEVICES[index % len(DEVICES)].name].update(mark(args.seed, index, readers))
    print(f"{'':<16}", *(f"{name:>9}" for name in _COLUMNS))
    for device, row in {**counts, "all": sum(counts.values(), Counter())}.items():
        row["ms"] //= max(row["pairs"], 1)
        print(f"{device:<16}", *(f"{row[name]:>9}" for name in _COLUMNS))


if __name__ == "__main__":
    main()
