"""Write a seeded corpus with known answers: OUT/identify/, OUT/identify.csv and OUT/awbs.csv."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2

from benchmarks.answers import Case, write_cases
from benchmarks.awbs import numbers
from benchmarks.documents import draw
from benchmarks.paper.fonts import require_fonts


def write_list(path: Path, seed: int) -> None:
    path.write_text("\n".join(["AWB", *numbers(seed).listed, ""]))


def write_document(folder: Path, seed: int, index: int) -> Case:
    case, data = draw(seed, index)
    (folder / case.file).write_bytes(data)
    return case


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.corpus", description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--documents", type=int, required=True)
    parser.add_argument("--workers", type=int, help="processes (default: one a core)")
    args = parser.parse_args()
    if args.documents < 1 or (args.workers is not None and args.workers < 1):
        parser.error("--documents and --workers must be at least 1")
    require_fonts()
    folder = args.out / "identify"
    if folder.exists():
        raise SystemExit(f"{folder} exists already: remove it, or choose another OUT")
    folder.mkdir(parents=True)
    write_list(args.out / "awbs.csv", args.seed)
    with ProcessPoolExecutor(args.workers, initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        cases = list(pool.map(partial(write_document, folder, args.seed), range(args.documents), chunksize=10))
    write_cases(args.out, cases)  # last, so that its presence means the corpus is whole
    print(f"{len(cases)} documents, {sum(case.pages for case in cases)} pages in {args.out}")


if __name__ == "__main__":
    main()
