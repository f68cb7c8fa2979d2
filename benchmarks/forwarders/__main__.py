"""Draw a forwarder's day in OUT, and judge `awbflow identify` on every page. Exits non-zero on a misfiled page."""

import argparse
import shutil
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import product
from benchmarks.answers import Result
from benchmarks.forwarders.day import INPUTS, LIST, Arrival, draw
from benchmarks.paper.fonts import require_fonts
from benchmarks.targets import conclude

_VERDICTS = ("filed", "held", "rightly open", "misfiled")


def report(day: Sequence[Arrival], results: Mapping[str, Result]) -> int:
    """Prints the pages' verdicts by slice and by device, and returns how many were misfiled."""
    counts: defaultdict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for arrival in day:
        for name, pages in arrival.files.items():
            filed = {page: one["awb"] for one in results[name]["filings"] for page in one["pages"]}
            for page, (awb, is_tied) in enumerate(pages, 1):
                if page in filed:
                    verdict = "filed" if filed[page] == awb else "misfiled"
                else:
                    verdict = "held" if is_tied else "rightly open"
                if verdict in ("held", "misfiled"):
                    print(
                        verdict,
                        name,
                        page,
                        arrival.slice,
                        arrival.device,
                        awb,
                        filed.get(page) or results[name]["reason"],
                    )
                for group in enumerate((arrival.slice, arrival.device, "all")):
                    counts[group][verdict] += 1
    print(f"\n{'':18}", *(f"{verdict:>13}" for verdict in _VERDICTS))
    for (_, title), count in sorted(counts.items()):
        print(f"{title:18}", *(f"{count[verdict]:13}" for verdict in _VERDICTS))
    return counts[2, "all"]["misfiled"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forwarders", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT", help=f"its {INPUTS}/ is drawn afresh")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--arrivals", type=int, default=300)
    args = parser.parse_args()
    require_fonts()
    shutil.rmtree(args.out / INPUTS, ignore_errors=True)
    day = draw(args.out, args.seed, args.arrivals)
    results = product.by_file(product.identify(args.out / INPUTS, args.out / LIST))
    misfiled = report(day, {Path(name).name: result for name, result in results.items()})
    conclude({"no page is misfiled": not misfiled})


if __name__ == "__main__":
    main()
