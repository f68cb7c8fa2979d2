"""Count amended pages that are taken for repeats, and unchanged rescans that are caught. Fails if any page is lost."""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial

import cv2

from awbflow.domain.limits import Limits
from awbflow.domain.screening import Evidence
from awbflow_dedup.compare.comparer import Comparer
from benchmarks import pairs, slight_changes
from benchmarks.comparing import paper
from benchmarks.devices.catalogue import DEVICES
from benchmarks.paper.fonts import require_fonts

REPEAT, POSSIBLE, NEW = "repeat", "possible", "new"


@cache
def _comparer() -> Comparer:
    return Comparer(Limits())


def screen(seed: int, change: str, index: int) -> tuple[str, str, str]:
    """The kind of page and the later arrival's device, what it was taken for, and a note on the pair."""
    pair, comparer = pairs.draw(seed, index, change), _comparer()
    first, second = paper(comparer, pair.first), paper(comparer, pair.second)
    # Every pair is put on the shortlist, so that none escapes the proof by luck.
    second = replace(second, pages={1: replace(second.pages[1], hashes=first.pages[1].hashes)})
    found = [likeness.evidence for likeness in comparer.compare(second, [first], 60).likenesses]
    outcome = NEW if not found else POSSIBLE if found == [Evidence.ALIKE] else REPEAT
    kind = f"{'plain' if pair.is_plain else 'dense'}, {pair.devices[1]}"
    return kind, outcome, f"{change} {index}: {' then '.join(pair.devices)}, {pair.note}"


def _print_table(title: str, counts: dict[str, Counter[str]]) -> None:
    print(f"\n{title:<24}{'pairs':>7}{REPEAT:>10}{POSSIBLE:>10}{NEW:>10}{'repeats':>10}")
    for name, row in {**dict(sorted(counts.items())), "all": sum(counts.values(), Counter())}.items():
        cells = "".join(f"{row[outcome]:>10}" for outcome in (REPEAT, POSSIBLE, NEW))
        print(f"{name:<24}{row.total():>7}{cells}{row[REPEAT] / row.total():>10.0%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.amendments", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--pairs", type=int, default=500, help="one-figure amendments")
    parser.add_argument("--rescans", type=int, default=12, help="unchanged pages for each device")
    parser.add_argument("--additions", type=int, default=9, help="pages for each kind of added mark")
    parser.add_argument("--slight", type=int, default=20, help="pages for each kind of slight change")
    parser.add_argument("--workers", type=int, help="processes (default: one a core)")
    args = parser.parse_args()
    if min(args.pairs, args.rescans, args.additions, args.slight) < 0 or (
        args.workers is not None and args.workers < 1
    ):
        parser.error("counts cannot be negative, and --workers must be at least 1")
    require_fonts()
    tables = {
        "One figure changed": {pairs.FIGURE: args.pairs},
        "A mark added": dict.fromkeys(pairs.ADDITIONS, args.additions),
        "A slight change": dict.fromkeys(slight_changes.CHANGES, args.slight),
        "Unchanged": {pairs.UNCHANGED: args.rescans * len(DEVICES)},
    }
    lost = []
    with ProcessPoolExecutor(args.workers, initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        for title, changes in tables.items():
            counts: dict[str, Counter[str]] = defaultdict(Counter)
            for change, count in changes.items():
                for kind, outcome, note in pool.map(partial(screen, args.seed, change), range(count)):
                    counts[change if len(changes) > 1 else kind][outcome] += 1
                    if outcome == REPEAT and change not in (pairs.UNCHANGED, slight_changes.NONE):
                        lost.append(note)
            if counts:
                _print_table(title, counts)
    print(f"\nnew pages lost: {len(lost)}", *lost, sep="\n")
    raise SystemExit(bool(lost))


if __name__ == "__main__":
    main()
