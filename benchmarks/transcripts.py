"""How many of a scan's words a transcript has, beside Tesseract, which paperless reads with."""

import argparse
import os
import re
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from random import Random

from awbflow.domain.limits import Limits
from awbflow.infra.disk import scratch_file
from awbflow_cli.output.tables import print_table
from awbflow_ocr.transcribe.transcriber import Transcriber
from awbflow_render.renderer import Renderer
from benchmarks import peers
from benchmarks.awbs import numbers
from benchmarks.devices.catalogue import SCANNERS
from benchmarks.documents import Draft
from benchmarks.paper.fonts import require_fonts
from benchmarks.paper.sheet import Text
from benchmarks.targets import conclude


def words(text: str) -> Counter[str]:
    """As a search would take them."""
    return Counter(re.findall(r"\w{2,}", text.casefold()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.transcripts", description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--pages", type=int, default=4, help="from each device")
    args = parser.parse_args()
    require_fonts()
    os.environ["OMP_THREAD_LIMIT"] = "1"
    tesseract = peers.tesseract()
    tallies, seconds = defaultdict[str, Counter[str]](Counter), defaultdict[str, float](float)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Renderer(Limits())) as renderer,
        closing(Transcriber(Limits())) as transcriber,
    ):

        def ours(path: Path) -> str:
            with path.open("rb") as original, scratch_file() as clean:
                renderer.render(original, clean)
                return transcriber.page(clean, 1)

        def theirs(path: Path) -> str:
            return tesseract(next(peers.pages(path, 300)))

        readers = {"awbflow": ours, "Tesseract": theirs}
        for device, index in ((device, index) for device in SCANNERS for index in range(args.pages)):
            draft = Draft(rng := Random(f"transcript {args.seed} {device.name} {index}"), device, [])
            draft.shipment(rng.choice(numbers(args.seed).listed))
            sheet, path = draft.forms[0].sheet, Path(folder, f"page.{device.suffix}")
            path.write_bytes(device.write([sheet], rng, rng.choice([0, 0, 90, 180])))
            printed = words(" ".join(mark.text for mark in sheet.marks if isinstance(mark, Text)))
            found = {"printed": printed.total()}
            for name, read in readers.items():
                started = time.perf_counter()
                found[name] = (words(read(path)) & printed).total()
                seconds[name] += (time.perf_counter() - started) / (len(SCANNERS) * args.pages)
            tallies[device.name].update(found)
    tallies["all"] = whole = sum(tallies.values(), Counter())
    rows = [(name, *(f"{own[one] / own['printed']:.1%}" for one in readers)) for name, own in tallies.items()]
    print_table(("WORDS FOUND", *readers), [*rows, ("seconds a page", *(f"{seconds[one]:.1f}" for one in readers))])
    conclude({"a transcript has at least as many words as Tesseract's": whole["awbflow"] >= whole["Tesseract"]})


if __name__ == "__main__":
    main()
