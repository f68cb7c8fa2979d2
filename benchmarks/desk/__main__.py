"""Draw a desk's day in OUT, and judge `awbflow identify` on every page. Exits non-zero on a missed target."""

import argparse
from pathlib import Path

from benchmarks.desk.answers import FAULTS
from benchmarks.desk.generate import generate
from benchmarks.desk.pictures import save_pictures
from benchmarks.desk.read import read
from benchmarks.desk.score import judge, report
from benchmarks.targets import conclude


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.desk", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT", help="what it already holds is not drawn again")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--pages", type=int, required=True)
    parser.add_argument("--workers", type=int, help="processes that draw (default: one a core)")
    parser.add_argument("--draw-only", action="store_true", help="read nothing")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="TEXT",
        help="read only arrivals whose slice, device or path has this text, or any of several",
    )
    parser.add_argument(
        "--results",
        type=Path,
        metavar="FILE",
        help="carry on from the results in FILE, and add to them (default: read afresh, into OUT/results.jsonl)",
    )
    parser.add_argument("--pictures", type=Path, metavar="DIR", help="save each faulty page there, as a PNG")
    args = parser.parse_args()
    if args.pages < 1 or (args.workers is not None and args.workers < 1):
        parser.error("--pages and --workers must be at least 1")

    day = generate(args.out, args.seed, args.pages, args.workers)
    if args.only:
        day = [one for one in day if any(text in f"{one.slice} {one.device} {one.path}" for text in args.only)]
        if not day:
            parser.error("no arrival has what --only asks for")
    print(f"{len(day)} arrivals of {sum(arrival.pages for arrival in day)} pages in {args.out}", flush=True)
    if args.draw_only:
        return
    saved = args.results or args.out / "results.jsonl"
    saved.parent.mkdir(parents=True, exist_ok=True)
    if not args.results:
        saved.unlink(missing_ok=True)
    pages = judge(day, read(args.out, day, saved))
    if args.pictures:
        save_pictures(args.out, (one for one in pages if one.verdict in FAULTS), args.pictures)
    conclude(report(pages))


if __name__ == "__main__":
    main()
