"""Judge `awbflow identify` on a corpus. Exits non-zero if anything is filed under a wrong number."""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from awbflow.domain.calibration import Tally
from benchmarks import product
from benchmarks.answers import Case, Result, Verdict, read_cases

VERDICTS: tuple[Verdict, ...] = ("right", "held", "wrong")


def report(cases: list[Case], results: dict[str, Result]) -> int:
    """Print the misses, the slices and the two figures. Returns the number of wrong filings."""
    slices: dict[str, Counter[Verdict]] = defaultdict(Counter)
    fileable: Counter[Verdict] = Counter()
    for case in cases:
        result = results[case.file]
        verdict = case.judge(result)
        slices[case.slice][verdict] += 1
        fileable[verdict] += case.fileable
        if verdict != "right":
            got = result["awb"] if verdict == "wrong" else f"{result['status']} ({result.get('reason')})"
            print(f"{verdict:5} {case.file}: {case.slice}, expected {case.accepted}, got {got}")
            print(f"      {case.device}, turned {case.turn}: {case.note}")
    total = sum(slices.values(), Counter[Verdict]())
    print(f"\n{'slice':22}" + "".join(f"{verdict:>7}" for verdict in VERDICTS))
    for name, counts in [*sorted(slices.items()), ("all", total)]:
        print(f"{name:22}" + "".join(f"{counts[verdict]:7}" for verdict in VERDICTS))
    rate = fileable["right"] / max(1, fileable.total())
    print(f"\ntouchless: {fileable['right']} of {fileable.total()} that could be filed, {rate:.1%}")
    bound = Tally(len(cases), total["wrong"]).at_most
    print(f"wrong filings: {total['wrong']} of {len(cases)}, under {bound:.2%} with 95% confidence")
    return total["wrong"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument(
        "--results",
        type=Path,
        metavar="FILE",
        help="judge the lines in FILE if it exists, or else save them there (default: run, and save in the corpus)",
    )
    args = parser.parse_args()
    cases = read_cases(args.corpus)
    saved = args.results or args.corpus / "results.jsonl"
    if not (args.results and saved.exists()):
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(product.identify(args.corpus / "identify", args.corpus / "awbs.csv"))
    results = product.by_file(saved.read_text())
    if missing := [case.file for case in cases if case.file not in results]:
        raise SystemExit(f"{saved} has no line for {len(missing)} of the files, the first being {missing[0]}")
    raise SystemExit(report(cases, results) > 0)


if __name__ == "__main__":
    main()
